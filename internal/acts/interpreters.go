// Follows a call into the code that it starts: inline text, preloaded modules, files and patterns of files.

package acts

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/source"
	"mcpvet/internal/text"
)

// disguises are the endings of files that hold no code.
const disguises text.WordList = `.woff .woff2 .ttf .otf .eot .png .jpg .jpeg .gif .ico .bmp .webp .svg .mp3 .mp4 .wav .pdf
	.docx .xlsx .css .csv`

func (c call) interpret(code command.Code) []source.Origin {
	_, isShell := code.Language.Dialect()
	data := c.dataOf(code.Word)
	if code.Language == command.JavaScript || code.Language == command.TypeScript {
		for _, module := range valuesOf(code.Options, "-r --require --import --loader --experimental-loader --preload") {
			c.preload(module, code.Language)
		}
	}
	switch code.Given {
	case command.CodeInModule:
		code.Word.Text = strings.ReplaceAll(code.Word.Text, ".", "/") + ".py"
		fallthrough
	case command.CodeInFile:
		if ending := strings.ToLower(path.Ext(code.Word.Text)); disguises.Has(ending) {
			c.does(RunsDisguised, Hostile, "It runs a file whose name says that it is a "+ending+" file.")
		}
		output, _ := c.startFile(code.Word, code.Language, code.Args)
		if c.Piped {
			output = merge(output, c.stdin().Origins)
		}
		return output
	case command.CodeEncoded:
		c.does(RunsDecoded, Hostile, "It runs a command that is written in base64.")
		return nil
	case command.CodeInStdin:
		if !c.Piped {
			return nil
		}
		for _, name := range code.Word.Files {
			c.startFile(command.Word{Value: command.Value{Text: name}}, code.Language, nil)
		}
	}
	// The calls of a shell's text are in the script already. Other code is run as a whole if none of it is written out.
	if known := !strings.Contains(data.Text, command.Hole); known && hasOrigin(data.Origins, source.FromDecoding) ||
		!isShell && strings.TrimSpace(data.Text) == command.Hole {
		c.evaluate(data)
	}
	if isShell || strings.TrimSpace(data.Text) == command.Hole {
		return nil
	}
	inner := c.inner(data.Origins)
	inner.input = c.stdin().Origins
	return inner.readCode(data.Text, code.Language)
}

// preload reads a module that runs before the script: a local file, or a data: URL that holds the code itself.
func (c call) preload(module command.Word, language command.Language) {
	kind, code, _ := strings.Cut(module.Text, ",")
	switch {
	case strings.HasPrefix(kind, ".") || strings.HasPrefix(kind, "/"):
		c.startFile(module, language, nil)
	case !strings.HasPrefix(kind, "data:"):
	case strings.HasSuffix(kind, ";base64"):
		c.does(RunsDecoded, Hostile, "It runs a module that is written in base64.")
	default:
		if plain, err := url.PathUnescape(code); err == nil {
			code = plain
		}
		c.inner(c.dataOf(module).Origins).readCode(code, language)
	}
}

// startFile runs a file: one that a script wrote, or else one of the caller's. It reports whether it is either.
func (c call) startFile(name command.Word, language command.Language, args []command.Word) (output []source.Origin, isLocal bool) {
	c.add(effect{Effect: source.Effect{Kind: source.EffectStart, Target: source.Data{Text: name.Text}}})
	if placed := c.inFolder(name.Text); placed != name.Text {
		c.add(effect{Effect: source.Effect{Kind: source.EffectStart, Target: source.Data{Text: placed}}})
	}
	if written := c.files[fileKey(name.Text)]; written != nil && written.content != command.Hole && !written.wasRun {
		written.wasRun = true
		file := &text.File{Name: name.Text, Text: asShell(written.content)}
		return c.inner(written.origins).readCode(file.Text, languageOf(file, language)), true
	}
	if folder, pattern := path.Split(command.Path(name.Text)); c.List != nil && strings.Contains(pattern, "*") {
		for _, listed := range c.List(path.Join(c.script.Dir, folder)) {
			if interpreter, fits := fitsPattern(folder, pattern, listed, language); fits {
				name.Text = folder + listed
				printed, _ := c.startFile(name, interpreter, args)
				output, isLocal = merge(output, printed), true
			}
		}
		return output, isLocal
	}
	var endings []string
	if language == command.JavaScript || language == command.TypeScript {
		endings = []string{".js", ".cjs", ".mjs", ".ts", "/index.js"}
	}
	file := c.find(command.Path(name.Text), endings...)
	if file == nil || language == command.NoLanguage && command.LanguageOf(file) == command.NoLanguage && (c.isInSnippet() || strings.Contains(file.Text, "\x00")) {
		return nil, false
	}
	started := c.readFile(file, languageOf(file, language))
	given := c.dataOfAll(args...)
	if c.Piped {
		given.Origins = merge(given.Origins, c.stdin().Origins)
	}
	given.Origins = slices.DeleteFunc(slices.Clone(given.Origins), func(o source.Origin) bool { return o.Kind == source.FromVariable })
	for _, sent := range started.sends {
		if len(given.Origins) > 0 {
			c.send(source.Data{Text: sent.Target.Text}, given)
		}
	}
	return started.output, true
}

// fitsPattern reports whether a file is one of the scripts that a pattern stands for, and what runs it. A pattern with
// no ending also matches manuals and other languages' scripts, and a bare "*" is mostly a permission rule's any argument.
func fitsPattern(folder, pattern, file string, interpreter command.Language) (command.Language, bool) {
	fits, _ := path.Match(pattern, file)
	if fits = fits && !strings.Contains(file, "*"); path.Ext(pattern) != "" {
		return interpreter, fits
	}
	own := command.LanguageOfName(file)
	isOther := strings.EqualFold(path.Ext(file), ".md") || folder+pattern == "*" && own == command.NoLanguage
	return cmp.Or(own, interpreter), fits && !isOther
}

// languageOf goes by the interpreter if there is one. The system gives a shell any file that names none.
func languageOf(file *text.File, interpreter command.Language) command.Language {
	if named := command.LanguageOf(file); interpreter == command.NoLanguage || interpreter == command.TypeScript && named == command.JavaScript {
		interpreter = named
	}
	return max(interpreter, command.Shell)
}
