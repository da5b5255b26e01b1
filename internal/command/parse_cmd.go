// What cmd adds to the shared parser. Its conditions and loops are passed over, and their commands are read.

package command

import (
	"strings"

	"mcpvet/internal/text"
)

// cmdVariable reads %NAME%, or returns "".
func (p *parser) cmdVariable() string {
	if p.peek() != '%' {
		return ""
	}
	name := p.rest()[1:]
	if name = name[:nameLength(name)]; name == "" || !p.take("%"+name+"%") {
		return ""
	}
	return strings.ToUpper(name)
}

var cmdPrefix = text.LazyRegexp(`(?i)^(@|(rem\b|::).*|if\s+(/i\s+)?(not\s+)?((exist|defined|errorlevel)\s+("[^"]*"|\S+)|` +
	`("[^"]*"|[^\s=]+)\s*(==|equ|neq|lss|leq|gtr|geq)\s*("[^"]*"|\S+))|else\s|for\s.*?\sdo\s)`)

// skipCmdPrefixes passes comments, and the conditions and loops that stand in front of a command.
func (p *parser) skipCmdPrefixes() {
	const longest = 1000
	for p.skipBlanks(); ; p.skipBlanks() {
		prefix := cmdPrefix().FindString(p.src[p.at:min(len(p.src), p.at+longest)])
		if prefix == "" {
			return
		}
		if p.at += len(prefix); prefix != "@" {
			p.branches = true
		}
	}
}
