package packages

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"slices"
	"strings"

	"mcpvet/internal/model"
)

type digestAlgorithm string

const (
	digestSHA512 digestAlgorithm = "sha512"
	digestSHA384 digestAlgorithm = "sha384"
	digestSHA256 digestAlgorithm = "sha256"
	digestSHA1   digestAlgorithm = "sha1"
	digestGoTree digestAlgorithm = "h1" // of a module's files, not of its zip
)

// digestAlgorithms are those of whole archives, the strongest first.
var digestAlgorithms = [...]digestAlgorithm{digestSHA512, digestSHA384, digestSHA256, digestSHA1}

func (a digestAlgorithm) newHash() hash.Hash {
	switch a {
	case digestSHA512:
		return sha512.New()
	case digestSHA384:
		return sha512.New384()
	case digestSHA1:
		return sha1.New()
	}
	return sha256.New()
}

// An archiveDigest with no algorithm is one that the registry did not give.
type archiveDigest struct {
	algorithm digestAlgorithm
	sum       []byte
}

// hexDigest keeps a damaged digest, which then matches nothing.
func hexDigest(algorithm digestAlgorithm, digits string) archiveDigest {
	if digits == "" {
		return archiveDigest{}
	}
	sum, _ := hex.DecodeString(digits)
	return archiveDigest{algorithm, sum}
}

func base64Digest(algorithm digestAlgorithm, text string) archiveDigest {
	sum, _ := base64.StdEncoding.DecodeString(text)
	return archiveDigest{algorithm, sum}
}

// strongestDigest returns the first digest that lookup has.
func strongestDigest(lookup func(digestAlgorithm) archiveDigest) archiveDigest {
	for _, algorithm := range digestAlgorithms {
		if d := lookup(algorithm); d.algorithm != "" {
			return d
		}
	}
	return archiveDigest{}
}

// format writes the digest as the ecosystem's lock files do, so that the two can be compared.
func (d archiveDigest) format(e model.Ecosystem) string {
	switch {
	case d.algorithm == digestGoTree:
		return "h1:" + base64.StdEncoding.EncodeToString(d.sum)
	case e == model.EcosystemNPM:
		return string(d.algorithm) + "-" + base64.StdEncoding.EncodeToString(d.sum)
	}
	return string(d.algorithm) + ":" + hex.EncodeToString(d.sum)
}

func (a *packageArchive) digestOfBytes(e model.Ecosystem) archiveDigest {
	usual := digestSHA256
	if e == model.EcosystemNPM {
		usual = digestSHA512
	}
	algorithm := cmp.Or(a.expected.algorithm, usual)
	h := algorithm.newHash()
	h.Write(a.data)
	return archiveDigest{algorithm, h.Sum(nil)}
}

// goTreeDigest is the hash that go.sum holds.
func goTreeDigest(entries []archiveEntry) archiveDigest {
	all := sha256.New()
	for _, e := range slices.SortedStableFunc(slices.Values(entries), func(a, b archiveEntry) int {
		return strings.Compare(a.name, b.name)
	}) {
		one := sha256.New()
		io.WriteString(one, e.content)
		fmt.Fprintf(all, "%x  %s\n", one.Sum(nil), e.name)
	}
	return archiveDigest{digestGoTree, all.Sum(nil)}
}

// verify records the archive's digest, and compares it with the registry's.
func (a *packageArchive) verify(e model.Ecosystem, actual archiveDigest) error {
	a.Digest, a.Verified = actual.format(e), a.expected.algorithm != ""
	if a.Verified && !bytes.Equal(actual.sum, a.expected.sum) {
		a.Verified = false
		return fmt.Errorf("%s does not match the registry's digest, so it was damaged or tampered with: expected %s, got %s", a.File, a.expected.format(e), a.Digest)
	}
	return nil
}
