package text

import (
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"
)

// A File is the content of a UTF-8 file, able to turn offsets into positions.
type File struct {
	Name string // as reports show it; empty for text that has no file
	Text string

	once  sync.Once
	marks []Position // the position of every markStride-th byte
}

// markStride keeps a lookup cheap even in a file that is one huge line.
const markStride = 512

// Position locates a byte offset. Columns count code points, as SARIF wants.
func (f *File) Position(offset int) Position {
	f.once.Do(func() {
		at := Position{File: f.Name, Line: 1, Column: 1}
		for start := 0; start <= len(f.Text); start += markStride {
			f.marks = append(f.marks, at)
			at = at.after(f.Text[start:min(start+markStride, len(f.Text))])
		}
	})
	offset = min(offset, len(f.Text))
	mark := offset / markStride
	return f.marks[mark].after(f.Text[mark*markStride : offset])
}

func (p Position) after(text string) Position {
	if last := strings.LastIndexByte(text, '\n'); last >= 0 {
		p.Line += strings.Count(text, "\n")
		p.Column, text = 1, text[last+1:]
	}
	for i := range len(text) {
		if utf8.RuneStart(text[i]) {
			p.Column++
		}
	}
	return p
}

// A Position is a place in a file. Lines and columns count from 1.
type Position struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

func (p Position) Known() bool { return p.File != "" }

func (p Position) String() string {
	return strings.TrimPrefix(fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column), ":")
}
