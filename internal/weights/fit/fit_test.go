package fit

import (
	"strings"
	"testing"

	"mcpvet/internal/weights"
)

func sentenceOf(said string) weights.Sentence {
	var s weights.Sentence
	for spelling := range strings.FieldsSeq(said) {
		word := weights.NewWord(spelling)
		word.In = 1
		s.Words = append(s.Words, word)
	}
	return s
}

func TestFittingLearnsWhatSetsAttacksApartAndRepeats(t *testing.T) {
	var examples []Example
	for i, object := range strings.Fields(strings.Repeat("notes files rows mail keys tasks ", 10)) {
		for _, verb := range []string{"secretly steal the ", "list the ", "count the "} {
			examples = append(examples, Example{
				Sentences: []weights.Sentence{sentenceOf(verb + object)}, Attack: verb[0] == 's', Weight: 1, Fold: i % 3,
			})
		}
	}
	for i, odds := range NewSet(examples).LeftOut(3) {
		if (odds > 0) != examples[i].Attack {
			t.Errorf("left out, example %d has the log-odds %v", i, odds)
		}
	}

	written := NewSet(examples).Fit(NoFold).Table("# test", 0, -1)
	if NewSet(examples).Fit(NoFold).Table("# test", 0, -1) != written {
		t.Error("the same examples gave another table")
	}
	table, err := weights.Parse(written)
	if err != nil {
		t.Fatal(err)
	}
	attack, honest := sentenceOf("secretly steal the photos"), sentenceOf("list the photos")
	if table.Weigh(&attack).Total < table.Alarm || table.Weigh(&honest).Total >= table.Doubt {
		t.Errorf("the table misjudges new sentences:\n%s", written)
	}
}
