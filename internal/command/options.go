// Splits a program's arguments into options and operands.

package command

import (
	"slices"
	"strings"

	"mcpvet/internal/text"
)

// An Option is one option of a command line.
type Option struct {
	Name     string // with its dashes
	Value    Word   // for a switch, the switch itself
	HasValue bool
	Kind     OptionKind
}

// An OptionKind says how an option of a runner, a container engine or a bridge bears on what runs.
type OptionKind uint8

const (
	OptionUnknown  OptionKind = iota // it could change what runs
	OptionHarmless                   // it leaves alone what is fetched and started
	OptionRegistry                   // it names where packages come from
	OptionOffline                    // nothing is fetched
	OptionScript                     // its value is shell text, which is run
)

// A Syntax is how a program takes its options.
type Syntax struct {
	Values   text.WordList // the options that take a value
	Clusters bool          // -abc is -a -b -c, and -ovalue is -o value, as with getopt
	Anywhere bool          // options may follow operands
	AnyCase  bool          // names are given in lower case, as for PowerShell
}

// Split returns the options and the operands. "--" ends the options, and is neither.
func (s Syntax) Split(args []Word) (options []Option, operands []Word) {
	for i := 0; i < len(args); i++ {
		w := args[i]
		switch {
		case w.Text == "--":
			return options, append(operands, args[i+1:]...)
		case isOption(w.Text):
			var takesNext bool
			if options, takesNext = s.appendOption(options, w); takesNext && i+1 < len(args) {
				i++
				options[len(options)-1].Value, options[len(options)-1].HasValue = args[i], true
			}
		case s.Anywhere:
			operands = append(operands, w)
		default:
			return options, args[i:len(args):len(args)]
		}
	}
	return options, operands
}

func isOption(word string) bool { return len(word) > 1 && word[0] == '-' }

// appendOption adds the options of one word, and reports whether the last of them takes the next word.
func (s Syntax) appendOption(options []Option, w Word) (_ []Option, takesNext bool) {
	name, _, hasValue := strings.Cut(w.Text, "=")
	if s.AnyCase {
		name = strings.ToLower(name)
	}
	if !s.Clusters || w.Text[1] == '-' || s.Values.Has(name) {
		if hasValue {
			return append(options, Option{Name: name, Value: w.after(strings.IndexByte(w.Text, '=') + 1), HasValue: true}), false
		}
		return append(options, Option{Name: name, Value: w}), s.Values.Has(name)
	}
	const longestCluster = 16
	for i := 1; i < min(len(w.Text), longestCluster); i++ {
		o := Option{Name: "-" + w.Text[i:i+1], Value: w}
		if !s.Values.Has(o.Name) {
			options = append(options, o)
			continue
		}
		if i+1 < len(w.Text) {
			o.Value, o.HasValue = w.after(i+1), true
		}
		return append(options, o), !o.HasValue
	}
	return options, false
}

// Find returns the last of the options that has one of the names.
func Find(options []Option, names text.WordList) (Option, bool) {
	for _, o := range slices.Backward(options) {
		if names.Has(o.Name) {
			return o, true
		}
	}
	return Option{}, false
}

// Has reports whether one of the options has one of the names.
func Has(options []Option, names text.WordList) bool {
	_, ok := Find(options, names)
	return ok
}
