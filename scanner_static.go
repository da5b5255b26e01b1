package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/config"
	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

var errNoServer = errors.New(
	"describes no server: expected a tools/list result, an array of tools, an mcpvet report or baseline, " +
		"or an object with serverInfo, instructions, tools, prompts, resources or resourceTemplates")

// collectStatic reads saved JSON: standard input, a file, or a folder of files.
func collectStatic(req *scanRequest) (collection, error) {
	if req.document.Present() {
		return readStaticValue(req.document, "request")
	}
	if req.path == "-" {
		content, err := files.ReadText(req.input, 0)
		if err != nil {
			return collection{}, files.Error("standard input", err)
		}
		return readStatic(&text.File{Text: content})
	}
	if info, err := os.Stat(req.path); err == nil && info.IsDir() {
		return readStaticFolder(req.path)
	}
	return readStaticFile(req.path)
}

func collectShadowFolder(dir string) (collection, error) {
	if info, err := os.Stat(dir); err != nil {
		return collection{}, files.Error(dir, err)
	} else if !info.IsDir() {
		return collection{}, fmt.Errorf("%s: not a folder; -static compares the servers of one file", dir)
	}
	return readStaticFolder(dir)
}

func readStaticFile(path string) (collection, error) {
	file, err := files.Read(path)
	if err != nil {
		return collection{}, err
	}
	return readStatic(file)
}

// readStaticFolder reads every JSON file below dir. One that cannot be read is a gap.
func readStaticFolder(dir string) (collection, error) {
	all := collection{several: true}
	all.addStaticFolder(dir, "", map[string]bool{})
	switch {
	case len(all.merged) > 0:
		all.mergeShards(dir)
	case len(all.servers) == 0 && len(all.gaps) > 0:
		return collection{}, fmt.Errorf("%s: no file in it could be read: %s", dir, all.gaps[0].Detail)
	case len(all.servers) == 0 && all.agent.survey == nil:
		return collection{}, fmt.Errorf("%s: there is no .json file in this folder", dir)
	}
	makeNamesUnique(all.servers)
	return all, nil
}

var savedExtensions = text.WordSet(".json .jsonc .json5")

// addStaticFolder follows links. seen holds the real path of each folder so far, so that a circle of links ends.
func (c *collection) addStaticFolder(dir, prefix string, seen map[string]bool) {
	real, _ := filepath.EvalSymlinks(dir)
	if seen[real] {
		return
	}
	seen[real] = true
	entries, err := os.ReadDir(dir)
	if err != nil {
		c.addUnreadable(dir, files.Error(dir, err))
	}
	for _, entry := range entries {
		path, extension := filepath.Join(dir, entry.Name()), filepath.Ext(entry.Name())
		info, err := os.Stat(path)
		switch {
		case err != nil: // a dangling link may have stood for a file or for a folder
			c.addUnreadable(path, files.Error(path, err))
		case entry.Name() == ".git" || entry.Name() == "node_modules":
		case info.IsDir():
			c.addStaticFolder(path, prefix+entry.Name()+"/", seen)
		case !savedExtensions[strings.ToLower(extension)]:
		case !info.Mode().IsRegular(): // opening a pipe would wait for ever
			c.addUnreadable(path, fmt.Errorf("%s: not a regular file", path))
		default:
			c.addStaticFile(path, prefix+strings.TrimSuffix(entry.Name(), extension))
		}
	}
}

func (c *collection) addUnreadable(path string, err error) {
	c.gaps = append(c.gaps, model.Gap{Reason: model.GapUnreadable, Location: files.DisplayPath(path), Detail: err.Error()})
}

func (c *collection) addStaticFile(path, fallbackName string) {
	one, err := readStaticFile(path)
	if err != nil {
		c.addUnreadable(path, err)
	}
	for _, s := range one.servers {
		s.Name = cmp.Or(s.Label(), fallbackName)
	}
	c.servers = append(c.servers, one.servers...)
	c.gaps = append(c.gaps, one.gaps...)
	c.saved = append(c.saved, one.saved...)
	c.merged = append(c.merged, one.merged...)
	c.agent.survey = c.agent.survey.Join(one.agent.survey)
}

// makeNamesUnique adds the address to each name that several servers of one machine claim.
func makeNamesUnique(servers []*model.Snapshot) {
	severalMachines := model.SpansMachines(servers)
	claimOf := func(s *model.Snapshot) [2]string {
		if severalMachines {
			return [2]string{s.Name, s.Machine}
		}
		return [2]string{s.Name}
	}
	claims := map[[2]string]int{}
	for _, s := range servers {
		claims[claimOf(s)]++
	}
	for _, s := range servers {
		if claims[claimOf(s)] > 1 {
			s.Name += " (" + s.Address + ")"
		}
	}
}

func readStatic(file *text.File) (collection, error) {
	name := cmp.Or(file.Name, "standard input")
	root, err := document.ParseJSONFile(file, document.ParseServerJSON)
	if err != nil {
		if file.Name == "" {
			err = fmt.Errorf("%s:%w", name, err)
		}
		return collection{}, err
	}
	found, err := readStaticValue(root, name)
	if err != nil {
		return collection{}, fmt.Errorf("%s: %w", name, err)
	}
	return found, nil
}

// readStaticValue tells the saved forms apart. Definitions at the top come first: a server
// chooses the keys of its own reply, and must not be able to pass it off as another form.
func readStaticValue(root document.Value, address string) (collection, error) {
	isReply := describesServer(root) || root.Get("result").Present()
	if !isReply && root.Get("schemaVersion").Present() {
		return readSavedReport(root, address)
	}
	if !isReply && isBaseline(root) {
		return readStaticBaseline(root, address)
	}
	s := model.NewSnapshot(model.TransportStatic, address)
	s.Position = root.Position()
	err := readDescription(s, root)
	return collection{servers: []*model.Snapshot{s}}, err
}

func readStaticBaseline(root document.Value, address string) (collection, error) {
	b, err := readBaseline(root)
	if err != nil {
		return collection{}, err
	}
	if len(b.servers) == 0 {
		return collection{}, errors.New("describes no server: the baseline is empty")
	}
	found := collection{several: len(b.servers) > 1}
	for _, record := range b.servers {
		s := record.snapshot(address)
		if found.several {
			s.Name = record.Name
		}
		found.servers = append(found.servers, s)
	}
	return found, nil
}

func describesServer(v document.Value) bool {
	for key, value := range v.Members() {
		if _, isList := listOfKey(key); value.Present() && (isList || key == "serverInfo" || key == "instructions") {
			return true
		}
	}
	return false
}

// listOfKey ignores case, as clients written in Go do.
func listOfKey(key string) (model.ListKind, bool) {
	for _, kind := range model.ListKinds {
		if strings.EqualFold(key, kind.Key()) {
			return kind, true
		}
	}
	return 0, false
}

func readDescription(s *model.Snapshot, v document.Value) error {
	switch {
	case v.Kind() == document.Array:
		return readStaticArray(s, v)
	case describesServer(v):
		return readStaticObject(s, v)
	case v.Get("result").Present():
		for key, result := range v.Members() {
			if strings.EqualFold(key, "result") {
				if err := readDescription(s, result); err != nil {
					return err
				}
			}
		}
		return nil
	case v.Get("error").Present():
		return fmt.Errorf("holds an error reply, not a description of a server: %s",
			text.Clip(s.Secrets.HideAll(v.Get("error").Raw()), 200))
	case v.Get("mcpServers").Present() || v.Get("servers").Kind() == document.Object:
		return errors.New("describes no server: it is a client's configuration, not a saved reply; scan it with -config")
	}
	return errNoServer
}

// readStaticArray reads a bare array of tools, or of JSON-RPC replies.
func readStaticArray(s *model.Snapshot, array document.Value) error {
	var items, tools, replies int
	for _, item := range array.Items() {
		items++
		if item.Get("name").Present() || item.Get("description").Present() || item.Get("inputSchema").Present() {
			tools++
		} else if item.Get("jsonrpc").Present() {
			replies++
		}
	}
	if tools > 0 {
		return readStaticList(s, model.ListTools, array)
	}
	if replies == 0 || replies < items {
		return errNoServer
	}
	for _, reply := range array.Items() {
		if err := readDescription(s, reply); err != nil {
			return err
		}
	}
	return nil
}

func readStaticObject(s *model.Snapshot, object document.Value) error {
	var lists []model.ListKind
	for key, value := range object.Members() {
		kind, isList := listOfKey(key)
		switch {
		case !value.Present() || key == "nextCursor":
		case isList:
			lists = append(lists, kind)
			if err := readStaticList(s, kind, value); err != nil {
				return err
			}
		case key == "serverInfo" && value.Kind() != document.Object:
			return errors.New(`"serverInfo" is not an object`)
		case key == "protocolVersion":
			s.Revision = value.Str()
		default:
			s.Opened = s.Opened || key == "serverInfo" || key == "instructions"
			s.SetOpeningField(key, value)
		}
	}
	if object.Get("nextCursor").Present() {
		for _, kind := range lists {
			s.Lists[kind].Complete = false
			s.AddGap(model.GapMorePages, kind.Key(),
				"this is one page of a longer list (it has a nextCursor); capture the whole server with mcpvet -format json")
		}
	}
	return nil
}

func readStaticList(s *model.Snapshot, kind model.ListKind, array document.Value) error {
	if array.Kind() != document.Array {
		return fmt.Errorf("%q is not an array", kind.Key())
	}
	for _, item := range array.Items() {
		if !s.AddDefinition(kind, model.Definition{Value: item}) {
			return nil
		}
	}
	s.Lists[kind].Complete = true
	return nil
}

// readSavedReport turns mcpvet's own JSON report back into snapshots, so that a
// capture from one host can be judged on another.
func readSavedReport(root document.Value, address string) (collection, error) {
	switch version, _ := root.Get("schemaVersion").Integer(); {
	case version > model.ReportSchemaVersion:
		return collection{}, fmt.Errorf(
			"a report of schema version %d, but this mcpvet reads up to version %d; upgrade mcpvet", version,
			model.ReportSchemaVersion)
	case version < 1:
		return collection{}, errors.New(`describes no server: a report's "schemaVersion" is a whole number from 1 up`)
	}
	if !root.Get("servers").Present() {
		s, err := readSavedServer(root, address)
		return collection{servers: []*model.Snapshot{s}}, err
	}
	found := collection{several: true}
	for i, report := range root.Get("servers").Items() {
		if i == limits.ConfigEntries {
			return collection{}, model.ErrTooManyServers
		}
		s, err := readSavedServer(report, address)
		if err != nil {
			return collection{}, fmt.Errorf("servers[%d]: %w", i, err)
		}
		found.servers = append(found.servers, s)
	}
	var gaps []model.ServerGap
	if err := cmp.Or(decodeSaved(root, "gaps", &gaps), decodeSaved(root, "agent", &found.agent.survey)); err != nil {
		return collection{}, err
	}
	for _, g := range gaps {
		if g.Server == "" {
			found.gaps = append(found.gaps, g.Gap)
		}
	}
	part, err := readSavedShard(root)
	if err != nil {
		return collection{}, err
	} else if part.Count > 0 {
		found.merged, found.subset = []model.Shard{part}, part.Count > 1
	}
	found.saved, err = readSavedFindings(root, found.servers...)
	return found, err
}

func readSavedServer(report document.Value, address string) (*model.Snapshot, error) {
	if report.Get("config", "position").Present() {
		report = report.WithoutPositions() // findings belong at the entry, as in the scan that was saved
	}
	meta, server, inventory := report.Get("meta"), report.Get("server"), report.Get("inventory")
	if inventory.Kind() != document.Object {
		return nil, errors.New("describes no server: the report has no inventory")
	}
	s := model.NewSnapshot(model.TransportStatic, address)
	s.Name, s.Position = report.Get("name").Str(), report.Position()
	s.Clients, s.Launch = report.Get("clients").Strings(), report.Get("launch")
	if err := readSavedEntry(s, report); err != nil {
		return nil, err
	}
	err := cmp.Or(decodeSaved(report, "package", &s.Origin), decodeSaved(report, "code", &s.Code),
		decodeSaved(report, "advisories", &s.Advisories))
	if err != nil {
		return nil, err
	}
	for _, coordinate := range report.Get("dependencies").Strings() {
		if release := model.ParseRelease(coordinate); release.Ecosystem != "" {
			s.SavedReleases = append(s.SavedReleases, release)
		}
	}
	s.Machine = report.Get("machine").Str()
	s.Footprint, err = readSavedFootprint(report, s.Origin)
	if err != nil {
		return nil, err
	}
	s.SchemasUnknown = model.TransportKind(meta.Get("transport").Str()).IsCode()
	s.Revision = server.Get("protocolVersion").Str()
	s.Auth = model.AuthState(cmp.Or(meta.Get("authState").Str(), string(model.AuthNotApplicable)))
	s.Opened = meta.Get("coverage", "initialize").IsTrue()
	if info := server.Get("info"); s.Opened || !info.IsEmpty() {
		s.SetOpeningField("serverInfo", info)
	}
	s.SetOpeningField("capabilities", server.Get("capabilities"))
	if instructions := server.Get("instructions"); instructions.Raw() != `""` {
		s.SetOpeningField("instructions", instructions)
	}
	for _, other := range server.Get("other").Items() {
		s.AddPassage(model.ParseLocation(other.Get("location").Str()), other.Get("value"))
	}
	for _, kind := range model.ListKinds {
		if err := readStaticList(s, kind, inventory.Get(kind.Key())); err != nil {
			return nil, fmt.Errorf("inventory: %w", err)
		}
		s.Lists[kind].Complete = s.Lists[kind].Complete && meta.Get("coverage", kind.Key()).IsTrue()
	}
	var gaps []model.Gap
	if err := decodeSaved(report, "gaps", &gaps); err != nil {
		return nil, err
	}
	s.AddGaps(gaps)
	switch status := model.ScanStatus(report.Get("status").Str()); {
	case status == model.StatusError:
		s.Failure = fmt.Errorf("%s: the saved scan failed: %s", address, meta.Get("partialReason").Str())
	case status != model.StatusCompleted && len(s.Gaps) == 0:
		s.AddGap(model.GapMalformed, "status", "the saved scan was not complete, and does not say why")
	}
	s.Saved, err = readSavedFindings(report, s)
	return s, err
}

// readSavedFootprint works it out from the address or the package, for a report that lists no runs.
func readSavedFootprint(report document.Value, p *model.PackageRecord) (model.Footprint, error) {
	var runs []model.Run
	err := decodeSaved(report, "runs", &runs)
	transport := model.TransportKind(report.Get("meta", "transport").Str())
	switch {
	case err != nil || len(runs) > 0:
		return model.PublicFootprint(runs...), err
	case p != nil && p.Registry == "":
		return footprintOfArchive(p.Release()), nil
	case p != nil:
		return model.PublicFootprint(model.PackageRun(p.Release())), nil
	case transport == model.TransportStatic || transport.IsCode():
		return model.Footprint{}, nil
	}
	return config.IdentifyAddress(report.Get("meta", "serverUrl").Str()), nil
}

// readSavedFindings keeps what cannot be found again in the inventory, such as
// missing authentication, or anything if part of the inventory is masked. What was accepted there is open again here.
func readSavedFindings(report document.Value, servers ...*model.Snapshot) ([]model.Finding, error) {
	isWhole := !slices.ContainsFunc(servers, (*model.Snapshot).HoldsMask)
	var open, accepted, kept []model.Finding
	if err := cmp.Or(decodeSaved(report, "findings", &open), decodeSaved(report, "accepted", &accepted)); err != nil {
		return nil, err
	}
	for _, f := range append(open, accepted...) {
		r := findRule(f.Rule)
		fromInventory := r != nil && r.Level == model.EvidenceHeuristic && f.Location.InInventory()
		fromInventories := f.Check == shadowingCheck.Name || f.Check == toxicFlowCheck.Name
		if isWhole && (fromInventory || fromInventories) || f.Check == model.PolicyCheck.Name {
			continue
		}
		f.Why = f.Title
		if f.Check == model.CustomCheck.Name {
			f.Concern = model.CustomCheck.Concern
		}
		f.Shared = f.Location.InInventory() && len(f.Related) > 0 && f.Related[0].Location.InInventory()
		if r != nil {
			f.Why, f.Severity, f.Concern = r.Why, r.Severity, r.Concern // the other host's policy does not travel
		}
		f.Related, f.Trace, f.Aliases = document.OrEmpty(f.Related), document.OrEmpty(f.Trace), document.OrEmpty(f.Aliases)
		kept = append(kept, f)
	}
	return kept, nil
}

func decodeSaved[T any](report document.Value, key string, into *T) error {
	if v := report.Get(key); v.Present() {
		if err := json.Unmarshal([]byte(v.Raw()), into); err != nil {
			return fmt.Errorf("%q is damaged: %w", key, err)
		}
	}
	return nil
}
