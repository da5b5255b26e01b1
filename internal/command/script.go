// What parsing yields: calls, their words, and where the values in those come from.

package command

import (
	"slices"
	"strings"

	"mcpvet/internal/text"
)

// A Dialect is a language of commands.
type Dialect uint8

const (
	POSIX Dialect = iota // sh, with the extensions of Bash
	// Manual is POSIX as documentation writes it: a line may open with a prompt, <name> is a blank to fill in,
	// and an apostrophe within a word is no quote.
	Manual
	PowerShell
	Cmd
)

// A Script is what a text or a launch command starts.
type Script struct {
	Text        string // for a launch command, its words joined by spaces
	Calls       []*Call
	Assignments []Assignment // all of them, wherever they stand
	Unread      []Unread
	Output      Value // what shell text prints
	// Plain means that all shell text in it is a list of commands whose words are written out: it has no
	// substitution, branch, loop or function, redirects nothing but errors, and uses no variable that it sets.
	Plain bool
}

// An Unread is a part of a script that was not understood.
type Unread struct {
	text.Span
	Why       string
	PastLimit bool // it is a limit of mcpvet's, and no fault of the text
}

// A Call is one start of a program or a builtin.
type Call struct {
	text.Span
	// Statement is the whole pipeline that the call stands in, with the substitutions around it.
	Statement text.Span
	Dialect   Dialect
	// Program is the name of the program in lower case, without its folder, ending or version. It is empty if the
	// call only redirects, or if its first word is made at run time. For a method in PowerShell it is ".name".
	Program string
	Words   []Word
	Env     []Assignment // set in front of it, or by the wrappers around it

	Stdin Value
	// Piped means that Stdin was given to this call. Otherwise it is inherited, and most programs do not read it.
	Piped     bool
	Redirects []Redirect // its own, after those of the groups around it

	// Printed is what it writes to standard output, or Hole. IsRead means that the script takes that in again,
	// through a pipe or a substitution.
	Printed string
	IsRead  bool

	Parent *Call   // the wrapper, shell or runner that starts it
	Starts []*Call // the reverse
	// Wraps means that the call does nothing but start those, so their output is its own.
	Wraps bool

	block *block
}

// A block is one run of a list of commands: a script, a group, a subshell or a branch.
type block struct{ outer *block }

// IsWithinBlockOf reports whether the call runs before the list that holds an earlier one has ended. Only then is it
// certain that what the earlier one did to the shell, as cd does, still holds.
func (c *Call) IsWithinBlockOf(earlier *Call) bool {
	for b := c.block; b != nil; b = b.outer {
		if b == earlier.block {
			return true
		}
	}
	return false
}

// Args are the words after the program.
func (c *Call) Args() []Word { return c.Words[min(1, len(c.Words)):] }

// Hole stands in a text for the output of a command that is not known.
const Hole = "$(…)"

// A Value is what is known of some text at run time.
type Value struct {
	// Text is without quotes. A variable that the script does not set is left as it is written.
	Text      string
	Variables []string // of the environment, which are part of it
	From      []*Call  // whose output is part of it
	Files     []string // whose content is part of it, through "<"
	Input     bool     // the script's own standard input is part of it
	IsStream  bool     // it is <(…): the program gets the name of a file, and reads Text from that
}

// IsLiteral reports whether the value is written out in the script.
func (v Value) IsLiteral() bool { return len(v.Variables)+len(v.From)+len(v.Files) == 0 && !v.Input }

// isKnown reports whether Text is all of the value.
func (v Value) isKnown() bool { return len(v.Variables) == 0 && !strings.Contains(v.Text, Hole) }

// withSources returns v with the sources of other added. Long lists are folded into a call that only passes them
// on, which keeps each step cheap and loses nothing.
func (v Value) withSources(other Value) Value {
	const most = 24
	v.Variables, v.From, v.Files = union(v.Variables, other.Variables), union(v.From, other.From), union(v.Files, other.Files)
	v.Input = v.Input || other.Input
	if len(v.Variables)+len(v.From)+len(v.Files) > most {
		return Value{Text: v.Text, From: []*Call{{Program: "cat", Stdin: v, Piped: true}}}
	}
	return v
}

func union[T comparable](list, more []T) []T {
	if len(list) == 0 {
		return more
	}
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(slices.Clip(list), item)
		}
	}
	return list
}

// A Word is a value at a place in the script.
type Word struct {
	Value
	text.Span
	Arg int // in a launch command, the index of the argument that holds it
}

// after returns the word without its first n bytes, as for the value in --name=value.
func (w Word) after(n int) Word {
	if w.End-w.Start == len(w.Text) {
		w.Start += n
	}
	w.Text = w.Text[n:]
	return w
}

// Texts returns the text of each word.
func Texts(words []Word) []string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.Text
	}
	return texts
}

// An Assignment sets a variable.
type Assignment struct {
	Name  string
	Value Word
}

// asAssignment reads a word of the form NAME=value.
func asAssignment(w Word) (Assignment, bool) {
	n := nameLength(w.Text)
	if n == 0 || n == len(w.Text) || w.Text[n] != '=' {
		return Assignment{}, false
	}
	return Assignment{w.Text[:n], w.after(n + 1)}, true
}

// A Redirect connects a descriptor to a file or to another descriptor.
type Redirect struct {
	Descriptor int // BothOutputs for &>
	Mode       RedirectMode
	Target     Word
}

// BothOutputs is the descriptor of a redirection of standard output and standard error together.
const BothOutputs = -1

// A RedirectMode is what a redirection does with its target.
type RedirectMode uint8

const (
	Read      RedirectMode = iota // <
	Write                         // >
	Append                        // >>
	ReadWrite                     // <>
	Duplicate                     // >&2 and <&3, whose target is a descriptor
	Here                          // << and <<<, whose target is the text itself
)

// TakesOutput reports whether standard output goes to the target, which is a file.
func (r Redirect) TakesOutput() bool {
	return (r.Descriptor == 1 || r.Descriptor == BothOutputs) && (r.Mode == Write || r.Mode == Append)
}

// ProgramName reduces C:\Tools\Python3.12.exe to python.
func ProgramName(word string) string {
	name := strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:])
	for _, ending := range [...]string{".exe", ".cmd", ".bat", ".ps1"} {
		name = strings.TrimSuffix(name, ending)
	}
	const numbered text.WordList = ". base32 base64 regsvr32 rundll32"
	if numbered.Has(name) {
		return name
	}
	return strings.TrimRight(name, "0123456789.")
}

// nameLength returns the length of the variable's name that s starts with.
func nameLength(s string) int {
	n := 0
	for n < len(s) && (s[n] == '_' || text.IsAlphanum(s[n]) && (n > 0 || !text.IsNumeral(s[n]))) {
		n++
	}
	return n
}
