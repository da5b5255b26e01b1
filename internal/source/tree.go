package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// A srcTree is the files of a source tree, as far as they could be read.
type srcTree struct {
	fsys       fs.FS
	options    sourceOptions
	workspaces sync.Pool

	files       []*srcFile
	data        map[string]*srcFile // JSON that the code imports
	packages    map[srcKey]string   // the folder of each package that a manifest names
	hasGoModule bool
	bytes       int

	seen    int
	skipped map[string]int // by reason
	gaps    []gap
	secrets []observation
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

type srcFrontEnd struct {
	language srcLanguage
	parse    func(w *srcWorkspace, name, text string) (*srcNode, *srcSyntaxError)
}

// srcFrontEndFor returns one without a parser if the file is not code.
func srcFrontEndFor(name string) srcFrontEnd {
	switch path.Ext(name) {
	case ".go":
		return srcFrontEnd{langGo, parseGo}
	case ".py":
		return srcFrontEnd{langPython, parsePython}
	case ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx":
		return srcFrontEnd{langJavaScript, parseJavaScript}
	case ".java":
		return srcFrontEnd{langJava, parseJava}
	case ".rs":
		return srcFrontEnd{langRust, parseRust}
	}
	return srcFrontEnd{}
}

var (
	srcInstalledFolders = srcWords("node_modules site-packages dist-packages bower_components __pycache__ .git .hg .svn .yarn .pnpm-store .tox .mypy_cache .gradle")
	srcTestFolders      = srcWords("test tests __tests__ __mocks__ testdata e2e fixtures benches")
	srcBuiltFolders     = srcWords("dist build out")
	srcOtherCode        = srcWords(".cs .kt .rb .php .swift .scala .ex .dart")
	srcSettingsFiles    = srcWords(".env .json .yaml .yml .toml .ini .cfg .conf .properties .sh .pem .key .npmrc .tf")
	srcTestName         = lazyRegexp(`(_test\.(go|py|rs)|\.(test|spec)\.\w+|Tests?\.java)$|^(test_.*|conftest)\.py$|^tests\.rs$`)
)

func (t *srcTree) shown(name string) string { return path.Join(t.options.prefix, name) }

func (t *srcTree) leaveUnread(name, reason string, cause error) {
	t.skipped[reason]++
	t.gaps = append(t.gaps, gap{gapUnreadable, t.shown(name), cause.Error()})
}

// readSourceTree lists a tree, then reads and parses its files side by side.
func readSourceTree(ctx context.Context, fsys fs.FS, options sourceOptions) *srcTree {
	t := &srcTree{fsys: fsys, options: options, skipped: map[string]int{}, packages: map[srcKey]string{}, data: map[string]*srcFile{}}
	t.workspaces.New = func() any { return &srcWorkspace{} }
	names := t.list(ctx)
	slices.Sort(names)
	readings := make([]srcReading, len(names))
	inParallel(len(names), runtime.GOMAXPROCS(0), func(i int) {
		if ctx.Err() == nil {
			readings[i] = t.read(names[i])
		}
	})
	for i, reading := range readings {
		t.take(names[i], reading)
	}
	return t
}

func (t *srcTree) list(ctx context.Context) (names []string) {
	entries := 0
	fs.WalkDir(t.fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		switch entries++; {
		case ctx.Err() != nil:
			return fs.SkipAll
		case entries > maxSourceEntries || t.bytes > maxSourceBytes:
			t.gaps = append(t.gaps, gap{gapLimit, t.shown(name), fmt.Sprintf("the tree passes the limit of %d files or %d MB of code; the rest was not read", maxSourceEntries, maxSourceBytes>>20)})
			return fs.SkipAll
		case err != nil:
			t.leaveUnread(name, skipUnreadable, srcCause(err))
		case entry.IsDir():
			if name != "." && t.isInstalled(name) {
				t.skipped[skipInstalled]++
				return fs.SkipDir
			}
		default:
			if t.seen++; t.admits(name, entry) {
				names = append(names, name)
			}
		}
		return nil
	})
	return names
}

func srcCause(err error) error {
	if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
		return pathErr.Err
	}
	return err
}

func (t *srcTree) exists(name string) bool {
	_, err := fs.Stat(t.fsys, name)
	return err == nil
}

func (t *srcTree) isInstalled(folder string) bool {
	switch base := path.Base(folder); {
	case base == "vendor":
		return t.exists(folder + "/modules.txt")
	case base == "target":
		return t.exists(folder+"/CACHEDIR.TAG") || t.exists(folder+"/classes")
	case strings.Contains(base, "env"):
		return t.exists(folder + "/pyvenv.cfg")
	default:
		return srcInstalledFolders()[base]
	}
}

// admits decides whether a file is read, and records why if it is not.
func (t *srcTree) admits(name string, entry fs.DirEntry) bool {
	base, isCode := path.Base(name), srcFrontEndFor(name).parse != nil
	info, err := entry.Info()
	switch {
	case err != nil:
		t.leaveUnread(name, skipUnreadable, srcCause(err))
	case entry.Type()&fs.ModeSymlink != 0:
		if t.exists(name) {
			t.skipped[skipInnerLink]++
		} else if isCode || path.Ext(base) == "" && !srcInstalledFolders()[base] && base != strings.ToUpper(base) {
			t.leaveUnread(name, skipOuterLink, errors.New("a link that leaves the tree or leads nowhere; it was not followed"))
		} else {
			t.skipped[skipOuterLink]++
		}
	case !entry.Type().IsRegular() && isCode:
		t.leaveUnread(name, skipSpecial, errors.New("a "+skipSpecial+", not a file"))
	case !entry.Type().IsRegular():
		t.skipped[skipSpecial]++
	case strings.Contains(base, ".d.") && strings.HasSuffix(base, "ts"):
		t.skipped[skipDeclarations]++
	case isCode && info.Size() > maxSourceFileBytes:
		t.skipped["too large"]++
		t.gaps = append(t.gaps, gap{gapLimit, t.shown(name), fmt.Sprintf("larger than the limit of %d MB for one source file", maxSourceFileBytes>>20)})
	case isCode:
		t.bytes += int(info.Size())
		return true
	default:
		const largestSettings = 256 << 10
		t.skipped[skipNotCode]++
		extension := path.Ext(base)
		return info.Size() <= largestSettings && (srcSettingsFiles()[extension] || srcOtherCode()[extension] || extension == "" || extension == ".mod" || strings.HasPrefix(base, ".env"))
	}
	return false
}

// A srcReading is what came of one file.
type srcReading struct {
	file    *srcFile
	err     error
	failure *srcSyntaxError
	secrets []observation
}

func (t *srcTree) readText(name string) (*srcFile, error) {
	f, err := t.fsys.Open(name)
	if err != nil {
		return nil, srcCause(err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, srcCause(err)
	} else if info.Size() > maxSourceFileBytes {
		return nil, errors.New("it grew past the limit while it was being read")
	}
	text, err := readText(f, info.Size())
	return &srcFile{textFile: &textFile{name: t.shown(name), text: text}, path: name, role: t.roleOf(name)}, err
}

func (t *srcTree) read(name string) srcReading {
	f, err := t.readText(name)
	if err != nil {
		return srcReading{err: err}
	}
	reading, front := srcReading{file: f}, srcFrontEndFor(name)
	if first, _, _ := strings.Cut(f.text, "\n"); path.Ext(name) == "" && strings.HasPrefix(first, "#!") {
		if strings.Contains(first, "node") {
			front = srcFrontEndFor(".js")
		} else if strings.Contains(first, "python") {
			front = srcFrontEndFor(".py")
		}
	}
	if !t.options.listOnly {
		reading.secrets = srcCommittedSecrets(f, front.parse != nil)
	}
	if front.parse != nil {
		w := t.workspaces.Get().(*srcWorkspace)
		defer t.workspaces.Put(w)
		f.language = front.language
		f.root, reading.failure = front.parse(w, name, f.text)
		f.outline = outlineSource(f)
		packSource(f)
	}
	return reading
}

func (t *srcTree) roleOf(name string) srcRole {
	folders := strings.Split(path.Dir(name), "/")
	switch {
	case anyIn(folders, srcTestFolders()) || srcTestName().MatchString(path.Base(name)):
		return roleTest
	case !t.options.published && anyIn(folders, srcBuiltFolders()) && strings.HasSuffix(name, "js"):
		return roleBuilt
	}
	return roleSource
}

var (
	srcGoModule  = lazyRegexp(`(?m)^module\s+"?([^\s"]+)`)
	srcCrateName = lazyRegexp(`(?m)^name\s*=\s*"([\w-]+)"`)
	srcOtherSDK  = lazyRegexp(`(?m)^\s*(using|import|require|use) .*(?i:modelcontextprotocol|\bmcp\b)`)
)

func (t *srcTree) take(name string, reading srcReading) {
	f, isCode := reading.file, srcFrontEndFor(name).parse != nil
	if f == nil {
		if isCode && reading.err != nil {
			t.leaveUnread(name, skipUnreadable, reading.err)
		}
		return
	}
	t.secrets = append(t.secrets, reading.secrets...)
	if f.root == nil {
		t.takeManifest(f)
		return
	}
	if t.files = append(t.files, f); !isCode {
		t.skipped[skipNotCode]--
	}
	if folder := path.Dir(name); path.Base(name) == "__init__.py" && !t.exists(path.Join(folder, "../__init__.py")) {
		t.packages[srcKey{langPython, path.Base(t.shown(folder))}] = folder
	}
	if reading.failure != nil && f.role != roleTest {
		t.gaps = append(t.gaps, gap{gapUnparsed, f.position(reading.failure.offset).String(), reading.failure.what + "; the file was read only in part"})
	}
}

func (t *srcTree) takeManifest(f *srcFile) {
	folder := path.Dir(f.path)
	switch path.Base(f.path) {
	case "go.mod":
		if m := srcGoModule().FindStringSubmatch(f.text); m != nil {
			t.packages[srcKey{langGo, m[1]}], t.hasGoModule = folder, t.hasGoModule || folder == "."
		}
	case "Cargo.toml":
		if m := srcCrateName().FindStringSubmatch(f.text); m != nil {
			t.packages[srcKey{langRust, strings.ReplaceAll(m[1], "-", "_")}] = folder
		}
	case "package.json":
		if manifest, err := parseJSON(f.text); err == nil && !srcIsSDK(manifest.get("name").str()) {
			t.packages[srcKey{langJavaScript, manifest.get("name").str()}] = folder
		}
	}
	if srcOtherCode()[path.Ext(f.path)] && f.role != roleTest && srcOtherSDK().MatchString(f.text) {
		t.gaps = append(t.gaps, gap{gapLanguage, f.name, "it uses an MCP library, in a language that mcpvet does not read"})
	}
}

// dataFile reads a JSON file that the code imports, as a module whose default export it is. It may return nil.
func (t *srcTree) dataFile(name string) *srcFile {
	f, known := t.data[name]
	if known {
		return f
	}
	if info, err := fs.Stat(t.fsys, name); err == nil && info.Mode().IsRegular() && t.bytes < maxSourceBytes {
		if f, _ = t.readText(name); f != nil {
			f.language, f.root = langJavaScript, parseJavaScriptValue(f.text)
			t.bytes += len(f.text)
		}
	}
	t.data[name] = f
	return f
}

// coverage says what became of every file.
func (t *srcTree) coverage() string {
	text := fmt.Sprintf("%s seen, %d parsed", plural(t.seen, "file"), len(t.files))
	for _, reason := range slices.Sorted(maps.Keys(t.skipped)) {
		if count := t.skipped[reason]; count > 0 {
			text += fmt.Sprintf("; %d skipped: %s", count, reason)
		}
	}
	return text
}
