// Package saved reads servers from saved JSON: a reply or a list of tools, a report of mcpvet's, or a folder of those.
// It lets a capture from one host be judged on another.
package saved

import (
	"cmp"
	"fmt"

	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// Input is what a saved file or folder holds.
type Input struct {
	Servers  []*model.Snapshot
	Several  bool            // it can hold several servers
	Subset   bool            // it holds only some of a list, so the absence of a server means nothing
	Gaps     []model.Gap     // that belong to no server
	Findings []model.Finding // across servers, from a report
	Agent    *model.AgentSurvey

	shards []model.Shard // the parts that the reports cover
}

// A Reader is given what it needs to know of the rest of the scanner.
type Reader struct {
	// FindRule returns nil if no built-in rule has the id.
	FindRule func(model.RuleID) *model.Rule
	// AcrossServers are the checks that compare the inventories of several servers.
	AcrossServers []model.CheckName
	// Baseline returns the servers of a baseline, or false if the value is none.
	Baseline func(root document.Value, address string) (servers []*model.Snapshot, isBaseline bool, err error)
}

// File reads one file.
func (r Reader) File(path string) (Input, error) {
	file, err := files.Read(path)
	if err != nil {
		return Input{}, err
	}
	return r.Text(file)
}

// Text reads the content of a file, or of standard input if it has no name.
func (r Reader) Text(file *text.File) (Input, error) {
	name := cmp.Or(file.Name, "standard input")
	root, err := document.ParseJSONFile(file, document.ParseServerJSON)
	if err != nil {
		if file.Name == "" {
			err = fmt.Errorf("%s:%w", name, err)
		}
		return Input{}, err
	}
	found, err := r.Value(root, name)
	if err != nil {
		return Input{}, fmt.Errorf("%s: %w", name, err)
	}
	return found, nil
}

// Value tells the saved forms apart. Definitions at the top come first: a server
// chooses the keys of its own reply, and must not be able to pass it off as another form.
func (r Reader) Value(root document.Value, address string) (Input, error) {
	isReply := DescribesServer(root) || root.Get("result").Present()
	if !isReply && root.Get("schemaVersion").Present() {
		return r.readReport(root, address)
	}
	if !isReply {
		if servers, isBaseline, err := r.Baseline(root, address); isBaseline {
			return Input{Servers: servers, Several: len(servers) > 1}, err
		}
	}
	s := model.NewSnapshot(model.TransportStatic, address)
	s.Position = root.Position()
	err := readDescription(s, root)
	return Input{Servers: []*model.Snapshot{s}}, err
}

// Recognises reports whether a value has one of the saved forms.
func Recognises(root document.Value) bool {
	for _, item := range root.Items() {
		return item.Get("inputSchema").Present() || item.Get("jsonrpc").Present() ||
			item.Get("name").Present() && !item.Get("command").Present() && !item.Get("url").Present()
	}
	return IsOwnFormat(root) || DescribesServer(root) || root.Get("result").Present() || root.Get("snapshot").Present()
}

// IsOwnFormat reports whether a value is a report or a baseline of mcpvet's.
func IsOwnFormat(root document.Value) bool {
	return root.Get("baselineVersion").Present() || root.Get("schemaVersion").Present() && root.Get("meta", "scanId").Present()
}
