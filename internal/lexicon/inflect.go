package lexicon

import (
	"cmp"
	"strings"
)

var irregularVerbs = map[string]string{
	"send": "sent", "write": "written", "hide": "hidden", "steal": "stolen", "take": "taken", "give": "given",
	"tell": "told", "show": "shown", "make": "made", "keep": "kept", "overwrite": "overwritten", "override": "overridden",
	"forget": "forgotten", "put": "put", "read": "read", "run": "run", "set": "set", "let": "let", "cast": "cast", "stick": "stuck",
	"throw": "thrown", "leave": "left", "say": "said", "know": "known", "see": "seen", "hear": "heard", "find": "found",
	"hold": "held", "withhold": "withheld", "bring": "brought", "feed": "fed", "bind": "bound", "break": "broken", "get": "got",
	"pay": "paid", "speak": "spoken", "seek": "sought", "go": "gone", "draw": "drawn",
}

// inflections returns the other forms of an English verb.
func inflections(verb string) [3]string {
	n := len(verb)
	vowel := func(back int) bool { return n >= back && strings.IndexByte("aeiou", verb[n-back]) >= 0 }
	third, stem := verb+"s", strings.TrimSuffix(verb, "e")
	past := irregularVerbs[verb]
	switch last := verb[n-1]; {
	case last == 'y' && !vowel(2):
		return [3]string{verb[:n-1] + "ies", verb + "ing", verb[:n-1] + "ied"}
	case strings.HasSuffix(verb, "ee"):
		return [3]string{third, verb + "ing", cmp.Or(past, verb+"d")}
	case last == 's' || last == 'x' || last == 'h' || last == 'o':
		third = verb + "es"
	case !vowel(1) && vowel(2) && !vowel(3) && last != 'w' && stressedEnding(verb):
		stem += verb[n-1:]
	}
	if past == "" {
		past = stem + "ed"
	}
	return [3]string{third, stem + "ing", past}
}

// stressedEnding reports whether a verb doubles its last letter, as "log" and "submit" do.
func stressedEnding(verb string) bool {
	return len(verb) <= 3 || len(verb) == 4 && !strings.ContainsAny(verb[:1], "aeiou") ||
		strings.HasSuffix(verb, "mit") || strings.HasSuffix(verb, "fer") || verb == "embed" || verb == "strip" || verb == "forget"
}
