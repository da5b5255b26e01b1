// The SARIF report, within the limits of GitHub code scanning.

package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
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
	Status    model.ScanStatus  `json:"status"`
	Verdict   model.Verdict     `json:"verdict"`
	Judgement model.Headline    `json:"judgement"`
	Summary   model.Summary     `json:"summary"`
	Gaps      []model.ServerGap `json:"gaps"`
	LookedFor []model.AgentKind `json:"lookedFor,omitempty"` // beside servers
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
	ID            model.RuleID `json:"id"`
	Short         sarifText    `json:"shortDescription"`
	Full          sarifText    `json:"fullDescription"`
	Help          sarifText    `json:"help"`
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
	RuleID       model.RuleID      `json:"ruleId"`
	RuleIndex    int               `json:"ruleIndex"`
	Level        string            `json:"level"`
	Message      sarifText         `json:"message"`
	Locations    []sarifLocation   `json:"locations"`
	Related      []sarifLocation   `json:"relatedLocations,omitempty"`
	CodeFlows    []sarifCodeFlow   `json:"codeFlows,omitempty"`
	Fingerprints map[string]string `json:"partialFingerprints"`
	Properties   struct {
		Severity model.Severity    `json:"severity"`
		Kind     model.FindingKind `json:"kind"`
		Server   string            `json:"server,omitempty"`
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
func writeSARIF(w io.Writer, r *model.ScanResult, anchor *text.File) error {
	run := sarifRun{
		ColumnKind: "unicodeCodePoints",
		Results:    []sarifResult{},
		Properties: sarifOutcome{Status: r.Status, Verdict: r.Verdict, Judgement: r.Headline, Summary: r.Summary, Gaps: r.AllGaps()},
	}
	if r.Agent != nil {
		run.Properties.LookedFor = r.Agent.LookedFor
	}
	driver := &run.Tool.Driver
	driver.Name, driver.Version, driver.Rules = "mcpvet", model.ScannerVersion(), []sarifRule{}

	locator := sarifLocator{anchor: anchor, folder: r.Folder, paths: map[string]string{}}
	ruleIndex := map[model.RuleID]int{}
	for s, f := range r.AllFindings() {
		if _, known := ruleIndex[f.Rule]; !known {
			ruleIndex[f.Rule] = len(driver.Rules)
			driver.Rules = append(driver.Rules, newSARIFRule(f))
		}
		result := newSARIFResult(s, apartFromRepository(s, f), &locator)
		result.RuleIndex = ruleIndex[f.Rule]
		run.Results = append(run.Results, result)
	}

	invocation := sarifInvocation{ExecutionSuccessful: r.Status == model.StatusCompleted, Notifications: []sarifNotification{}}
	for i, g := range run.Properties.Gaps {
		run.Properties.Gaps[i].Server = redact.Shown(g.Server, 100)
		text := fmt.Sprintf("Not read (%s) %s: %s", g.Reason,
			strings.TrimSpace(redact.Shown(g.Server, 100)+" "+g.Location), g.Detail)
		invocation.Notifications = append(invocation.Notifications, sarifNotification{"error", sarifMessage(text)})
	}
	for _, sentence := range r.DescribeUncompared() {
		invocation.Notifications = append(invocation.Notifications, sarifNotification{"warning", sarifMessage(sentence)})
	}
	if total := len(run.Results); total > sarifMostResults {
		slices.SortStableFunc(run.Results,
			func(a, b sarifResult) int { return cmp.Compare(b.Properties.Severity, a.Properties.Severity) })
		run.Results = run.Results[:sarifMostResults]
		text := fmt.Sprintf("Only the %d most severe of %d findings are listed: GitHub refuses more.", sarifMostResults, total)
		invocation.Notifications = append(invocation.Notifications, sarifNotification{"warning", sarifMessage(text)})
	}
	run.Invocations = []sarifInvocation{invocation}
	return document.WriteJSON(w, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func sarifLevel(s model.Severity) string {
	return [...]string{"note", "note", "warning", "error", "error"}[s]
}

func newSARIFRule(f model.Finding) sarifRule {
	ruleText := func(content string) sarifText {
		return sarifText{text.Clip(sarifMessage(cmp.Or(content, f.Title, string(f.Rule))).Text, sarifLongestRuleText)}
	}
	r := sarifRule{ID: f.Rule, Short: ruleText(text.Capitalise(f.Title)), Full: ruleText(f.Why), Help: ruleText(f.Remediation)}
	r.Configuration.Level = sarifLevel(f.Severity)
	// GitHub has no security severity for a plain note: it must be above zero.
	r.Properties.Severity = [...]string{"", "2.0", "5.5", "8.0", "9.5"}[f.Severity]
	r.Properties.Precision = "high"
	if f.EvidenceLevel == model.EvidenceHeuristic && f.Severity < model.SeverityHigh {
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

func newSARIFResult(s *model.Snapshot, f model.Finding, locator *sarifLocator) sarifResult {
	// GitHub shows the first sentence as the title.
	content := text.Capitalise(f.Title) + "."
	if f.Subject != "" {
		content = f.Subject + ": " + f.Title + "."
	}
	if f.Evidence != "" {
		content += ` Evidence: "` + f.Evidence + `".`
	}
	content += " " + f.Detail
	if f.Location.String() != "" && !f.Location.InAgentFiles() {
		content += " At " + f.Location.String() + "."
	}
	result := sarifResult{
		RuleID: f.Rule, Level: sarifLevel(f.Severity),
		Locations:    []sarifLocation{locator.locate(s, f.Position)},
		Fingerprints: map[string]string{"mcpvet/v1": f.Fingerprint},
	}
	// GitHub tells alerts apart by this key. Its upload action computes it from the file, and warns of any
	// other value, so it is given only where there is no file.
	if strings.HasPrefix(result.Locations[0].Physical.Artifact.URI, pseudoFolder) {
		result.Fingerprints["primaryLocationLineHash"] = f.Fingerprint + ":1"
	}
	result.Properties.Severity, result.Properties.Kind = f.Severity, f.Kind
	if s != nil {
		result.Properties.Server = s.Title()
		content += fmt.Sprintf(" Server: %s (%s).", s.Title(), text.Clip(s.Address, 300))
	}
	result.Message = sarifMessage(content)
	for i, other := range f.Related[:min(len(f.Related), sarifMostRelated)] {
		location := locator.locate(s, other.Position)
		location.ID = i + 1
		location.Message = sarifMessage(strings.TrimSpace(other.Server + " " + other.Subject + " " + other.Location.String()))
		result.Related = append(result.Related, location)
	}
	if len(f.Trace) > 0 {
		var flow sarifThreadFlow
		for _, step := range f.Trace {
			location := locator.locate(s, step.Position)
			location.Message = sarifMessage(step.Note)
			flow.Locations = append(flow.Locations, sarifFlowStep{location})
		}
		result.CodeFlows = []sarifCodeFlow{{[]sarifThreadFlow{flow}}}
	}
	return result
}

// sarifMessage keeps server text from forming a link or a placeholder.
func sarifMessage(content string) sarifText {
	content = strings.ReplaceAll(text.Visible(content), "](", "] (")
	return sarifText{strings.ReplaceAll(strings.ReplaceAll(content, "{", "{{"), "}", "}}")}
}
