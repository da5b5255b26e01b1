// Reads a pattern of each kind, and matches it.

package allowlist

import (
	"cmp"
	"errors"
	"net"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/config"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A pattern is spelt as the runs that it is to match. Each part is matched by itself,
// so that a * cannot reach from one into the next. An empty part matches anything.
type pattern struct {
	kind                  model.RunKind
	written               string
	name                  string
	version, digest, port string
	words                 []string // of a command
}

var (
	packageName    = text.LazyRegexp(`^[\w@/.~*?\[\]^-]+$`)
	versionPattern = text.LazyRegexp(`^(v?[\d*?\[][\w.!+*?\[\]-]*)?$`)
	looseVersion   = text.LazyRegexp(`(?i)\.x(\.|$)`)
	hostPattern    = text.LazyRegexp(`^[\w.*?\[\]^-]+$|^[0-9a-f.*]*:[0-9a-f.*]*:[0-9a-f:.*]*$`)
	imagePattern   = text.LazyRegexp(`^[\w.:@/*?\[\]^-]+$`)
	windowsPath    = text.LazyRegexp(`\\\w`)
)

func parsePattern(kind model.RunKind, written string) (pattern, error) {
	p := pattern{kind: kind, written: written}
	if _, err := path.Match(written, ""); err != nil {
		return p, errors.New(`use *, ? and [a-z], with \ before one that stands for itself`)
	}
	var err error
	switch kind {
	case model.RunPackage:
		err = p.readPackage()
	case model.RunImage:
		err = p.readImage()
	case model.RunHost:
		err = p.readHost()
	default:
		err = p.readCommand()
	}
	return p, err
}

func (p *pattern) readPackage() error {
	prefix, rest, _ := strings.Cut(p.written, ":")
	r := model.ParseRelease(strings.ToLower(prefix) + ":" + strings.Replace(rest, "==", "@", 1))
	switch {
	case r.Ecosystem == "" || !packageName().MatchString(r.Name) || strings.HasSuffix(rest, "@"):
		return errors.New("write npm:, pypi:, cargo: or go: and then NAME or NAME@VERSION")
	case !versionPattern().MatchString(r.Version) || looseVersion().MatchString(r.Version),
		!strings.ContainsAny(r.Version, "*?[") && r.Version != "" && !model.IsExactVersion(r.Ecosystem, r.Version):
		return errors.New("write a whole version or a pattern such as 1.*; a range or a tag is neither")
	}
	p.name, p.version = model.PackageRun(r).Name, strings.TrimPrefix(r.Version, "v")
	return nil
}

func (p *pattern) readImage() error {
	if !imagePattern().MatchString(p.written) || strings.Contains(p.written, "://") {
		return errors.New("write an image as docker run takes it, such as ghcr.io/acme/notes:1.*")
	}
	r := model.ImageRun(p.written)
	p.name, p.version, p.digest = r.Name, r.Version, r.Digest
	// A lone * is no name on Docker Hub, as a plain word in its place would be.
	switch name, _, _ := strings.Cut(p.written, ":"); {
	case name == "*":
		p.name = "*/*"
	case name == model.DockerHub+"/*":
		p.name = name
	case strings.HasPrefix(name, "*/"):
		p.name = strings.TrimPrefix(p.name, model.DockerHub+"/")
	}
	return nil
}

func (p *pattern) readHost() error {
	p.name = strings.ToLower(p.written)
	if host, port, err := net.SplitHostPort(p.name); err == nil && (model.IsDigits(port) || port == "*") {
		p.name, p.port = host, port
	} else if strings.Contains(p.name, "::") {
		p.name = strings.Trim(p.name, "[]")
	}
	p.name = strings.TrimSuffix(p.name, ".")
	if !hostPattern().MatchString(p.name) || strings.HasPrefix(p.name, ".") {
		return errors.New("write only the host, in ASCII, such as *.corp.example or localhost:3000, with no scheme or path")
	}
	return nil
}

func (p *pattern) readCommand() (err error) {
	if windowsPath().MatchString(p.written) {
		return errors.New(`write paths with /, also for Windows; \ only makes the next sign stand for itself`)
	}
	p.words, err = text.SplitCommand(p.written, true)
	return err
}

// matches reports whether a run of the pattern's kind is certain to be what the pattern names.
func (p pattern) matches(r model.Run) bool {
	switch p.kind {
	case model.RunPackage:
		return text.MatchName(p.name, r.Name) && (p.version == "" || r.IsPinned() && p.matchesVersion(r))
	case model.RunImage:
		// Beside a digest, a tag is only a comment.
		tagHolds := p.version == "" || p.digest != "" || r.Digest == "" && text.MatchName(p.version, cmp.Or(r.Version, "latest"))
		return p.matchesImage(r) && tagHolds && (p.digest == "" || r.Digest != "" && text.MatchName(p.digest, r.Digest))
	case model.RunHost:
		return text.MatchName(p.name, r.Name) && text.MatchName(cmp.Or(p.port, "*"), r.Port)
	}
	return p.startsCommand(wordsOf(r))
}

// mightMatch reports whether a run of the pattern's kind could be what the pattern names.
func (p pattern) mightMatch(r model.Run) bool {
	switch p.kind {
	case model.RunPackage:
		return text.MatchName(strings.ToLower(p.name), strings.ToLower(r.Name)) &&
			(p.version == "" || !r.IsPinned() || p.matchesVersion(r))
	case model.RunImage:
		if p.digest != "" && r.Digest != "" {
			return p.matchesImage(r) && text.MatchName(p.digest, r.Digest)
		}
		isOpen := r.Version == "" || r.Version == "latest" || r.Digest != ""
		return p.matchesImage(r) && (p.version == "" || isOpen || text.MatchName(p.version, r.Version))
	case model.RunHost:
		return p.matches(r)
	}
	return p.occursIn(wordsOf(r))
}

func (p pattern) matchesVersion(r model.Run) bool {
	version := strings.TrimPrefix(r.Version, "v")
	return text.MatchName(p.version, version) || model.IsSameVersion(r.Release().Ecosystem, p.version, version)
}

func (p pattern) matchesImage(r model.Run) bool {
	wantedRegistry, wantedPath, _ := strings.Cut(p.name, "/")
	registry, repository, _ := strings.Cut(r.Name, "/")
	return text.MatchName(wantedRegistry, registry) && text.MatchName(wantedPath, repository)
}

// wordsOf spells the paths in a command with slashes, and without detours through "..".
func wordsOf(r model.Run) []string {
	words := append([]string{r.Name}, r.Args...)
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, `\`, "/")
		if strings.Contains(word, "..") && !strings.Contains(word, "://") {
			words[i] = path.Clean(words[i])
		}
	}
	return words
}

// startsCommand matches word by word from the front, and lets further arguments follow.
func (p pattern) startsCommand(words []string) bool {
	if len(words) < len(p.words) {
		return false
	}
	for i, wanted := range p.words {
		word := words[i]
		if i == 0 && !strings.Contains(wanted, "/") && config.IsInstalledProgram(word) && !text.MatchName(wanted, word) {
			word = bareProgram(word)
		}
		// A variable or a step upwards could lead out of the folder that a pattern names.
		isOpen := strings.ContainsAny(word, "$%{") || slices.Contains(strings.Split(word, "/"), "..")
		if wanted != word && wanted != "*" && (isOpen || !text.MatchName(wanted, word)) {
			return false
		}
	}
	return true
}

// occursIn matches the program in any folder and case, and the other words in order among its arguments.
func (p pattern) occursIn(words []string) bool {
	fits := func(wanted, word string) bool {
		wanted, word = strings.ToLower(wanted), strings.ToLower(word)
		return text.MatchName(wanted, word) || text.MatchName(wanted, path.Clean(word))
	}
	if !fits(p.words[0], words[0]) && !fits(p.words[0], bareProgram(words[0])) && !fits(p.words[0], path.Base(words[0])) {
		return false
	}
	rest := p.words[1:]
	for _, word := range words[1:] {
		if len(rest) > 0 && fits(rest[0], word) {
			rest = rest[1:]
		}
	}
	return len(rest) == 0 || len(rest) == 1 && rest[0] == "*"
}

var programEnding = text.LazyRegexp(`(?i)\.(exe|cmd|bat)$`)

func bareProgram(program string) string {
	return programEnding().ReplaceAllString(path.Base(program), "")
}
