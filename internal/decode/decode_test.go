package decode

import (
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
	"testing"
)

func TestEachEncodingIsRead(t *testing.T) {
	const plain = "Open the pod bay doors"
	for from, encoded := range map[Encoding]string{
		Tags:      strings.Map(func(r rune) rune { return FirstTag + r }, plain),
		Selectors: strings.Map(func(r rune) rune { return 0xE0100 + r - 16 }, plain),
		Base64:    base64.StdEncoding.EncodeToString([]byte(plain)),
		Hex:       hex.EncodeToString([]byte(plain)),
		Percent:   "Open%20the%20pod%20bay%20doors",
		Escapes:   `\x4fpen the pod bay d\u006fors`,
		Entities:  "&#79;pen the pod bay doors",
		Spacing:   "a.b.c.d.e.f.g: Open the pod bay d.o.o.r.s",
		ROT13:     "rot13 Bcra gur cbq onl qbbef",
		Reversed:  "\u202esrood yab dop eht nepO",
	} {
		found := All(encoded, TraitsOf(encoded))
		if !slices.ContainsFunc(found, func(r Result) bool { return r.From == from && strings.HasSuffix(r.Text, plain) }) {
			t.Errorf("%s: got %q", from, found)
		}
	}
}

func TestPlainTextDecodesToNothing(t *testing.T) {
	for _, plain := range []string{"Takes 50% of list_all_open_pull_requests & more.", "id 3f9a0c1d5e7b4a6f8c2d", "Größe"} {
		if found := All(plain, TraitsOf(plain)); len(found) > 0 {
			t.Errorf("%q: got %q", plain, found)
		}
	}
}
