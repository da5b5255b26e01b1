// This file concatenates texts that have holes, taints and alternatives. Discovery keeps every alternative of a name or
// a description, since the one left out could be the poisoned one.

package source

import (
	"slices"
	"strings"

	"mcpvet/internal/limits"
)

// isTruncated reports whether v has alternatives that were not kept.
func (v *value) isTruncated() bool {
	return slices.ContainsFunc(v.alternatives(), func(alt *value) bool { return alt.form == formOverflow })
}

// possibleTexts lists the texts that v may be.
func (v *value) possibleTexts() (texts []string) {
	for _, alt := range v.alternatives() {
		if alt.kind == kindText {
			texts = append(texts, alt.text)
		}
	}
	return texts
}

// maximalTexts lists the possible texts that are not a prefix of another.
func (v *value) maximalTexts() []string {
	texts := v.possibleTexts()
	return slices.DeleteFunc(slices.Clone(texts), func(content string) bool {
		return slices.ContainsFunc(texts, func(other string) bool {
			return len(other) > len(content) && strings.HasPrefix(other, content)
		})
	})
}

// chargeForReading charges steps for comparing long texts, which many registrations may share.
func (in *interpreter) chargeForReading(texts []string) {
	const bytesPerStep = 8 * bytesPerStep // they are compared, not copied
	for _, content := range texts {
		in.steps += len(content) / bytesPerStep
	}
}

// concat concatenates values, and marks each tainted part with its position in the result. In discovery the result is
// a union, with a text for each combination of the parts' alternatives.
func (in *interpreter) concat(at place, parts ...*value) *value {
	var whole strings.Builder
	joined, hasChoice := &value{kind: kindText, at: at}, false
	for _, part := range parts {
		piece := part.bestText()
		in.steps += len(piece) / bytesPerStep
		if whole.Len()+len(piece) > limits.SourceTextBytes {
			piece = hole
		}
		if piece != "" && len(joined.taints) > 0 {
			joined.taints = withMarks(joined.taints, markSuffixed, 0)
		}
		taints := in.taintsAfter(whole.String(), part, at)
		if in.script != nil {
			taints = taintsInAddress(whole.String(), taints)
		}
		joined.taints = joinTaints(joined.taints, taints)
		hasChoice = hasChoice || part.kind == kindUnion
		joined.uncertain = joined.uncertain || part.uncertain || hasChoice
		joined.selector = joined.selector || part.selector // as in getattr(self, "tool_" + name)
		whole.WriteString(piece)
	}
	joined.text = whole.String()
	joined.selector = joined.selector && len(joined.taints) == 0
	if hasChoice && in.flow == nil && (in.script == nil || len(joined.text) <= maxScriptText && !strings.Contains(joined.text, "\n")) {
		return joined.withTexts(in.combinations(parts))
	}
	return joined
}

// maxScriptText is longer than a path, a URL or a command, which are the texts of a script whose alternatives matter.
const maxScriptText = 400

// firstAlternative drops all but the first alternative, for a result that is of use only as one text, such as a path.
func (v *value) firstAlternative() *value { return v.alternatives()[0] }

// combinations spells each choice among the parts' alternatives, and says whether a limit left some out.
func (in *interpreter) combinations(parts []*value) (texts []string, truncated bool) {
	texts = []string{""}
	for _, part := range parts {
		ends := part.possibleTexts()
		if len(ends) == 0 {
			ends = []string{part.bestText()}
		}
		if in.script != nil { // a long alternative would make every later step costly
			ends = slices.DeleteFunc(ends, func(end string) bool { return len(end) > maxScriptText })
		}
		var longer []string
		for _, start := range texts {
			for _, end := range ends {
				size := len(start) + len(end)
				if len(longer) >= limits.SourceOptions || size > limits.SourceTextBytes || in.exhausted() {
					truncated = true
					continue
				}
				in.steps += 1 + size/bytesPerStep
				longer = append(longer, start+end)
			}
		}
		texts, truncated = longer, truncated || part.isTruncated()
	}
	return texts, truncated
}

// withTexts is a value that may be v, one of the texts or, if they were cut, something more.
func (v *value) withTexts(texts []string, truncated bool) *value {
	at := v.at
	for _, piece := range texts {
		v = union(v, &value{kind: kindText, text: piece, uncertain: true, at: at})
	}
	if truncated {
		return union(v, &value{form: formOverflow})
	}
	return v
}

// withoutPrefixes drops the alternatives that are a prefix of another, before a += in discovery. Otherwise each
// conditional append would double the alternatives without adding any words.
func (in *interpreter) withoutPrefixes(v *value) (kept *value) {
	if in.flow != nil || v.kind != kindUnion {
		return v
	}
	full := v.maximalTexts()
	for _, alt := range v.heap.items {
		if alt.kind != kindText || slices.Contains(full, alt.text) {
			kept = union(kept, alt)
		}
	}
	return kept.asUncertain()
}

// bytesPerStep is how much copied text counts as one step of work, so that the steps bound memory too.
const bytesPerStep = 32

// taintsAfter gives the taints of a part that is put after the prefix in a longer text.
func (in *interpreter) taintsAfter(prefix string, part *value, at place) []taint {
	taints := part.allTaints()
	if len(taints) == 0 {
		return nil
	}
	taints = withMarks(taints, marksAfter(prefix), 0)
	if part.kind != kindText {
		for i, t := range taints {
			taints[i].last = &traceStep{at, "is put into a longer text", in.steps, t.last}
		}
	}
	return taints
}

// marksAfter returns the marks that tainted text gains by being appended to the prefix.
func marksAfter(prefix string) marks {
	if prefix == "" {
		return 0
	}
	m := markPrefixed
	if strings.IndexByte(`'"%`, prefix[len(prefix)-1]) >= 0 {
		m |= markQuoted
	}
	const maxAuthorityLength = 300
	authority := prefix[:min(len(prefix), maxAuthorityLength)]
	if _, rest, found := strings.Cut(authority, "://"); found {
		authority = rest
	}
	if strings.ContainsAny(authority, "/?#") || strings.HasSuffix(authority, "=") {
		m |= dangerHost.sanitized()
	} else if authority != "" {
		m |= dangerHost.weakCheck()
	}
	return m
}
