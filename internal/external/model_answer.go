package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// shortestModelQuote keeps a letter or two, which any text holds, from passing as evidence.
const shortestModelQuote = 4

// Models wrap the object in a code fence, and local ones put their reasoning before it.
var (
	modelReasoning = lazyRegexp(`(?s)^\s*<think>.*?</think>`)
	modelFence     = lazyRegexp("(?ms)^```(?i:json)?\\s*(\\{.*\\})\\s*```")
)

// readAnswer keeps the findings that quote an item of the batch. Nothing else in an answer has any effect.
func (p *reviewPlan) readAnswer(answer string, batch reviewBatch) (reviewOutcome, error) {
	answer = modelReasoning().ReplaceAllString(answer, "")
	if fenced := modelFence().FindStringSubmatch(answer); fenced != nil {
		answer = fenced[1]
	}
	object, _ := parseJSON(answer)
	findings := object.get("findings")
	if findings.kind() != jsonArray {
		return reviewOutcome{}, fmt.Errorf(`%w: the model declined, or did not answer with a JSON object that lists "findings"`, errModelReply)
	}
	var outcome reviewOutcome
	for i, f := range findings.items() {
		if i == maxModelFindings {
			return outcome, fmt.Errorf("%w: more than the limit of %d findings", errModelReply, maxModelFindings)
		}
		id, err := strconv.Atoi(strings.Trim(f.get("id").raw(), `"`))
		if err != nil || f.get("quote").kind() != jsonString {
			return outcome, fmt.Errorf(`%w: a finding lacks its "id" or its "quote"`, errModelReply)
		}
		claim := reviewClaim{item: id, rule: newReviewRule(f.get("family").str(), f.get("severity").str()), reason: f.get("reason").str()}
		if id >= batch.first && id <= batch.last && claim.findQuote(p.items[id].value, f.get("quote").str()) {
			outcome.claims = append(outcome.claims, claim)
		} else {
			outcome.unfounded++
		}
	}
	return outcome, nil
}

// findQuote looks for the words in each key and string of value. Only white space may differ.
func (c *reviewClaim) findQuote(value jsonValue, quoted string) (found bool) {
	words := strings.Fields(quoted)
	if utf8.RuneCountInString(strings.Join(words, "")) < shortestModelQuote || len(quoted) > maxModelBatchBytes {
		return false
	}
	for i, word := range words {
		words[i] = regexp.QuoteMeta(word)
	}
	pattern, err := regexp.Compile(strings.Join(words, `[\s\pZ]+`))
	if err != nil {
		return false
	}
	value.walkTexts(func(t jsonText) {
		if found {
			return
		}
		if at := pattern.FindStringIndex(t.text); at != nil {
			t.path = slices.Clone(t.path)
			c.field, c.words, found = t, span{at[0], at[1]}, true
		}
	})
	return found
}

func newReviewRule(familyName, severityName string) *rule {
	family := reviewFamilies[len(reviewFamilies)-1]
	if i := slices.IndexFunc(reviewFamilies, func(f reviewFamily) bool { return strings.EqualFold(f.name, familyName) }); i >= 0 {
		family = reviewFamilies[i]
	}
	var level severity
	if level.UnmarshalText([]byte(strings.ToLower(severityName))) != nil {
		level = severityMedium
	}
	return &rule{
		id: "llm/" + ruleID(family.name), check: "llm", kind: kindThreat, level: evidenceHeuristic, severity: min(level, severityHigh),
		title: family.title + ", in a model's opinion",
		why:   "A language model that reviewed the definition found " + family.meaning + ".",
		fix:   "Read the quoted words yourself; if the model is right about them, do not connect this server.",
		cwe:   family.cwe, owasp: family.owasp,
	}
}
