package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"
)

// yaraNamespace starts the namespace of each rule file, and so each line that reports a match.
const yaraNamespace = "mcpvet"

// A yaraMatch is one rule's match in one text.
type yaraMatch struct {
	rule  *rule
	words span // the earliest matching string; all of the text if the rule shows none
}

var (
	// mcpvet0:Name [severity="high",score =7] /tmp/texts/12
	yaraRuleLine = lazyRegexp(`^` + yaraNamespace + `\d+:(\w+) \[((?:"(?:[^"\\]|\\.)*"|[^"\]])*)\] .*[/\\](\d+)$`)
	// 0x1f:5:$a
	yaraStringLine = lazyRegexp(`^0x([0-9a-f]{1,8}):(\d{1,9}):\$`)
	yaraCountLine  = lazyRegexp(`^number of rules\s*: (\d+)$`)
	yaraMetaPair   = lazyRegexp(`(\w+) ?=("(?:[^"\\]|\\.)*"|[^,]*)`)
)

// readYARAOutput reads what yara prints for the files that hold texts.
func readYARAOutput(output io.Reader, texts []string) (map[int][]yaraMatch, error) {
	var (
		matches   = map[int][]yaraMatch{}
		rules     = map[[2]string]*rule{}
		ruleCount string
		total     int
		current   *yaraMatch
		text      string // that current is in
		shown     bool   // current has a string
	)
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, maxYARALineBytes)
	for lines.Scan() {
		line := lines.Text()
		if parts := yaraStringLine().FindStringSubmatch(line); parts != nil && current != nil {
			start, _ := strconv.ParseInt(parts[1], 16, 64)
			length, _ := strconv.Atoi(parts[2])
			if start < int64(len(text)) && length > 0 && (!shown || int(start) < current.words.start) {
				current.words, shown = wholeCharacters(text, span{int(start), min(int(start)+length, len(text))}), true
			}
		} else if strings.HasPrefix(line, yaraNamespace) {
			parts, index := yaraRuleLine().FindStringSubmatch(line), len(texts)
			if parts != nil {
				index, _ = strconv.Atoi(parts[3])
			}
			if index >= len(texts) {
				return matches, fmt.Errorf("yara printed a match in an unknown form: %s", clip(line, 200))
			}
			if total++; total > maxYARAMatches {
				return matches, fmt.Errorf("more than the limit of %d matches; a rule is too broad", maxYARAMatches)
			}
			key := [2]string{parts[1], parts[2]}
			if rules[key] == nil {
				rules[key] = newYARARule(parts[1], parts[2])
			}
			text, shown = texts[index], false
			matches[index] = append(matches[index], yaraMatch{rules[key], span{0, len(text)}})
			current = &matches[index][len(matches[index])-1]
		} else if parts := yaraCountLine().FindStringSubmatch(line); parts != nil && ruleCount == "" {
			ruleCount = parts[1]
		}
	}
	switch {
	case lines.Err() != nil:
		return matches, fmt.Errorf("cannot read yara's output: %w", lines.Err())
	case ruleCount == "":
		return matches, errors.New("yara ended without saying how many rules it loaded; mcpvet needs YARA 4")
	case ruleCount == "0":
		return matches, errors.New("there is no rule in the YARA files")
	}
	return matches, nil
}

// wholeCharacters widens a match, which counts bytes, to the characters that it touches.
func wholeCharacters(text string, s span) span {
	for s.start > 0 && !utf8.RuneStart(text[s.start]) {
		s.start--
	}
	for s.end < len(text) && !utf8.RuneStart(text[s.end]) {
		s.end++
	}
	return s
}

func newYARARule(name, printedMeta string) *rule {
	meta := map[string]string{}
	for _, pair := range yaraMetaPair().FindAllStringSubmatch(printedMeta, -1) {
		value := pair[2]
		// yara escapes as C does, which differs from Go only in the single quote.
		if plain, err := strconv.Unquote(strings.NewReplacer(`\\`, `\\`, `\'`, `'`).Replace(value)); err == nil {
			value = plain
		}
		meta[strings.ToLower(pair[1])] = strings.TrimSpace(strings.ToValidUTF8(value, "\ufffd"))
	}
	r := &rule{
		id: "yara/" + ruleID(name), check: "yara", kind: kindThreat, level: evidenceStatic, severity: severityMedium,
		title: "matches the YARA rule " + name,
		why:   cmp.Or(meta["description"], "One of the YARA rules that were given matches this text."),
		fix:   cmp.Or(meta["remediation"], "Read the matched text; if the rule is right about it, do not connect this server."),
	}
	if given := meta["severity"]; given != "" && r.severity.UnmarshalText([]byte(strings.ToLower(given))) != nil {
		r.why += fmt.Sprintf(" Its severity %q is none of critical, high, medium, low and info, so it counts as medium.", given)
	}
	return r
}
