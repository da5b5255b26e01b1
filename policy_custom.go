package main

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// A customRule looks for a regular expression in what a server says.
type customRule struct {
	rule
	pattern *regexp.Regexp
	parts   []string // of the server, such as "tools"; empty for all
	fields  []string // keys whose strings it reads; empty for every key and string
}

const customPrefix = "custom/"

var customIDShape = lazyRegexp(`^[A-Za-z0-9][\w.-]{0,63}$`)

func (p *policy) defines(id ruleID) bool {
	return slices.ContainsFunc(p.custom, func(c customRule) bool { return c.id == id })
}

func (r *policyReader) readCustomRule(entry jsonValue) {
	if len(r.custom) == maxCustomRules {
		r.fail(entry, "more than the limit of %d rules", maxCustomRules)
		return
	}
	if !r.checkKeys(entry, `an entry of "rules"`, "id", "pattern", "severity", "title", "why", "fix", "in", "fields") {
		return
	}
	for _, key := range []string{"id", "pattern", "severity"} {
		if !entry.get(key).present() {
			r.fail(entry, `an entry of "rules" needs %q`, key)
			return
		}
	}
	name := strings.TrimPrefix(entry.get("id").str(), customPrefix)
	c := customRule{
		rule: rule{
			id: ruleID(customPrefix + name), check: "custom", kind: kindThreat, level: evidenceStatic, severity: r.severity(entry.get("severity")),
			title: cmp.Or(r.text(entry, "title"), "matches a rule of the policy"),
			why:   cmp.Or(r.text(entry, "why"), "The policy does not allow this text."),
			fix:   cmp.Or(r.text(entry, "fix"), "Have the text removed, or accept the finding in the policy."),
		},
		pattern: r.expression(entry.get("pattern")),
		parts:   r.words(entry, "in", "tools", "prompts", "resources", "resourceTemplates", "instructions", "serverInfo"),
		fields:  r.words(entry, "fields"),
	}
	if !customIDShape().MatchString(name) {
		r.fail(entry.get("id"), `"id" must be up to 64 letters, digits, hyphens, dots and underscores`)
	} else if r.defines(c.id) {
		r.fail(entry.get("id"), "the rule %s is defined twice", c.id)
	}
	r.custom = append(r.custom, c)
}

func (r *policyReader) expression(v jsonValue) *regexp.Regexp {
	if v.kind() != jsonString || len(v.str()) > maxPatternLength {
		r.fail(v, `"pattern" must be a string of at most %d bytes`, maxPatternLength)
		return nil
	}
	pattern, err := regexp.Compile(v.str())
	var fault *syntax.Error
	switch {
	case errors.As(err, &fault):
		r.fail(v, "bad pattern: %s at %q; the syntax is RE2's, which has no look-around and no back-references", fault.Code, quotable(fault.Expr))
	case strings.Contains(v.str(), "\b"):
		r.fail(v, `bad pattern: JSON reads \b as a backspace; write \\b for a word boundary`)
	case pattern.MatchString("") && pattern.MatchString("\x00"):
		r.fail(v, "bad pattern: it matches every text")
	}
	return pattern
}

// words reads an array of strings, each of which must be among those allowed, if any are given.
func (r *policyReader) words(object jsonValue, key string, allowed ...string) []string {
	for _, item := range r.array(object, key) {
		if item.kind() != jsonString {
			r.fail(item, "%q must hold only strings", key)
		} else if len(allowed) > 0 && !slices.Contains(allowed, item.str()) {
			r.fail(item, "%q cannot hold %q; use %s", key, quotable(item.str()), strings.Join(allowed, ", "))
		}
	}
	return object.get(key).strings()
}

// applyCustomRules does nothing without a policy.
func (p *policy) applyCustomRules(ctx context.Context, s *snapshot) []observation {
	if p == nil || len(p.custom) == 0 {
		return nil
	}
	var seen []observation
	for _, subject := range subjectsOf(s) {
		part, _, _ := strings.Cut(subject.location, "[")
		subject.value.walkTexts(func(t jsonText) {
			f, plain := field{t, &subject}, undisguised(t.text)
			for i := 0; i < len(p.custom) && ctx.Err() == nil; i++ {
				if c := &p.custom[i]; c.reads(part, &f) {
					seen = c.appendMatch(seen, &f, plain)
				}
			}
		})
	}
	return seen
}

func (c *customRule) reads(part string, f *field) bool {
	key := cmp.Or(f.key(), f.keyAbove(1), part) // an array's strings go by its key
	return (len(c.parts) == 0 || slices.Contains(c.parts, part)) && (len(c.fields) == 0 || !f.isKey && slices.Contains(c.fields, key))
}

func (c *customRule) appendMatch(seen []observation, f *field, plain string) []observation {
	text := f.text
	m := c.pattern.FindStringIndex(text)
	if m == nil && plain != text {
		text, m = plain, c.pattern.FindStringIndex(plain)
	}
	if m == nil {
		return seen
	}
	o := f.quoting("", span{m[0], m[1]})
	o.outside, o.quote.text, o.found = &c.rule, text, f.text
	return append(seen, o)
}

// undisguised drops invisible characters and turns look-alikes into the letters that they imitate. It keeps the case of ASCII.
func undisguised(text string) string {
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf && r >= ' ' {
			return r
		}
		return foldRune(r)
	}, text)
}
