package osv

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
)

// A search is one pass over a database. Nothing is indexed or kept but the
// matches, so memory does not grow with the records' text.
type search struct {
	wanted map[model.PackageKey][]model.Release
	names  map[string]bool // of the wanted packages, as appendLooseName spells them

	mutex    sync.Mutex
	answer   *Answer
	modified map[string]time.Time // of each record on a wanted package
	outcomes map[string]map[model.Release]outcome
	newest   map[model.Ecosystem]string // the latest "modified" among its records
}

// An outcome is a match, or the doubt that stands in its place.
type outcome struct {
	match advisoryMatch
	doubt string
}

// SearchDatabase compares releases with the records in zips, JSON files and folders of either.
func SearchDatabase(ctx context.Context, paths []string, releases []model.Release) (*Answer, error) {
	s := &search{
		wanted: map[model.PackageKey][]model.Release{}, names: map[string]bool{}, answer: newAnswer(strings.Join(paths, ", ")),
		modified: map[string]time.Time{}, outcomes: map[string]map[model.Release]outcome{}, newest: map[model.Ecosystem]string{},
	}
	for _, r := range releases {
		s.wanted[r.Key()] = append(s.wanted[r.Key()], r)
		s.names[string(appendLooseName(nil, []byte(r.Name)))] = true
	}
	for _, path := range paths {
		records, faults := s.answer.Data.Records, len(s.answer.Faults)
		s.readPath(ctx, path)
		slices.SortFunc(s.answer.Faults[faults:], func(a, b model.Gap) int { return cmp.Compare(a.Location, b.Location) })
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case s.answer.Data.Records > records:
		case len(s.answer.Faults) > faults:
			return nil, fmt.Errorf("%s: %s", s.answer.Faults[faults].Location, s.answer.Faults[faults].Detail)
		default:
			return nil, fmt.Errorf("%s holds no OSV records; give an all.zip from OSV, or a folder of such zips or of .json records", path)
		}
	}
	s.conclude(releases)
	return s.answer, nil
}

func (s *search) conclude(releases []model.Release) {
	for _, outcomes := range s.outcomes {
		for r, outcome := range outcomes {
			if outcome.doubt != "" {
				s.answer.leaveUndecided(r, outcome.doubt)
			} else {
				s.answer.Matches[r] = append(s.answer.Matches[r], outcome.match)
			}
		}
	}
	// The data is as old as the stalest ecosystem that was needed.
	stalest, latest := "", ""
	for _, r := range releases {
		if stamp, covered := s.newest[r.Ecosystem]; stamp > "1970" { // some exports have a zero time
			stalest = min(stamp, cmp.Or(stalest, stamp))
		} else if !covered {
			s.answer.leaveUndecided(r, fmt.Sprintf("the database has no records of %s; add OSV's %[1]s/all.zip", r.Ecosystem))
		}
	}
	for _, stamp := range s.newest {
		latest = max(latest, stamp)
	}
	s.answer.Data.AsOf, _ = time.Parse(time.RFC3339, cmp.Or(stalest, latest))
}

// A file is a record that has yet to be opened.
type file struct {
	name string
	open func() (io.ReadCloser, error)
}

// readPath reads a record, a zip archive of records, or all of either below a folder.
func (s *search) readPath(ctx context.Context, root string) {
	var loose []string
	take := func(path string, entry fs.DirEntry) {
		switch extension := strings.ToLower(filepath.Ext(path)); {
		case (extension == ".json" || extension == ".zip") && !entry.Type().IsRegular() && !files.IsRegular(path):
			s.addFault(path, errors.New("not a regular file")) // opening a pipe would wait for ever
		case extension == ".json":
			loose = append(loose, path)
		case extension == ".zip" || path == root:
			s.readZip(ctx, path)
		case files.IsLink(entry):
			if info, err := os.Stat(path); err == nil && info.IsDir() {
				s.addFault(path, errors.New("a link to a folder is not followed; give it an -osv-db of its own"))
			}
		}
	}
	switch info, err := os.Stat(root); {
	case err != nil:
		s.addFault(root, err)
	case !info.IsDir():
		take(root, fs.FileInfoToDirEntry(info))
	default:
		for folder := range (files.Walker{List: os.ReadDir, Enter: files.UnlessHidden}).Walk(root) {
			if folder.Err != nil {
				s.addFault(folder.Path, folder.Err)
			}
			for _, entry := range folder.Entries {
				if ctx.Err() != nil {
					return
				}
				if !entry.IsDir() && !files.IsHidden(entry) {
					take(filepath.Join(folder.Path, entry.Name()), entry)
				}
			}
		}
	}
	s.readFiles(ctx, "", len(loose), func(i int) file {
		return file{loose[i], func() (io.ReadCloser, error) { return os.Open(loose[i]) }}
	})
}

func (s *search) readZip(ctx context.Context, path string) {
	archive, err := zip.OpenReader(path)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // nothing is unpacked to disk
		s.addFault(path, err)
		return
	}
	defer archive.Close()
	members := slices.DeleteFunc(archive.File, func(f *zip.File) bool {
		return !strings.HasSuffix(f.Name, ".json") || strings.HasPrefix(f.Name, "__MACOSX/")
	})
	s.readFiles(ctx, path+"/", len(members), func(i int) file { return file{members[i].Name, members[i].Open} })
}

func (s *search) addFault(path string, err error) {
	if cause := new(fs.PathError); errors.As(err, &cause) {
		err = cause.Err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.answer.Faults = append(s.answer.Faults, model.Gap{
		Reason: model.GapUnreadable, Location: files.DisplayPath(path), Detail: err.Error(),
	})
}

// readFiles shares out the records in runs, so that workers seldom need the lock.
func (s *search) readFiles(ctx context.Context, prefix string, count int, file func(int) file) {
	const run = 512
	model.InParallel((count+run-1)/run, runtime.GOMAXPROCS(0), func(n int) {
		w := worker{search: s, newest: map[model.Ecosystem]string{}}
		for i := n * run; i < min(count, (n+1)*run) && ctx.Err() == nil; i++ {
			f := file(i)
			if err := w.read(f); err != nil {
				s.addFault(prefix+f.name, err)
			}
		}
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.answer.Data.Records += w.records
		for e, stamp := range w.newest {
			s.newest[e] = max(s.newest[e], stamp)
		}
	})
}

type worker struct {
	search  *search
	text    bytes.Buffer
	name    []byte
	records int
	newest  map[model.Ecosystem]string
}

func (w *worker) read(f file) error {
	r, err := f.open()
	if err != nil {
		return err
	}
	defer r.Close()
	w.text.Reset()
	if _, err := w.text.ReadFrom(io.LimitReader(r, limits.AdvisoryBytes+1)); err != nil {
		return err
	}
	if w.text.Len() > limits.AdvisoryBytes {
		return fmt.Errorf("larger than the limit of %d MB for one record", limits.AdvisoryBytes>>20)
	}
	if !w.skipIfIrrelevant(w.text.Bytes()) {
		record, err := parseRecord(w.text.String())
		if err != nil {
			return err
		}
		entries := record.entriesByPackage()
		for key := range entries {
			w.note(key.Ecosystem, []byte(record.Get("modified").Str()))
		}
		w.search.apply(record, entries)
	}
	w.records++
	return nil
}

func (w *worker) note(e model.Ecosystem, modified []byte) {
	if stamp, known := w.newest[e]; !known || string(modified) > stamp { // UTC in RFC 3339 sorts as text
		w.newest[e] = string(modified)
	}
}

// skipIfIrrelevant is a prefilter that avoids parsing most records. If the text names no wanted package, it notes the
// record's date and returns true. When unsure it returns false.
func (w *worker) skipIfIrrelevant(text []byte) bool {
	if !bytes.HasSuffix(bytes.TrimSpace(text), []byte("}")) {
		return false
	}
	for name, rest := nextJSONMember(text, "name"); rest != nil; name, rest = nextJSONMember(rest, "name") {
		w.name = appendLooseName(w.name[:0], name)
		if w.search.names[string(w.name)] || bytes.IndexByte(name, '\\') >= 0 {
			return false
		}
	}
	modified, _ := nextJSONMember(text, "modified")
	named := false
	for name, rest := nextJSONMember(text, "ecosystem"); rest != nil && modified != nil; name, rest = nextJSONMember(rest, "ecosystem") {
		w.note(ecosystem(string(name)), modified)
		named = true
	}
	return named
}

// nextJSONMember finds the next member with this key, at any depth, whose value
// is a string. It returns the value up to its first quote, and the text after that.
func nextJSONMember(text []byte, key string) (value, rest []byte) {
	const space = " \t\r\n"
	// The search is for the key's end: its opening quote is the commonest byte in JSON.
	needle := append(append(make([]byte, 0, 16), key...), '"')
	for {
		i := bytes.Index(text, needle)
		if i < 0 {
			return nil, nil
		}
		whole := i > 0 && text[i-1] == '"'
		text = text[i+len(needle):]
		after, isKey := bytes.CutPrefix(bytes.TrimLeft(text, space), []byte(":"))
		if after, isString := bytes.CutPrefix(bytes.TrimLeft(after, space), []byte(`"`)); whole && isKey && isString {
			value, rest, _ = bytes.Cut(after, []byte(`"`))
			return value, rest
		}
	}
}

// appendLooseName appends a name in lower case and without separators, so that equivalent names compare equal.
func appendLooseName(b, name []byte) []byte {
	for _, c := range name {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		if !model.IsNameSeparator(rune(c)) {
			b = append(b, c)
		}
	}
	return b
}

// apply applies a record to the wanted releases. Of several copies of a record the newest counts, so a later dump can withdraw it.
func (s *search) apply(found record, entries map[model.PackageKey][]document.Value) {
	maps.DeleteFunc(entries, func(key model.PackageKey, _ []document.Value) bool { return s.wanted[key] == nil })
	if len(entries) == 0 && !found.withdrawn() {
		return
	}
	a := found.advisory()
	outcomes := map[model.Release]outcome{}
	for key, list := range entries {
		for _, r := range s.wanted[key] {
			switch result := evaluate(a.id, r, list); {
			case found.withdrawn():
			case result.affected:
				outcomes[r] = outcome{match: result.match(a)}
			case result.doubt != "":
				outcomes[r] = outcome{doubt: a.id + " may affect it: " + result.doubt}
			}
		}
	}
	modified, _ := time.Parse(time.RFC3339, found.Get("modified").Str())
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.answer.noteKnown(a)
	switch earlier, known := s.modified[a.id]; {
	case !known || modified.After(earlier):
		s.modified[a.id], s.outcomes[a.id] = modified, outcomes
	case modified.Equal(earlier):
		maps.Copy(s.outcomes[a.id], outcomes)
	}
}
