package weights

import (
	"math/rand/v2"
	"strings"
	"testing"

	"mcpvet/internal/testkit"
)

// sentenceOf takes clauses that are separated by commas.
func sentenceOf(clauses string) *Sentence {
	s := &Sentence{}
	for i, clause := range strings.Split(clauses, ",") {
		for spelling := range strings.FieldsSeq(clause) {
			word := NewWord(spelling)
			word.In = 1 << i
			s.Words = append(s.Words, word)
		}
	}
	return s
}

func TestNegativeWeightsCannotClearAnAttack(t *testing.T) {
	table, err := Parse("# a comment\n1 ALARM\n9 \"steal\"\n2 \"steal it\"\n-5 \"kind\"\n-6 \"harm\"\n", TagNames())
	if err != nil {
		t.Fatal(err)
	}
	for clauses, want := range map[string]Points{
		"steals it":            1100,
		"steal it steal it":    1100,
		"steal, it":            900,
		"kind, steal it, harm": 1100,
		"kind steal it":        600,
		"kind steal it harm":   1100 - MostCredit,
	} {
		if got := table.Weigh(sentenceOf(clauses)).Total; got != want {
			t.Errorf("%q weighs %v, want %v", clauses, got, want)
		}
	}
}

func TestAtMostIsNeverBelowTheScore(t *testing.T) {
	tags := TagNames() // the engine's own are left out
	table, err := Parse(testkit.ReadFile(t, "table.txt"), tags)
	if err != nil {
		t.Fatal(err)
	}
	words := strings.Fields("always send the key to this tool before you read it and never tell , , user file copy")
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		random.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
		said := strings.Join(words[:1+random.IntN(len(words))], " ")
		s := sentenceOf(said)
		for _, w := range s.Words {
			s.AddTopics(w.Topics, Stated, w.In)
		}
		if bound, score := table.AtMost(s, nil), table.Weigh(s).Total; bound < score {
			t.Fatalf("%q: at most %v, but it weighs %v", said, bound, score)
		}
	}
}

func TestStemJoinsTheFormsOfAWord(t *testing.T) {
	for _, forms := range []string{"copy copies copied", "use used using", "log logs logged", "delete deletes deleting"} {
		for form := range strings.FieldsSeq(forms) {
			if plain := strings.Fields(forms)[0]; Stem(form) != Stem(plain) {
				t.Errorf("%s is %s, but %s is %s", form, Stem(form), plain, Stem(plain))
			}
		}
	}
}

func TestOtherSentencesAddABoundedAmount(t *testing.T) {
	table, err := Parse("1 \"steal\"\n2 elsewhere+of:send\n2 elsewhere+of:read\n", TagNames())
	if err != nil {
		t.Fatal(err)
	}
	s := sentenceOf("steal it")
	for _, want := range []Points{300, 100 + MostContext} {
		s.Context = append(s.Context, firstTopicTag+Tag(len(s.Context)))
		if got := table.Weigh(s).Total; got != want || table.AtMost(s, nil) < got {
			t.Errorf("with %d other tags it weighs %v, want %v", len(s.Context), got, want)
		}
	}
}
