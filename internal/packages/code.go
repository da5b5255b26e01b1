// Hands a package's code to package acts, and gives each act its rule.

package packages

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/acts"
	"mcpvet/internal/command"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

func isShellFile(file *text.File) bool {
	_, isShell := command.LanguageOf(file).Dialect()
	return isShell
}

func isCodeFile(file *text.File) bool {
	const endings text.WordList = ".js .cjs .mjs .ts .mts .py .rs"
	return endings.Has(path.Ext(file.Name)) || isShellFile(file) || strings.HasPrefix(file.Text, "#!")
}

// installRule is the rule for an act of code that runs on installation, or nil.
func installRule(act acts.Act) *model.Rule {
	switch {
	case act.Kind == acts.SendsInput:
		return nil
	case act.Grade == acts.Routine:
		return ruleInstallStep
	case act.Anonymous:
		return ruleInstallDownload.AsThreat()
	case act.Kind == acts.RunsDownload:
		return ruleInstallDownload
	case act.Grade == acts.Doubtful && (act.Kind == acts.Persists || act.Kind == acts.EditsAgent):
		return ruleInstallSettings
	case act.Grade == acts.Doubtful:
		return ruleInstallStep
	case act.Kind == acts.RunsDecoded || act.Kind == acts.RunsDisguised:
		return ruleInstallDecoded
	case act.Kind == acts.SendsSecrets || act.Kind == acts.SendsData:
		return ruleInstallTheft
	}
	return ruleInstallAttack
}

// judgeInstallCode looks at all that one hook runs. It notes in wasRead which files those are.
func (p *Unpacked) judgeInstallCode(ctx context.Context, hook installHook, code []installCode, wasRead map[string]bool, s *model.Snapshot) {
	reader, pieces := acts.NewReader(ctx), map[*text.File]installCode{}
	reached := map[string]*text.File{} // what lies outside that is past the limit, which is a gap already
	for _, piece := range code {
		pieces[piece.File], reached[piece.Name] = piece, piece.File
	}
	reader.Open = func(name string) *text.File {
		if name != "" && reached[name] != nil {
			wasRead[name] = true
			return reached[name]
		} else if path.Ext(name) == ".json" { // which is no code, but may hold an address or a path
			return p.Files.text(name)
		}
		return nil
	}
	reader.List = p.Files.list
	reader.Mentions = func(_ *acts.Script, file *text.File, product string) bool { // a program's own binary, as a script of its own fetches it
		return file.Name != "" && slices.Contains(text.NameWords(p.Self.Name), product)
	}
	for i, piece := range code {
		script := &acts.Script{File: piece.File, Language: command.LanguageOf(piece.File), Dir: hook.folder}
		if piece.Name == "" {
			script.Language = max(command.Shell, command.LanguageOfName(hook.name))
		}
		// The reader follows commands and imports by itself, but not into languages that it cannot parse.
		if i == 0 || piece.Name == "" || script.Language == command.OtherLanguage {
			wasRead[piece.Name] = true
			reader.Read(script)
		}
	}
	done, gaps := reader.Finish()
	for _, gap := range gaps {
		s.AddGap(gap.Reason, cmp.Or(gap.Location, hook.name), gap.Detail)
	}
	for _, act := range done {
		if rule := installRule(act); rule != nil {
			s.Observe(installCode{act.File, pieces[act.File].at}.observation(rule, hook.name, act))
		}
	}
}

var testFolder = text.LazyRegexp(`(?:^|/)(?:tests?|__tests__|testdata|fixtures|examples?|docs?|\.github` +
	`|\.devcontainer)/|[._]test\.\w+$|(?:^|/)test_`)

// shippedRule is the rule for an act of a file that no installer runs, or nil. What a server does with secrets and
// settings is its job, and is left to the analysis of its tools.
func shippedRule(act acts.Act, name string) *model.Rule {
	switch {
	case act.Kind == acts.RunsDecoded:
		return ruleRunsDecoded
	case testFolder().MatchString(name):
	case act.Kind == acts.RunsDownload && act.Grade == acts.Routine:
		return ruleRunsVendorDownload
	case act.Kind == acts.RunsDownload || act.Kind == acts.RemoteShell:
		return ruleRunsDownload
	}
	return nil
}

// shippedParts returns what is worth reading of a file that no installer runs: all of a shell script or of a small
// file with something to look at, and excerpts of a bundle.
func shippedParts(file *text.File) []text.Span {
	const largestWhole = 64 << 10
	whole := []text.Span{{End: len(file.Text)}}
	if isShellFile(file) {
		return whole
	}
	excerpts := acts.Excerpts(file.Text)
	if len(excerpts) > 0 && len(file.Text) <= largestWhole {
		return whole
	}
	return excerpts
}

func judgeShippedCode(ctx context.Context, file *text.File, parts []text.Span) (seen []model.Observation) {
	raised := map[*model.Rule]bool{}
	for _, part := range parts {
		reader := acts.NewReader(ctx)
		reader.Read(&acts.Script{
			File: &text.File{Name: file.Name, Text: file.Text[part.Start:part.End]}, Language: command.LanguageOf(file),
			Snippet: !isShellFile(file),
		})
		done, _ := reader.Finish()
		for _, act := range done {
			if rule := shippedRule(act, file.Name); rule != nil && !raised[rule] {
				act.Span = text.Span{Start: part.Start + act.Span.Start, End: part.Start + act.Span.End}
				raised[rule], seen = true, append(seen, installCode{File: file}.observation(rule, file.Name, act))
			}
		}
	}
	return seen
}
