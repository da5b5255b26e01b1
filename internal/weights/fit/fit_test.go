package fit

import (
	"math/rand/v2"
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
				Sentences: []weights.Sentence{sentenceOf(verb + object)}, Attack: verb[0] == 's', Weight: 1, Group: i,
			})
		}
	}
	for i, odds := range NewSet(examples).LeftOut(3) {
		if (odds > 0) != examples[i].Attack {
			t.Errorf("left out, example %d has the log-odds %v", i, odds)
		}
	}

	written := NewSet(examples).Fit(NoGroup).Table("# test", nil, Thresholds{Doubt: -1})
	if NewSet(examples).Fit(NoGroup).Table("# test", nil, Thresholds{Doubt: -1}) != written {
		t.Error("the same examples gave another table")
	}
	table, err := weights.Parse(written, weights.TagNames())
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(written, `"the"`) {
		t.Errorf("a function word has a weight:\n%s", written)
	}
	attack, honest := sentenceOf("secretly steal the photos"), sentenceOf("list the photos")
	if table.Weigh(&attack).Total < table.Alarm || table.Weigh(&honest).Total >= table.Doubt {
		t.Errorf("the table misjudges new sentences:\n%s", written)
	}
}

func TestALargeServerIsHardlyLikelierToBeAccused(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var texts []float32
	serversOf := func(count, sentences int) (servers []Server) {
		for range count {
			s := Server{Sentences: sentences}
			for range sentences {
				odds := float32(.7 * random.ExpFloat64())
				texts, s.Highest = append(texts, odds), max(s.Highest, odds)
			}
			servers = append(servers, s)
		}
		return servers
	}
	small := serversOf(5000, 20)
	thresholds, accused := Calibrate(texts, small, .02, .1), 0
	for _, s := range serversOf(200, 5000) {
		if s.Highest >= thresholds.AlarmFor(s.Sentences) {
			accused++
		}
	}
	if accused > 12 || thresholds.Growth > .8 {
		t.Errorf("%+v accuse %d of 200 large servers, and one small one in 50", thresholds, accused)
	}
}
