// Walks the syntax tree, and gathers the calls with what is known of their words and streams.

package command

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/text"
)

// Parse reads shell text.
func Parse(source string, dialect Dialect) *Script { return ParseSourcing(source, dialect, nil) }

// ParseSourcing is Parse for a script that may take in others with "source". open returns the text of such a file,
// or "". Its calls are placed at the command that names it.
func ParseSourcing(source string, dialect Dialect, open func(path string) string) *Script {
	e := newEvaluator(source)
	e.open = open
	return e.parse(dialect)
}

func (e *evaluator) parse(dialect Dialect) *Script {
	e.Output = e.runText(e.Text, scope{dialect: dialect, stdin: Value{Text: Hole, Input: true}})
	return e.finish()
}

// ParseArgs reads a launch command, whose words no shell expands. A program that it does not know is taken to
// start a command among its arguments, if there is one: that is what proxies and loggers of servers do.
func ParseArgs(argv []string) *Script {
	return newEvaluator(strings.Join(argv, " ")).parseArgs(argv)
}

func (e *evaluator) parseArgs(argv []string) *Script {
	words, at := make([]Word, len(argv)), 0
	for i, arg := range argv {
		words[i] = Word{Value{Text: arg}, text.Span{Start: at, End: at + len(arg)}, i}
		e.argStarts, at = append(e.argStarts, at), at+len(arg)+1
	}
	whole := text.Span{End: len(e.Text)}
	e.start(words, scope{statement: whole, stdin: Value{Text: Hole}})
	return e.finish()
}

type evaluator struct {
	*Script
	variables map[string][]Value // the elements of each; a string has one
	functions map[string]*function
	defined   []*function
	argStarts []int // for a launch command
	open      func(path string) string
	sourced   map[string]bool
	dir       string // the working folder of a Process; otherwise ""

	// budget pays for steps and for bytes of text that is made. It is linear in the size of the source.
	budget    int
	tempFiles int
}

type function struct {
	body            *node
	definedIn       scope
	walked, running bool
}

// A scope is what a statement inherits from those around it.
type scope struct {
	dialect   Dialect
	parent    *Call
	block     *block
	env       []Assignment
	stdin     Value
	piped     bool
	isRead    bool
	redirects []Redirect
	args      []Value // $1 and on; nil if they are not known

	statement text.Span
	optional  bool // it may not run, so an assignment adds to what the variable held
	// repeats counts the loops and functions around it, each of which walks its body several times.
	repeats int
	depth   int // of wrappers and shells

	// Text that another command was given lies at shift in the script. If it is not there letter for letter, all
	// of it lies at within. Each Hole in it has the sources of holes.
	shift  int
	within text.Span
	holes  Value
}

func (s scope) place(inner text.Span) text.Span {
	if s.within != (text.Span{}) {
		return s.within
	}
	return text.Span{Start: inner.Start + s.shift, End: inner.End + s.shift}
}

const (
	stepCost      = 16
	budgetPerByte = 128
	leastBudget   = 1 << 20
	mostRepeats   = 4
)

func newEvaluator(source string) *evaluator {
	return &evaluator{Script: &Script{Text: source, Plain: true}, budget: leastBudget + budgetPerByte*len(source)}
}

// finish walks the functions that nothing called, since another script may.
func (e *evaluator) finish() *Script {
	for i := 0; i < len(e.defined); i++ {
		if f := e.defined[i]; !f.walked {
			f.definedIn.args, f.definedIn.optional, f.definedIn.block = nil, true, nil
			e.runFunction(f, f.definedIn)
		}
	}
	if e.budget < 0 {
		e.Unread = append(e.Unread, Unread{text.Span{End: len(e.Text)}, "more work than the limit for a script of its size", true})
	}
	e.Plain = e.Plain && len(e.Unread) == 0
	return e.Script
}

// mayRepeat reports whether a body can be walked once more. Half of the budget is kept for walking each once.
func (e *evaluator) mayRepeat(s scope) bool {
	return s.repeats < mostRepeats && e.budget > budgetPerByte/2*len(e.Text)
}

func (e *evaluator) runText(source string, s scope) Value {
	if e.budget -= len(source); e.budget < 0 {
		return Value{Text: Hole}
	}
	p := &parser{src: source, dialect: s.dialect}
	p.take("\ufeff")
	tree := p.whole()
	for _, u := range p.unread {
		u.Span = s.place(u.Span)
		e.Unread = append(e.Unread, u)
	}
	e.Plain = e.Plain && !p.branches
	return e.run(tree, s)
}

// runWord reads a value as shell text, as sh -c and eval do.
func (e *evaluator) runWord(w Word, dialect Dialect, s scope) Value {
	if dialect == PowerShell && strings.HasPrefix(w.Text, Hole+".") && !strings.Contains(w.Text, " ") {
		w.Text = Hole // a member of what is not known, as in (…).Content
	}
	s.dialect, s.holes, s.shift, s.within = dialect, w.Value, 0, w.Span
	if w.Text == Hole {
		e.Plain = false
		return e.start([]Word{w}, s)
	}
	if i := strings.Index(e.Text[w.Start:w.End], w.Text); i >= 0 {
		s.shift, s.within = w.Start+i, text.Span{}
		if strings.Contains(w.Text, "\n") {
			s.statement = text.Span{}
		}
	}
	return e.runText(w.Text, s)
}

// run walks one node, and returns what it writes to standard output.
func (e *evaluator) run(n *node, s scope) (output Value) {
	if e.budget -= stepCost; e.budget < 0 {
		return Value{Text: Hole}
	}
	isStatement := n.kind == simpleNode || n.kind == pipelineNode || n.kind >= valueNode
	if isStatement && s.statement == (text.Span{}) {
		s.statement = s.place(n.Span)
	}
	s.optional = s.optional || n.optional
	e.Plain = e.Plain && n.kind <= listNode
	isCaptured := e.redirect(n, &s)
	switch n.kind {
	case simpleNode:
		output = e.runSimple(n, s)
	case pipelineNode:
		output = e.runPipeline(n, s)
	case listNode:
		output = e.runAll(n.children, s)
	case branchNode:
		e.expandAll(n.words, s)
		s.optional = true
		output = e.runAll(n.children, s)
	case loopNode:
		output = e.runLoop(n, s)
	case functionNode:
		e.define(n, s)
	case valueNode:
		output = e.runExpression(n, s)
	case methodNode:
		s.stdin, s.piped = e.run(n.children[0], s), true
		name := e.wordAt(Value{Text: "." + n.name}, n.Span, s)
		output = e.start(append([]Word{name}, e.expandAll(n.words, s)...), s)
	}
	if isCaptured {
		return Value{}
	}
	return output
}

func (e *evaluator) runAll(nodes []*node, s scope) Value {
	s.block = &block{outer: s.block}
	if len(nodes) == 1 {
		return e.run(nodes[0], s)
	}
	s.piped = false
	var output joiner
	for _, n := range nodes {
		output.addLine(e.run(n, s))
	}
	return e.joined(&output)
}

func (e *evaluator) runPipeline(n *node, s scope) (output Value) {
	for i, child := range n.children {
		stage := s
		if i > 0 {
			stage.stdin, stage.piped = output, true
		}
		if i < len(n.children)-1 {
			stage.redirects, stage.isRead = nil, true
		}
		output = e.run(child, stage)
	}
	return output
}

func (e *evaluator) runLoop(n *node, s scope) Value {
	const mostRounds = 12
	items := e.expandAll(n.words, s)
	s.optional = true
	var output joiner
	for round := 1; ; round++ {
		inner, taken := s, len(items)
		if len(items) > 1 && round < mostRounds && e.mayRepeat(s) {
			inner.repeats, taken = s.repeats+1, 1
		}
		var item joiner
		for _, w := range items[:taken] {
			item.addLine(w.Value)
		}
		e.set(n.name, []Value{e.joined(&item)})
		output.addLine(e.runAll(n.children, inner))
		if items = items[taken:]; len(items) == 0 {
			return e.joined(&output)
		}
	}
}

// runExpression gives the value of an expression of PowerShell, in which + joins strings.
func (e *evaluator) runExpression(n *node, s scope) Value {
	var output joiner
	words := e.expandAll(n.words, s)
	for i, w := range words {
		if w.Text == "+" {
			continue
		} else if i > 0 && words[i-1].Text == "+" {
			output.add(w.Value)
		} else {
			output.addLine(w.Value)
		}
	}
	value := e.joined(&output)
	if len(n.redirects) > 0 {
		return e.start([]Word{e.wordAt(Value{Text: "echo"}, n.Span, s), e.wordAt(value, n.Span, s)}, s)
	}
	return value
}

// redirect applies a node's redirections to its scope, and reports whether they take its output.
func (e *evaluator) redirect(n *node, s *scope) (isCaptured bool) {
	for _, written := range n.redirects {
		r := Redirect{written.descriptor, written.mode, e.expandWhole(written.target, *s)}
		const quietTargets text.WordList = "/dev/null nul 1 $null"
		e.Plain = e.Plain && r.Descriptor == 2 && quietTargets.Has(strings.ToLower(r.Target.Text))
		switch {
		case r.Descriptor != 0:
		case r.Mode == Here || r.Mode == Read && isProcessOutput(written.target):
			s.stdin, s.piped, r.Mode = r.Target.Value, true, Here
		case r.Mode == Duplicate:
			s.stdin, s.piped = Value{Text: Hole, Files: []string{"/dev/fd/" + r.Target.Text}}, true
		case r.Mode == Read || r.Mode == ReadWrite:
			s.stdin, s.piped = Value{Text: Hole, Files: []string{r.Target.Text}}, true
		}
		const most = 16
		s.redirects = append(slices.Clip(s.redirects[max(0, len(s.redirects)-most):]), r)
		isCaptured = isCaptured || r.TakesOutput() || r.Mode == Duplicate && r.Descriptor == 1
	}
	return isCaptured
}

func isProcessOutput(w wordNode) bool {
	return len(w.parts) == 1 && w.parts[0].kind == outputPart && w.parts[0].operator == "<"
}

func (e *evaluator) runSimple(n *node, s scope) Value {
	words := e.expandAll(n.words, s)
	for _, a := range n.assignments {
		if assigned := e.assign(a, s); len(words) > 0 {
			s.env = append(slices.Clip(s.env), assigned)
		}
	}
	if len(words) == 0 {
		if len(n.redirects) == 0 {
			return Value{}
		}
		call := e.record(nil, s)
		call.Span = s.place(n.Span)
		return Value{Text: Hole}.withSources(s.stdin) // $(<file)
	}
	if f := e.functions[words[0].Text]; f != nil && !f.running && (!f.walked || e.mayRepeat(s)) {
		s.args = make([]Value, len(words)-1)
		for i, w := range words[1:] {
			s.args[i] = w.Value
		}
		s.repeats++
		return e.runFunction(f, s)
	}
	return e.start(words, s)
}

func (e *evaluator) assign(a assignmentNode, s scope) Assignment {
	var words []Word
	if a.isArray {
		words = e.expandAll(a.values, s)
	} else {
		words = []Word{e.expandWhole(a.values[0], s)}
	}
	assigned, values := Assignment{Name: a.name}, make([]Value, len(words))
	for i, w := range words {
		assigned.Value, values[i] = w, w.Value
	}
	if a.name == "" { // export "$pair"
		if assigned, _ = asAssignment(words[0]); assigned.Name == "" {
			return assigned
		}
		values[0] = assigned.Value.Value
	}
	e.Assignments = append(e.Assignments, assigned)
	switch old := e.variables[assigned.Name]; {
	case a.appends && a.isArray:
		const mostElements = 64
		if values = append(slices.Clip(old), values...); len(values) > mostElements {
			values = []Value{e.join(values, "\n")}
		}
	case len(old) != 1 || len(values) != 1:
	case a.appends:
		values[0] = e.join([]Value{old[0], values[0]}, "")
	case s.optional && values[0].Text == "":
		values = old
	case s.optional:
		values[0] = values[0].withSources(old[0])
	}
	e.set(assigned.Name, values)
	return assigned
}

func (e *evaluator) set(name string, values []Value) {
	if e.variables == nil {
		e.variables = map[string][]Value{}
	}
	e.variables[name] = values
}

func (e *evaluator) define(n *node, s scope) {
	if e.functions == nil {
		e.functions = map[string]*function{}
	}
	f := &function{body: n.children[0], definedIn: s}
	e.functions[n.name], e.defined = f, append(e.defined, f)
}

// runFunction walks a body. Its variables are global, even those that it declares local.
func (e *evaluator) runFunction(f *function, s scope) Value {
	if s.depth++; s.depth > limits.ShellNesting {
		return Value{Text: Hole}
	}
	f.walked, f.running = true, true
	defer func() { f.running = false }()
	s.statement, s.shift, s.within = text.Span{}, f.definedIn.shift, f.definedIn.within
	return e.run(f.body, s)
}

func (e *evaluator) record(words []Word, s scope) *Call {
	call := &Call{
		Statement: s.statement, Dialect: s.dialect, Words: words, Env: s.env,
		Stdin: s.stdin, Piped: s.piped, Redirects: s.redirects, Parent: s.parent, IsRead: s.isRead, block: s.block,
	}
	if len(words) > 0 {
		call.Span = text.Span{Start: words[0].Start, End: max(words[0].End, words[len(words)-1].End)}
		if name := words[0].Text; !strings.Contains(name[strings.LastIndexAny(name, `/\`)+1:], Hole) {
			call.Program = ProgramName(name)
		}
	}
	if s.parent != nil {
		s.parent.Starts = append(s.parent.Starts, call)
	}
	e.budget -= stepCost + len(words)
	e.Calls = append(e.Calls, call)
	return call
}

// start records a call, and then whatever that starts in turn.
func (e *evaluator) start(words []Word, s scope) Value {
	for len(words) > 0 && (s.parent != nil || e.argStarts != nil) {
		assigned, ok := asAssignment(words[0])
		if !ok {
			break
		}
		e.Assignments = append(e.Assignments, assigned)
		words, s.env = words[1:], append(slices.Clip(s.env), assigned)
	}
	if len(words) == 0 {
		return Value{}
	}
	if commandDepth(s.parent) > limits.CommandDepth {
		e.Unread = append(e.Unread, Unread{words[0].Span,
			"a command under more than the limit of " + strconv.Itoa(limits.CommandDepth) + " wrappers and shells", true})
		return Value{Text: Hole}
	}
	call := e.record(words, s)
	if e.builtin(call, s) {
		return Value{}
	}
	s.parent = call
	if output := e.startInner(call, s); call.Wraps {
		return output
	}
	call.Printed = e.printed(call)
	return Value{Text: call.Printed, From: []*Call{call}}
}

func commandDepth(c *Call) (depth int) {
	for ; c != nil; c = c.Parent {
		depth++
	}
	return depth
}

// builtin carries out the commands that set variables.
func (e *evaluator) builtin(c *Call, s scope) bool {
	switch {
	case c.Program == "read" || c.Program == "mapfile" || c.Program == "readarray":
		syntax := Syntax{Values: "-d -i -n -N -p -t -u", Clusters: true}
		if c.Program != "read" {
			syntax.Values = "-d -n -O -s -u -C -c"
		}
		options, names := syntax.Split(c.Args())
		if slices.ContainsFunc(options, func(o Option) bool { return o.Name == "-p" }) && !c.Piped {
			s.stdin = Value{Text: Hole} // the user's answer
		}
		for _, name := range names {
			e.set(name.Text, []Value{s.stdin})
		}
	case c.Program == "set" && c.Dialect == Cmd && len(c.Words) > 1:
		assigned, ok := asAssignment(joinWords(c.Args()))
		if ok {
			e.Assignments = append(e.Assignments, assigned)
			e.set(strings.ToUpper(assigned.Name), []Value{assigned.Value.Value})
			e.Calls = e.Calls[:len(e.Calls)-1]
			if c.Parent != nil {
				c.Parent.Starts = c.Parent.Starts[:len(c.Parent.Starts)-1]
			}
		}
	default:
		return false
	}
	return true
}

// startInner starts what a shell, a wrapper, a runner or a proxy is given.
func (e *evaluator) startInner(c *Call, s scope) Value {
	if code, ok := c.Code(); ok {
		return e.startCode(c, code, s)
	}
	if wrapped, ok := c.wrapped(); ok {
		c.Wraps = wrapped.onlyWraps
		if wrapped.isLine {
			return e.runWord(joinWords(wrapped.words), POSIX, s)
		}
		return e.start(wrapped.words, s)
	}
	args := c.Args()
	if runner, ok := c.Runner(); ok {
		for _, o := range runner.Options {
			if o.Kind == OptionScript {
				e.runWord(o.Value, POSIX, s)
			}
		}
		if runner.Doubt != "" {
			e.Unread = append(e.Unread, Unread{Span: c.Span, Why: runner.Doubt})
		}
		if runner.StartsOtherProgram() {
			return e.start(append([]Word{runner.Program}, runner.Args...), s)
		}
		args = runner.Args
	} else if container, ok := c.Container(); ok {
		if command := container.command(); len(command) > 0 && IsLauncher(ProgramName(command[0].Text)) {
			return e.start(command, s)
		}
		args = container.Args
	}
	if bridge, ok := c.Bridge(); ok && len(bridge.Command) > 0 {
		return e.start(bridge.Command, s)
	}
	if e.argStarts != nil && c.Program != "echo" && c.Program != "printf" {
		e.startAmong(args, s)
	}
	return Value{}
}

// source reads each file once, so that its functions and variables are known.
func (e *evaluator) source(file Word, dialect Dialect, s scope) Value {
	name := Path(file.Text)
	if e.open == nil || e.sourced[name] {
		return Value{}
	}
	if e.sourced == nil {
		e.sourced = map[string]bool{}
	}
	content := e.open(name)
	e.sourced[name], e.budget = true, e.budget+budgetPerByte*len(content)
	s.dialect, s.within, s.parent = dialect, s.parent.Span, nil
	return e.runText(content, s)
}

// startCode reads the text that a shell is given. The code of other interpreters is left to the caller.
func (e *evaluator) startCode(c *Call, code Code, s scope) Value {
	dialect, isShell := code.Language.Dialect()
	if c.Dialect == Manual && dialect == POSIX {
		dialect = Manual
	}
	switch {
	case !isShell:
		return Value{}
	case code.Given == CodeInFile && (c.Program == "source" || c.Program == "."):
		return e.source(code.Word, dialect, s)
	case code.Given == CodeInStdin && c.Piped && len(c.Stdin.Files) == 0:
		s.stdin, s.piped = Value{Text: Hole}, false
	case code.Given != CodeInline && code.Given != CodeEncoded:
		return Value{}
	}
	c.Wraps = true
	if c.Program != "eval" && dialect <= Manual { // a new shell, whose variables are its own
		variables := e.variables
		e.variables, e.budget = maps.Clone(variables), e.budget-len(variables)
		defer func() { e.variables = variables }()
		if s.args = nil; len(code.Args) > 0 {
			for _, w := range code.Args[1:] {
				s.args = append(s.args, w.Value)
			}
		}
	}
	return e.runWord(code.Word, dialect, s)
}
