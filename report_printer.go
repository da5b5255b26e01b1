package main

import (
	"bufio"
	"strings"
	"unicode"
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

func (s severity) style() textStyle {
	return [...]textStyle{styleFaint, styleCyan, styleYellow, styleRed, styleRed}[s]
}

func (v verdict) style() textStyle {
	return map[verdict]textStyle{verdictSafe: styleGreen, verdictUnsafe: styleRed, verdictUnknown: styleYellow}[v]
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
	out    *bufio.Writer
	colour bool
}

func (p *textPrinter) line(pieces ...textPiece) {
	var b strings.Builder
	for _, piece := range pieces {
		switch {
		case !p.colour:
			b.WriteString(piece.text)
		case piece.style == stylePlain:
			b.WriteString(visible(piece.text))
		default:
			b.WriteString("\x1b[" + string(piece.style) + "m" + visible(piece.text) + "\x1b[0m")
		}
	}
	text := b.String()
	if !p.colour {
		text = visible(text) // as a whole, since a log reads a command across pieces
	}
	p.out.WriteString(strings.TrimRight(text, " ") + "\n")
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
func textWidth(text string) int {
	width := 0
	for _, r := range visible(text) {
		switch {
		case r < 0x300:
			width++
		case unicode.Is(unicode.Mn, r):
		case unicode.In(r, unicode.Han, unicode.Hangul), 0x3000 <= r && r <= 0x30ff, 0xff01 <= r && r <= 0xff60, 0x1f300 <= r && r <= 0x1faff:
			width += 2
		default:
			width++
		}
	}
	return width
}
