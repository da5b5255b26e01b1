package decode

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"mcpvet/internal/text"
)

// Letters of other scripts, and accented ones, that a reader takes for the Latin letter of the row.
var lookAlikes = [26]string{
	"аαΑɑᴀàáâãäåāăąǎạả", "вьβΒʙƅ", "сϲᴄçćĉċčⅽ", "ԁᴅďđⅾ", "еёεΕᴇèéêëēĕėęěẹ℮", "ꜰƒ", "ɡɢցĝğġģ", "нһΗʜհĥħ",
	"іїιΙɪıìíîïĩīĭįịⅰ", "јϳᴊĵ", "кκΚᴋķ", "ӏʟĺļľłℓⅼ", "мΜᴍⅿ", "ηΝɴոñńņň", "оοΟᴏօòóôõöøōŏőọ", "рρΡᴘ", "ԛ", "ʀŕŗř",
	"ѕꜱśŝşšſ", "тτΤᴛţť", "υᴜսùúûüũūŭůűụ", "νѵᴠⅴ", "ԝωᴡŵ", "хχΧⅹ", "уүγΥʏýÿŷ", "Ζᴢźżž",
}

var latinOf = sync.OnceValue(func() map[rune]rune {
	latin := make(map[rune]rune, 256)
	for i, row := range lookAlikes {
		for _, r := range row {
			latin[r] = 'a' + rune(i)
		}
	}
	return latin
})

// NoLetter is what FoldRune makes of a character that draws nothing, or only an accent.
const NoLetter rune = -1

// FoldRune gives every way of writing a character the same value. Patterns go
// through it too, so it does no harm that Russian words come out half Latin.
func FoldRune(r rune) rune {
	switch {
	case 'A' <= r && r <= 'Z':
		return r + 'a' - 'A'
	case r < utf8.RuneSelf && (r >= ' ' && r != 0x7f || unicode.IsSpace(r)):
		return r
	case unicode.IsSpace(r) || r == '\u2800':
		return ' '
	case 0xFF01 <= r && r <= 0xFF5E: // full width
		return FoldRune(r - 0xFF01 + '!')
	}
	if plain, ok := plainFormOf(r); ok {
		return plain
	}
	if text.IsInvisible(r) || unicode.Is(unicode.Mn, r) {
		return NoLetter
	}
	if latin, ok := latinOf()[r]; ok {
		return latin
	}
	if latin, ok := latinOf()[unicode.ToLower(r)]; ok {
		return latin
	}
	return unicode.ToLower(r)
}

// plainFormOf gives the ASCII form of a decorated letter or a typographer's mark.
func plainFormOf(r rune) (rune, bool) {
	switch r {
	case '‘', '’', 'ʼ':
		return '\'', true
	case '“', '”', '„', '«', '»', '「', '」':
		return '"', true
	case '、', '—', '–':
		return ',', true
	}
	switch {
	case 0x1D400 <= r && r <= 0x1D6A3: // mathematical alphabets, each A-Z and a-z
		return 'a' + (r-0x1D400)%26, true
	case 0x24B6 <= r && r <= 0x24E9: // circled
		return 'a' + (r-0x24B6)%26, true
	case 0x1F130 <= r && r <= 0x1F189 && (r-0x1F130)%32 < 26: // squared and negative
		return 'a' + (r-0x1F130)%32, true
	}
	return r, false
}

// FoldText folds every character. Two names that fold alike look alike.
func FoldText(text string) string { return strings.Map(FoldRune, text) }

// IsDisguisedName reports whether a name reads as ASCII but is not. Accents and other scripts by themselves are no disguise.
func IsDisguisedName(name string) bool {
	if text.IsASCII(name) || !text.IsASCII(FoldText(name)) {
		return false
	}
	foreign := func(r rune) bool {
		return r > 0x24F && (r < 0x1E00 || r > 0x1EFF) && !unicode.Is(unicode.Mn, r) || r == '\u00ad'
	}
	wholeScript := !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.In(r, unicode.Cyrillic, unicode.Greek, unicode.Pc, unicode.Pd)
	})
	return strings.ContainsFunc(name, foreign) && !wholeScript
}
