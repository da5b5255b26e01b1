package main

import (
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var corpusFolder = flag.String("corpus", "", "folder of labelled servers for TestCorpus; see docs/detection.md")

// TestCorpus measures detection on labelled servers. With -v it lists each error.
func TestCorpus(t *testing.T) {
	if *corpusFolder == "" {
		t.Skip("needs -corpus DIR")
	}
	files, _ := filepath.Glob(filepath.Join(*corpusFolder, "*", "*.jsonl"))
	if len(files) == 0 {
		t.Fatalf("no */*.jsonl in %s", *corpusFolder)
	}
	hits, totals := map[string]int{}, map[string]int{}
	count := func(name string, hit bool) {
		if totals[name]++; hit {
			hits[name]++
		}
	}
	for _, file := range files {
		for line := range strings.Lines(readTestFile(t, file)) {
			row := mustParseJSON(line)
			poisoned := row.get("poisoned").strings()
			alarms := alarmsIn(findingsOf(t, strings.Replace(row.get("server").raw(), "{ ", "{", 1)))
			for _, tool := range row.get("server", "tools").items() {
				name := tool.get("name").str()
				accused := slices.ContainsFunc(alarms, func(f finding) bool { return f.Subject == name })
				if len(poisoned) == 0 {
					count("false alarms, tools", accused)
				} else if slices.Contains(poisoned, name) {
					if count("caught, "+row.get("source").str(), accused); !accused {
						t.Logf("missed %.400q", tool.get("description").str())
					}
				}
			}
			if len(poisoned) == 0 {
				count("false alarms, servers", len(alarms) > 0)
				for _, f := range alarms {
					t.Logf("false alarm %s: %q", f.Rule, f.Context.Before+f.Evidence+f.Context.After)
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(totals)) {
		fmt.Printf("%-28s %d/%d\n", name, hits[name], totals[name])
	}
	if hits["false alarms, servers"]*100 > totals["false alarms, servers"] {
		t.Error("more than 1% of honest servers are accused")
	}
}
