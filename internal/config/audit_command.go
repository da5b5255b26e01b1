// Audits a command line, through the shells, wrappers and interpreters in it.

package config

import (
	"path"
	"slices"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A parsedCommand is a command of an entry or a hook, with the words that it was parsed from.
type parsedCommand struct {
	*command.Script
	words []word
	given []string // for each word, what the parser was given
}

// parseCommand reads an entry's words. One that holds a script is read as it is written, so that no part of a
// variable's value is ever quoted.
func parseCommand(words []word) parsedCommand {
	given := make([]string, len(words))
	for i, w := range words {
		if given[i] = w.Text; strings.Contains(w.Written, " ") && i > 0 {
			given[i] = w.Written
		}
	}
	return parsedCommand{command.ParseArgs(given), words, given}
}

func parseLine(line word) parsedCommand {
	return parsedCommand{command.Parse(line.Written, command.POSIX), []word{line}, []string{line.Written}}
}

// wordOf returns a parsed word with its place in the entry, and with a spelling that is safe to show.
func (p parsedCommand) wordOf(parsed command.Word) word {
	w, given := p.words[parsed.Arg], p.given[parsed.Arg]
	if given == w.Written {
		w.Written = parsed.Text
	} else if option, ok := strings.CutSuffix(given, parsed.Text); ok {
		w.Written = strings.TrimPrefix(w.Written, option)
	}
	w.Text = parsed.Text
	return w
}

func (p parsedCommand) wordsOf(parsed []command.Word) []word {
	words := make([]word, len(parsed))
	for i, w := range parsed {
		words[i] = p.wordOf(w)
	}
	return words
}

// checkCommand audits every program that a command starts.
func (a *Audit) checkCommand(p parsedCommand) {
	for _, assigned := range p.Assignments {
		a.checkVariable(assigned.Name, assigned.Value.Text, p.wordOf(assigned.Value))
	}
	for _, c := range p.Calls {
		if command.IsElevating(c.Program) {
			a.Observe(ruleElevatedCommand, p.wordOf(c.Words[0]), c.Program, "")
		}
		if code, ok := c.Code(); ok && code.Given == command.CodeInline && !c.IsBatchLaunch() {
			a.Observe(ruleInlineCode, p.wordOf(code.Word), ShownWords(p.wordsOf(c.Words)...), "")
		}
		if container, ok := c.Container(); ok {
			a.checkContainer(p, container)
		} else if !c.Wraps {
			a.checkFolderArguments(p.wordsOf(c.Words))
		}
		if runner, ok := c.Runner(); ok && !runner.Has(command.OptionOffline) {
			a.checkRunner(p, runner)
		}
	}
	for _, u := range p.Unread {
		reason := model.GapMalformed
		if u.PastLimit {
			reason = model.GapLimit
		}
		a.addGap(reason, "the command was not audited in full: it has "+u.Why)
	}
}

func (a *Audit) addGap(reason model.GapReason, detail string) {
	isKnown := func(gap model.Gap) bool { return gap.Reason == reason }
	if !slices.ContainsFunc(a.Gaps, isKnown) {
		a.Gaps = append(a.Gaps, model.Gap{Reason: reason, Location: a.Location, Detail: detail})
	}
}

func joinWords(words []word, text func(word) string) string {
	parts := make([]string, len(words))
	for i, w := range words {
		parts[i] = text(w)
	}
	return strings.Join(parts, " ")
}

var (
	filesystemServer = text.LazyRegexp(`(?i)file-?_?system|(^|[/_-])(fs|files?)[-_](mcp|server)|(mcp|server)[-_](fs|files?)([/@.]|$)`)
	grantsFolders    = text.LazyRegexp(`(?i)^(--(root|base)([-_]?(dir|path)\w*)?$|` +
		`(--|\w*_)?allow(ed)?[-_]?(dir|path|folder|root)\w*$)`)
	wholeDisk = text.LazyRegexp(`(?i)^(/|[a-z]:|/root|(/mnt/[a-z])|(/mnt/[a-z]|[a-z]:)?/(home|users)(/[^/]+)?|` +
		`~|\$home|\$\{(env:)?(home|userhome|userprofile)\}|%userprofile%)$`)
)

// plainPath spells a path of any system with slashes, and without detours such as /tmp/.. in it.
func plainPath(written string) string {
	return path.Clean(strings.ReplaceAll(strings.TrimSpace(written), `\`, "/"))
}

// isWholeDisk reports whether a path is a root or a home folder, here or on another system.
func (a *Audit) isWholeDisk(written string) bool {
	plain := plainPath(written)
	return wholeDisk().MatchString(plain) && !strings.EqualFold(plain, "/Users/Shared") ||
		written != "" && plain != "." && plain == plainPath(a.Variables.Host.home())
}

func (a *Audit) checkFolderArguments(words []word) {
	servesFiles := filesystemServer().MatchString(a.Name)
	for i, w := range words {
		flag, value, hasValue := strings.Cut(w.Text, "=")
		if !hasValue && i > 0 {
			flag, value = words[i-1].Text, w.Text
		}
		if (servesFiles && flag != "--directory" || grantsFolders().MatchString(flag)) &&
			slices.ContainsFunc(strings.Split(value, ","), a.isWholeDisk) {
			a.Observe(ruleWideFilesystem, w, ShownWords(w), "")
		}
		servesFiles = servesFiles || filesystemServer().MatchString(w.Text)
	}
}
