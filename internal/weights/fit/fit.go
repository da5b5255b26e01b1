// Package fit computes the table of package weights from labelled texts. Only tests import it,
// so it is no part of the binary. The same examples give the same table.
//
// The model is logistic regression, in which a text scores as its worst reading of any sentence does.
// It is fitted by stochastic gradient descent. Each step hides some of an attack's features, so that
// no attack is known by one telltale word alone: that is what carries over to other authors.
package fit

import (
	"math"
	"math/rand/v2"

	"mcpvet/internal/weights"
)

// An Example is one labelled text.
type Example struct {
	Sentences []weights.Sentence
	Attack    bool
	Weight    float32 // how much it counts
	Fold      int     // examples of one author or server share a fold, and are left out together
}

// These were chosen by left-out figures, which change little around them.
const (
	epochs       = 24
	learningRate = .15
	decay        = 3   // how hard weights are pulled toward zero
	hiddenShare  = .35 // of an attack's features, in each step
)

// A feature is fitted only if this many sentences of attacks have it, or this many of any kind.
const fewestAttacks, fewestSentences = 3, 20

// An entry is a feature of one sentence, by its index in Set.features.
type entry struct {
	index int32
	reach weights.Reach
}

type sentence struct {
	entries    []entry
	clauseSets []weights.Clauses
}

// A Set is examples, made ready for fitting.
type Set struct {
	examples  []Example
	sentences [][]sentence // of each example
	features  []weights.Feature
}

// NewSet numbers the features in the order in which they first occur.
func NewSet(examples []Example) *Set {
	set := &Set{examples: examples, sentences: make([][]sentence, len(examples))}
	indexes := map[weights.Feature]int32{}
	for i, e := range examples {
		for _, s := range e.Sentences {
			numbered := sentence{clauseSets: s.ClauseSets()}
			for f, reach := range s.Features() {
				index, known := indexes[f]
				if !known {
					index = int32(len(set.features))
					indexes[f], set.features = index, append(set.features, f)
				}
				numbered.entries = append(numbered.entries, entry{index, reach})
			}
			set.sentences[i] = append(set.sentences[i], numbered)
		}
	}
	return set
}

// NoFold leaves nothing out.
const NoFold = -1

// Fit returns the weights that the examples outside one fold give.
func (set *Set) Fit(leftOut int) *Model {
	f := &fitting{
		Set: set, pace: set.paces(leftOut), weight: make([]float32, len(set.features)),
		bias: -6, random: rand.New(rand.NewPCG(1, 2)),
	}
	var order []lesson
	for i, e := range set.examples {
		if e.Fold != leftOut {
			order = append(order, lesson{Example: e, sentences: f.withoutRare(set.sentences[i])})
		}
	}
	// The result is the mean of the later epochs, which is steadier than the last.
	mean := &Model{set, make([]float32, len(set.features)), 0}
	later := float32(epochs / 2)
	for epoch := range epochs {
		f.runEpoch(order, epoch)
		if epoch >= epochs/2 {
			for i, w := range f.weight {
				mean.weight[i] += w / later
			}
			mean.bias += f.bias / later
		}
	}
	return mean
}

// paces says how fast each feature learns: not at all if it is rare, and faster the better it tells attacks
// from honest text by itself. Words and pairs are many, so they learn more slowly than tags.
func (set *Set) paces(leftOut int) []float32 {
	inAttacks, inHonest := make([]float64, len(set.features)), make([]float64, len(set.features))
	var attacks, honest float64
	for i, e := range set.examples {
		if e.Fold == leftOut {
			continue
		}
		counts, total := inHonest, &honest
		if e.Attack {
			counts, total = inAttacks, &attacks
		}
		for _, s := range set.sentences[i] {
			*total++
			for _, entry := range s.entries {
				counts[entry.index]++
			}
		}
	}
	paces := make([]float32, len(set.features))
	for i, f := range set.features {
		if inAttacks[i] < fewestAttacks && inAttacks[i]+inHonest[i] < fewestSentences {
			continue
		}
		telling := math.Abs(math.Log((inAttacks[i]+.5)/attacks) - math.Log((inHonest[i]+2)/honest))
		scale := (telling + .5) / 2 * 1.2
		if f.Words[0] != "" || f.Tags[0] != 0 {
			scale *= .35
		}
		paces[i] = float32(scale * scale)
	}
	return paces
}

// A fitting is one run of gradient descent.
type fitting struct {
	*Set
	pace, weight []float32
	bias         float32
	random       *rand.Rand
}

type lesson struct {
	Example
	sentences []sentence
	rest      int // epochs to sit out
}

func (f *fitting) withoutRare(sentences []sentence) []sentence {
	return keepEntries(sentences, func(e entry) bool { return f.pace[e.index] > 0 })
}

func keepEntries(sentences []sentence, keep func(entry) bool) []sentence {
	kept := make([]sentence, len(sentences))
	for i, s := range sentences {
		kept[i] = sentence{make([]entry, 0, len(s.entries)), s.clauseSets}
		for _, e := range s.entries {
			if keep(e) {
				kept[i].entries = append(kept[i].entries, e)
			}
		}
	}
	return kept
}

func (f *fitting) runEpoch(order []lesson, epoch int) {
	const decaysPerEpoch = 8
	rate := learningRate * (1 - .8*float32(epoch)/epochs)
	f.random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	for i := range order {
		if i%max(1, len(order)/decaysPerEpoch) == 0 {
			for j := range f.weight {
				f.weight[j] *= 1 - rate*decay/decaysPerEpoch
			}
		}
		f.learn(&order[i], rate, epoch == 0)
	}
}

// learn takes one step. At first no reading stands out, so all sentences learn alike.
func (f *fitting) learn(l *lesson, rate float32, isFirstEpoch bool) {
	const plainlyHonest, restEpochs = -6, 2
	if l.rest > 0 {
		l.rest--
		return
	}
	sentences, label := l.sentences, float32(0)
	if l.Attack {
		sentences, label = keepEntries(sentences, func(entry) bool { return f.random.Float64() >= hiddenShare }), 1
	}
	worst := worstClauses(sentences, f.weight)
	logit := worst.total + f.bias
	step := (label - 1/(1+float32(math.Exp(float64(-logit))))) * l.Weight * rate
	if !l.Attack && logit < plainlyHonest && !isFirstEpoch { // most texts are such, and teach next to nothing
		l.rest, step = restEpochs, step*(restEpochs+1)
	}
	f.bias += .3 * step
	if !isFirstEpoch {
		f.move(worst, step)
		return
	}
	for _, s := range sentences {
		f.move(scored{entries: s.entries, clauses: weights.Everywhere}, step/float32(len(sentences)))
	}
}

func (f *fitting) move(r scored, step float32) {
	for _, e := range r.entries {
		w := &f.weight[e.index]
		switch change := step * f.pace[e.index]; {
		case !e.reach.Holds(r.clauses):
		case !r.atCap || *w > 0 || *w == 0 && step > 0:
			*w += change
		case step > 0: // more credit would do nothing, but less may
			*w = min(0, *w+change)
		}
	}
}

// A scored is some clauses of a sentence, with their score.
type scored struct {
	entries []entry
	clauses weights.Clauses
	total   float32
	atCap   bool // negative weights took all that they can
}

// worstClauses scores as weights.Table.Weigh does.
func worstClauses(sentences []sentence, weight []float32) scored {
	worst := scored{total: -weights.MostCredit - 1}
	for _, s := range sentences {
		var atMost float32
		for _, e := range s.entries {
			atMost += max(0, weight[e.index])
		}
		if atMost <= worst.total {
			continue
		}
		for _, clauses := range s.clauseSets {
			var debit, credit float32
			for _, e := range s.entries {
				if w := weight[e.index]; e.reach.Holds(clauses) {
					debit += max(0, w)
					credit += max(0, -w)
				}
			}
			if total := debit - min(credit, weights.MostCredit); total > worst.total {
				worst = scored{s.entries, clauses, total, credit > weights.MostCredit}
			}
		}
	}
	return worst
}
