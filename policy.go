package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"mcpvet/internal/allowlist"
	"mcpvet/internal/decode"
	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/findings"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// A policy is a team's standing decisions: servers that it allows or denies, findings that it accepts,
// severities that it sees differently, rules of its own, and defaults for a few options.
// A pull request can edit the file, so nothing in it starts a program or makes a connection.
type policy struct {
	lists      allowlist.Lists
	accept     []acceptance
	severities map[model.RuleID]model.Severity
	custom     []customRule
	sieve      text.Sieve // of their patterns
	defaults   []policyDefault
}

const policyVersion = 1

// A policyDefault is a value for a flag, which the command line checks as it checks its own.
type policyDefault struct {
	flag, value string
	at          text.Position
}

// policyFlags gives the flag for each key of "defaults".
var policyFlags = [][2]string{
	{"failOn", "fail-on"}, {"format", "format"}, {"timeout", "timeout"},
	{"activeProbes", "active-probes"}, {"readResources", "read-resources"}, {"getPrompts", "get-prompts"},
}

// A ruleFinder returns nil if no built-in rule has the id.
type ruleFinder func(model.RuleID) *model.Rule

func readPolicyFile(path string, builtin ruleFinder) (*policy, error) {
	file, err := files.Read(path)
	if err != nil {
		return nil, err
	}
	if len(file.Text) > limits.PolicyBytes {
		return nil, fmt.Errorf("%s: larger than the limit of %d MB", path, limits.PolicyBytes>>20)
	}
	return readPolicy(file, builtin)
}

// readPolicy is strict, since a misspelt key that was skipped would accept more than its author meant.
func readPolicy(file *text.File, builtin ruleFinder) (*policy, error) {
	root, err := document.ParseJSONFile(file, document.ParseJSON)
	if err != nil {
		return nil, err
	}
	r := &policyReader{policy: &policy{severities: map[model.RuleID]model.Severity{}}, builtin: builtin}
	if version, _ := root.Get("version").Integer(); version > policyVersion {
		r.fail(root.Get("version"), "a policy of version %d, but this mcpvet reads up to version %d; upgrade mcpvet",
			version, policyVersion)
	} else if version < 1 && root.Get("version").Present() {
		r.fail(root.Get("version"), `"version" must be the number %d`, policyVersion)
	}
	r.checkKeys(root, "a policy", "version", "defaults", "allow", "deny", "accept", "severity", "rules")
	r.lists = allowlist.Lists{Allow: r.readList(root, "allow"), Deny: r.readList(root, "deny")}
	for _, entry := range r.array(root, "rules") {
		r.readCustomRule(entry)
	}
	for _, entry := range r.array(root, "accept") {
		r.readAcceptance(entry)
	}
	r.readSeverities(root.Get("severity"))
	r.readDefaults(root.Get("defaults"))
	if len(r.faults) > 0 {
		return nil, errors.Join(r.faults...)
	}
	return r.policy, nil
}

// A policyReader gathers faults, so that one run shows several.
type policyReader struct {
	*policy
	builtin ruleFinder
	byRule  int // acceptances without a fingerprint
	faults  []error
}

func (r *policyReader) fail(at document.Value, format string, args ...any) {
	const mostFaults = 10
	if len(r.faults) < mostFaults {
		r.faults = append(r.faults, fmt.Errorf("%s: %s", at.Position(), fmt.Sprintf(format, args...)))
	}
}

// checkKeys refuses anything but an object with each of the known keys at most once. With none given, any key is known.
func (r *policyReader) checkKeys(object document.Value, what string, known ...string) bool {
	if object.Kind() != document.Object {
		r.fail(object, "%s must be an object", what)
		return false
	}
	before, seen := len(r.faults), map[string]bool{}
	for key, value := range object.Members() {
		if len(known) > 0 && !slices.Contains(known, key) {
			r.fail(value, "unknown key %q; %s has %s", redact.Quotable(key), what, strings.Join(known, ", "))
		} else if seen[key] {
			r.fail(value, "the key %q is given twice", redact.Quotable(key))
		}
		seen[key] = true
	}
	return len(r.faults) == before
}

func (r *policyReader) array(object document.Value, key string) []document.Value {
	array := object.Get(key)
	if array.Present() && array.Kind() != document.Array {
		r.fail(array, "%q must be an array", key)
	}
	var items []document.Value
	for _, item := range array.Items() {
		items = append(items, item)
	}
	return items
}

// text returns "" for a member that is absent. One that is there must say something.
func (r *policyReader) text(object document.Value, key string) string {
	v := object.Get(key)
	if v.Kind() != document.Absent && strings.TrimSpace(v.Str()) == "" {
		r.fail(v, "%q must be a string that is not empty", key)
	}
	return v.Str()
}

func (r *policyReader) severity(v document.Value) (level model.Severity) {
	if level.UnmarshalText([]byte(v.Str())) != nil {
		r.fail(v, "unknown severity %s: use critical, high, medium, low or info", redact.Quotable(v.Raw()))
	}
	return level
}

// checkRule takes on trust the ids of advisories, signatures and a model's findings, which only their sources know.
func (r *policyReader) checkRule(id model.RuleID, at document.Value) {
	source, name, _ := strings.Cut(string(id), "/")
	outside := name != "" && slices.Contains([]string{"osv", "yara", "llm"}, source)
	if !outside && r.builtin(id) == nil && !r.defines(id) {
		r.fail(at, "unknown rule %q; mcpvet rules lists them, and one of this policy's is written custom/ID",
			redact.Quotable(string(id)))
	}
}

func (r *policyReader) readSeverities(object document.Value) {
	if !object.Present() || !r.checkKeys(object, `"severity"`) {
		return
	}
	for id, value := range object.Members() {
		r.checkRule(model.RuleID(id), value)
		r.severities[model.RuleID(id)] = r.severity(value)
	}
}

func (r *policyReader) readDefaults(object document.Value) {
	var keys []string
	for _, pair := range policyFlags {
		keys = append(keys, pair[0])
	}
	if !object.Present() || !r.checkKeys(object, `"defaults", which never grants execution or network access,`, keys...) {
		return
	}
	for key, value := range object.Members() {
		content := value.Raw()
		if value.Kind() == document.String {
			content = value.Str()
		}
		r.defaults = append(r.defaults, policyDefault{policyFlags[slices.Index(keys, key)][1], content, value.Position()})
	}
}

// readList returns nil if the policy has no such list.
func (r *policyReader) readList(root document.Value, name string) *allowlist.List {
	object := root.Get(name)
	if object.Kind() == document.Absent || !r.checkKeys(object, `"`+name+`"`, allowlist.Keys...) {
		return nil
	}
	list := &allowlist.List{}
	for _, key := range allowlist.Keys {
		for _, item := range r.array(object, key) {
			err := list.Add(key, item.Str())
			if err != nil {
				r.fail(item, "%q cannot hold %s: %v", key, redact.Quotable(item.Raw()), err)
			}
		}
	}
	return list
}

// serverLists allows everything if there is no policy.
func (p *policy) serverLists() allowlist.Lists {
	if p == nil {
		return allowlist.Lists{}
	}
	return p.lists
}

// holdToLists reports a server that the lists refuse. Its collector has asked them too, before starting anything.
func (p *policy) holdToLists(s *model.Snapshot) []model.Observation {
	lists := p.serverLists()
	isSourceTree := s.SchemasUnknown && s.Origin == nil && len(s.Footprint.Real) == 0 // not yet a thing to install
	if !lists.Exist() || isSourceTree {
		return nil
	}
	// These lists replace those of a saved scan, which may however have known what its variables stood for.
	knewMore := slices.ContainsFunc(s.Footprint.Real, func(r model.Run) bool { return r.Kind == model.RunUnknown })
	s.Saved = slices.DeleteFunc(s.Saved, func(f model.Finding) bool { return f.Check == allowlist.Check.Name && !knewMore })

	o, refused := lists.Judge(s.Footprint)
	if !refused {
		return nil
	}
	o.Subject, o.Location = s.Label(), model.At("launch")
	return []model.Observation{o}
}

// An acceptance sets findings aside, or lets a scan pass with a gap. Every part that it has must match.
type acceptance struct {
	fingerprint     string
	rule            model.RuleID
	gap             model.GapReason
	server, subject namePattern
	reason          string
	expires         string    // as written
	end             time.Time // the first moment at which it no longer holds
	at              text.Position
}

var (
	fingerprintShape = text.LazyRegexp(`^([0-9a-f]{16}){1,2}(-\d+)?$`)
	gapShape         = text.LazyRegexp(`^[a-z]+(-[a-z]+)*$`)
)

const notAFingerprint = "not a fingerprint: copy the 16 digits from a text report, or all 32 from JSON"

func (r *policyReader) readAcceptance(entry document.Value) {
	if !r.checkKeys(entry, `an entry of "accept"`, "fingerprint", "rule", "gap", "server", "subject", "reason", "expires") {
		return
	}
	a := acceptance{
		fingerprint: r.text(entry, "fingerprint"), rule: model.RuleID(r.text(entry, "rule")),
		gap:    model.GapReason(r.text(entry, "gap")),
		server: r.namePattern(entry, "server"), subject: r.namePattern(entry, "subject"),
		reason: r.text(entry, "reason"), expires: r.text(entry, "expires"), at: entry.Position(),
	}
	switch {
	case (a.fingerprint == "" && a.rule == "") == (a.gap == ""):
		r.fail(entry, `an entry of "accept" needs a "fingerprint" or a "rule", or else a "gap"`)
	case a.gap != "" && !gapShape().MatchString(string(a.gap)):
		r.fail(entry.Get("gap"), `"gap" must be one reason, as a report shows it in gap[…]`)
	case entry.Get("reason").Kind() == document.Absent:
		r.fail(entry, `an entry of "accept" needs a "reason"`)
	case a.fingerprint == "":
		r.byRule++
		if r.byRule == limits.PatternEntries+1 {
			r.fail(entry, "more than the limit of %d entries that accept by rule", limits.PatternEntries)
		}
	case !fingerprintShape().MatchString(a.fingerprint):
		r.fail(entry.Get("fingerprint"), notAFingerprint)
	}
	if a.rule != "" {
		r.checkRule(a.rule, entry.Get("rule"))
	}
	end, err := endOfValidity(a.expires)
	a.end = end
	if err != nil && a.expires != "" {
		r.fail(entry.Get("expires"), `"expires" must be a date written as year-month-day, such as 2031-03-25, `+
			`or a time such as 2031-03-25T12:00:00Z`)
	}
	r.accept = append(r.accept, a)
}

// endOfValidity reads a date, which holds to the end of its day, or a time.
func endOfValidity(expires string) (time.Time, error) {
	if day, err := time.Parse(time.DateOnly, expires); err == nil {
		return day.AddDate(0, 0, 1), nil
	}
	return time.Parse(time.RFC3339, strings.Replace(expires, " ", "T", 1))
}

// A namePattern has the syntax of path.Match, but its * also passes over slashes. The empty one matches anything.
type namePattern string

func (r *policyReader) namePattern(object document.Value, key string) namePattern {
	pattern := r.text(object, key)
	if _, err := path.Match(pattern, ""); err != nil || len(pattern) > limits.PatternLength {
		r.fail(object.Get(key), `%q is not a valid pattern: use *, ? and [a-z], `+
			`with \ before one that stands for itself, in at most %d bytes`, key, limits.PatternLength)
	}
	return namePattern(pattern)
}

func (p namePattern) matchesAnything() bool { return p == "" || p == "*" }

func (p namePattern) matchesAll(names []string) bool {
	return p.matchesAnything() || len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool {
		return !text.MatchName(string(p), name)
	})
}

// covers takes the server's name, or "" for a finding across servers. A finding
// that has several subjects or servers is covered only if all of them are.
func (a *acceptance) covers(f model.Finding, server string) bool {
	if a.rule != "" && !slices.Contains(idsOf(f), a.rule) {
		return false
	}
	if a.server.matchesAnything() && a.subject.matchesAnything() {
		return true
	}
	servers := []string{server}
	if server == "" {
		servers = nil
	}
	for _, other := range f.Related {
		if other.Server != "" {
			servers = append(servers, other.Server)
		}
	}
	unlisted := f.Places > 1+len(f.Related) && (server == "" || !a.subject.matchesAnything())
	return !unlisted && a.server.matchesAll(servers) && a.subject.matchesAll(f.Subjects())
}

// idsOf gives a finding's rule, and for an advisory its other ids too.
func idsOf(f model.Finding) []model.RuleID {
	ids := []model.RuleID{f.Rule}
	if source, _, outside := strings.Cut(string(f.Rule), "/"); outside {
		for _, alias := range f.Aliases {
			ids = append(ids, model.RuleID(source+"/"+alias))
		}
	}
	return ids
}

// severityOf is the finding's own severity, unless the policy gives its rule another.
func (p *policy) severityOf(f model.Finding) model.Severity {
	for _, id := range idsOf(f) {
		if level, set := p.severities[id]; set {
			return level
		}
	}
	return f.Severity
}

// apply gives findings the policy's severities, and sets aside those that it accepts.
// It takes the server's name, or "" for the findings across servers.
func (p *policy) apply(a *model.Assessment, c *acceptor, server string) {
	for i := range a.Accepted {
		f := &a.Accepted[i].Finding
		f.Severity = p.severityOf(*f)
		c.reasonFor(*f, server) // an entry is not unused because the baseline came first
	}
	p.regrade(a)
	a.SetAside(model.AcceptedByPolicy, func(f model.Finding) (string, bool) {
		reason, ok := c.reasonFor(f, server)
		return findings.ShownReason(reason), ok
	})
}

func (p *policy) regrade(a *model.Assessment) {
	if len(p.severities) == 0 {
		return
	}
	for i, f := range a.Findings {
		a.Findings[i].Severity = p.severityOf(f)
	}
	findings.Sort(a.Findings)
}

// An acceptor applies a policy's entries during one scan, and remembers which were of use.
type acceptor struct {
	entries       []acceptance
	now           time.Time
	byFingerprint map[string][]int
	byRule        map[model.RuleID][]int
	matched       []bool
}

func (p *policy) newAcceptor(now time.Time) *acceptor {
	c := &acceptor{p.accept, now, map[string][]int{}, map[model.RuleID][]int{}, make([]bool, len(p.accept))}
	for i, a := range p.accept {
		if a.fingerprint != "" {
			c.byFingerprint[a.fingerprint] = append(c.byFingerprint[a.fingerprint], i)
		} else {
			c.byRule[a.rule] = append(c.byRule[a.rule], i)
		}
	}
	return c
}

func (a *acceptance) hasExpired(now time.Time) bool { return a.expires != "" && !now.Before(a.end) }

func (a *acceptance) fullReason() string {
	if a.expires != "" {
		return a.reason + " (until " + a.expires + ")"
	}
	return a.reason
}

// reasonFor returns the reason of the most exact entry in force that covers a finding.
func (c *acceptor) reasonFor(f model.Finding, server string) (reason string, ok bool) {
	candidates := slices.Concat(c.byFingerprint[f.Fingerprint], c.byFingerprint[f.ShortFingerprint()])
	for _, id := range idsOf(f) {
		candidates = append(candidates, c.byRule[id]...)
	}
	for _, i := range candidates {
		a := &c.entries[i]
		if a.hasExpired(c.now) || reason != "" && c.matched[i] || !a.covers(f, server) {
			continue
		}
		c.matched[i] = true
		reason = cmp.Or(reason, a.fullReason())
	}
	return reason, reason != ""
}

// acceptGaps marks the gaps of a judged result that an entry in force names. For a gap, the subject is its location.
func (p *policy) acceptGaps(result *model.ScanResult) {
	if p == nil {
		return
	}
	entries := slices.DeleteFunc(slices.Clone(p.accept), func(a acceptance) bool { return a.gap == "" || a.hasExpired(result.Started) })
	mark := func(gaps []model.Gap, servers ...string) {
		for i, g := range gaps {
			for _, a := range entries {
				if a.gap == g.Reason && a.server.matchesAll(servers) && a.subject.matchesAll([]string{g.Location}) {
					gaps[i].Accepted = findings.ShownReason(a.fullReason())
					break
				}
			}
		}
	}
	mark(result.Gaps)
	for _, one := range result.Servers {
		mark(one.Gaps, nameInPolicy(one.Server))
	}
}

func nameInPolicy(s *model.Snapshot) string { return cmp.Or(s.Label(), s.Address) }

// idleEntries reports those that have expired and, if the scan left nothing out, those that matched no finding.
func (c *acceptor) idleEntries(complete bool) []model.Observation {
	var seen []model.Observation
	for i := range c.entries {
		a := &c.entries[i]
		o := model.Observation{
			Subject: cmp.Or(string(a.rule), a.fingerprint, string(a.gap)), Location: model.At(fmt.Sprintf("accept[%d]", i)),
			Position: a.at,
			Found:    string(text.AppendFields(nil, a.fingerprint, string(a.server), string(a.subject))),
		}
		switch {
		case a.hasExpired(c.now):
			o.Rule = ruleExpiredAcceptance
			o.Detail = fmt.Sprintf("Expired after %s. Its reason was: %s", a.expires, a.reason)
		case complete && !c.matched[i]:
			o.Rule, o.Detail = ruleUnusedAcceptance, "Unused in this scan. Its reason is: "+a.reason
		default:
			continue
		}
		seen = append(seen, o)
	}
	return seen
}

// A customRule looks for a regular expression in what a server says.
type customRule struct {
	model.Rule
	pattern *regexp.Regexp
	parts   []string // of the server, such as "tools"; empty for all
	fields  []string // keys whose strings it reads; empty for every key and string
}

const customPrefix = "custom/"

var customIDShape = text.LazyRegexp(`^[A-Za-z0-9][\w.-]{0,63}$`)

func (p *policy) defines(id model.RuleID) bool {
	return slices.ContainsFunc(p.custom, func(c customRule) bool { return c.ID == id })
}

func (r *policyReader) readCustomRule(entry document.Value) {
	if len(r.custom) == limits.CustomRules {
		r.fail(entry, "more than the limit of %d rules", limits.CustomRules)
		return
	}
	if !r.checkKeys(entry, `an entry of "rules"`, "id", "pattern", "severity", "title", "why", "fix", "in", "fields") {
		return
	}
	for _, key := range []string{"id", "pattern", "severity"} {
		if !entry.Get(key).Present() {
			r.fail(entry, `an entry of "rules" needs %q`, key)
			return
		}
	}
	name := strings.TrimPrefix(entry.Get("id").Str(), customPrefix)
	c := customRule{
		Rule: model.Rule{
			ID: model.RuleID(customPrefix + name), Check: model.CustomCheck.Name, Kind: model.KindThreat, Level: model.EvidenceStatic,
			Concern:  model.CustomCheck.Concern,
			Severity: r.severity(entry.Get("severity")),
			Title:    cmp.Or(r.text(entry, "title"), "matches a rule of the policy"),
			Why:      cmp.Or(r.text(entry, "why"), "The policy does not allow this text."),
			Fix:      cmp.Or(r.text(entry, "fix"), "Have the text removed, or accept the finding in the policy."),
		},
		pattern: r.expression(entry.Get("pattern")),
		parts:   r.words(entry, "in", "tools", "prompts", "resources", "resourceTemplates", "instructions", "serverInfo", entryPart),
		fields:  r.words(entry, "fields"),
	}
	if !customIDShape().MatchString(name) {
		r.fail(entry.Get("id"), `"id" must be up to 64 letters, digits, hyphens, dots and underscores`)
	} else if r.defines(c.ID) {
		r.fail(entry.Get("id"), "the rule %s is defined twice", c.ID)
	}
	if c.pattern != nil {
		r.custom = append(r.custom, c)
		r.sieve.Add(c.pattern)
	}
}

func (r *policyReader) expression(v document.Value) *regexp.Regexp {
	if v.Kind() != document.String || len(v.Str()) > limits.PatternLength {
		r.fail(v, `"pattern" must be a string of at most %d bytes`, limits.PatternLength)
		return nil
	}
	pattern, err := regexp.Compile(v.Str())
	var fault *syntax.Error
	switch {
	case errors.As(err, &fault):
		r.fail(v, "bad pattern: %s at %q; the syntax is RE2's, which has no look-around and no back-references",
			fault.Code, redact.Quotable(fault.Expr))
	case strings.Contains(v.Str(), "\b"):
		r.fail(v, `bad pattern: JSON reads \b as a backspace; write \\b for a word boundary`)
	case pattern.MatchString("") && pattern.MatchString("\x00"):
		r.fail(v, "bad pattern: it matches every text")
	}
	return pattern
}

// words reads an array of strings, each of which must be among those allowed, if any are given.
func (r *policyReader) words(object document.Value, key string, allowed ...string) []string {
	for _, item := range r.array(object, key) {
		if item.Kind() != document.String {
			r.fail(item, "%q must hold only strings", key)
		} else if len(allowed) > 0 && !slices.Contains(allowed, item.Str()) {
			r.fail(item, "%q cannot hold %q; use %s", key, redact.Quotable(item.Str()), strings.Join(allowed, ", "))
		}
	}
	return object.Get(key).Strings()
}

// applyCustomRules does nothing without a policy.
func (p *policy) applyCustomRules(ctx context.Context, s *model.Snapshot, timeout time.Duration) []model.Observation {
	if p == nil || len(p.custom) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	seen := p.matchEntry(s)
	for _, subject := range model.SubjectsOf(s) {
		part := subject.Location.Stem()
		subject.Value.WalkTexts(func(t document.Leaf) {
			f, plain := model.Field{Leaf: t, Subject: &subject}, undisguised(t.Text)
			for _, i := range p.sieve.Pass(t.Text, plain) {
				if c := &p.custom[i]; len(seen) <= limits.CustomMatches && ctx.Err() == nil && c.reads(part, &f) {
					seen = c.appendMatch(ctx, seen, &f, plain)
				}
			}
		})
		const rest = "; this and all that follows were not read in full"
		switch {
		case len(seen) > limits.CustomMatches:
			s.AddGap(model.GapLimit, subject.Location.String(),
				fmt.Sprintf("the policy's rules matched more than the limit of %d times", limits.CustomMatches)+rest)
			return seen
		case ctx.Err() != nil:
			s.AddGap(model.GapTimeout, subject.Location.String(),
				fmt.Sprintf("the policy's rules timed out after %v (see -timeout)", timeout)+rest)
			return seen
		}
	}
	return seen
}

const entryPart = "entry"

// matchEntry applies the custom rules to the name, command and URL of an entry in a configuration. A rule
// reads what masking hides too, but a finding quotes only what reports show.
func (p *policy) matchEntry(s *model.Snapshot) []model.Observation {
	if s.Entry == nil {
		return nil
	}
	how := "command"
	if s.Launch.Get("url").Present() {
		how = "url"
	}
	var seen []model.Observation
	for _, part := range []struct{ key, shown, actual string }{
		{"name", s.Entry.Entry, s.Entry.Entry}, {how, s.Address, s.Footprint.Line},
	} {
		for i := range p.custom {
			c := &p.custom[i]
			if len(c.parts) > 0 && !slices.Contains(c.parts, entryPart) || len(c.fields) > 0 && !slices.Contains(c.fields, part.key) {
				continue
			}
			quote := model.QuoteAll(part.shown)
			if m := c.pattern.FindStringIndex(part.shown); m != nil {
				quote.Span = text.Span{Start: m[0], End: m[1]}
			} else if !c.pattern.MatchString(undisguised(cmp.Or(part.actual, part.shown))) {
				continue
			}
			seen = append(seen, model.Observation{
				Rule: &c.Rule, Subject: s.Label(), Location: model.At(entryPart).Member(part.key), Quote: quote,
			})
		}
	}
	return seen
}

func (c *customRule) reads(part string, f *model.Field) bool {
	key := cmp.Or(f.Key(), f.KeyAbove(1), part) // an array's strings go by its key
	return (len(c.parts) == 0 || slices.Contains(c.parts, part)) &&
		(len(c.fields) == 0 || !f.IsKey && slices.Contains(c.fields, key))
}

// find returns the first match. In a long text it gives up once ctx is over.
func (c *customRule) find(ctx context.Context, content string) []int {
	const long = 4 << 10
	if len(content) < long {
		return c.pattern.FindStringIndex(content)
	}
	m := c.pattern.FindReaderIndex(runesUntil{ctx.Done(), strings.NewReader(content)})
	if ctx.Err() != nil {
		return nil // the text seemed to end where it did not
	}
	return m
}

// runesUntil is a text that ends early once done is closed.
type runesUntil struct {
	done  <-chan struct{}
	runes *strings.Reader
}

func (r runesUntil) ReadRune() (rune, int, error) {
	select {
	case <-r.done:
		return 0, 0, io.EOF
	default:
		return r.runes.ReadRune()
	}
}

func (c *customRule) appendMatch(ctx context.Context, seen []model.Observation, f *model.Field, plain string) []model.Observation {
	content := f.Text
	m := c.find(ctx, content)
	if m == nil && plain != content {
		content, m = plain, c.find(ctx, plain)
	}
	if m == nil {
		return seen
	}
	o := f.Quoting(&c.Rule, text.Span{Start: m[0], End: m[1]})
	o.Quote.Text, o.Found = content, f.Text
	return append(seen, o)
}

// undisguised drops invisible characters and turns look-alikes into the
// letters that they imitate. It keeps the case of ASCII.
func undisguised(text string) string {
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf && r >= ' ' {
			return r
		}
		return decode.FoldRune(r)
	}, text)
}

var ruleExpiredAcceptance = model.PolicyCheck.Declare(&model.Rule{
	ID: "expired-acceptance", Severity: model.SeverityInfo, CWE: "CWE-672", OWASP: "MCP08", Apart: true,
	Title: "is a policy entry that has expired",
	Why:   "It accepts nothing any more, so the findings that it covered count again.",
	Fix:   "Fix what it covered and delete it, or review it and set a later date.",
})

var ruleUnusedAcceptance = model.PolicyCheck.Declare(&model.Rule{
	ID: "unused-acceptance", Severity: model.SeverityInfo, CWE: "CWE-1164", OWASP: "MCP08", Apart: true,
	Title: "is a policy entry that matches no finding",
	Why:   "It is mistyped or no longer needed, and could hide a finding that appears later.",
	Fix:   "Correct it or delete it.",
})
