// The syntax tree, and the parser of statements. Every dialect shares lists and pipelines; compound commands are
// those of a POSIX shell.

package command

import (
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/text"
)

type nodeKind uint8

const (
	simpleNode   nodeKind = iota // assignments, words and redirections
	pipelineNode                 // each child feeds the next
	listNode                     // the children run in turn
	branchNode                   // some of the children run; the words are only expanded
	loopNode                     // the children run with name set to each of the words
	functionNode                 // the children are the body of name
	valueNode                    // PowerShell: an expression, whose output is its words
	methodNode                   // PowerShell: the words are the arguments of name, and the child is its receiver
)

type node struct {
	kind nodeKind
	text.Span
	name        string
	assignments []assignmentNode
	words       []wordNode
	redirects   []*redirectNode
	children    []*node
	optional    bool // it follows && or ||
}

type assignmentNode struct {
	name    string
	appends bool
	isArray bool
	values  []wordNode
}

type redirectNode struct {
	descriptor int
	mode       RedirectMode
	target     wordNode
}

type parser struct {
	src     string
	at      int
	dialect Dialect
	depth   int
	unread  []Unread
	// pending are the here-documents whose bodies start on the next line.
	pending []*redirectNode
	// unbalanced is set once a double quote is never closed. Later ones then end with their line.
	unbalanced bool
	branches   bool // it passed over control flow that the tree does not show
}

func (p *parser) rest() string { return p.src[p.at:] }

func (p *parser) peek() byte {
	if p.at < len(p.src) {
		return p.src[p.at]
	}
	return 0
}

func (p *parser) done() bool { return p.at >= len(p.src) }

func (p *parser) take(prefix string) bool {
	found := strings.HasPrefix(p.rest(), prefix)
	if found {
		p.at += len(prefix)
	}
	return found
}

func (p *parser) fault(start int, why string) {
	p.unread = append(p.unread, Unread{Span: text.Span{Start: start, End: max(start, p.at)}, Why: why})
}

// enter counts one level of nesting, and gives up on the rest of the text past the limit. The caller defers leave.
func (p *parser) enter() {
	p.depth++
	if p.depth > limits.ShellNesting && !p.done() {
		p.unread = append(p.unread, Unread{text.Span{Start: p.at, End: len(p.src)}, "brackets that nest deeper than the limit", true})
		p.at = len(p.src)
	}
}

func (p *parser) leave() { p.depth-- }

func (p *parser) lineEnd() int {
	if i := strings.IndexByte(p.rest(), '\n'); i >= 0 {
		return p.at + i
	}
	return len(p.src)
}

func (p *parser) escape() byte {
	switch p.dialect {
	case PowerShell:
		return '`'
	case Cmd:
		return '^'
	}
	return '\\'
}

// takeContinuation passes an escaped end of line.
func (p *parser) takeContinuation() bool {
	if p.peek() != p.escape() {
		return false
	}
	p.at++
	if p.take("\n") || p.take("\r\n") {
		return true
	}
	p.at--
	return false
}

// skipBlanks passes spaces and a comment, and stops at the end of the line.
func (p *parser) skipBlanks() {
	for !p.done() {
		switch c := p.peek(); {
		case c == ' ' || c == '\t' || c == '\r' || c == 0:
			p.at++
		case c == '#' && p.dialect != Cmd:
			p.at = p.lineEnd()
		case p.dialect == PowerShell && p.take("<#"):
			comment, _, _ := strings.Cut(p.rest(), "#>")
			p.at = min(len(p.src), p.at+len(comment)+len("#>"))
		case !p.takeContinuation():
			return
		}
	}
}

func (p *parser) skipLines() {
	for p.skipBlanks(); p.take("\n"); p.skipBlanks() {
		p.readHereDocuments()
	}
}

func (p *parser) isPOSIX() bool { return p.dialect <= Manual }

// keyword returns the word ahead if it could be a reserved one.
func (p *parser) keyword() string {
	const longest = len("function")
	end := p.at
	for ; end < min(len(p.src), p.at+longest+1); end++ {
		switch p.src[end] {
		case ' ', '\t', '\r', '\n', ';', '&', '|', '(', ')', '<', '>':
			return p.src[p.at:end]
		}
	}
	return p.src[p.at:end]
}

func (p *parser) takeKeyword(word string) bool {
	return strings.HasPrefix(p.rest(), word) && p.keyword() == word && p.take(word)
}

const closingWords text.WordList = "then elif else fi do done esac }"

func (p *parser) atClose() bool {
	return p.done() || p.peek() == ')' || p.dialect == PowerShell && p.peek() == '}' ||
		p.isPOSIX() && (closingWords.Has(p.keyword()) || strings.HasPrefix(p.rest(), ";;") || strings.HasPrefix(p.rest(), ";&"))
}

// whole parses up to the end of the text, past closing words that nothing opened.
func (p *parser) whole() *node {
	all := p.list()
	for !p.done() {
		start := p.at
		p.at += max(1, len(p.keyword()))
		p.fault(start, "a closing bracket or word that nothing opened")
		all.children = append(all.children, p.list().children...)
	}
	all.End = p.at
	return all
}

// list parses statements up to a closing bracket or word.
func (p *parser) list() *node {
	p.enter()
	defer p.leave()
	list, optional := &node{kind: listNode, Span: text.Span{Start: p.at}}, false
	for p.skipLines(); !p.atClose(); p.skipLines() {
		start := p.at
		statement := p.pipeline()
		statement.optional = optional
		list.children = append(list.children, statement)
		p.skipBlanks()
		optional = p.take("&&") || p.take("||")
		if !optional && !p.atClose() && !p.take(";") && !p.take("&") && p.at == start {
			p.at++
			p.fault(start, "an operator with no command")
		}
	}
	list.End = p.at
	return list
}

func (p *parser) pipeline() *node {
	first := p.command()
	pipeline := first
	for p.skipBlanks(); !strings.HasPrefix(p.rest(), "||") && (p.take("|&") || p.take("|")); p.skipBlanks() {
		if p.skipLines(); pipeline == first {
			pipeline = &node{kind: pipelineNode, Span: first.Span, children: []*node{first}}
		}
		next := p.command()
		pipeline.children, pipeline.End = append(pipeline.children, next), next.End
	}
	return pipeline
}

func (p *parser) command() *node {
	p.enter()
	defer p.leave()
	switch p.dialect {
	case PowerShell:
		return p.powerShellCommand()
	case Cmd:
		p.skipCmdPrefixes()
	case Manual:
		p.skipPrompt()
	}
	for p.skipBlanks(); p.takeKeyword("!"); {
		p.skipBlanks()
	}
	start := p.at
	n := p.compound()
	if n == nil {
		return p.simple()
	}
	n.Span = text.Span{Start: start, End: p.at}
	for p.skipBlanks(); p.redirect(n); p.skipBlanks() {
		n.End = p.at
	}
	return n
}

// skipPrompt passes what a manual puts in front of a command: a prompt, the mark of a list, or a label such as "Linux:".
func (p *parser) skipPrompt() {
	if p.take("$ ") || p.take("% ") || p.take("❯ ") || p.take("- ") {
		return
	}
	n := 0
	for rest := p.rest(); n < len(rest) && text.IsAlphanum(rest[n]); {
		n++
	}
	if after := p.rest()[n:]; n > 0 && (strings.HasPrefix(after, ": ") || strings.HasPrefix(after, ". ") && text.IsNumeral(p.peek())) {
		p.at += n + len(": ")
	}
}

func (p *parser) expect(start int, closing string) {
	if !p.take(closing) {
		p.fault(start, "no closing "+closing)
	}
}

// compound parses a command that holds others, or returns nil.
func (p *parser) compound() *node {
	start := p.at
	if p.isPOSIX() && p.isArithmetic() {
		return &node{kind: branchNode, words: []wordNode{p.arithmetic()}}
	}
	if p.take("(") {
		defer p.expect(start, ")")
		return p.list()
	}
	switch {
	case !p.isPOSIX():
		return nil
	case p.takeKeyword("{"):
		defer p.expect(start, "}")
		return p.list()
	case p.takeKeyword("if"):
		return p.clauses(&node{kind: branchNode}, start, "then elif else", "fi")
	case p.takeKeyword("while") || p.takeKeyword("until"):
		return p.clauses(&node{kind: branchNode}, start, "do", "done")
	case p.takeKeyword("for") || p.takeKeyword("select"):
		return p.loop(start)
	case p.takeKeyword("case"):
		return p.cases(start)
	case p.takeKeyword("[["):
		return p.test()
	}
	return p.function()
}

// clauses parses lists that are separated by some keywords, up to a closing one.
func (p *parser) clauses(n *node, start int, separators text.WordList, closing string) *node {
	for more := true; more; more = separators.Has(p.keyword()) && p.take(p.keyword()) {
		n.children = append(n.children, p.list())
	}
	p.expect(start, closing)
	return n
}

func (p *parser) loop(start int) *node {
	n := &node{kind: loopNode}
	if p.skipBlanks(); p.isArithmetic() {
		n.words = []wordNode{p.arithmetic()}
	}
	n.name = p.rest()[:nameLength(p.rest())]
	p.at += len(n.name)
	if p.skipBlanks(); p.takeKeyword("in") {
		n.words = p.words()
	} else if n.name != "" {
		n.words = []wordNode{{parts: []part{{kind: variablePart, name: "@", text: "$@", quoted: true}}}}
	}
	p.take(";")
	return p.clauses(n, start, "do", "done")
}

func (p *parser) words() (words []wordNode) {
	for p.skipBlanks(); p.atWord(); p.skipBlanks() {
		words = append(words, p.word())
	}
	return words
}

func (p *parser) cases(start int) *node {
	p.skipBlanks()
	n := &node{kind: branchNode, words: []wordNode{p.word()}}
	if p.skipLines(); !p.takeKeyword("in") {
		p.fault(start, "a case with no in")
		return n
	}
	for p.skipLines(); !p.done() && !p.takeKeyword("esac"); p.skipLines() {
		p.take("(")
		for more := true; more; more = p.take("|") {
			n.words = append(n.words, p.words()...)
		}
		if !p.take(")") {
			p.fault(start, "a case with a broken pattern")
			break
		}
		n.children = append(n.children, p.list())
		_ = p.take(";;&") || p.take(";;") || p.take(";&")
	}
	return n
}

// test parses [[ … ]], in which operators are only words.
func (p *parser) test() *node {
	n := &node{kind: branchNode}
	for p.skipLines(); !p.done() && !p.take("]]"); p.skipLines() {
		if p.atWord() {
			n.words = append(n.words, p.word())
		} else if p.at++; p.src[p.at-1] == ';' {
			break
		} else if p.peek() == '#' { // in a regular expression, as in (#.*)
			p.at++
		}
	}
	return n
}

// function parses "name() body" or "function name body", or returns nil.
func (p *parser) function() *node {
	start := p.at
	declared := p.takeKeyword("function")
	p.skipBlanks()
	name := p.at
	for c := p.peek(); text.IsAlphanum(c) || strings.IndexByte("_-:.", c) >= 0; c = p.peek() {
		p.at++
	}
	n := &node{kind: functionNode, name: p.src[name:p.at]}
	p.skipBlanks()
	if hasBrackets := p.take("()") || p.take("( )"); n.name == "" || !hasBrackets && !declared {
		p.at = start
		return nil
	}
	p.skipLines()
	n.children = []*node{p.command()}
	return n
}

// declarers take assignments as their arguments.
const declarers text.WordList = "export local declare readonly typeset"

// listsVariables reports whether the declarer ahead is given no name, and prints into a pipe or a file.
func (p *parser) listsVariables() bool {
	rest := strings.TrimLeft(p.rest()[len(p.keyword()):], " ")
	rest = strings.TrimLeft(strings.TrimPrefix(strings.TrimPrefix(rest, "-p"), "-x"), " ")
	return rest != "" && strings.IndexByte("|>)", rest[0]) >= 0
}

func (p *parser) simple() *node {
	n := &node{Span: text.Span{Start: p.at, End: p.at}}
	for declares := false; ; p.skipBlanks() {
		switch {
		case p.redirect(n):
		case !p.atWord():
			return n
		case len(n.words) == 0 && p.isPOSIX() && p.assignment(n):
		case len(n.words) == 0 && p.isPOSIX() && declarers.Has(p.keyword()) && !p.listsVariables():
			declares = p.take(p.keyword())
		case declares: // an option, or a name with no value
			w := p.word()
			if len(w.parts) > 1 || len(w.parts) == 1 && w.parts[0].kind != literalPart {
				n.assignments = append(n.assignments, assignmentNode{values: []wordNode{w}})
			}
		default:
			n.words = append(n.words, p.word())
		}
		n.End = p.at
	}
}

func (p *parser) assignment(n *node) bool {
	start := p.at
	a := assignmentNode{name: p.rest()[:nameLength(p.rest())]}
	p.at += len(a.name)
	if p.peek() == '[' {
		const longestIndex = 80
		p.at += 1 + strings.IndexByte(p.src[p.at:min(len(p.src), p.at+longestIndex)], ']')
		a.appends, a.isArray = true, true
	}
	a.appends = p.take("+") || a.appends
	if a.name == "" || !p.take("=") {
		p.at = start
		return false
	}
	if p.take("(") {
		a.isArray = true
		for p.skipLines(); p.atWord(); p.skipLines() {
			a.values = append(a.values, p.word())
		}
		p.expect(start, ")")
	} else {
		a.values = []wordNode{p.word()}
	}
	n.assignments = append(n.assignments, a)
	return true
}

// redirect parses a redirection, if one is ahead.
func (p *parser) redirect(n *node) bool {
	start, r := p.at, redirectNode{descriptor: 1}
	numbered := text.IsNumeral(p.peek())
	switch {
	case numbered:
		r.descriptor = int(p.peek() - '0')
		p.at++
	case p.peek() == '&' && p.isPOSIX() || p.peek() == '*' && p.dialect == PowerShell:
		r.descriptor = BothOutputs
		p.at++
	}
	if c := p.peek(); c != '<' && c != '>' || p.atWord() {
		p.at = start
		return false
	} else if c == '<' && !numbered {
		r.descriptor = 0
	}
	isDocument := false
	switch {
	case p.take("<<<"):
		r.mode = Here
	case p.take("<<-") || p.take("<<"):
		r.mode, isDocument = Here, true
	case p.take("<>"):
		r.mode = ReadWrite
	case p.take(">>"):
		r.mode = Append
	case p.take(">&") || p.take("<&"):
		if p.skipBlanks(); text.IsNumeral(p.peek()) || p.peek() == '-' {
			r.mode = Duplicate
		} else {
			r.mode, r.descriptor = Write, BothOutputs
		}
	case p.take(">|") || p.take(">"):
		r.mode = Write
	default:
		p.at++
	}
	p.skipBlanks()
	if r.target = p.word(); r.target.Start == r.target.End {
		p.fault(start, "a redirection with no target")
		return true
	}
	added := r
	if n.redirects = append(n.redirects, &added); isDocument {
		p.pending = append(p.pending, &added)
	}
	return true
}

// readHereDocuments replaces each pending delimiter by the body that it ends.
func (p *parser) readHereDocuments() {
	pending := p.pending
	p.pending = nil
	for _, r := range pending {
		written := p.src[r.target.Start:r.target.End]
		delimiter := strings.Map(func(c rune) rune {
			if c == '\'' || c == '"' || c == '\\' {
				return -1
			}
			return c
		}, written)
		body := text.Span{Start: p.at, End: len(p.src)}
		for !p.done() {
			start, end := p.at, p.lineEnd()
			p.at = min(end+1, len(p.src))
			if strings.TrimSpace(p.src[start:end]) == delimiter {
				body.End = start
				break
			}
		}
		r.target = wordNode{body, []part{{text: p.src[body.Start:body.End], quoted: true}}}
		if delimiter == written {
			r.target.parts = nil
			p.within(body, func() { p.interpolated(&r.target, -1) })
		}
	}
}

// within runs parse on one span of the text.
func (p *parser) within(s text.Span, parse func()) {
	src, at, pending := p.src, p.at, p.pending
	p.src, p.at, p.pending = src[:s.End], s.Start, nil
	parse()
	p.src, p.at, p.pending = src, at, pending
}
