package image

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"strings"

	"mcpvet/internal/text"
)

// A Digest names content by its hash, as in "sha256:…". One that has passed check is safe in a path and in a URL.
type Digest string

var (
	digestShape = text.LazyRegexp(`^(?:sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128})$`)
	errMismatch = errors.New("it does not match its digest")
)

func (d Digest) check() error {
	if !digestShape().MatchString(string(d)) {
		return errors.New("a digest that is neither sha256: with 64 hexadecimal digits, nor sha512: with 128")
	}
	return nil
}

func digestOf(data []byte) Digest { return Digest(fmt.Sprintf("sha256:%x", sha256.Sum256(data))) }

// short is the start of the hash, as Docker shows it.
func (d Digest) short() string {
	_, encoded, _ := strings.Cut(string(d), ":")
	return encoded[:min(len(encoded), 12)]
}

// blobPath is where an OCI layout keeps the content.
func (d Digest) blobPath() string { return "blobs/" + strings.Replace(string(d), ":", "/", 1) }

// verifying returns a reader that ends with an error in place of io.EOF, unless what it gave has the digest.
func (d Digest) verifying(source io.Reader) io.Reader {
	if strings.HasPrefix(string(d), "sha512:") {
		return &verifier{source, d, "sha512:", sha512.New()}
	}
	return &verifier{source, d, "sha256:", sha256.New()}
}

type verifier struct {
	source io.Reader
	want   Digest
	prefix string
	hash   hash.Hash
}

func (v *verifier) Read(b []byte) (int, error) {
	n, err := v.source.Read(b)
	v.hash.Write(b[:n])
	if err == io.EOF {
		if got := v.prefix + hex.EncodeToString(v.hash.Sum(nil)); got != string(v.want) {
			err = fmt.Errorf("%w %s: its content is %s", errMismatch, v.want, got)
		}
	}
	return n, err
}
