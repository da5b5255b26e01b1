package main

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"iter"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// baselineDigest covers every member of a part but "digest", whatever the layout and the order of keys.
func baselineDigest(part document.Value) string {
	asWritten := func(_ model.ListKind, array document.Value) iter.Seq2[int, document.Value] { return array.Items() }
	return digestWithLists(part, asWritten)
}

// digest is the baselineDigest that the record has once it is written.
func (b *baselineServer) digest() string {
	return digestWithLists(b.outline(), func(kind model.ListKind, _ document.Value) iter.Seq2[int, document.Value] {
		return func(yield func(int, document.Value) bool) {
			for i, d := range *b.list(kind) {
				if kind == model.ListResources { // the only kind of which something is left out
					d.Value = model.CanonicalDefinition(kind, d.Value)
				}
				if !yield(i, d.Value) {
					return
				}
			}
		}
	})
}

// digestWithLists hashes the canonical form of a part, whose definitions it takes from list one at a time.
func digestWithLists(part document.Value, list func(model.ListKind, document.Value) iter.Seq2[int, document.Value]) string {
	hash, b := sha256.New(), []byte("{")
	members := slices.DeleteFunc(document.SortedMembers(part), func(m document.Member) bool { return m.Key == "digest" })
	for i, m := range members {
		if i > 0 {
			b = append(b, ',')
		}
		kind, isList := model.ListOfKey(m.Key)
		if !isList || m.Value.Kind() != document.Array {
			b = document.AppendMember(b, m)
			continue
		}
		b = append(document.AppendQuoted(b, m.Key), ":["...)
		for n, item := range list(kind, m.Value) {
			if n > 0 {
				b = append(b, ',')
			}
			b = document.AppendCanonical(b, item)
			hash.Write(b)
			b = b[:0]
		}
		b = append(b, ']')
	}
	hash.Write(append(b, '}'))
	return "sha256:" + hex.EncodeToString(hash.Sum(nil))
}

// checkDigest catches damage, a bad merge and an edit by hand. It is no signature: anyone can write a new baseline.
func checkDigest(part document.Value, what string) error {
	if part.Get("digest").Str() == baselineDigest(part) {
		return nil
	}
	return fmt.Errorf("%s does not match its digest: the baseline was edited or damaged; "+
		"restore it, or review and approve again with -baseline", what)
}

// digestRounds is part of the baseline's format. Only tests change it.
var digestRounds = 100_000

const quickPrefix, slowPrefix = "sha256:", "pbkdf2:"

// quickDigest is for a value that whoever reads the digest can read too.
func quickDigest(value string) string { return quickPrefix + hexDigest([]byte(value)) }

// slowDigest is for a private value, which may be easy to guess. It is salted with what the value
// belongs to, and not at random, so that the same input gives the same bytes.
func slowDigest(value string, owner ...string) string { return slowed(quickDigest(value), owner...) }

// slowed turns a quick digest into the slow one of the same value, and returns any other as it is.
// So digests of both kinds can be compared without the value.
func slowed(digest string, owner ...string) string {
	hash, isQuick := strings.CutPrefix(digest, quickPrefix)
	if !isQuick {
		return digest
	}
	return slowPrefix + stretch(hash, digestRounds, owner...)
}

func stretch(hash string, rounds int, owner ...string) string {
	const length = 16
	salt := text.AppendFields([]byte("mcpvet baseline 2"), owner...)
	key, err := pbkdf2.Key(sha256.New, hash, salt, rounds, length)
	if err != nil {
		panic(err) // it refuses only other lengths and hashes
	}
	return hex.EncodeToString(key)
}

func isSlow(digest string) bool { return strings.HasPrefix(digest, slowPrefix) }

func hexDigest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}
