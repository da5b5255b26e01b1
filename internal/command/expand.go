// Expands words: fills in variables and substitutions, and splits what is not quoted.

package command

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"mcpvet/internal/text"
)

// A joiner concatenates values.
type joiner struct {
	texts   []string
	sources Value
}

func (j *joiner) add(v Value) {
	if v.Text != "" {
		j.texts = append(j.texts, v.Text)
	}
	j.sources = j.sources.withSources(v)
}

// addLine adds a value on a line of its own. Of several unknown lines in a row it keeps one.
func (j *joiner) addLine(v Value) {
	if last := len(j.texts) - 1; last >= 0 && v.Text == Hole && j.texts[last] == Hole {
		v.Text = ""
	} else if last >= 0 && v.Text != "" {
		j.texts = append(j.texts, "\n")
	}
	j.add(v)
}

func (j *joiner) value() Value {
	v := j.sources
	v.Text = strings.Join(j.texts, "")
	return v
}

// joined is the joiner's value, within the budget. A text that a loop has grown past the script's own size is cut.
func (e *evaluator) joined(j *joiner) Value {
	const longestMade = 4 << 10
	size := 0
	for i, piece := range j.texts {
		if size += len(piece); size > len(e.Text)+longestMade {
			j.texts, size = append(j.texts[:i], Hole), size-len(piece)
			break
		}
	}
	if len(j.texts) > 1 {
		e.budget -= size
	}
	return j.value()
}

func (e *evaluator) join(values []Value, separator string) Value {
	var j joiner
	for i, v := range values {
		if i > 0 {
			j.add(Value{Text: separator})
		}
		j.add(v)
	}
	return e.joined(&j)
}

// joinWords makes one word of several, with spaces between them.
func joinWords(words []Word) Word {
	if len(words) == 0 {
		return Word{}
	}
	var j joiner
	whole := words[0]
	for i, w := range words {
		if i > 0 {
			j.add(Value{Text: " "})
		}
		j.add(w.Value)
		whole.End = max(whole.End, w.End)
	}
	whole.Value = j.value()
	return whole
}

func (e *evaluator) wordAt(v Value, inner text.Span, s scope) Word {
	w := Word{Value: v, Span: s.place(inner)}
	if i, exact := slices.BinarySearch(e.argStarts, w.Start); exact || i == 0 {
		w.Arg = i
	} else {
		w.Arg = i - 1
	}
	return w
}

// expandWhole expands a word that is never split, such as the value of an assignment.
func (e *evaluator) expandWhole(w wordNode, s scope) Word {
	var j joiner
	for _, p := range w.parts {
		j.add(e.join(e.expandPart(p, s), " "))
	}
	return e.wordAt(e.joined(&j), w.Span, s)
}

func (e *evaluator) expandAll(written []wordNode, s scope) []Word {
	words := make([]Word, 0, len(written))
	for _, w := range written {
		if len(w.parts) == 1 && w.parts[0].kind == literalPart && !strings.ContainsAny(w.parts[0].text, "{$") {
			words = append(words, e.wordAt(Value{Text: w.parts[0].text}, w.Span, s))
			continue
		}
		for _, field := range e.fields(w, s) {
			field.IsStream = isProcessOutput(w)
			words = append(words, e.wordAt(field, w.Span, s))
		}
	}
	return words
}

// fields expands one word into the arguments that it gives.
func (e *evaluator) fields(w wordNode, s scope) (fields []Value) {
	var current joiner
	started := false
	end := func() {
		if started {
			fields = append(fields, e.joined(&current))
		}
		current, started = joiner{}, false
	}
	hasBraces, isList := false, false
	for _, p := range w.parts {
		hasBraces = hasBraces || p.kind == literalPart && !p.quoted && strings.Contains(p.text, "{")
		isList = isList || p.operator == "@" || p.name == "@"
		for i, v := range e.expandPart(p, s) {
			if i > 0 {
				end()
			}
			if p.quoted || p.kind == literalPart || s.dialect == PowerShell || !strings.ContainsAny(v.Text, " \t\n") ||
				v.Text == p.text || e.budget < 0 {
				current.add(v)
				started = started || p.quoted || v.Text != ""
				continue
			}
			for n, piece := range strings.Split(strings.Map(blankAsSpace, v.Text), " ") {
				if e.budget -= stepCost; n > 0 {
					end()
				}
				current.add(Value{Text: piece}.withSources(v))
				started = started || piece != ""
			}
		}
	}
	end()
	if isList && len(fields) == 1 && fields[0].Text == "" {
		return nil
	}
	if hasBraces && len(fields) == 1 && s.dialect <= Manual {
		return e.alternatives(fields[0])
	}
	return fields
}

func blankAsSpace(r rune) rune {
	if r == '\t' || r == '\n' {
		return ' '
	}
	return r
}

// alternatives expands the first {a,b} of a word.
func (e *evaluator) alternatives(v Value) []Value {
	before, rest, _ := strings.Cut(v.Text, "{")
	list, after, closed := strings.Cut(rest, "}")
	count := strings.Count(list, ",") + 1
	const most = 32
	if !closed || count == 1 || count > most || strings.HasSuffix(before, "$") {
		return []Value{v}
	}
	e.Plain = false
	var all []Value
	for choice := range strings.SplitSeq(list, ",") {
		v.Text = before + choice + after
		all, e.budget = append(all, v), e.budget-len(v.Text)
	}
	return all
}

// expandPart returns one value, or for an array each of its elements.
func (e *evaluator) expandPart(p part, s scope) []Value {
	if p.kind == literalPart {
		if strings.Contains(p.text, Hole) {
			return []Value{Value{Text: p.text}.withSources(s.holes)}
		}
		return []Value{{Text: p.text}}
	}
	var argument Value
	if p.argument != nil {
		argument = e.expandWhole(*p.argument, s).Value
	}
	e.Plain = e.Plain && p.kind == variablePart && p.argument == nil
	switch p.kind {
	case outputPart:
		if s.redirects, s.piped, s.isRead = nil, false, true; p.body.End-p.body.Start > longestStatement {
			s.statement = text.Span{}
		}
		pipe := ""
		if p.operator == ">" { // the program gets the name of a file, from which the body reads
			e.tempFiles++
			pipe = PipePrefix + strconv.Itoa(e.tempFiles)
			s.stdin, s.piped, s.isRead = Value{Text: Hole, Files: []string{pipe}}, true, false
		}
		dir := e.dir
		output := e.run(p.body, s)
		if e.dir != dir { // a substitution runs in a shell of its own
			e.enter(dir)
		}
		if output.Text = strings.TrimRight(output.Text, "\n"); pipe != "" {
			output = Value{Text: pipe}
		}
		return []Value{output}
	case indirectPart:
		return []Value{e.lookUpNamed(p, s)}
	case opaquePart:
		return []Value{{Text: Hole}}
	}
	values, isSet := e.lookUp(p, s)
	e.Plain = e.Plain && !isSet
	isEmpty := len(values) == 0 || values[0].Text == ""
	switch {
	case e.dir != "" && isSet && !isEmpty && strings.HasSuffix(p.text, "%/*}") && !strings.HasSuffix(p.text, "%%/*}"):
		return []Value{{Text: path.Dir(values[0].Text)}}
	case e.dir != "" && isSet && !isEmpty && strings.HasSuffix(p.text, p.name+"[0]}"):
		return values[:1]
	case p.operator == "+":
		return []Value{argument}
	case (p.operator == "-" || p.operator == "=") && argument.Text != "" && (isEmpty || !isSet):
		return []Value{argument.withSources(e.join(values, ""))} // the default is all that is known
	case p.operator == "" && p.argument != nil: // a substring or a replacement
		return []Value{Value{Text: Hole}.withSources(e.join(values, ""))}
	}
	return values
}

// PipePrefix starts the made-up name of the file that >(…) stands for.
const PipePrefix = "/dev/fd/pipe-"

// lookUpNamed expands ${!name}. A name that is made at run time is looked up as printenv would.
func (e *evaluator) lookUpNamed(p part, s scope) Value {
	names, _ := e.lookUp(p, s)
	name := e.join(names, "\n")
	if !name.isKnown() {
		at := Word{Span: s.statement}
		program, operand := at, at
		program.Text, operand.Value = "printenv", name
		s.redirects, s.piped, s.isRead = nil, false, true
		return e.start([]Word{program, operand}, s)
	}
	held := Value{Text: Hole}
	for each := range strings.FieldsSeq(name.Text) {
		values, _ := e.lookUp(part{name: each, text: "${" + each + "}"}, s)
		if each == name.Text {
			return e.join(values, " ")
		}
		held = held.withSources(e.join(values, ""))
	}
	return held
}

// longestStatement is the size past which a substitution is a block, whose statements are quoted one by one.
const longestStatement = 400

// lookUp returns a variable's elements, and whether the script has set it.
func (e *evaluator) lookUp(p part, s scope) ([]Value, bool) {
	if values, ok := e.variables[p.name]; ok {
		e.budget -= len(values)
		return values, true
	}
	switch {
	case s.dialect == PowerShell && (p.name == "_" || p.name == "input"):
		return []Value{s.stdin}, true
	case p.name == "IFS":
		return []Value{{Text: " "}}, true
	case nameLength(p.name) > 0 && p.argument != nil:
		return []Value{{Text: "${" + p.name + "}", Variables: []string{p.name}}}, false
	case nameLength(p.name) > 0:
		return []Value{{Text: p.text, Variables: []string{p.name}}}, false
	case s.args == nil || p.name == "":
	case p.name == "@" || p.name == "*":
		e.budget -= len(s.args)
		return s.args, true
	case text.IsNumeral(p.name[0]) && p.name != "0":
		if i := int(p.name[0] - '1'); i < len(s.args) {
			return s.args[i : i+1], true
		}
		return []Value{{}}, true
	}
	return []Value{{Text: p.text}}, false
}
