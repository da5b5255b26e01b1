// Tells what a file or folder is by its content.

package target

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/config"
	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/saved"
	"mcpvet/internal/text"
)

// OfPath understands a file or folder, whatever else its name could mean.
func OfPath(path string) (Target, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Target{}, files.Cause(err)
	}
	return ofPath(path, info)
}

func ofPath(path string, info fs.FileInfo) (t Target, err error) {
	switch {
	case info.IsDir() && files.IsRegular(filepath.Join(path, "oci-layout")):
		t = Target{Kind: Image, Understood: "a container image, as an OCI layout"}
	case info.IsDir() && holdsOnlyCaptures(path):
		t = Target{Kind: Saved, Understood: "a folder of saved JSON"}
	case info.IsDir():
		t = Target{Kind: Folder, Understood: "a folder"}
	case !info.Mode().IsRegular():
		err = errors.New("is a pipe or a device, which cannot be read twice; give it to -config or -static, or use - for standard input")
	default:
		t, err = ofFile(path)
	}
	t.Path = path
	return t, err
}

// holdsOnlyCaptures reports whether a folder has nothing but JSON files, of which the first is a saved one.
func holdsOnlyCaptures(folder string) bool {
	entries, _ := os.ReadDir(folder)
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".git" || e.Name() == ".DS_Store" })
	isOther := func(e fs.DirEntry) bool {
		return !e.Type().IsRegular() || files.IsHidden(e) || !strings.EqualFold(filepath.Ext(e.Name()), ".json")
	}
	if len(entries) == 0 || slices.ContainsFunc(entries, isOther) {
		return false
	}
	first, _ := ofFile(filepath.Join(folder, entries[0].Name()))
	return first.Kind == Saved
}

func ofFile(path string) (Target, error) {
	if t, isArchive, err := ofArchive(path); isArchive || err != nil {
		return t, err
	}
	file, err := files.Read(path)
	if err != nil {
		return Target{}, &refusal{errors.Unwrap(err).Error() + "; it is no zip or tar archive either", ". " + programAdvice}
	}
	t, err := OfText(file)
	t.Content = file
	return t, err
}

// A refusal says why a file is no target, and then what to type instead.
type refusal struct{ cause, advice string }

func (r *refusal) Error() string { return r.cause + r.advice }

// WithoutAdvice returns an error of OfPath for someone who has no command line to change.
func WithoutAdvice(err error) error {
	var r *refusal
	if errors.As(err, &r) {
		return errors.New(r.cause)
	}
	return err
}

const programAdvice = "To start it as a server, in the sandbox, put -- in front of its command"

var (
	// proseEndings are those of skills, subagents, commands and instruction files.
	proseEndings = text.WordSet(".md .mdc .markdown .cursorrules .windsurfrules .clinerules")
	codeEndings  = text.WordSet(".js .mjs .cjs .ts .mts .py .go .rs .java .rb .php .cs .sh")
	manifests    = text.WordSet("package.json pyproject.toml go.mod cargo.toml pom.xml")
)

// OfText understands a text file, or standard input if the file has no name.
func OfText(file *text.File) (Target, error) {
	name := strings.ToLower(filepath.Base(file.Name))
	root, syntaxErr := document.ParseJSONFile(file, document.ParseServerJSON)
	isSaved := syntaxErr == nil && saved.Recognises(root)
	// A large listing is not parsed again, unless it has a key that a configuration could use.
	var hasServers, hasSettings bool
	if !isSaved || mayListServers(root) {
		hasServers, hasSettings = config.Recognises(file)
	}
	isConfiguration := hasServers || hasSettings
	switch {
	case isSaved && saved.IsOwnFormat(root):
		return Target{Kind: Saved, Understood: "a saved report or baseline"}, nil
	case isSaved && isConfiguration && definesTools(root):
		return Target{}, &refusal{"holds both a client's configuration and a server's definitions", "; give it to -config or to -static"}
	case proseEndings[filepath.Ext(name)] && isFencedConfiguration(file):
		return Target{}, &refusal{"is Markdown that holds nothing but a client's configuration; save it under another ending to read it as that",
			" (-config), or give it to -skill to read it as instructions"}
	case proseEndings[filepath.Ext(name)] && !isSaved:
		return Target{Kind: Skill, Understood: "a skill or a file of instructions"}, nil
	case hasSettings && file.Name == "":
		return Target{}, errors.New("holds hooks or permissions, which are read only from a file; save it, and name the file")
	case isConfiguration:
		return Target{Kind: Configuration, HoldsAgentFiles: hasSettings, Understood: "a client's configuration"}, nil
	case manifests[name] || codeEndings[filepath.Ext(name)] || strings.HasPrefix(file.Text, "#!"):
		return Target{}, &refusal{"is a part of a program. To read its code, give its folder", " (as -source does). " + programAdvice}
	case isSaved:
		return Target{Kind: Saved, Understood: "a server's saved definitions"}, nil
	case file.Name != "" && hasSkillFrontMatter().MatchString(file.Text):
		return Target{Kind: Skill, Understood: "a skill or a file of instructions"}, nil
	}
	const choices = "say what it is with -config (a client's configuration), -static (saved JSON) or -skill (instructions)"
	if fault := config.SyntaxFault(file); fault != nil && looksLikeData().MatchString(file.Text) {
		return Target{}, &refusal{fault.Error(), "; mend that, or " + choices}
	}
	return Target{}, &refusal{"lists no servers and no tools, and is no skill", "; " + choices}
}

var (
	hasSkillFrontMatter = text.LazyRegexp(`^---\r?\n(?:.*\n){0,50}?(?:name|description):`)
	looksLikeData       = text.LazyRegexp(`^\s*(?:[\[{"]|//|/\*)`)
)

func isFencedConfiguration(file *text.File) bool {
	if !config.IsFenced(file) {
		return false
	}
	servers, settings := config.Recognises(&text.File{Text: file.Text})
	return servers || settings
}

// mayListServers reports whether saved JSON has a member other than those of a reply.
func mayListServers(root document.Value) bool {
	for key := range root.Members() {
		if !replyKeys[key] {
			return true
		}
	}
	return false
}

var replyKeys = text.WordSet(`jsonrpc id result tools prompts resources resourceTemplates serverInfo instructions capabilities
	protocolVersion nextCursor _meta`)

// definesTools tells definitions from the "tools" of a configuration, which are names, and from those of a bundle's manifest.
func definesTools(root document.Value) bool {
	for _, tool := range root.Get("tools").Items() {
		if tool.Kind() == document.Object {
			return !root.Get("server", "entry_point").Present() && !root.Get("server", "mcp_config").Present()
		}
	}
	return root.Get("result").Present()
}
