package policy

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"mcpvet/internal/decode"
	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A customRule looks for a regular expression in what a server says.
type customRule struct {
	model.Rule
	pattern *regexp.Regexp
	parts   []string // of the server, such as "tools"; empty for all
	fields  []string // keys whose strings it reads; empty for every key and string
}

const customPrefix = "custom/"

func (p *Policy) defines(id model.RuleID) bool {
	return slices.ContainsFunc(p.custom, func(c customRule) bool { return c.ID == id })
}

// ApplyCustomRules does nothing without a policy.
func (p *Policy) ApplyCustomRules(ctx context.Context, s *model.Snapshot, timeout time.Duration) []model.Observation {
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
func (p *Policy) matchEntry(s *model.Snapshot) []model.Observation {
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
