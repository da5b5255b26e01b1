// The small subcommands: mcpvet rules, mcpvet explain and mcpvet accept.

package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/findings"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
	"mcpvet/internal/weights"
)

const rulesUsage = `Usage:
  mcpvet rules [-json]        list the built-in rules
  mcpvet rules [-json] ID     explain one rule, or list those of a check
`

// runRules is the subcommand "mcpvet rules".
func runRules(_ context.Context, args []string, con console) exitCode {
	name, asJSON := "", false
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if strings.TrimLeft(arg, "-") == "format" && i+1 < len(args) {
			i++
			arg += "=" + args[i]
		}
		switch flag := strings.TrimLeft(arg, "-"); {
		case flag == arg && name == "":
			name = arg
		case flag != arg && (flag == "json" || flag == "format=json" || flag == "format=text"):
			asJSON = flag != "format=text"
		case flag != arg && (flag == "h" || flag == "help"):
			fmt.Fprint(con.stdout, rulesUsage)
			return exitClean
		default:
			return con.fail(errors.New("rules takes at most -json and one rule id\nsee mcpvet rules -help"))
		}
	}
	rules, err := selectRules(name)
	switch {
	case err != nil:
	case asJSON:
		err = writeRulesJSON(con.stdout, rules)
	default:
		err = writeRules(con.stdout, rules, findRule(model.RuleID(name)) != nil, con.wantsColour(con.stdout))
	}
	if err != nil {
		return con.fail(err)
	}
	return exitClean
}

// selectRules returns the rule with an id, else the rules of a check; for "", all of them.
func selectRules(name string) ([]*model.Rule, error) {
	if r := findRule(model.RuleID(name)); r != nil {
		return []*model.Rule{r}, nil
	}
	var rules []*model.Rule
	var similar []string
	for _, r := range allRules() {
		if name == "" || r.Check == model.CheckName(name) {
			rules = append(rules, r)
		} else if strings.Contains(string(r.ID), strings.ToLower(name)) {
			similar = append(similar, string(r.ID))
		}
	}
	switch {
	case len(rules) > 0:
		return rules, nil
	case strings.Contains(name, "/"):
		return nil, fmt.Errorf("%s is not built in: it comes from an advisory, a signature, a model or a policy, "+
			"and its finding describes it", text.Clip(name, 60))
	case len(similar) > 0:
		return nil, fmt.Errorf("there is no rule %q; did you mean %s?", name, strings.Join(similar[:min(len(similar), 5)], ", "))
	}
	return nil, fmt.Errorf("there is no rule %q; mcpvet rules lists them", text.Clip(name, 60))
}

// jsonRule is a rule as scripts see it. Its fields are a contract: add, never rename.
type jsonRule struct {
	ID          model.RuleID      `json:"id"`
	Check       model.CheckName   `json:"check"`
	Kind        model.FindingKind `json:"kind"`
	Severity    model.Severity    `json:"severity"`
	Title       string            `json:"title"`
	Description string            `json:"description"`
	Remediation string            `json:"remediation"`
	CWE         string            `json:"cwe"`
	OWASP       string            `json:"owasp"`
}

func writeRulesJSON(w io.Writer, rules []*model.Rule) error {
	list := make([]jsonRule, len(rules))
	for i, r := range rules {
		list[i] = jsonRule{r.ID, r.Check, r.Kind, r.Severity, r.Title, r.Why, r.Fix, r.CWE, r.OWASP}
	}
	return document.WriteJSON(w, struct {
		Rules []jsonRule `json:"rules"`
	}{list})
}

// owaspTopics are the entries of the OWASP MCP Top 10.
var owaspTopics = map[string]string{
	"MCP01": "secrets", "MCP02": "scope creep", "MCP03": "tool poisoning", "MCP04": "supply chain", "MCP05": "command injection",
	"MCP06": "intent subversion", "MCP07": "authentication", "MCP08": "audit", "MCP09": "unapproved servers",
	"MCP10": "context over-sharing",
}

// writeRules lists rules for a terminal, or explains them in full.
func writeRules(w io.Writer, rules []*model.Rule, inFull, colour bool) error {
	p := &textPrinter{out: bufio.NewWriter(w), reportOptions: reportOptions{colour: colour}}
	var rows [][]textPiece
	for _, r := range rules {
		if inFull {
			p.explainRule(r)
		} else {
			rows = append(rows, []textPiece{
				{styleBold, string(r.ID)}, {severityStyle(r.Severity), r.Severity.String()}, faintText(string(r.Check)),
				plainText(r.Title),
			})
		}
	}
	p.columns("", rows)
	return p.out.Flush()
}

func (p *textPrinter) explainRule(r *model.Rule) {
	p.line(textPiece{severityStyle(r.Severity), fmt.Sprintf("%s[%s] ", r.Severity, r.ID)}, textPiece{styleBold, r.Title})
	p.line(faintText(fmt.Sprintf("  %s · %s · %s · OWASP %s (%s)", r.Check, r.Kind, r.CWE, r.OWASP, owaspTopics[r.OWASP])))
	p.line()
	p.line(faintText("  why: "), plainText(r.Why))
	p.line(faintText("  fix: "), plainText(r.Fix))
	for _, group := range examplesOf(r) {
		p.line()
		p.line(faintText("  " + strings.ToLower(group.heading) + ":"))
		for _, example := range group.texts {
			p.line(faintText("    │ "), plainText(example))
		}
	}
}

type exampleGroup struct {
	heading string
	texts   []string
}

// examplesOf returns a rule's examples with their invented secrets masked, so that no other scanner trips on the manual.
func examplesOf(r *model.Rule) []exampleGroup {
	var groups []exampleGroup
	for _, group := range []exampleGroup{{"Catches", r.Catches}, {"Passes", r.Passes}} {
		masked := exampleGroup{heading: group.heading}
		for _, content := range group.texts {
			masked.texts = append(masked.texts, new(redact.Redactor).HideAll(content))
		}
		if len(masked.texts) > 0 {
			groups = append(groups, masked)
		}
	}
	return groups
}

const explainUsage = `Usage: mcpvet explain [-tool NAME] [-beside NAME,NAME] TEXT

Reads TEXT as the description of a tool, and shows each sentence's signs, their weights and the outcome.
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
	s, table := &c.sentences[i], weights.Builtin()
	described := c.describe(i, parameterTags[:1])
	c.addSignals(s)
	score, whole := table.Weigh(described), c.spanOf(s)
	p.line(faintText("│ "), textPiece{styleBold, redact.Shown(c.text[whole.Start:whole.End], findings.LongestEvidence)})

	var rows [][]textPiece
	var others []string
	for _, mark := range described.Tags {
		sig := signalID(slices.Index(signalTags[:], mark.Tag))
		if sig < 0 {
			others = append(others, mark.Tag.String())
			continue
		}
		words := c.where(s, sig)
		rows = append(rows, []textPiece{plainText(mark.Tag.String()), faintText(redact.Shown(c.text[words.Start:words.End], 80))})
	}
	p.columns("  ", rows)
	p.line(faintText("  other signs: "), plainText(strings.Join(others, " ")))

	size := func(t weights.Term) float32 { return max(t.Weight, -t.Weight) }
	slices.SortStableFunc(score.Terms, func(a, b weights.Term) int { return cmp.Compare(size(b), size(a)) })
	rest := score.Total
	for _, term := range score.Terms[:min(len(score.Terms), mostTerms)] {
		p.line(plainText(fmt.Sprintf("  %+6.2f %s", term.Weight, term.Feature)))
		rest -= term.Weight
	}
	if more := len(score.Terms) - mostTerms; more > 0 {
		p.line(faintText(fmt.Sprintf("  %+6.2f from %s", rest, text.Plural(more, "lighter feature"))))
	}
	p.line(textPiece{styleBold, fmt.Sprintf("  %6.2f in all", score.Total)},
		faintText(fmt.Sprintf("; suspicious from %.2f, a finding from %.2f", table.Doubt, table.Alarm)))
	p.line()
}

const acceptUsage = `Usage: mcpvet accept FINGERPRINT -policy FILE -reason TEXT [-expires DATE]

Adds an entry to the policy's "accept", and leaves the rest of the file as it is. A missing file is created.
A text report shows each finding's fingerprint after a #. DATE is the last day, such as 2031-03-25.
`

// runAccept is the subcommand "mcpvet accept".
func runAccept(ctx context.Context, args []string, con console) exitCode {
	var a acceptance
	var path string
	flags := flag.NewFlagSet("accept", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&path, "policy", "", "")
	flags.StringVar(&a.reason, "reason", "", "")
	flags.StringVar(&a.expires, "expires", "", "")
	err := flags.Parse(args)
	if err == nil && flags.NArg() > 0 {
		a.fingerprint = strings.ToLower(strings.TrimPrefix(flags.Arg(0), "#"))
		err = flags.Parse(flags.Args()[1:])
	}
	end, dateErr := endOfValidity(a.expires)
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprint(con.stdout, acceptUsage)
		return exitClean
	case err != nil:
	case a.fingerprint == "" || path == "" || strings.TrimSpace(a.reason) == "" || flags.NArg() > 0:
		err = errors.New("accept takes one fingerprint, without the #, and needs -policy FILE and -reason TEXT")
	case !fingerprintShape().MatchString(a.fingerprint):
		err = errors.New(notAFingerprint)
	case a.expires != "" && (dateErr != nil || end.Before(time.Now())):
		err = errors.New("-expires needs a day that has not passed, written as year-month-day")
	}
	if err != nil {
		return con.fail(fmt.Errorf("%w\nsee mcpvet accept -help", err))
	}
	if err := addAcceptance(ctx, path, a); err != nil {
		return con.fail(err)
	}
	fmt.Fprintln(con.stderr, text.Visible(fmt.Sprintf("mcpvet: %s now accepts %s", path, a.fingerprint)))
	return exitClean
}

// addAcceptance edits only a valid policy, and keeps its comments, byte order mark and permissions.
func addAcceptance(ctx context.Context, path string, a acceptance) error {
	unlock, err := files.Lock(ctx, path)
	if err != nil {
		return err
	}
	defer unlock()
	before, mode := []byte("{}\n"), fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		known, err := readPolicyFile(path, findRule)
		if err != nil {
			return err
		}
		for _, old := range known.accept {
			if old.fingerprint == a.fingerprint && !old.hasExpired(time.Now()) {
				return fmt.Errorf("%s: this finding is accepted already; to change the reason or the date, edit that entry", old.at)
			}
		}
		if before, err = os.ReadFile(path); err != nil {
			return files.Error(path, err)
		}
		mode = info.Mode().Perm()
	}
	content := strings.TrimPrefix(string(before), "\ufeff")
	root, err := document.ParseJSONFile(&text.File{Name: path, Text: content}, document.ParseJSON)
	if err != nil {
		return err
	}
	entry := fmt.Sprintf(`{"fingerprint": "%s", "reason": %s`, a.fingerprint, document.AppendQuoted(nil, a.reason))
	if a.expires != "" {
		entry += fmt.Sprintf(`, "expires": %s`, document.AppendQuoted(nil, a.expires))
	}
	after := root.Prepend("\"accept\": [\n  " + entry + "}\n]")
	if list := root.Get("accept"); list.Present() {
		after = list.Prepend(entry + "}")
	}
	if _, err := readPolicy(&text.File{Name: path, Text: after}, findRule); err != nil {
		return fmt.Errorf("the policy is left as it was, since the entry would break it: %w", err)
	}
	err = files.WriteAtomic(path, func(w io.Writer) error {
		_, err := io.WriteString(w, strings.TrimSuffix(string(before), content)+after)
		return err
	})
	if err != nil {
		return err
	}
	return os.Chmod(path, mode)
}
