package saved

import (
	"errors"
	"fmt"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

var errNoServer = errors.New(
	"describes no server: expected a tools/list result, an array of tools, an mcpvet report or baseline, " +
		"or an object with serverInfo, instructions, tools, prompts, resources or resourceTemplates")

// DescribesServer reports whether an object has a list of definitions, or what a server says on opening.
func DescribesServer(v document.Value) bool {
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
		return readArray(s, v)
	case DescribesServer(v):
		return readObject(s, v)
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

// readArray reads a bare array of tools, or of JSON-RPC replies.
func readArray(s *model.Snapshot, array document.Value) error {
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
		return readList(s, model.ListTools, array)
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

func readObject(s *model.Snapshot, object document.Value) error {
	var lists []model.ListKind
	for key, value := range object.Members() {
		kind, isList := listOfKey(key)
		switch {
		case !value.Present() || key == "nextCursor":
		case isList:
			lists = append(lists, kind)
			if err := readList(s, kind, value); err != nil {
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

func readList(s *model.Snapshot, kind model.ListKind, array document.Value) error {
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
