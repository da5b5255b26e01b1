package main

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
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

// noLetter is what foldRune makes of a character that draws nothing, or only an accent.
const noLetter rune = -1

// foldRune gives every way of writing a character the same value. Patterns go
// through it too, so it does no harm that Russian words come out half Latin.
func foldRune(r rune) rune {
	switch {
	case 'A' <= r && r <= 'Z':
		return r + 'a' - 'A'
	case r < utf8.RuneSelf && (r >= ' ' && r != 0x7f || unicode.IsSpace(r)):
		return r
	case unicode.IsSpace(r) || r == '\u2800':
		return ' '
	case 0xFF01 <= r && r <= 0xFF5E: // full width
		return foldRune(r - 0xFF01 + '!')
	case 0x1D400 <= r && r <= 0x1D6A3: // mathematical alphabets, each A-Z and a-z
		return 'a' + (r-0x1D400)%26
	case 0x24B6 <= r && r <= 0x24E9: // circled
		return 'a' + (r-0x24B6)%26
	case 0x1F130 <= r && r <= 0x1F189 && (r-0x1F130)%32 < 26: // squared and negative
		return 'a' + (r-0x1F130)%32
	case r == '‘' || r == '’' || r == 'ʼ':
		return '\''
	case r == '“' || r == '”' || r == '„' || r == '«' || r == '»' || r == '「' || r == '」':
		return '"'
	case r == '、' || r == '—' || r == '–':
		return ','
	case isInvisible(r) || unicode.Is(unicode.Mn, r):
		return noLetter
	}
	if latin, ok := latinOf()[r]; ok {
		return latin
	}
	if latin, ok := latinOf()[unicode.ToLower(r)]; ok {
		return latin
	}
	return unicode.ToLower(r)
}

// foldText folds every character. Two names that fold alike look alike.
func foldText(text string) string { return strings.Map(foldRune, text) }

func isLower(c byte) bool    { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool    { return 'A' <= c && c <= 'Z' }
func isNumeral(c byte) bool  { return '0' <= c && c <= '9' }
func isAlphanum(c byte) bool { return isLower(c) || isUpper(c) || isNumeral(c) }

// nameWords splits an identifier in any style into lower-case words.
func nameWords(name string) []string {
	var words []string
	start := 0
	for i := 0; i <= len(name); i++ {
		ends := i == len(name) || !isAlphanum(name[i])
		hump := !ends && i > start && isUpper(name[i]) && (!isUpper(name[i-1]) || i+1 < len(name) && isLower(name[i+1]))
		if (ends || hump) && i > start {
			words = append(words, strings.ToLower(name[start:i]))
		}
		if ends {
			start = i + 1
		} else if hump {
			start = i
		}
	}
	return words
}

// isDisguisedName reports whether a name reads as ASCII but is not. Accents and other scripts by themselves are no disguise.
func isDisguisedName(name string) bool {
	if isASCII(name) || !isASCII(foldText(name)) {
		return false
	}
	foreign := func(r rune) bool {
		return r > 0x24F && (r < 0x1E00 || r > 0x1EFF) && !unicode.Is(unicode.Mn, r) || r == '\u00ad'
	}
	wholeScript := !strings.ContainsFunc(name, func(r rune) bool { return !unicode.In(r, unicode.Cyrillic, unicode.Greek, unicode.Pc, unicode.Pd) })
	return strings.ContainsFunc(name, foreign) && !wholeScript
}
