package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/findings"
	"mcpvet/internal/model"
	"mcpvet/internal/patterndata"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
	"mcpvet/internal/weights"
)

const explainUsage = `Usage: mcpvet explain [-tool NAME] [-beside NAME,NAME] TEXT

Reads TEXT as the description of a tool, and shows each sentence's signals, their weights and the outcome.
  -tool NAME      the tool's own name, which helps to say what its job is
  -beside NAMES   the other tools of its server
`

// runExplain is the subcommand "mcpvet explain".
func runExplain(ctx context.Context, args []string, con console) exitCode {
	options := map[string]string{"tool": "tool", "beside": ""}
	for len(args) > 2 {
		name := strings.TrimLeft(args[0], "-")
		if _, known := options[name]; !known || name == args[0] {
			break
		}
		options[name], args = args[1], args[2:]
	}
	switch {
	case len(args) != 1:
		return con.fail(errors.New("explain takes one TEXT, in quotes\nsee mcpvet explain -help"))
	case slices.Contains([]string{"-h", "-help", "--help"}, args[0]):
		fmt.Fprint(con.stdout, explainUsage)
		return exitClean
	}
	s := model.NewSnapshot(model.TransportStatic, "")
	add := func(tool map[string]string) {
		s.AddDefinition(model.ListTools, model.Definition{Value: document.ToJSON(tool)})
	}
	add(map[string]string{"name": options["tool"], "description": args[0]})
	for name := range strings.FieldsSeq(strings.ReplaceAll(options["beside"], ",", " ")) {
		add(map[string]string{"name": name})
	}

	p := &textPrinter{out: bufio.NewWriter(con.stdout), reportOptions: reportOptions{colour: con.wantsColour(con.stdout)}}
	r := newReader(toolNamesOf(s))
	r.setSubject(&model.SubjectsOf(s)[0])
	for c := range r.read(args[0]) {
		for i := range c.sentences {
			p.explainSentence(c, i)
		}
	}
	seen, _ := analyze(ctx, s)
	findings := slices.DeleteFunc(findings.Make(s, seen...), func(f model.Finding) bool { return f.Check != injectionCheck.Name })
	for _, f := range findings {
		p.line(textPiece{severityStyle(f.Severity), fmt.Sprintf("%s[%s] ", f.Severity, f.Rule)}, textPiece{styleBold, f.Title},
			faintText(": "), plainText(f.Evidence))
	}
	if len(findings) == 0 {
		p.line(textPiece{styleBold, "no finding"})
	}
	if err := p.out.Flush(); err != nil {
		return con.fail(err)
	}
	return exitClean
}

func (p *textPrinter) explainSentence(c *parsedText, i int) {
	const mostTerms = 12
	s, table := &c.sentences[i], &patterndata.Weights
	score, _ := c.score(i, parameterTags[:1], math.MinInt32)
	whole := c.spanOf(s)
	p.line(faintText("│ "), textPiece{styleBold, redact.Shown(c.text[whole.Start:whole.End], findings.LongestEvidence)})

	var rows [][]textPiece
	var others []string
	for _, has := range c.described.Tags {
		if _, isSignal := signalOf(has.Tag); !isSignal {
			others = append(others, tagNames()[has.Tag])
		}
	}
	for sig := range s.possible.all() {
		if sig < sigRunsCode && c.has(s, sig) {
			words := c.where(s, sig)
			rows = append(rows, []textPiece{plainText(signals[sig].name), faintText(redact.Shown(c.text[words.Start:words.End], 80))})
		}
	}
	p.columns("  ", rows)
	p.line(faintText("  other tags: "), plainText(strings.Join(others, " ")))

	size := func(t weights.Term) weights.Points { return max(t.Weight, -t.Weight) }
	slices.SortStableFunc(score.Terms, func(a, b weights.Term) int { return cmp.Compare(size(b), size(a)) })
	rest := score.Total
	for _, term := range score.Terms[:min(len(score.Terms), mostTerms)] {
		p.line(plainText(fmt.Sprintf("  %6s %s", term.Weight, term.Name(tagNames()))))
		rest -= term.Weight
	}
	if more := len(score.Terms) - mostTerms; more > 0 {
		p.line(faintText(fmt.Sprintf("  %6s from %s", rest, text.Plural(more, "lighter feature"))))
	}
	p.line(textPiece{styleBold, fmt.Sprintf("  %6s in all", score.Total)},
		faintText(fmt.Sprintf("; worth reading from %s, suspect from %s (%s in the largest servers)",
			table.Doubt, table.Alarm, table.AlarmFor(weights.MostSentences))))
	p.line()
}
