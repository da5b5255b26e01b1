package policy

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"time"

	"mcpvet/internal/allowlist"
	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

const formatVersion = 1

// defaultFlags gives the flag for each key of "defaults".
var defaultFlags = [][2]string{
	{"failOn", "fail-on"}, {"format", "format"}, {"timeout", "timeout"},
	{"activeProbes", "active-probes"}, {"readResources", "read-resources"}, {"getPrompts", "get-prompts"},
}

// A RuleFinder returns nil if no built-in rule has the id.
type RuleFinder func(model.RuleID) *model.Rule

func ReadFile(path string, builtin RuleFinder) (*Policy, error) {
	file, err := files.Read(path)
	if err != nil {
		return nil, err
	}
	if len(file.Text) > limits.PolicyBytes {
		return nil, fmt.Errorf("%s: larger than the limit of %d MB", path, limits.PolicyBytes>>20)
	}
	return Read(file, builtin)
}

// Read is strict, since a misspelt key that was skipped would accept more than its author meant.
func Read(file *text.File, builtin RuleFinder) (*Policy, error) {
	root, err := document.ParseJSONFile(file, document.ParseJSON)
	if err != nil {
		return nil, err
	}
	r := &reader{Policy: &Policy{severities: map[model.RuleID]model.Severity{}}, builtin: builtin}
	if version, _ := root.Get("version").Integer(); version > formatVersion {
		r.fail(root.Get("version"), "a policy of version %d, but this mcpvet reads up to version %d; upgrade mcpvet",
			version, formatVersion)
	} else if version < 1 && root.Get("version").Present() {
		r.fail(root.Get("version"), `"version" must be the number %d`, formatVersion)
	}
	r.checkKeys(root, "a policy", "version", "defaults", "allow", "deny", "accept", "severity", "rules", "exclude")
	r.lists = allowlist.Lists{Allow: r.readList(root, "allow"), Deny: r.readList(root, "deny")}
	for _, entry := range r.array(root, "rules") {
		r.readCustomRule(entry)
	}
	for _, entry := range r.array(root, "accept") {
		r.readAcceptance(entry)
	}
	r.readExclusions(root)
	r.readSeverities(root.Get("severity"))
	r.readDefaults(root.Get("defaults"))
	if len(r.faults) > 0 {
		return nil, errors.Join(r.faults...)
	}
	return r.Policy, nil
}

// A reader gathers faults, so that one run shows several.
type reader struct {
	*Policy
	builtin RuleFinder
	byRule  int // acceptances without a fingerprint
	faults  []error
}

func (r *reader) fail(at document.Value, format string, args ...any) {
	const mostFaults = 10
	if len(r.faults) < mostFaults {
		r.faults = append(r.faults, fmt.Errorf("%s: %s", at.Position(), fmt.Sprintf(format, args...)))
	}
}

// checkKeys refuses anything but an object with each of the known keys at most once. With none given, any key is known.
func (r *reader) checkKeys(object document.Value, what string, known ...string) bool {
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

func (r *reader) array(object document.Value, key string) []document.Value {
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
func (r *reader) text(object document.Value, key string) string {
	v := object.Get(key)
	if v.Kind() != document.Absent && strings.TrimSpace(v.Str()) == "" {
		r.fail(v, "%q must be a string that is not empty", key)
	}
	return v.Str()
}

func (r *reader) severity(v document.Value) (level model.Severity) {
	if level.UnmarshalText([]byte(v.Str())) != nil {
		r.fail(v, "unknown severity %s: use critical, high, medium, low or info", redact.Quotable(v.Raw()))
	}
	return level
}

// checkRule takes on trust the ids of advisories, signatures and a model's findings, which only their sources know.
func (r *reader) checkRule(id model.RuleID, at document.Value) {
	source, name, _ := strings.Cut(string(id), "/")
	outside := name != "" && slices.Contains([]string{"osv", "yara", "llm"}, source)
	if !outside && r.builtin(id) == nil && !r.defines(id) {
		r.fail(at, "unknown rule %q; mcpvet rules lists them, and one of this policy's is written custom/ID",
			redact.Quotable(string(id)))
	}
}

func (r *reader) readExclusions(root document.Value) {
	for _, item := range r.array(root, "exclude") {
		pattern := item.Str()
		_, err := path.Match(pattern, "")
		switch clean := strings.Trim(path.Clean(pattern), "/"); {
		case len(r.exclude) == limits.PatternEntries:
			r.fail(item, `"exclude" has more than the limit of %d patterns`, limits.PatternEntries)
			return
		case pattern == "" || err != nil || len(pattern) > limits.PatternLength || strings.Contains(pattern, `\`) ||
			strings.HasPrefix(clean, "..") || pattern[0] == '!':
			r.fail(item, `"exclude" cannot hold %s: write a path below the scanned folder, with / and with *, ? or [a-z]`,
				redact.Quotable(item.Raw()))
		case strings.Trim(clean, "*/.") == "":
			r.fail(item, `"exclude" cannot hold %s, which would leave out everything`, redact.Quotable(item.Raw()))
		}
		r.exclude = append(r.exclude, pattern)
	}
}

func (r *reader) readSeverities(object document.Value) {
	if !object.Present() || !r.checkKeys(object, `"severity"`) {
		return
	}
	for id, value := range object.Members() {
		r.checkRule(model.RuleID(id), value)
		r.severities[model.RuleID(id)] = r.severity(value)
	}
}

func (r *reader) readDefaults(object document.Value) {
	var keys []string
	for _, pair := range defaultFlags {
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
		r.Defaults = append(r.Defaults, Default{defaultFlags[slices.Index(keys, key)][1], content, value.Position()})
	}
}

// readList returns nil if the policy has no such list.
func (r *reader) readList(root document.Value, name string) *allowlist.List {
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

var (
	fingerprintShape = text.LazyRegexp(`^([0-9a-f]{16}){1,2}(-\d+)?$`)
	gapShape         = text.LazyRegexp(`^[a-z]+(-[a-z]+)*$`)
)

const notAFingerprint = "not a fingerprint: copy the 16 digits from a text report, or all 32 from JSON"

func (r *reader) readAcceptance(entry document.Value) {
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

func (r *reader) namePattern(object document.Value, key string) namePattern {
	pattern := r.text(object, key)
	if _, err := path.Match(pattern, ""); err != nil || len(pattern) > limits.PatternLength {
		r.fail(object.Get(key), `%q is not a valid pattern: use *, ? and [a-z], `+
			`with \ before one that stands for itself, in at most %d bytes`, key, limits.PatternLength)
	}
	return namePattern(pattern)
}

var customIDShape = text.LazyRegexp(`^[A-Za-z0-9][\w.-]{0,63}$`)

func (r *reader) readCustomRule(entry document.Value) {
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

func (r *reader) expression(v document.Value) *regexp.Regexp {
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
func (r *reader) words(object document.Value, key string, allowed ...string) []string {
	for _, item := range r.array(object, key) {
		if item.Kind() != document.String {
			r.fail(item, "%q must hold only strings", key)
		} else if len(allowed) > 0 && !slices.Contains(allowed, item.Str()) {
			r.fail(item, "%q cannot hold %q; use %s", key, redact.Quotable(item.Str()), strings.Join(allowed, ", "))
		}
	}
	return object.Get(key).Strings()
}
