// What the few programs print whose output follows from their words: enough to see through an encoded command, and
// to know which files a search names.

package command

import (
	"encoding/base64"
	"encoding/hex"
	"path"
	"slices"
	"strconv"
	"strings"

	"mcpvet/internal/text"
)

// printed returns what a call writes to standard output, or Hole.
func (e *evaluator) printed(c *Call) string {
	args := c.Args()
	switch c.Program {
	case "echo", "write-output":
		escapes := false
		for len(args) > 0 && text.WordList("-e -n -ne -en").Has(args[0].Text) {
			escapes, args = escapes || args[0].Text != "-n", args[1:]
		}
		if escapes {
			return unescape(joinWords(args).Text)
		}
		return joinWords(args).Text
	case "printf":
		return formatted(Texts(args))
	case "cat":
		if len(args) == 0 || len(args) == 1 && args[0].Text == "-" {
			return c.Stdin.Text
		}
	case "tee", "sort", "uniq", "head", "tail", "select-object":
		if c.Piped {
			return c.Stdin.Text
		}
	case "cd", "pwd", "dirname":
		return e.placePrinted(c)
	case "mktemp":
		e.tempFiles++
		return "/tmp/mktemp-" + strconv.Itoa(e.tempFiles)
	case "which", "command", "realpath", "readlink":
		if len(args) > 0 {
			return args[len(args)-1].Text
		}
	case "find":
		return foundPaths(args)
	case "ls", "get-childitem", "gci":
		_, paths := Syntax{Anywhere: true}.Split(args)
		return strings.Join(append(Texts(paths), Hole)[:max(1, len(paths))], "\n")
	case "join-path":
		return strings.Join(Texts(args), "/")
	case ".getstring":
		return strings.ReplaceAll(joinWords(args).Text, "\x00", "")
	}
	if plain, ok := c.decoded(); ok {
		e.budget -= len(plain)
		return plain
	}
	return Hole
}

// formatted is printf, with every verb read as %s.
func formatted(args []string) string {
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		return ""
	}
	var b strings.Builder
	format, args := unescape(args[0]), args[1:]
	for len(args) > 0 {
		before, verb, found := strings.Cut(format, "%")
		end := strings.IndexFunc(verb, func(r rune) bool { return r >= 'A' })
		if !found || end < 0 {
			return b.String() + format + strings.Join(args, "\n")
		}
		if verb[end] == 'b' {
			args[0] = unescape(args[0])
		}
		b.WriteString(before + args[0])
		format, args = verb[end+1:], args[1:]
	}
	return b.String() + format
}

// foundPaths spells what find lists as patterns, one on a line.
func foundPaths(args []Word) string {
	var roots, names, paths []string
	inRoots := true
	for i, w := range args {
		inRoots = inRoots && !strings.HasPrefix(w.Text, "-") && w.Text != "(" && w.Text != "!"
		switch {
		case inRoots:
			roots = append(roots, w.Text)
		case i > 1 && (args[i-2].Text == "!" || args[i-2].Text == "-not"):
		case i > 0 && text.WordList("-name -iname -path -ipath").Has(args[i-1].Text):
			names = append(names, w.Text)
		}
	}
	const most = 16
	for _, root := range append(roots, ".")[:max(1, min(most, len(roots)))] {
		for _, name := range append(names, "**")[:max(1, min(most, len(names)))] {
			paths = append(paths, path.Join(root, name))
		}
	}
	return strings.Join(paths, "\n")
}

// Decoding names the encoding that a call undoes, or returns "".
func (c *Call) Decoding() string {
	has := func(options text.WordList) bool {
		return slices.ContainsFunc(c.Args(), func(w Word) bool { return options.Has(w.Text) })
	}
	switch c.Program {
	case "base64", "base32", "basenc":
		if has("-d -D --decode -di -id") {
			return c.Program
		}
	case "openssl":
		if has("-d") && has("base64 -base64 -a") {
			return "base64"
		} else if has("-d") {
			return "a cipher"
		}
	case ".frombase64string":
		return "base64"
	case "certutil":
		if has("-decode /decode -decodehex") {
			return "base64"
		}
	case "xxd":
		if has("-r -rp -pr -revert") {
			return "hexadecimal"
		}
	case "printf", "echo":
		const enough = 8
		if slices.ContainsFunc(c.Args(), func(w Word) bool { return strings.Count(w.Text, `\x`)+strings.Count(w.Text, `\1`) >= enough }) {
			return "escapes"
		}
	case "gunzip", "zcat":
		return "gzip"
	case "rev":
		return "reversed text"
	case "tr":
		if len(c.Words) == 3 && strings.Contains(strings.ToLower(c.Words[2].Text), "n-za-m") {
			return "rot13"
		}
	}
	return ""
}

// decoded returns what a decoder makes of a known input.
func (c *Call) decoded() (string, bool) {
	encoding, input := c.Decoding(), c.Stdin
	if c.Program == ".frombase64string" {
		input = joinWords(c.Args()).Value
	}
	if encoding == "" || !input.isKnown() {
		return "", false
	}
	packed := strings.Join(strings.Fields(input.Text), "")
	switch encoding {
	case "base64":
		plain, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(packed, "="))
		return string(plain), err == nil
	case "hexadecimal":
		plain, err := hex.DecodeString(packed)
		return string(plain), err == nil
	case "reversed text":
		reversed := []rune(input.Text)
		slices.Reverse(reversed)
		return string(reversed), true
	}
	return "", false
}
