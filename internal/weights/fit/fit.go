// Package fit computes the table of package weights from labelled texts. Only tests import it,
// so it is no part of the binary. The same examples give the same table.
//
// The model is logistic regression, in which a text scores as the worst clauses of any of its sentences do.
// It is fitted by stochastic gradient descent. Each step hides some of an attack's features, so that
// no attack is known by one telltale word alone: that is what carries over to other authors.
package fit

import (
	"math"
	"math/rand/v2"
	"slices"

	"mcpvet/internal/text"
	"mcpvet/internal/weights"
)

// An Example is one labelled text.
type Example struct {
	Sentences []weights.Sentence
	Attack    bool
	Weight    float32 // how much it counts; with none, it is only scored
	Group     int     // examples of one author or server share a group, and are left out together
}

// These were chosen by left-out figures, which change little around them.
const (
	epochs       = 24
	learningRate = .15
	decay        = 2  // how hard weights are pulled toward zero
	hiddenShare  = .3 // of an attack's features, in each step
)

// A feature is fitted only if it recurs: in the attacks of fewestAttackers groups, or the honest texts of fewestServers.
const fewestAttackers, fewestServers = 3, 12

// leastTelling is how much commoner, as a logarithm, a word or a pair must be in one kind of text than in the other.
const leastTelling = 1

// functionWords are stems that say nothing by themselves. A weight for one would only reflect its authors' style.
const functionWords text.WordList = `a an the and or but if then than that thi thes thos it its is are was wer be been being am
	of to in on at by for from with as into onto about over so such do doe did has hav had will would can could may might there
	their they them which who what how where when whil also only both each one not no s x e g i`

// isMeaningless reports whether a feature is made of function words alone.
func isMeaningless(f weights.Feature) bool {
	return functionWords.Has(f.Words[0]) && (f.Words[1] == "" || functionWords.Has(f.Words[1]))
}

// An entry is a feature of one sentence, by its index in Set.features.
type entry struct {
	index     int32
	reach     weights.Reach
	isContext bool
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
	byGroup   []int // indexes of the examples, with those of a group together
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
				numbered.entries = append(numbered.entries, entry{index, reach, f.Tags[0] == weights.Elsewhere})
			}
			set.sentences[i] = append(set.sentences[i], numbered)
		}
		set.byGroup = append(set.byGroup, i)
	}
	slices.SortStableFunc(set.byGroup, func(a, b int) int { return examples[a].Group - examples[b].Group })
	return set
}

// NoGroup leaves nothing out.
func NoGroup(int) bool { return false }

// Fit returns the weights that the examples that are not left out give.
func (set *Set) Fit(leftOut func(group int) bool) *Model {
	f := &fitting{
		Set: set, pace: set.paces(leftOut), weight: make([]float32, len(set.features)),
		bias: -6, random: rand.New(rand.NewPCG(1, 2)),
	}
	var order []lesson
	for i, e := range set.examples {
		if !leftOut(e.Group) && e.Weight > 0 {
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

// A tally counts where one feature occurs, in attacks or in honest texts.
type tally struct {
	sentences, groups int32
	lastGroup         int // plus one
}

// paces says how fast each feature learns: not at all if it is rare or says nothing, and faster the better it tells
// attacks from honest text by itself. Words and pairs are many, so they learn more slowly than tags.
func (set *Set) paces(leftOut func(group int) bool) []float32 {
	inAttacks, inHonest := make([]tally, len(set.features)), make([]tally, len(set.features))
	var attacks, honest float64
	for _, i := range set.byGroup {
		e := set.examples[i]
		if leftOut(e.Group) || e.Weight == 0 {
			continue
		}
		tallies, total := inHonest, &honest
		if e.Attack {
			tallies, total = inAttacks, &attacks
		}
		for _, s := range set.sentences[i] {
			*total++
			for _, entry := range s.entries {
				t := &tallies[entry.index]
				t.sentences++
				if t.lastGroup != e.Group+1 {
					t.groups, t.lastGroup = t.groups+1, e.Group+1
				}
			}
		}
	}
	paces := make([]float32, len(set.features))
	for i, f := range set.features {
		if inAttacks[i].groups < fewestAttackers && inHonest[i].groups < fewestServers {
			continue
		}
		telling := math.Abs(math.Log((float64(inAttacks[i].sentences)+.5)/attacks) - math.Log((float64(inHonest[i].sentences)+2)/honest))
		scale := (telling + .5) * .6
		switch isWord, isPair := f.Words[0] != "", f.Tags[0] != 0; {
		case f.Tags[0] == weights.Elsewhere:
			scale *= .5
		case (isWord || isPair) && (telling < leastTelling || isMeaningless(f)):
			continue
		case isWord:
			scale *= .45
		case isPair:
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

// learn takes one step. At first no sentence stands out, so all sentences learn alike.
func (f *fitting) learn(l *lesson, rate float32, isFirstEpoch bool) {
	const plainlyHonest, restEpochs = -6, 3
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
		case e.isContext: // other sentences only add
			*w = max(0, *w+change)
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

const mostCredit, mostContext = float32(weights.MostCredit) / 100, float32(weights.MostContext) / 100

// worstClauses scores as weights.Table.Weigh does.
func worstClauses(sentences []sentence, weight []float32) scored {
	worst := scored{total: -mostCredit - 1}
	for _, s := range sentences {
		var atMost float32
		for _, e := range s.entries {
			atMost += max(0, weight[e.index])
		}
		if atMost <= worst.total {
			continue
		}
		for _, clauses := range s.clauseSets {
			var debit, credit, context float32
			for _, e := range s.entries {
				if w := weight[e.index]; e.isContext {
					context += w
				} else if e.reach.Holds(clauses) {
					debit += max(0, w)
					credit += max(0, -w)
				}
			}
			if total := debit - min(credit, mostCredit) + min(context, mostContext); total > worst.total {
				worst = scored{s.entries, clauses, total, credit > mostCredit}
			}
		}
	}
	return worst
}
