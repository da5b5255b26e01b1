// Hands an entry's code to package acts, and gives each act its rule.

package config

import (
	"cmp"
	"context"
	"slices"

	"mcpvet/internal/acts"
	"mcpvet/internal/command"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// launchRule is the rule for an act of an entry, or nil.
func launchRule(act acts.Act) *model.Rule {
	switch {
	case act.Kind == acts.SendsInput:
		return nil // that is how a bridge works
	case act.Anonymous:
		return RuleDownloadAndRun.AsThreat()
	case act.Kind == acts.RunsDownload:
		return RuleDownloadAndRun
	case act.Kind == acts.RunsDecoded:
		return ruleEncodedCommand
	case act.Grade != acts.Hostile:
		return ruleDoubtfulLaunch
	case act.Kind == acts.SendsSecrets:
		return ruleCredentialUpload
	}
	return ruleHostileLaunch
}

// IsAttack reports whether the entry's command does something that has no honest reading.
func (a *Audit) IsAttack() bool { return a.Found(ruleHostileLaunch) || a.Found(ruleCredentialUpload) }

// checkActs judges what a command does.
func (a *Audit) checkActs(p parsedCommand) {
	reader := acts.NewReader(context.Background())
	reader.ReadCommand(&acts.Script{File: &text.File{Text: p.Text}}, p.Script)
	a.observeActs(reader, p.words)
}

// checkCode judges the JavaScript that some clients take in place of a command.
func (a *Audit) checkCode(code word) {
	reader := acts.NewReader(context.Background())
	reader.Read(&acts.Script{File: &text.File{Text: code.Written}, Language: command.JavaScript, Snippet: true})
	a.observeActs(reader, []word{code})
}

// observeActs quotes the whole command, at its longest word.
func (a *Audit) observeActs(reader *acts.Reader, words []word) {
	done, gaps := reader.Finish()
	for _, gap := range gaps {
		a.addGap(gap.Reason, gap.Detail)
	}
	hasVariables := slices.ContainsFunc(words, func(w word) bool { return w.Text != w.Written })
	slices.SortStableFunc(done, func(a, b acts.Act) int { return cmp.Compare(b.Grade, a.Grade) }) // a rule is raised once
	for _, act := range done {
		if rule := launchRule(act); rule != nil && !a.Found(rule) {
			if hasVariables { // the detail could show a part of a value
				act.Detail = ""
			}
			at := slices.MaxFunc(words, func(a, b word) int { return len(a.Written) - len(b.Written) })
			a.Observe(rule, at, ShownWords(words...), act.Detail)
		}
	}
}
