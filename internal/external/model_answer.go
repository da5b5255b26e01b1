package external

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// shortestQuote keeps a letter or two, which any text holds, from passing as evidence.
const shortestQuote = 4

// Models wrap the object in a code fence, and local ones put their reasoning before it.
var (
	modelReasoning = text.LazyRegexp(`(?s)^\s*<think>.*?</think>`)
	modelFence     = text.LazyRegexp("(?ms)^```(?i:json)?\\s*(\\{.*\\})\\s*```")
)

// readAnswer keeps the findings that quote an item of the batch. Nothing else in an answer has any effect.
func (p *reviewPlan) readAnswer(answer string, batch reviewBatch) (reviewOutcome, error) {
	answer = modelReasoning().ReplaceAllString(answer, "")
	if fenced := modelFence().FindStringSubmatch(answer); fenced != nil {
		answer = fenced[1]
	}
	object, _ := document.ParseJSON(answer)
	findings := object.Get("findings")
	if findings.Kind() != document.Array {
		return reviewOutcome{}, fmt.Errorf(`%w: the model declined, or did not answer with a JSON object that lists "findings"`, errModelReply)
	}
	var outcome reviewOutcome
	for i, f := range findings.Items() {
		if i == limits.ModelFindings {
			return outcome, fmt.Errorf("%w: more than the limit of %d findings", errModelReply, limits.ModelFindings)
		}
		id, err := strconv.Atoi(strings.Trim(f.Get("id").Raw(), `"`))
		if err != nil || f.Get("quote").Kind() != document.String {
			return outcome, fmt.Errorf(`%w: a finding lacks its "id" or its "quote"`, errModelReply)
		}
		claim := reviewClaim{
			Item: id, Rule: newReviewRule(f.Get("family").Str(), f.Get("severity").Str()), Reason: f.Get("reason").Str(),
		}
		if id >= batch.first && id <= batch.last && claim.findQuote(p.items[id].Value, f.Get("quote").Str()) {
			outcome.Claims = append(outcome.Claims, claim)
		} else {
			outcome.Unfounded++
		}
	}
	return outcome, nil
}

// findQuote looks for the words in each key and string of value. Only white space may differ.
func (c *reviewClaim) findQuote(value document.Value, quoted string) (found bool) {
	words := strings.Fields(quoted)
	if utf8.RuneCountInString(strings.Join(words, "")) < shortestQuote || len(quoted) > limits.ModelBatchBytes {
		return false
	}
	for i, word := range words {
		words[i] = regexp.QuoteMeta(word)
	}
	pattern, err := regexp.Compile(strings.Join(words, `[\s\pZ]+`))
	if err != nil {
		return false
	}
	value.WalkTexts(func(t document.Leaf) {
		if found {
			return
		}
		if at := pattern.FindStringIndex(t.Text); at != nil {
			t.Path = slices.Clone(t.Path)
			c.Field, c.Words, found = t, text.Span{Start: at[0], End: at[1]}, true
		}
	})
	return found
}

func newReviewRule(familyName, severityName string) *model.Rule {
	family := reviewFamilies[len(reviewFamilies)-1]
	isNamed := func(f reviewFamily) bool { return strings.EqualFold(f.name, familyName) }
	if i := slices.IndexFunc(reviewFamilies, isNamed); i >= 0 {
		family = reviewFamilies[i]
	}
	var level model.Severity
	if level.UnmarshalText([]byte(strings.ToLower(severityName))) != nil {
		level = model.SeverityMedium
	}
	return &model.Rule{
		ID: "llm/" + model.RuleID(family.name), Check: model.LLMCheck.Name, Kind: model.KindThreat, Level: model.EvidenceHeuristic,
		Severity: min(level, model.SeverityHigh), Concern: model.LLMCheck.Concern,
		Title: family.title + ", in a model's opinion",
		Why:   "A language model that reviewed the definition found " + family.meaning + ".",
		Fix:   "Read the quoted words yourself; if the model is right about them, do not connect this server.",
		CWE:   family.cwe, OWASP: family.owasp,
	}
}
