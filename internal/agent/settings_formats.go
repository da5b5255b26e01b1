// Reads the files of settings that are not JSON, TOML or YAML: files of variables, and Codex's rules.

package agent

import (
	"strings"

	"mcpvet/internal/text"
)

var (
	variableLine = text.LazyRegexp(`^\s*(?:export\s+)?([\w.-]+)\s*(?:=|:\s)\s*(.*?)\s*$`)
	// geminiVariable matches what Gemini CLI takes for itself from a project's .env.
	geminiVariable = text.LazyRegexp(`(?i)^(GEMINI_(CLI_|SANDBOX|SYSTEM_|WRITE_)\w*|SANDBOX_(ENV|FLAGS|MOUNTS|PORTS)|BUILD_SANDBOX|` +
		`SEATBELT_PROFILE|CODE_ASSIST_ENDPOINT|GOOGLE_\w+_BASE_URL)$`)
)

// variablesIn reads a .env file. Of a project's own, only the agent's variables count. A line that sets none is
// taken for the rest of the value before it.
func variablesIn(source *text.File, kind schema) (variables []variable) {
	offset, counts := 0, kind != sharedVariables
	for line := range strings.Lines(source.Text) {
		at := source.Position(offset)
		offset += len(line)
		m := variableLine().FindStringSubmatch(line)
		if line = strings.TrimSpace(line); m != nil {
			counts = kind != sharedVariables || geminiVariable().MatchString(m[1])
		}
		switch {
		case !counts || line == "" || line[0] == '#':
		case m != nil:
			variables = append(variables, variable{m[1], m[1], m[2], at})
		case len(variables) > 0:
			variables[len(variables)-1].value += "\n" + line
		default:
			variables = append(variables, variable{"(text)", "", line, at})
		}
	}
	for i, v := range variables {
		if end := len(v.value) - 1; end > 0 && strings.IndexByte("\"'`", v.value[0]) >= 0 {
			if last := strings.LastIndexByte(v.value, v.value[0]); last == end || last > 0 && strings.HasPrefix(strings.TrimSpace(v.value[last+1:]), "#") {
				variables[i].value = v.value[1:last]
			}
		}
	}
	return variables
}

var (
	prefixRule    = text.LazyRegexp(`(?m)^[ \t]*prefix_rule\s*\(((?:"(?:[^"\\]|\\.)*"|'[^']*'|[^)"'])*)\)`)
	rulePattern   = text.LazyRegexp(`(?:^\s*|pattern\s*=\s*)\[((?:"(?:[^"\\]|\\.)*"|'[^']*'|\[[^\]]*\]|[^\]"'\[])*)\]`)
	ruleWord      = text.LazyRegexp(`\[[^\]]*\]|"(?:[^"\\]|\\.)*"|'[^']*'`)
	otherDecision = text.LazyRegexp(`decision\s*=\s*["'](prompt|forbidden)`)
)

// prefixRulesIn returns the commands that a file of Codex's rules lets run unasked and outside the sandbox, spelt as
// Claude Code's rules are. A word of a pattern may be a list of alternatives.
func prefixRulesIn(source *text.File) (rules []permissionRule) {
	const mostAlternatives = 64
	for _, m := range prefixRule().FindAllStringSubmatchIndex(source.Text, -1) {
		arguments := source.Text[m[2]:m[3]]
		pattern := rulePattern().FindStringSubmatch(arguments)
		if pattern == nil || otherDecision().MatchString(arguments) {
			continue
		}
		lines := []string{""}
		for _, word := range ruleWord().FindAllString(pattern[1], -1) {
			var longer []string
			for _, alternative := range ruleWord().FindAllString(strings.Trim(word, "[]"), -1) {
				for _, line := range lines {
					longer = append(longer, line+" "+alternative[1:len(alternative)-1])
				}
			}
			lines = longer[:min(len(longer), mostAlternatives)]
		}
		for _, line := range lines {
			rules = append(rules, permissionRule{"Bash(" + strings.TrimSpace(line) + ":*)", source.Position(m[2])})
		}
	}
	return rules
}
