// The printer behind every format for a terminal: styles, escaping and columns.

package main

import (
	"bufio"
	"strings"
	"unicode"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A textStyle is the parameters of an SGR escape sequence.
type textStyle string

const (
	stylePlain  textStyle = ""
	styleBold   textStyle = "1"
	styleFaint  textStyle = "2"
	styleRed    textStyle = "1;31"
	styleGreen  textStyle = "1;32"
	styleYellow textStyle = "1;33"
	styleCyan   textStyle = "36"
)

func severityStyle(s model.Severity) textStyle {
	return [...]textStyle{styleFaint, styleCyan, styleYellow, styleRed, styleRed}[s]
}

func verdictStyle(v model.Verdict) textStyle {
	return map[model.Verdict]textStyle{
		model.VerdictSafe: styleGreen, model.VerdictUnsafe: styleRed, model.VerdictUnknown: styleYellow,
	}[v]
}

// A textPiece is part of a line, not yet escaped.
type textPiece struct {
	style textStyle
	text  string
}

func plainText(text string) textPiece { return textPiece{stylePlain, text} }
func faintText(text string) textPiece { return textPiece{styleFaint, text} }

// A textPrinter writes the formats meant for a terminal. All text passes
// through line, which escapes it, so no caller can forget to.
type textPrinter struct {
	out *bufio.Writer
	reportOptions
	audit   *auditSteps     // nil unless it prints an audit of several servers
	accused map[string]bool // the subjects of the findings at hand that trip a rule
	lastFix string
	width   int // at which paragraphs are wrapped; 0 for never
}

func (p *textPrinter) line(pieces ...textPiece) {
	var b strings.Builder
	for _, piece := range pieces {
		switch {
		case !p.colour:
			b.WriteString(piece.text)
		case piece.style == stylePlain:
			b.WriteString(text.Visible(piece.text))
		default:
			b.WriteString("\x1b[" + string(piece.style) + "m" + text.Visible(piece.text) + "\x1b[0m")
		}
	}
	content := b.String()
	if !p.colour {
		content = text.Visible(content) // as a whole, since a log reads a command across pieces
	}
	p.out.WriteString(strings.TrimRight(content, " ") + "\n")
}

// paragraph prints a label and a text. If the printer has a width, the text is wrapped between words.
func (p *textPrinter) paragraph(label textPiece, indent string, body textPiece) {
	if p.width == 0 {
		p.line(label, body)
		return
	}
	start, end, used := 0, 0, textWidth(label.text)
	for word := range strings.SplitAfterSeq(body.text, " ") {
		if end > start && used+textWidth(strings.TrimSuffix(word, " ")) > p.width {
			p.line(label, textPiece{body.style, body.text[start:end]})
			label, start, used = plainText(indent), end, len(indent)
		}
		end, used = end+len(word), used+textWidth(word)
	}
	p.line(label, textPiece{body.style, body.text[start:]})
}

// columns prints rows with each column padded to its widest cell.
func (p *textPrinter) columns(indent string, rows [][]textPiece) {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], textWidth(cell.text))
		}
	}
	for _, row := range rows {
		pieces := []textPiece{plainText(indent)}
		for i, cell := range row {
			if i > 0 {
				pieces = append(pieces, plainText(strings.Repeat(" ", widths[i-1]-textWidth(row[i-1].text)+2)))
			}
			pieces = append(pieces, cell)
		}
		p.line(pieces...)
	}
}

// textWidth estimates the terminal columns that text takes once it is made visible.
func textWidth(content string) int {
	width := 0
	for _, r := range text.Visible(content) {
		switch {
		case r < 0x300:
			width++
		case unicode.Is(unicode.Mn, r):
		case unicode.In(r, unicode.Han, unicode.Hangul), 0x3000 <= r && r <= 0x30ff,
			0xff01 <= r && r <= 0xff60, 0x1f300 <= r && r <= 0x1faff:
			width += 2
		default:
			width++
		}
	}
	return width
}

func headlinePiece(h model.Headline) textPiece {
	return textPiece{verdictStyle(h.Tone()), strings.ToUpper(h.String())}
}

// most returns how many items to show: all with -verbose, and otherwise no more than folded.
func (p *textPrinter) most(folded, all int) int {
	if p.verbose {
		return all
	}
	return min(folded, all)
}
