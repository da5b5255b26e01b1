package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
)

// What GitHub code scanning takes.
const (
	sarifMostResults     = 25_000
	sarifMostRelated     = 10
	sarifLongestRuleText = 1000
)

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name    string      `json:"name"`
			Version string      `json:"version"`
			Rules   []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	ColumnKind  string            `json:"columnKind"`
	Invocations []sarifInvocation `json:"invocations"`
	Results     []sarifResult     `json:"results"`
	Properties  sarifOutcome      `json:"properties"`
}

type sarifOutcome struct {
	Status  scanStatus  `json:"status"`
	Verdict verdict     `json:"verdict"`
	Summary summary     `json:"summary"`
	Gaps    []serverGap `json:"gaps"`
}

type sarifInvocation struct {
	ExecutionSuccessful bool                `json:"executionSuccessful"`
	Notifications       []sarifNotification `json:"toolExecutionNotifications"`
}

type sarifNotification struct {
	Level   string    `json:"level"`
	Message sarifText `json:"message"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifRule struct {
	ID            ruleID    `json:"id"`
	Short         sarifText `json:"shortDescription"`
	Full          sarifText `json:"fullDescription"`
	Help          sarifText `json:"help"`
	Configuration struct {
		Level string `json:"level"`
	} `json:"defaultConfiguration"`
	Properties struct {
		Tags      []string `json:"tags"`
		Precision string   `json:"precision"`
		Severity  string   `json:"security-severity,omitempty"`
	} `json:"properties"`
}

type sarifResult struct {
	RuleID       ruleID            `json:"ruleId"`
	RuleIndex    int               `json:"ruleIndex"`
	Level        string            `json:"level"`
	Message      sarifText         `json:"message"`
	Locations    []sarifLocation   `json:"locations"`
	Related      []sarifLocation   `json:"relatedLocations,omitempty"`
	CodeFlows    []sarifCodeFlow   `json:"codeFlows,omitempty"`
	Fingerprints map[string]string `json:"partialFingerprints"`
	Properties   struct {
		Severity severity    `json:"severity"`
		Kind     findingKind `json:"kind"`
		Server   string      `json:"server,omitempty"`
	} `json:"properties"`
}

type sarifLocation struct {
	ID       int `json:"id,omitempty"`
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region sarifRegion `json:"region"`
	} `json:"physicalLocation"`
	Message sarifText `json:"message,omitzero"`
}

type sarifRegion struct {
	StartLine   int `json:"startLine"`
	StartColumn int `json:"startColumn"`
	EndLine     int `json:"endLine"`
	EndColumn   int `json:"endColumn"`
}

type sarifCodeFlow struct {
	ThreadFlows []sarifThreadFlow `json:"threadFlows"`
}

type sarifThreadFlow struct {
	Locations []sarifFlowStep `json:"locations"`
}

type sarifFlowStep struct {
	Location sarifLocation `json:"location"`
}

// writeSARIF writes one run, however many servers there are: GitHub takes only 20.
func writeSARIF(w io.Writer, r *scanResult, anchor *textFile) error {
	run := sarifRun{
		ColumnKind: "unicodeCodePoints",
		Results:    []sarifResult{},
		Properties: sarifOutcome{r.status, r.verdict, r.summary, r.allGaps()},
	}
	driver := &run.Tool.Driver
	driver.Name, driver.Version, driver.Rules = "mcpvet", scannerVersion(), []sarifRule{}

	locator := sarifLocator{anchor: anchor, paths: map[string]string{}}
	ruleIndex := map[ruleID]int{}
	for s, f := range r.allFindings() {
		if _, known := ruleIndex[f.Rule]; !known {
			ruleIndex[f.Rule] = len(driver.Rules)
			driver.Rules = append(driver.Rules, newSARIFRule(f))
		}
		result := newSARIFResult(s, apartFromRepository(s, f), &locator)
		result.RuleIndex = ruleIndex[f.Rule]
		run.Results = append(run.Results, result)
	}

	invocation := sarifInvocation{ExecutionSuccessful: r.status == statusCompleted, Notifications: []sarifNotification{}}
	for i, g := range run.Properties.Gaps {
		run.Properties.Gaps[i].Server = forPeople(g.Server, 100)
		text := fmt.Sprintf("Not read (%s) %s: %s", g.Reason, strings.TrimSpace(forPeople(g.Server, 100)+" "+g.Location), g.Detail)
		invocation.Notifications = append(invocation.Notifications, sarifNotification{"error", sarifMessage(text)})
	}
	if total := len(run.Results); total > sarifMostResults {
		slices.SortStableFunc(run.Results, func(a, b sarifResult) int { return cmp.Compare(b.Properties.Severity, a.Properties.Severity) })
		run.Results = run.Results[:sarifMostResults]
		text := fmt.Sprintf("Only the %d most severe of %d findings are listed: GitHub refuses more.", sarifMostResults, total)
		invocation.Notifications = append(invocation.Notifications, sarifNotification{"warning", sarifMessage(text)})
	}
	run.Invocations = []sarifInvocation{invocation}
	return writeJSON(w, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func (s severity) sarifLevel() string {
	return [...]string{"note", "note", "warning", "error", "error"}[s]
}

func newSARIFRule(f finding) sarifRule {
	ruleText := func(text string) sarifText {
		return sarifText{clip(sarifMessage(cmp.Or(text, f.Title, string(f.Rule))).Text, sarifLongestRuleText)}
	}
	r := sarifRule{ID: f.Rule, Short: ruleText(capitalise(f.Title)), Full: ruleText(f.why), Help: ruleText(f.Remediation)}
	r.Configuration.Level = f.Severity.sarifLevel()
	// GitHub has no security severity for a plain note: it must be above zero.
	r.Properties.Severity = [...]string{"", "2.0", "5.5", "8.0", "9.5"}[f.Severity]
	r.Properties.Precision = "high"
	if f.EvidenceLevel == evidenceHeuristic && f.Severity < severityHigh {
		r.Properties.Precision = "medium"
	}
	tags := []string{string(f.Kind), string(f.Check), "security"}
	if f.CWE != "" {
		tags = append(tags, "external/cwe/"+strings.ToLower(f.CWE))
	}
	if f.OWASP != "" {
		tags = append(tags, "external/owasp/"+strings.ToLower(f.OWASP))
	}
	slices.Sort(tags)
	r.Properties.Tags = slices.Compact(tags)
	return r
}

func capitalise(text string) string {
	first := skipRunes(text, 0, 1)
	return strings.ToUpper(text[:first]) + text[first:]
}

func newSARIFResult(s *snapshot, f finding, locator *sarifLocator) sarifResult {
	// GitHub shows the first sentence as the title.
	text := capitalise(f.Title) + "."
	if f.Subject != "" {
		text = f.Subject + ": " + f.Title + "."
	}
	if f.Evidence != "" {
		text += ` Evidence: "` + f.Evidence + `".`
	}
	text += " " + f.Detail
	if f.Location != "" {
		text += " At " + f.Location + "."
	}
	result := sarifResult{
		RuleID: f.Rule, Level: f.Severity.sarifLevel(),
		Locations:    []sarifLocation{locator.locate(s, f.Position)},
		Fingerprints: map[string]string{"primaryLocationLineHash": f.Fingerprint + ":1", "mcpvet/v1": f.Fingerprint},
	}
	result.Properties.Severity, result.Properties.Kind = f.Severity, f.Kind
	if s != nil {
		result.Properties.Server = serverTitle(s)
		text += fmt.Sprintf(" Server: %s (%s).", serverTitle(s), clip(s.address, 300))
	}
	result.Message = sarifMessage(text)
	for i, other := range f.Related[:min(len(f.Related), sarifMostRelated)] {
		location := locator.locate(s, other.Position)
		location.ID = i + 1
		location.Message = sarifMessage(strings.TrimSpace(other.Server + " " + other.Subject + " " + other.Location))
		result.Related = append(result.Related, location)
	}
	if len(f.Trace) > 0 {
		var flow sarifThreadFlow
		for _, step := range f.Trace {
			location := locator.locate(s, step.position)
			location.Message = sarifMessage(step.Note)
			flow.Locations = append(flow.Locations, sarifFlowStep{location})
		}
		result.CodeFlows = []sarifCodeFlow{{[]sarifThreadFlow{flow}}}
	}
	return result
}

// sarifMessage keeps server text from forming a link or a placeholder.
func sarifMessage(text string) sarifText {
	text = strings.ReplaceAll(visible(text), "](", "] (")
	return sarifText{strings.ReplaceAll(strings.ReplaceAll(text, "{", "{{"), "}", "}}")}
}
