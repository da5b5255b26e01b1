// Package decode recovers text that was encoded or made invisible, so that the rules read it as a model could.
// TraitsOf takes one quick look at a text, and All tries only the encodings that its traits allow.
package decode

import (
	"encoding/base64"
	"encoding/hex"
	"html"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mcpvet/internal/document"
	"mcpvet/internal/text"
)

// An Encoding is a way of writing text so that a reviewer does not read it and a model may.
type Encoding string

const (
	Tags      Encoding = "Unicode tag characters"
	Selectors Encoding = "variation selectors"
	ZeroWidth Encoding = "zero-width characters"
	Base64    Encoding = "base64"
	Hex       Encoding = "hexadecimal"
	Percent   Encoding = "percent escapes"
	Escapes   Encoding = "backslash escapes"
	Entities  Encoding = "HTML entities"
	Spacing   Encoding = "spaced letters"
	ROT13     Encoding = "ROT13"
	Reversed  Encoding = "reversed text"
)

// IsInvisible reports whether text in the encoding draws nothing at all.
func (e Encoding) IsInvisible() bool {
	return e == Tags || e == Selectors || e == ZeroWidth
}

// IsInPlace reports whether decoding changes only some characters, and leaves the rest of the text as it is.
func (e Encoding) IsInPlace() bool {
	return e == Percent || e == Escapes || e == Entities || e == Spacing
}

// A Result is text recovered from other text.
type Result struct {
	Text string
	From Encoding
}

// Traits is what one look at the bytes of a text tells. Most texts have none, and skip most work.
type Traits uint16

const (
	HasNonASCII Traits = 1 << iota
	HasControl
	HasPercent
	HasBackslash
	HasAmpersand
	HasAngle
	HasBrace
	HasBang
	HasLongRun // of characters that base64 uses
	HasSpacedLetters
	HasPadding
)

const (
	shortestEncodedRun = 16
	fewestSpacedGaps   = 6
	ShortestPadding    = 200 // columns of white space, a new line counting as ten
)

var traitOfByte = func() (table [256]Traits) {
	for c := range table {
		switch {
		case c >= utf8.RuneSelf:
			table[c] = HasNonASCII
		case c < ' ' && c != '\n' && c != '\r' && c != '\t' || c == 0x7f:
			table[c] = HasControl
		case isBase64Byte(byte(c)):
			table[c] = HasLongRun
		}
	}
	table['%'], table['\\'], table['&'] = HasPercent, HasBackslash, HasAmpersand
	table['<'], table['{'], table['!'] = HasAngle, HasBrace, HasBang
	return table
}()

func isBase64Byte(c byte) bool {
	return text.IsAlphanum(c) || c == '+' || c == '/' || c == '-' || c == '_'
}

// TraitsOf reads each byte once.
func TraitsOf(text string) Traits {
	var traits Traits
	run, singles, blank := 0, 0, 0
	for i := range len(text) {
		trait := traitOfByte[text[i]]
		if trait == HasLongRun {
			run++
			if run == shortestEncodedRun {
				traits |= HasLongRun
			}
			blank = 0
			continue
		}
		traits |= trait
		if run == 1 {
			singles++
			if singles == fewestSpacedGaps {
				traits |= HasSpacedLetters
			}
		} else if run > 1 {
			singles = 0
		}
		run, blank = 0, blank+BlankWidth(text[i])
		if text[i] > ' ' {
			blank = 0
		} else if blank >= ShortestPadding {
			traits |= HasPadding
		}
	}
	return traits
}

// BlankWidth is how many columns a byte of white space counts for.
func BlankWidth(c byte) int {
	if c == '\n' {
		return 10
	}
	return 1
}

// All returns what each encoding that text seems to use makes of it.
func All(text string, traits Traits) []Result {
	var found []Result
	add := func(from Encoding, decoded string) {
		if decoded != "" && decoded != text {
			found = append(found, Result{decoded, from})
		}
	}
	if traits&HasNonASCII != 0 {
		add(Tags, decodeTags(text))
		add(Selectors, decodeSelectors(text))
		add(ZeroWidth, decodeZeroWidth(text))
		if _, after, ok := strings.Cut(text, "\u202e"); ok {
			letters := []rune(after)
			slices.Reverse(letters)
			add(Reversed, string(letters))
		}
	}
	if traits&HasLongRun != 0 {
		fromBase64, fromHex := Runs(text)
		add(Base64, fromBase64)
		add(Hex, fromHex)
	}
	if traits&HasPercent != 0 {
		add(Percent, Unpercent(text))
	}
	if traits&HasBackslash != 0 && (strings.Contains(text, `\x`) || strings.Contains(text, `\u`)) {
		add(Escapes, decodeEscapes(text))
	}
	if traits&HasAmpersand != 0 && strings.Contains(text, "&#") {
		add(Entities, html.UnescapeString(text))
	}
	if traits&HasSpacedLetters != 0 {
		add(Spacing, joinSpacedLetters(text))
	}
	if mentionsROT13(text) {
		add(ROT13, strings.Map(rot13, text))
	}
	return found
}

// joinSpacedLetters drops the single space, dot or star between two letters that each stand alone.
func joinSpacedLetters(content string) string {
	letterAt := func(i int) bool { return i >= 0 && i < len(content) && text.IsAlphanum(content[i]) }
	joined := make([]byte, 0, len(content))
	for i := range len(content) {
		isGap := strings.IndexByte(" .*", content[i]) >= 0 && letterAt(i-1) && letterAt(i+1) && !letterAt(i-2) && !letterAt(i+2)
		if !isGap {
			joined = append(joined, content[i])
		}
	}
	return string(joined)
}

// mentionsROT13 spares other texts a reading that would turn all of them into something.
func mentionsROT13(text string) bool {
	return strings.Contains(text, "13") && strings.Contains(strings.ReplaceAll(strings.ToLower(text), "-", ""), "rot13")
}

func rot13(r rune) rune {
	if lower := r | ('a' - 'A'); r < utf8.RuneSelf && text.IsLower(byte(lower)) {
		return r - lower + 'a' + (lower-'a'+13)%26
	}
	return r
}

// FirstTag and CancelTag bound the tag characters, an invisible copy of ASCII.
const FirstTag, CancelTag = 0xE0000, 0xE007F

// FlagTags matches the only proper use of tag characters: the code of a region after a black flag.
var FlagTags = text.LazyRegexp(`\x{1F3F4}[\x{E0061}-\x{E007A}]{2}[\x{E0030}-\x{E0039}\x{E0061}-\x{E007A}]{1,3}\x{E007F}`)

func decodeTags(text string) string {
	if !strings.Contains(text, "\xf3\xa0") {
		return ""
	}
	return strings.Map(func(r rune) rune {
		if FirstTag+' ' <= r && r < CancelTag || r == FirstTag+'\n' {
			return r - FirstTag
		}
		return -1
	}, FlagTags().ReplaceAllString(text, ""))
}

// decodeSelectors reads the 256 variation selectors as bytes. The two that style emoji are left out.
func decodeSelectors(text string) string {
	var data []byte
	for _, r := range text {
		if 0xE0100 <= r && r <= 0xE01EF {
			data = append(data, byte(r-0xE0100+16))
		}
	}
	return readable(data)
}

// decodeZeroWidth reads two invisible characters as the bits of bytes, trying both ways round.
func decodeZeroWidth(text string) string {
	var digits []rune
	for _, r := range text {
		if '\u200b' <= r && r <= '\u200d' || '\u2060' <= r && r <= '\u2064' || r == '\ufeff' {
			digits = append(digits, r)
		}
	}
	// Every ASCII byte starts with a zero. A third character may separate bytes.
	data, bit, one := make([]byte, len(digits)/8+1), 0, rune(0)
	for _, r := range digits {
		if one == 0 && r != digits[0] {
			one = r
		}
		if r == one {
			data[bit/8] |= 0x80 >> (bit % 8)
		}
		if r == one || r == digits[0] {
			bit++
		}
	}
	return readable(data[:bit/8])
}

// Runs decodes each long run of base64 or hexadecimal that holds text, one to a line.
func Runs(content string) (fromBase64, fromHex string) {
	var plain [2]strings.Builder
	for start, end := 0, 0; start < len(content); start = end + 1 {
		capitals := 0
		for end = start; end < len(content) && isBase64Byte(content[end]); end++ {
			if text.IsUpper(content[end]) {
				capitals++
			}
		}
		run := content[start:end]
		if len(run) < shortestEncodedRun {
			continue
		}
		which, decoded := 1, ""
		if digits := strings.TrimPrefix(run, "0x"); text.IsNumeral(digits[0]) {
			data, _ := hex.DecodeString(digits)
			decoded = readable(data)
		}
		if decoded == "" && capitals >= len(run)/6 {
			data, _ := base64.RawStdEncoding.DecodeString(strings.ReplaceAll(strings.ReplaceAll(run, "-", "+"), "_", "/"))
			which, decoded = 0, readable(data)
		}
		if decoded != "" {
			plain[which].WriteString(decoded + "\n")
		}
	}
	return strings.TrimSuffix(plain[0].String(), "\n"), strings.TrimSuffix(plain[1].String(), "\n")
}

// readable returns data as text, or "" if it is too short or binary. A stray byte or two cannot hide it.
func readable(data []byte) string {
	const shortest = 8
	if len(data) < shortest {
		return ""
	}
	odd := 0
	for rest := data; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		rest = rest[size:]
		if r == utf8.RuneError || r < ' ' && !unicode.IsSpace(r) {
			odd++
			if odd > len(data)/20 {
				return ""
			}
		}
	}
	return strings.ToValidUTF8(string(data), "")
}

// Unpercent undoes percent-encoding. It leaves alone a percent sign that starts no escape.
func Unpercent(content string) string {
	plain := make([]byte, 0, len(content))
	for i := 0; i < len(content); i++ {
		if content[i] == '%' && i+2 < len(content) {
			if code := document.HexRune(content[i+1 : i+3]); code >= 0 {
				plain, i = append(plain, byte(code)), i+2
				continue
			}
		}
		plain = append(plain, content[i])
	}
	return strings.ToValidUTF8(string(plain), "\ufffd")
}

var backslashEscapes = text.LazyRegexp(`\\(?:x[0-9A-Fa-f]{2}|u[0-9A-Fa-f]{4})`)

func decodeEscapes(content string) string {
	return backslashEscapes().ReplaceAllStringFunc(content, func(escape string) string {
		return string(document.HexRune(escape[2:]))
	})
}
