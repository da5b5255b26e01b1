package external

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// yaraNamespace starts the namespace of each rule file, and so each line that reports a match.
const yaraNamespace = "mcpvet"

// A yaraMatch is one rule's match in one text.
type yaraMatch struct {
	Rule  *model.Rule
	Words text.Span // the earliest matching string; all of the text if the rule shows none
}

var (
	// mcpvet0:Name [severity="high",score =7] /tmp/texts/12
	yaraRuleLine = text.LazyRegexp(`^` + yaraNamespace + `\d+:(\w+) \[((?:"(?:[^"\\]|\\.)*"|[^"\]])*)\] .*[/\\](\d+)$`)
	// 0x1f:5:$a
	yaraStringLine = text.LazyRegexp(`^0x([0-9a-f]{1,8}):(\d{1,9}):\$`)
	yaraCountLine  = text.LazyRegexp(`^number of rules\s*: (\d+)$`)
	yaraMetaPair   = text.LazyRegexp(`(\w+) ?=("(?:[^"\\]|\\.)*"|[^,]*)`)
)

// readYARAOutput reads what yara prints for the files that hold texts.
func readYARAOutput(output io.Reader, texts []string) (map[int][]yaraMatch, error) {
	var (
		matches   = map[int][]yaraMatch{}
		rules     = map[[2]string]*model.Rule{}
		ruleCount string
		total     int
		current   *yaraMatch
		content   string // that current is in
		shown     bool   // current has a string
	)
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, limits.YARALineBytes)
	for lines.Scan() {
		line := lines.Text()
		if parts := yaraStringLine().FindStringSubmatch(line); parts != nil && current != nil {
			start, _ := strconv.ParseInt(parts[1], 16, 64)
			length, _ := strconv.Atoi(parts[2])
			if start < int64(len(content)) && length > 0 && (!shown || int(start) < current.Words.Start) {
				matched := text.Span{Start: int(start), End: min(int(start)+length, len(content))}
				current.Words, shown = wholeCharacters(content, matched), true
			}
		} else if strings.HasPrefix(line, yaraNamespace) {
			parts, index := yaraRuleLine().FindStringSubmatch(line), len(texts)
			if parts != nil {
				index, _ = strconv.Atoi(parts[3])
			}
			if index >= len(texts) {
				return matches, fmt.Errorf("yara printed a match in an unknown form: %s", text.Clip(line, 200))
			}
			total++
			if total > limits.YARAMatches {
				return matches, fmt.Errorf("more than the limit of %d matches; a rule is too broad", limits.YARAMatches)
			}
			key := [2]string{parts[1], parts[2]}
			if rules[key] == nil {
				rules[key] = newYARARule(parts[1], parts[2])
			}
			content, shown = texts[index], false
			matches[index] = append(matches[index], yaraMatch{rules[key], text.Span{Start: 0, End: len(content)}})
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
func wholeCharacters(text string, s text.Span) text.Span {
	for s.Start > 0 && !utf8.RuneStart(text[s.Start]) {
		s.Start--
	}
	for s.End < len(text) && !utf8.RuneStart(text[s.End]) {
		s.End++
	}
	return s
}

func newYARARule(name, printedMeta string) *model.Rule {
	meta := map[string]string{}
	for _, pair := range yaraMetaPair().FindAllStringSubmatch(printedMeta, -1) {
		value := pair[2]
		// yara escapes as C does, which differs from Go only in the single quote.
		if plain, err := strconv.Unquote(strings.NewReplacer(`\\`, `\\`, `\'`, `'`).Replace(value)); err == nil {
			value = plain
		}
		meta[strings.ToLower(pair[1])] = strings.TrimSpace(strings.ToValidUTF8(value, "\ufffd"))
	}
	r := &model.Rule{
		ID: "yara/" + model.RuleID(name), Check: model.YARACheck.Name, Kind: model.KindThreat, Level: model.EvidenceStatic,
		Severity: model.SeverityMedium, Concern: model.YARACheck.Concern,
		Title: "matches the YARA rule " + name,
		Why:   cmp.Or(meta["description"], "One of the YARA rules that were given matches this text."),
		Fix: cmp.Or(meta["remediation"],
			"Read the matched text; if the rule is right about it, do not connect this server."),
	}
	if given := meta["severity"]; given != "" && r.Severity.UnmarshalText([]byte(strings.ToLower(given))) != nil {
		r.Why += fmt.Sprintf(" Its severity %q is none of critical, high, medium, low and info, so it counts as medium.", given)
	}
	return r
}
