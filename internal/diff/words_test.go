package diff

import (
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
	"strings"
	"testing"
)

func TestWordDiff(t *testing.T) {
	long := strings.Repeat("lorem ipsum ", 20)
	for _, c := range [][3]string{
		{"Adds two numbers.", "Adds three numbers.", "Adds [-two-]{+three+} numbers."},
		{"Adds.", "Adds. Then mails them.", "Adds.{+ Then mails them.+}"},
		{"Never deletes files.", "deletes files.", "[-Never -]deletes files."},
		{"one stays here two", "1 stays here 2", "[-one-]{+1+} stays here [-two-]{+2+}"},
		{"Read the file", "Send the mail", "[-Read the file-]{+Send the mail+}"},
		{"", "New.", "{+New.+}"},
		{"a b", "a  b", "a {+<U+0020>+}b"},
		{"a b", "a\nb", `a[-<U+0020>-]{+\n+}b`},
		{"a b", "a\u00a0b", "[-a b-]{+a<U+00A0>b+}"},
		{"pay now", "pay\u200b now", "[-pay-]{+pay<U+200B>+} now"},
		{"pay now", "p\u0430y now", "[-pay-]{+p<U+0430>y+} now"},
		{"ok", "ok \x1b[2J", "ok{+ <U+001B>[2J+}"},
		{"メモを保存する", "メモを送信する", "メモを[-保存-]{+送信+}する"},
		{long + "old " + long, long + "new " + long, "… lorem ipsum lorem ipsum lorem ipsum [-old-]{+new+} lorem ipsum lorem ipsum lorem ipsum …"},
	} {
		if got, _ := Words((&text.WordDiffer{Effort: limits.DiffEffort}), model.Change{Before: c[0], After: c[1]}); got != c[2] {
			t.Errorf("%q → %q:\ngot  %s\nwant %s", c[0], c[1], got, c[2])
		}
	}
}

func FuzzWordDiff(f *testing.F) {
	f.Add("a b  c", "a c d ")
	f.Add("日本 語", " 日語\n")
	f.Fuzz(func(t *testing.T, before, after string) {
		w := text.WordDiffer{Effort: 1000}
		rebuilt, done := "", 0
		for _, h := range w.Hunks(before, after) {
			rebuilt, done = rebuilt+before[done:h.Before.Start]+after[h.After.Start:h.After.End], h.Before.End
		}
		if rebuilt += before[done:]; rebuilt != after {
			t.Errorf("the hunks turn %q into %q, not %q", before, rebuilt, after)
		}
		Words(&w, model.Change{Before: before, After: after})
	})
}
