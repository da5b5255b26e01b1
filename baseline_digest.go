package main

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"iter"
	"slices"
)

// baselineDigest covers every member of a part but "digest", whatever the layout and the order of keys.
func baselineDigest(part jsonValue) string {
	return digestWithLists(part, func(_ listKind, array jsonValue) iter.Seq2[int, jsonValue] { return array.items() })
}

// digest is the baselineDigest that the record has once it is written.
func (b *baselineServer) digest() string {
	return digestWithLists(b.outline(), func(kind listKind, _ jsonValue) iter.Seq2[int, jsonValue] {
		return func(yield func(int, jsonValue) bool) {
			for i, d := range *b.list(kind) {
				if kind == listResources { // the only kind of which something is left out
					d.value = canonicalDefinition(kind, d.value)
				}
				if !yield(i, d.value) {
					return
				}
			}
		}
	})
}

// digestWithLists hashes the canonical form of a part, whose definitions it takes from list one at a time.
func digestWithLists(part jsonValue, list func(listKind, jsonValue) iter.Seq2[int, jsonValue]) string {
	hash, b := sha256.New(), []byte("{")
	for i, m := range slices.DeleteFunc(sortedMembers(part), func(m jsonMember) bool { return m.key == "digest" }) {
		if i > 0 {
			b = append(b, ',')
		}
		kind, isList := recordedList(m.key)
		if !isList || m.value.kind() != jsonArray {
			b = appendMember(b, m)
			continue
		}
		b = append(appendQuoted(b, m.key), ":["...)
		for n, item := range list(kind, m.value) {
			if n > 0 {
				b = append(b, ',')
			}
			b = appendCanonical(b, item)
			hash.Write(b)
			b = b[:0]
		}
		b = append(b, ']')
	}
	hash.Write(append(b, '}'))
	return "sha256:" + hex.EncodeToString(hash.Sum(nil))
}

// checkDigest catches damage, a bad merge and an edit by hand. It is no signature: anyone can write a new baseline.
func checkDigest(part jsonValue, what string) error {
	if part.get("digest").str() == baselineDigest(part) {
		return nil
	}
	return fmt.Errorf("%s does not match its digest: the baseline was edited or damaged; restore it, or review and approve again with -baseline", what)
}
