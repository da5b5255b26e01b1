package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

var errNoServer = errors.New("describes no server: expected a tools/list result, an array of tools, an mcpvet report or baseline, " +
	"or an object with serverInfo, instructions, tools, prompts, resources or resourceTemplates")

// collectStatic reads saved JSON: standard input, a file, or a folder of files.
func collectStatic(req *scanRequest) (collection, error) {
	if req.document.present() {
		return readStaticValue(req.document, "request")
	}
	if req.path == "-" {
		text, err := readText(req.input, 0)
		if err != nil {
			return collection{}, fileError("standard input", err)
		}
		return readStatic(&textFile{text: text})
	}
	if info, err := os.Stat(req.path); err == nil && info.IsDir() {
		return readStaticFolder(req.path)
	}
	return readStaticFile(req.path)
}

func collectShadowFolder(dir string) (collection, error) {
	if info, err := os.Stat(dir); err != nil {
		return collection{}, fileError(dir, err)
	} else if !info.IsDir() {
		return collection{}, fmt.Errorf("%s: not a folder; -static compares the servers of one file", dir)
	}
	return readStaticFolder(dir)
}

func readStaticFile(path string) (collection, error) {
	file, err := readTextFile(path)
	if err != nil {
		return collection{}, err
	}
	return readStatic(file)
}

// readStaticFolder reads every .json file below dir. One that cannot be read is a gap.
func readStaticFolder(dir string) (collection, error) {
	all := collection{several: true}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(dir, name)
		switch {
		case err != nil:
			all.gaps = append(all.gaps, gap{gapUnreadable, displayPath(path), fileError(path, err).Error()})
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules"):
			return fs.SkipDir
		case !entry.IsDir() && strings.EqualFold(filepath.Ext(name), ".json"):
			all.addStaticFile(path, strings.TrimSuffix(name, filepath.Ext(name)))
		}
		return nil
	})
	switch {
	case err != nil:
		return collection{}, err
	case len(all.merged) > 0:
		all.mergeShards(dir)
	case len(all.servers) == 0 && len(all.gaps) > 0:
		return collection{}, fmt.Errorf("%s: no file in it could be read: %s", dir, all.gaps[0].Detail)
	case len(all.servers) == 0:
		return collection{}, fmt.Errorf("%s: there is no .json file in this folder", dir)
	}
	makeNamesUnique(all.servers)
	return all, nil
}

func (c *collection) addStaticFile(path, fallbackName string) {
	var one collection
	info, err := os.Stat(path)
	switch {
	case err != nil:
		err = fileError(path, err)
	case !info.Mode().IsRegular(): // opening a pipe would wait for ever
		err = fmt.Errorf("%s: not a regular file", path)
	default:
		one, err = readStaticFile(path)
	}
	if err != nil {
		c.gaps = append(c.gaps, gap{gapUnreadable, displayPath(path), err.Error()})
	}
	for _, s := range one.servers {
		s.name = cmp.Or(s.label(), fallbackName)
	}
	c.servers, c.gaps, c.saved = append(c.servers, one.servers...), append(c.gaps, one.gaps...), append(c.saved, one.saved...)
	c.merged = append(c.merged, one.merged...)
}

// makeNamesUnique adds the address to each name that several servers claim.
func makeNamesUnique(servers []*snapshot) {
	claims := map[string]int{}
	for _, s := range servers {
		claims[s.name]++
	}
	for _, s := range servers {
		if claims[s.name] > 1 {
			s.name += " (" + s.address + ")"
		}
	}
}

func readStatic(file *textFile) (collection, error) {
	name := cmp.Or(file.name, "standard input")
	root, err := parseJSONFile(file, parseServerJSON)
	if err != nil {
		if file.name == "" {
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
func readStaticValue(root jsonValue, address string) (collection, error) {
	isReply := describesServer(root) || root.get("result").present()
	if !isReply && root.get("schemaVersion").present() {
		return readSavedReport(root, address)
	}
	if !isReply && isBaseline(root) {
		return readStaticBaseline(root, address)
	}
	s := newSnapshot(transportStatic, address)
	s.position = root.position()
	err := readDescription(s, root)
	return collection{servers: []*snapshot{s}}, err
}

func readStaticBaseline(root jsonValue, address string) (collection, error) {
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
			s.name = record.Name
		}
		found.servers = append(found.servers, s)
	}
	return found, nil
}

func describesServer(v jsonValue) bool {
	for key, value := range v.members() {
		if _, isList := listOfKey(key); value.present() && (isList || key == "serverInfo" || key == "instructions") {
			return true
		}
	}
	return false
}

// listOfKey ignores case, as clients written in Go do.
func listOfKey(key string) (listKind, bool) {
	for _, kind := range listKinds {
		if strings.EqualFold(key, kind.key()) {
			return kind, true
		}
	}
	return 0, false
}

func readDescription(s *snapshot, v jsonValue) error {
	switch {
	case v.kind() == jsonArray:
		return readStaticArray(s, v)
	case describesServer(v):
		return readStaticObject(s, v)
	case v.get("result").present():
		for key, result := range v.members() {
			if strings.EqualFold(key, "result") {
				if err := readDescription(s, result); err != nil {
					return err
				}
			}
		}
		return nil
	case v.get("error").present():
		return fmt.Errorf("holds an error reply, not a description of a server: %s", clip(s.secrets.hideAll(v.get("error").raw()), 200))
	case v.get("mcpServers").present() || v.get("servers").kind() == jsonObject:
		return errors.New("describes no server: it is a client's configuration, not a saved reply; scan it with -config")
	}
	return errNoServer
}

// readStaticArray reads a bare array of tools, or of JSON-RPC replies.
func readStaticArray(s *snapshot, array jsonValue) error {
	var items, tools, replies int
	for _, item := range array.items() {
		items++
		if item.get("name").present() || item.get("description").present() || item.get("inputSchema").present() {
			tools++
		} else if item.get("jsonrpc").present() {
			replies++
		}
	}
	if tools > 0 {
		return readStaticList(s, listTools, array)
	}
	if replies == 0 || replies < items {
		return errNoServer
	}
	for _, reply := range array.items() {
		if err := readDescription(s, reply); err != nil {
			return err
		}
	}
	return nil
}

func readStaticObject(s *snapshot, object jsonValue) error {
	var lists []listKind
	for key, value := range object.members() {
		kind, isList := listOfKey(key)
		switch {
		case !value.present() || key == "nextCursor":
		case isList:
			lists = append(lists, kind)
			if err := readStaticList(s, kind, value); err != nil {
				return err
			}
		case key == "serverInfo" && value.kind() != jsonObject:
			return errors.New(`"serverInfo" is not an object`)
		case key == "protocolVersion":
			s.revision = value.str()
		default:
			s.opened = s.opened || key == "serverInfo" || key == "instructions"
			s.setOpeningField(key, value)
		}
	}
	if object.get("nextCursor").present() {
		for _, kind := range lists {
			s.lists[kind].complete = false
			s.addGap(gapMorePages, kind.key(), "this is one page of a longer list (it has a nextCursor); capture the whole server with mcpvet -format json")
		}
	}
	return nil
}

func readStaticList(s *snapshot, kind listKind, array jsonValue) error {
	if array.kind() != jsonArray {
		return fmt.Errorf("%q is not an array", kind.key())
	}
	for _, item := range array.items() {
		if !s.addDefinition(kind, definition{value: item}) {
			return nil
		}
	}
	s.lists[kind].complete = true
	return nil
}
