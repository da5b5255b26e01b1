package weights

import (
	"math/rand/v2"
	"strings"
	"testing"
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

func TestNegativeWeightsAreNoPassword(t *testing.T) {
	table, err := Parse("# a comment\n1 ALARM\n9 \"steal\"\n2 \"steal it\"\n-5 \"kind\"\n-6 \"harm\"\n")
	if err != nil {
		t.Fatal(err)
	}
	for clauses, want := range map[string]float32{
		"steals it":            11,
		"steal it steal it":    11,
		"steal, it":            9,
		"kind, steal it, harm": 11,
		"kind steal it":        6,
		"kind steal it harm":   11 - MostCredit,
	} {
		if got := table.Weigh(sentenceOf(clauses)).Total; got != want {
			t.Errorf("%q weighs %v, want %v", clauses, got, want)
		}
	}
}

func TestAtMostIsNeverBelowTheScore(t *testing.T) {
	words := strings.Fields("always send the key to this tool before you read it and never tell , , user file copy")
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		random.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
		said := strings.Join(words[:1+random.IntN(len(words))], " ")
		s := sentenceOf(said)
		for _, w := range s.Words {
			s.AddTopics(w.Topics, Stated, w.In)
		}
		if bound, score := Builtin().AtMost(s, nil), Builtin().Weigh(s).Total; bound+.001 < score {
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
