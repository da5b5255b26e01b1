// Takes the effects of Python and JavaScript from package source, and reads the commands that they start.

package acts

import (
	"path"
	"slices"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/source"
	"mcpvet/internal/text"
)

var obfuscatedNames = text.LazyRegexp(`(?:\b_0x[0-9a-f]{4,6}\b[^_]{0,60}){8}`)

// findObfuscation finds the names that the usual obfuscators of JavaScript give to everything.
func findObfuscation(code string) (text.Span, bool) {
	const reach, mostTries = 2000, 50
	for at, tries := 0, 0; tries < mostTries; tries++ {
		i := strings.Index(code[at:], "_0x")
		if i < 0 {
			break
		}
		start, end := at+i, min(len(code), at+i+reach)
		if m := obfuscatedNames().FindStringIndex(code[start:end]); m != nil {
			return text.Span{Start: start + m[0], End: start + m[1]}, true
		}
		at = end
	}
	return text.Span{}, false
}

func (f frame) readEffects(code string, language command.Language) (output []source.Origin) {
	script := source.Script{File: f.file, Language: source.JavaScript, Fragment: f.isInner || f.isInSnippet()}
	if named, ok := source.LanguageOf(f.file.Name); language == command.Python {
		script.Language = source.Python
	} else if ok && named != source.Python && !script.Fragment {
		script.Language = named
	} else if language == command.TypeScript {
		script.Language = source.TypeScript
	}
	if f.isInner {
		script.File = &text.File{Name: path.Join(f.script.Dir, "inline"+string(script.Language)), Text: code}
	}
	if span, ok := findObfuscation(code); ok {
		f.report(f.at(span).site, RunsDisguised, Hostile, "The code has been through an obfuscator.")
	}
	effects, imported, gaps := source.Effects(f.ctx, []source.Script{script}, f.Open)
	for _, name := range imported {
		f.imported[programKey{name, command.LanguageOfName(name)}] = true
	}
	for _, gap := range gaps {
		f.addGap(gap.Reason, gap.Detail)
	}
	for _, e := range effects {
		here := f.at(e.Span)
		if e.File != script.File {
			here.file, here.span = e.File, e.Span
		}
		for _, data := range []*source.Data{&e.Target, &e.Data, &e.Headers} {
			*data = here.resolve(*data)
		}
		switch e.Kind {
		case source.EffectStart:
			here.start(e)
		case source.EffectPrint:
			output = merge(output, e.Data.Origins)
			here.print(e.Data.Text)
		default:
			here.add(effect{Effect: e, isLookUp: e.Kind == source.EffectSend && !strings.Contains(e.Target.Text, "/")})
		}
	}
	return output
}

func (f frame) print(message string) {
	if f.script.Printed != nil {
		f.script.Printed(message, f.file, f.span)
	}
}

// hostAndPort is how package source names the other end of a bare connection.
var hostAndPort = text.LazyRegexp(`^[\w.-]+:\d+$`)

// resolve replaces standard input and the output of commands by what those hold.
func (f frame) resolve(data source.Data) source.Data {
	var origins []source.Origin
	for _, o := range data.Origins {
		var held []source.Origin
		switch o.Kind {
		case source.FromInput:
			held = f.input
		case source.FromOutput:
			effects, found := len(f.effects), len(f.found) // the command is judged where it is started
			held = f.inner(nil).readCode(asShell(o.Name), command.Shell)
			f.effects, f.found = f.effects[:effects], f.found[:found]
		case source.FromDownload:
			if hostAndPort().MatchString(o.Name) && ParseAddress(o.Name).IsFixed() {
				o.Name = socketScheme + "://" + o.Name
			}
			fallthrough
		default:
			held = []source.Origin{o}
		}
		if o.Part {
			held = asPart(held)
		}
		origins = merge(origins, held)
	}
	if f.holes != nil && strings.Contains(data.Text, command.Hole) {
		origins = merge(origins, f.holes(text.Span{}))
	}
	return source.Data{Text: data.Text, Origins: origins}
}

func asPart(origins []source.Origin) []source.Origin {
	origins = slices.Clone(origins)
	for i := range origins {
		origins[i].Part = true
	}
	return origins
}

func asShell(line string) string { return strings.ReplaceAll(line, unknownPart, command.Hole) }

// start reads the command of a process.
func (f frame) start(e source.Effect) {
	origins := e.Target.Origins
	if len(e.Args) == 0 && strings.Count(e.Target.Text, unknownPart) > 1 { // what was decoded may be a mere argument
		origins = slices.DeleteFunc(slices.Clone(origins), func(o source.Origin) bool { return o.Kind == source.FromDecoding })
	}
	inner := f.inner(origins)
	inner.input = e.Data.Origins
	line := asShell(e.Target.Text)
	if len(e.Args) > 0 {
		var ends []int
		line = ""
		for _, arg := range e.Args {
			line += "'" + strings.ReplaceAll(asShell(arg.Text), "'", `'\''`) + "' "
			ends = append(ends, len(line))
		}
		inner.holes = func(s text.Span) []source.Origin {
			i, _ := slices.BinarySearch(ends, s.Start+1)
			return f.resolve(e.Args[min(i, len(ends)-1)]).Origins
		}
	} else if !isUnknown(line) && hasOrigin(e.Target.Origins, source.FromDecoding) {
		f.add(effect{Effect: source.Effect{Kind: source.EffectEvaluate, Data: e.Target}})
	}
	if e.Data.Text != "" || len(e.Data.Origins) > 0 { // what it is given on standard input
		line = "{ " + line + "\n} <<'END OF INPUT'\n" + asShell(e.Data.Text) + "\nEND OF INPUT\n"
		args, inputStart := inner.holes, strings.LastIndex(line, "} <<'END")
		inner.holes = func(s text.Span) []source.Origin {
			if s.Start > inputStart {
				return e.Data.Origins
			}
			return args(text.Span{Start: s.Start - len("{ ")})
		}
	}
	inner.readCode(line, command.Shell)
}

func hasOrigin(origins []source.Origin, kind source.OriginKind) bool {
	return slices.ContainsFunc(origins, func(o source.Origin) bool { return o.Kind == kind })
}
