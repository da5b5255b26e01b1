package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/source/syntax"
	"mcpvet/internal/text"
)

// A tree is the files of a source tree, as far as they could be read.
type tree struct {
	fsys    fs.FS
	options Options

	files       []*file
	data        map[string]*file // JSON that the code imports
	packages    map[key]string   // the folder of each package that a manifest names
	hasGoModule bool
	bytes       int

	listed          listedNames
	compiledProgram string // the first executable file, or package of one, that was seen

	seen    int
	skipped map[string]int // by reason
	gaps    []model.Gap
	secrets []model.Observation
}

// Why a file or folder is left out without that being a gap.
const (
	skipInstalled    = "folder of installed dependencies or caches"
	skipNotCode      = "not code in a supported language"
	skipDeclarations = "type declarations"
	skipInnerLink    = "link to another part of the tree"
	skipSpecial      = "device, pipe or socket"
	skipOuterLink    = "link that leaves the tree"
	skipUnreadable   = "could not be read"
)

type frontEnd struct {
	language language
	parse    func(w *syntax.Workspace, name, text string) (*syntax.Node, *syntax.Failure)
}

// frontEndFor returns one without a parser if the file is not code.
func frontEndFor(name string) frontEnd {
	switch path.Ext(name) {
	case ".go":
		return frontEnd{langGo, syntax.ParseGo}
	case ".py":
		return frontEnd{langPython, syntax.ParsePython}
	case ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx":
		return frontEnd{langJavaScript, syntax.ParseJavaScript}
	case ".java":
		return frontEnd{langJava, syntax.ParseJava}
	case ".rs":
		return frontEnd{langRust, syntax.ParseRust}
	}
	return frontEnd{}
}

var (
	testFolders   = text.WordSet("test tests __tests__ __mocks__ testdata e2e fixtures benches")
	builtFolders  = text.WordSet("dist build out")
	otherCode     = text.WordSet(".cs .kt .rb .php .swift .scala .ex .dart")
	settingsFiles = text.WordSet(".env .json .yaml .yml .toml .ini .cfg .conf .properties .sh .pem .key .npmrc .tf")
	testName      = text.LazyRegexp(`(_test\.(go|py|rs)|\.(test|spec)\.\w+|Tests?\.java)$|` +
		`^(test_.*|conftest)\.py$|^tests\.rs$`)
)

func (t *tree) shown(name string) string { return path.Join(t.options.Prefix, name) }

func (t *tree) addGap(reason model.GapReason, location, detail string) {
	t.gaps = append(t.gaps, model.Gap{Reason: reason, Location: location, Detail: detail})
}

func (t *tree) moveGaps(s *model.Snapshot) {
	for _, g := range t.gaps {
		s.AddGap(g.Reason, g.Location, g.Detail)
	}
	t.gaps = nil
}

// leaveUnread skips a file that may hold code, which is a gap.
func (t *tree) leaveUnread(name, reason string, cause error) {
	t.skipped[reason]++
	t.addGap(model.GapUnreadable, t.shown(name), cause.Error())
}

// readTree lists a tree, then reads and parses its files side by side.
func readTree(ctx context.Context, fsys fs.FS, options Options) *tree {
	t := &tree{fsys: fsys, options: options, listed: newListedNames(options.ListedTools), skipped: map[string]int{}, packages: map[key]string{},
		data: map[string]*file{}}
	names := t.list(ctx)
	slices.Sort(names)
	results := make([]fileResult, len(names))
	model.InParallel(len(names), runtime.GOMAXPROCS(0), func(i int) {
		if ctx.Err() == nil {
			results[i] = t.read(names[i])
		}
	})
	for i, result := range results {
		t.take(names[i], result)
	}
	return t
}

// list names the files to read, up to the limits for a tree.
func (t *tree) list(ctx context.Context) (names []string) {
	walker := files.Walker{List: files.ListerOf(t.fsys), Skip: othersCode, Enter: t.enters}
	entries := 1
	for folder := range walker.Walk(".") {
		if folder.Err != nil {
			t.leaveUnread(folder.Path, skipUnreadable, cause(folder.Err))
		}
		for _, entry := range folder.Entries {
			entries++
			switch name := folder.PathOf(entry); {
			case ctx.Err() != nil:
				return names
			case entries > limits.SourceEntries || t.bytes > limits.SourceBytes:
				t.addGap(model.GapLimit, t.shown(name),
					fmt.Sprintf("the tree passes the limit of %d files or %d MB of code; the rest was not read",
						limits.SourceEntries, limits.SourceBytes>>20))
				return names
			case !entry.IsDir():
				t.seen++
				if t.admits(name, entry) {
					names = append(names, name)
				}
			}
		}
	}
	return names
}

func cause(err error) error {
	if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
		return pathErr.Err
	}
	return err
}

func (t *tree) exists(name string) bool {
	_, err := fs.Stat(t.fsys, name)
	return err == nil
}

// othersCode are the folders that hold no code of the server's own.
const othersCode = files.Generated | files.Vendored | files.BuildOutput

// enters also goes into the dependencies that are followed, and counts the folders that it leaves out.
func (t *tree) enters(folder string, entry fs.DirEntry, byDefault bool) bool {
	if byDefault || !entry.IsDir() {
		return byDefault
	}
	isFollowed := slices.ContainsFunc(t.options.Followed, func(followed string) bool { return strings.HasPrefix(followed+"/", folder+"/") })
	if !isFollowed {
		t.skipped[skipInstalled]++
	}
	return isFollowed
}

// admits decides whether a file is read, and records why if it is not.
func (t *tree) admits(name string, entry fs.DirEntry) bool {
	base, isCode := path.Base(name), frontEndFor(name).parse != nil
	info, err := entry.Info()
	if err == nil && t.isLargeScript(name, info) {
		isCode = true
		t.skipped[skipNotCode]++ // as for a small one, until it has been parsed
	}
	switch {
	case err != nil:
		t.leaveUnread(name, skipUnreadable, cause(err))
	case entry.Type()&fs.ModeSymlink != 0:
		if t.exists(name) {
			t.skipped[skipInnerLink]++
		} else if isCode || path.Ext(base) == "" && !othersCode.Covers(files.ListerOf(t.fsys), name) && base != strings.ToUpper(base) {
			t.leaveUnread(name, skipOuterLink,
				errors.New("a link that leaves the tree or leads nowhere; it was not followed"))
		} else {
			t.skipped[skipOuterLink]++
		}
	case !entry.Type().IsRegular() && isCode:
		t.leaveUnread(name, skipSpecial, errors.New("a "+skipSpecial+", not a file"))
	case !entry.Type().IsRegular():
		t.skipped[skipSpecial]++
	case strings.Contains(base, ".d.") && strings.HasSuffix(base, "ts"):
		t.skipped[skipDeclarations]++
	case isCode && info.Size() > limits.SourceFileBytes:
		t.skipped["too large"]++
		t.addGap(model.GapLimit, t.shown(name),
			fmt.Sprintf("larger than the limit of %d MB for one source file", limits.SourceFileBytes>>20))
	case isCode:
		t.bytes += int(info.Size())
		return true
	default:
		t.skipped[skipNotCode]++
		extension := path.Ext(base)
		return holdsVariables(base) && info.Size() <= limits.SourceFileBytes ||
			info.Size() <= largestSettings && (settingsFiles[extension] || otherCode[extension] || extension == "" || extension == ".mod")
	}
	return false
}

// largestSettings bounds the files that are read although their names do not say that they are code.
const largestSettings = 256 << 10

// isLargeScript looks at the start of a large file that may be a program. It notes a compiled one.
func (t *tree) isLargeScript(name string, info fs.FileInfo) bool {
	if !info.Mode().IsRegular() || info.Size() <= largestSettings || !slices.Contains([]string{"", ".exe", ".wasm"}, path.Ext(name)) {
		return false
	}
	f, err := t.fsys.Open(name)
	if err != nil {
		return false
	}
	defer f.Close()
	var start [128]byte
	io.ReadFull(f, start[:])                                                                                // a short read matches nothing
	for _, magic := range [...]string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", "MZ", "\x00asm"} { // ELF, Mach-O, PE, WebAssembly
		if strings.HasPrefix(string(start[:]), magic) {
			t.compiledProgram = cmp.Or(t.compiledProgram, t.shown(name))
		}
	}
	return frontEndOfScript(string(start[:])).parse != nil
}

// frontEndOfScript goes by the #! line of a file. It returns one without a parser if that names no known language.
func frontEndOfScript(content string) frontEnd {
	switch first, _, _ := strings.Cut(content, "\n"); {
	case !strings.HasPrefix(first, "#!"):
	case strings.Contains(first, "node") || strings.Contains(first, "bun"):
		return frontEndFor(".js")
	case strings.Contains(first, "python"):
		return frontEndFor(".py")
	}
	return frontEnd{}
}

// holdsVariables reports whether a file is one of those in which credentials are most often left.
func holdsVariables(base string) bool {
	return strings.HasPrefix(base, ".env") || path.Ext(base) == ".env"
}

// A fileResult is the outcome of reading and parsing one file.
type fileResult struct {
	file    *file
	err     error
	failure *syntax.Failure
	secrets []model.Observation
}

func (t *tree) readText(name string) (*file, error) {
	f, err := t.fsys.Open(name)
	if err != nil {
		return nil, cause(err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, cause(err)
	} else if info.Size() > limits.SourceFileBytes {
		return nil, errors.New("it grew past the limit while it was being read")
	}
	content, err := files.ReadText(f, info.Size())
	return &file{File: &text.File{Name: t.shown(name), Text: content}, path: name, role: t.roleOf(name)}, err
}

// read runs beside other reads, so it changes nothing in the tree; take does that, in the order of the names.
func (t *tree) read(name string) fileResult {
	f, err := t.readText(name)
	if err != nil {
		return fileResult{err: err}
	}
	result, front := fileResult{file: f}, frontEndFor(name)
	if path.Ext(name) == "" {
		front = frontEndOfScript(f.Text)
	}
	var search sync.WaitGroup
	if !t.options.ListOnly && len(f.Text) >= largeBundle { // one such file is often most of the work
		search.Go(func() { result.secrets = committedSecrets(f, front.parse != nil) })
	} else if !t.options.ListOnly {
		result.secrets = committedSecrets(f, front.parse != nil)
	}
	f.language, f.isMinified = front.language, looksMinified(f.Text)
	if front.parse != nil && f.isDormant(t.options.ListedTools) {
		f.root = &syntax.Node{}
		f.parseLater = func() {
			f.parseLater = nil
			t.noteFailure(f, t.parse(f, front))
		}
	} else if front.parse != nil {
		result.failure = t.parse(f, front)
	}
	search.Wait()
	return result
}

func isTestPath(name string) bool {
	return text.AnyIn(strings.Split(path.Dir(name), "/"), testFolders) || testName().MatchString(path.Base(name))
}

func (t *tree) parse(f *file, front frontEnd) (failure *syntax.Failure) {
	w := workspaces.Get().(*syntax.Workspace)
	defer workspaces.Put(w)
	f.root, failure = front.parse(w, f.path, f.Text)
	unbundle(f)
	f.outline = outlineOf(f, t.listed)
	if isBundledLibrary(f) {
		f.isLibrary, f.outline = true, outline{importsSDK: f.outline.importsSDK, methods: f.outline.methods}
	}
	packBodies(f)
	return failure
}

func (t *tree) noteFailure(f *file, failure *syntax.Failure) {
	if failure != nil && f.role != roleTest {
		t.addGap(gapUnparsed, f.Position(failure.Offset).String(), failure.What+"; the file was read only in part")
	}
}

func (t *tree) roleOf(name string) fileRole {
	folders := strings.Split(path.Dir(name), "/")
	switch {
	case isTestPath(name):
		return roleTest
	case !t.options.Published && text.AnyIn(folders, builtFolders) && strings.HasSuffix(name, "js"):
		return roleBuilt
	}
	return roleSource
}

var (
	goModule  = text.LazyRegexp(`(?m)^module\s+"?([^\s"]+)`)
	crateName = text.LazyRegexp(`(?m)^name\s*=\s*"([\w-]+)"`)
	otherSDK  = text.LazyRegexp(`(?m)^\s*(using|import|require|use) .*(?i:modelcontextprotocol|\bmcp\b)`)
)

func (t *tree) take(name string, result fileResult) {
	f, isCode := result.file, frontEndFor(name).parse != nil
	if f == nil {
		// Other files are tried only on the chance that they are text.
		if (isCode || holdsVariables(path.Base(name))) && result.err != nil {
			t.leaveUnread(name, skipUnreadable, result.err)
		}
		return
	}
	t.secrets = append(t.secrets, result.secrets...)
	if f.root == nil {
		t.takeManifest(f)
		return
	}
	t.files = append(t.files, f)
	if !isCode {
		t.skipped[skipNotCode]--
	}
	if folder := path.Dir(name); path.Base(name) == "__init__.py" && !t.exists(path.Join(folder, "../__init__.py")) {
		t.packages[key{langPython, path.Base(t.shown(folder))}] = folder
	}
	t.noteFailure(f, result.failure)
}

// takeManifest learns a package's name from a file that was not parsed, or that it is a server in another language.
func (t *tree) takeManifest(f *file) {
	folder := path.Dir(f.path)
	switch path.Base(f.path) {
	case "go.mod":
		if m := goModule().FindStringSubmatch(f.Text); m != nil {
			t.packages[key{langGo, m[1]}], t.hasGoModule = folder, t.hasGoModule || folder == "."
		}
	case "Cargo.toml":
		if m := crateName().FindStringSubmatch(f.Text); m != nil {
			t.packages[key{langRust, strings.ReplaceAll(m[1], "-", "_")}] = folder
		}
	case "package.json":
		if manifest, err := document.ParseJSON(f.Text); err == nil && !IsSDK(manifest.Get("name").Str()) {
			t.packages[key{langJavaScript, manifest.Get("name").Str()}] = folder
			for name := range manifest.Get("optionalDependencies").Members() { // one package for each platform
				if folder == "." && t.compiledProgram == "" && strings.Contains(name, "linux") {
					t.compiledProgram = "in the package " + name
				}
			}
		}
	}
	if otherCode[path.Ext(f.path)] && f.role != roleTest && otherSDK().MatchString(f.Text) {
		t.addGap(gapLanguage, f.Name, "it uses an MCP library, in a language that mcpvet does not read")
	}
}

// dataFile reads a JSON file that the code imports, as a module whose default export it is. It may return nil.
func (t *tree) dataFile(name string) *file {
	f, known := t.data[name]
	if known {
		return f
	}
	if info, err := fs.Stat(t.fsys, name); err == nil && info.Mode().IsRegular() && t.bytes < limits.SourceBytes {
		f, _ = t.readText(name)
		if f != nil {
			f.language, f.root = langJavaScript, syntax.ParseJavaScriptValue(f.Text)
			t.bytes += len(f.Text)
		}
	}
	t.data[name] = f
	return f
}

// coverage says what became of every file.
func (t *tree) coverage() string {
	text := fmt.Sprintf("%s seen, %d parsed", text.Plural(t.seen, "file"), len(t.files))
	for _, reason := range slices.Sorted(maps.Keys(t.skipped)) {
		if count := t.skipped[reason]; count > 0 {
			text += fmt.Sprintf("; %d skipped: %s", count, reason)
		}
	}
	return text
}
