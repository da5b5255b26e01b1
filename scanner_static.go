package main

import (
	"errors"
	"fmt"
	"os"

	"mcpvet/internal/files"
	"mcpvet/internal/model"
	"mcpvet/internal/saved"
	"mcpvet/internal/text"
)

// savedInput reads saved JSON of every form.
func savedInput() saved.Reader {
	return saved.Reader{
		FindRule: findRule, Baseline: serversOfBaseline,
		AcrossServers: []model.CheckName{shadowingCheck.Name, toxicFlowCheck.Name},
	}
}

// collectStatic reads saved JSON: standard input, a file, or a folder of files.
func collectStatic(req *scanRequest) (collection, error) {
	if req.document.Present() {
		return collectionOf(savedInput().Value(req.document, "request"))
	}
	if req.target.Content != nil {
		return collectionOf(savedInput().Text(req.target.Content))
	}
	if req.path == "-" {
		content, err := files.ReadText(req.input, 0)
		if err != nil {
			return collection{}, files.Error("standard input", err)
		}
		return collectionOf(savedInput().Text(&text.File{Text: content}))
	}
	if info, err := os.Stat(req.path); err == nil && info.IsDir() {
		return collectionOf(savedInput().Folder(req.path))
	}
	return collectionOf(savedInput().File(req.path))
}

func collectShadowFolder(dir string) (collection, error) {
	if info, err := os.Stat(dir); err != nil {
		return collection{}, files.Error(dir, err)
	} else if !info.IsDir() {
		return collection{}, fmt.Errorf("%s: not a folder; -static compares the servers of one file", dir)
	}
	return collectionOf(savedInput().Folder(dir))
}

func collectionOf(in saved.Input, err error) (collection, error) {
	return collection{
		servers: in.Servers, several: in.Several, subset: in.Subset, gaps: in.Gaps, saved: in.Findings,
		agent: agentFiles{survey: in.Agent},
	}, err
}

// readEarlier reads what -diff names: a baseline, a JSON report, or a folder of reports.
func readEarlier(path string) (*baseline, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		found, err := savedInput().Folder(path)
		return baselineOfReports(files.DisplayPath(path), found), err
	}
	file, err := files.Read(path)
	if err != nil {
		return nil, err
	}
	b, err := parseBaselineFile(file)
	if errors.Is(err, errIsReport) {
		found, err := savedInput().Text(file)
		if err == nil && !found.Several {
			err = found.Servers[0].Failure
		}
		return baselineOfReports(file.Name, found), err
	}
	return b, err
}
