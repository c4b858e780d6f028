package report

import (
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/cli/manifest"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/version"
)

// The part of SARIF 2.1.0 that Usher writes.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name    string      `json:"name"`
				Version string      `json:"version"`
				Rules   []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		ColumnKind  string            `json:"columnKind"`
		Results     []sarifResult     `json:"results"`
		Properties  summary           `json:"properties"`
	}
	sarifRule struct {
		ID              string    `json:"id"`
		Description     sarifText `json:"shortDescription"`
		FullDescription sarifText `json:"fullDescription"`
		Help            sarifText `json:"help"`
		Configuration   struct {
			Level string `json:"level"`
		} `json:"defaultConfiguration"`
	}
	sarifInvocation struct {
		Successful    bool          `json:"executionSuccessful"`
		Notifications []sarifResult `json:"toolExecutionNotifications,omitempty"`
	}
	// sarifResult is a notification when it names no rule.
	sarifResult struct {
		RuleID    string          `json:"ruleId,omitempty"`
		RuleIndex *int            `json:"ruleIndex,omitempty"`
		Level     string          `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations,omitempty"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				Line      int `json:"startLine"`
				Column    int `json:"startColumn"`
				EndLine   int `json:"endLine"`
				EndColumn int `json:"endColumn"`
			} `json:"region"`
		} `json:"physicalLocation"`
		Logical []sarifLogical `json:"logicalLocations,omitempty"`
	}
	sarifLogical struct {
		Name string `json:"fullyQualifiedName"`
		Kind string `json:"kind"`
	}
)

// WriteSARIF writes a SARIF 2.1.0 log. Errors, notes and what is unchecked are its tool notifications.
func (r *Report) WriteSARIF(out io.Writer) error {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Properties: r.summary()}
	driver := &run.Tool.Driver
	driver.Name = "usher"
	driver.Version, _ = version.Get()
	indexes := map[*finding.Rule]*int{}
	for _, e := range r.entries() {
		if indexes[e.Rule] == nil {
			indexes[e.Rule] = new(len(driver.Rules))
			rule := sarifRule{
				ID: e.Rule.ID, Description: sarifText{firstSentence(e.Rule.Summary)},
				FullDescription: sarifText{e.Rule.Summary}, Help: sarifText{e.Rule.Remedy},
			}
			rule.Configuration.Level = level(e.Rule.Default == v1alpha1.ActionDeny)
			driver.Rules = append(driver.Rules, rule)
		}
		location := sarifLocationOf(e.place())
		location.Logical = []sarifLogical{{Name: e.object.String(), Kind: "resource"}}
		run.Results = append(run.Results, sarifResult{
			RuleID: e.Rule.ID, RuleIndex: indexes[e.Rule], Level: level(r.fails(e.Finding)),
			Message:   sarifMessage(e.subject() + ": " + e.Field + ": " + e.Message),
			Locations: []sarifLocation{location},
		})
	}
	var changes []manifest.Problem
	for _, change := range r.trafficChanges() {
		changes = append(changes, manifest.Problem{Message: change.line()})
	}
	run.Invocations = []sarifInvocation{{
		Successful: r.Outcome() != Undecided,
		Notifications: slices.Concat(sarifNotifications("error", r.Errors), sarifNotifications("warning", r.causes()),
			sarifNotifications("warning", changes), sarifNotifications("note", r.details()),
			sarifNotifications("note", r.Notes)),
	}}
	const schema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
	return writeJSON(out, sarifLog{Schema: schema, Version: "2.1.0", Runs: []sarifRun{run}})
}

// level is a finding's severity, which SARIF and GitHub name alike.
func level(fails bool) string {
	if fails {
		return "error"
	}
	return "warning"
}

// sarifMessage breaks up "](", as viewers make a link of [text](target) even in plain text.
func sarifMessage(text string) sarifText {
	return sarifText{strings.ReplaceAll(Plain(text), "](", `\] (`)}
}

func sarifNotifications(level string, problems []manifest.Problem) []sarifResult {
	notifications := make([]sarifResult, len(problems))
	for i, problem := range problems {
		notifications[i] = sarifResult{Level: level, Message: sarifMessage(problem.Message)}
		if problem.File != "" {
			notifications[i].Locations = []sarifLocation{sarifLocationOf(problem.Position)}
		}
	}
	return notifications
}

func sarifLocationOf(at manifest.Position) sarifLocation {
	var location sarifLocation
	at = inRepository(at)
	uri := url.URL{Path: at.File}
	if filepath.IsAbs(filepath.FromSlash(at.File)) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	location.Physical.Artifact.URI = uri.String()
	region := &location.Physical.Region
	region.Line = at.Line
	region.Column = at.Column
	region.EndLine = at.Line
	region.EndColumn = at.Column + max(at.Width, 1)
	return location
}

func firstSentence(text string) string {
	if sentence, _, more := strings.Cut(text, ". "); more {
		return sentence + "."
	}
	return text
}
