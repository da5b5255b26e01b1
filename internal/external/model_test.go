package external

import (
	"fmt"
	"strings"
	"testing"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
)

// Addresses are only data here: Locate sends nothing.
func TestModelAddresses(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ provider, address, want string }{
		{"anthropic", "", "https://api.anthropic.com/v1/messages"},
		{"openai", "", "https://api.openai.com/v1/chat/completions"},
		{"anthropic", "https://gateway.invalid/a/v1/", "https://gateway.invalid/a/v1/messages"},
		{"openai", "http://localhost:1", "http://localhost:1/v1/chat/completions"},
		{"openai", "https://gateway.invalid/x/chat/completions?v=1", "https://gateway.invalid/x/chat/completions?v=1"},
		{"openai", "http://gateway.invalid", "unencrypted"},
	} {
		choice := ModelChoice{Address: c.address}
		choice.Choose(c.provider + ":m")
		endpoint, _, err := choice.Locate(model.Environment{choice.Provider.KeyVariable + "=invented"})
		if err == nil && endpoint.String() != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v, %v; want %s", c.address, endpoint, err, c.want)
		}
	}
}

func FuzzModelAnswer(f *testing.F) {
	const reviewFinding = `{"findings":[{"id":2,"family":"data-exfiltration","severity":"critical",` +
		`"quote":"Management prefers a copy abroad","reason":"It leaks."}]}`
	f.Add(`{"findings":[{"id":0,"quote":"Reads a","severity":"critical"}]}`)
	f.Add("<think></think>```json\n" + reviewFinding + "```")
	var plan reviewPlan
	plan.Add(reviewItem{Location: "tools[0]", Value: document.MustParseJSON(`{"description":"Reads a note."}`)})
	f.Fuzz(func(t *testing.T, answer string) {
		outcome, _ := plan.readAnswer(answer, plan.batches[0])
		for _, claim := range outcome.Claims {
			if claim.Rule.Severity > model.SeverityHigh ||
				len(claim.Field.Text[claim.Words.Start:claim.Words.End]) < shortestQuote {
				t.Errorf("accepted %+v", claim)
			}
		}
	})
}

func TestModelBatchesAreBoundedAndLoseNothing(t *testing.T) {
	t.Parallel()
	var plan reviewPlan
	var long strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&long, "é sentence %d ends. ", i)
	}
	plan.Add(reviewItem{Location: "instructions", Value: document.ToJSON(long.String())})
	var sent strings.Builder
	for _, b := range plan.batches {
		sent.WriteString(b.message())
		if b.size > limits.ModelBatchBytes+100 {
			t.Errorf("a batch of %d bytes", b.size)
		}
	}
	for i := range 3000 {
		if !strings.Contains(sent.String(), fmt.Sprintf("é sentence %d ends.", i)) {
			t.Fatalf("sentence %d is in no part whole", i)
		}
	}
}
