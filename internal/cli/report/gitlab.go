package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"

	"ingress-usher.io/usher/internal/cli/manifest"
)

type codeQualityIssue struct {
	Description string `json:"description"`
	Check       string `json:"check_name"`
	Fingerprint string `json:"fingerprint"`
	Severity    string `json:"severity"`
	Location    struct {
		Path  string `json:"path"`
		Lines struct {
			Begin int `json:"begin"`
		} `json:"lines"`
	} `json:"location"`
}

// WriteCodeQuality writes GitLab's Code Quality report.
func (r *Report) WriteCodeQuality(out io.Writer) error {
	var issues []codeQualityIssue
	seen := map[string]int{}
	// A fingerprint has no line and no list index, so that GitLab knows a finding again after an edit above it.
	add := func(check, severity, text, identity string, at manifest.Position) {
		at = inRepository(at)
		identity = fmt.Sprint([]string{at.File, check, identity})
		seen[identity]++
		issue := codeQualityIssue{
			Description: Plain(text), Check: check, Severity: severity,
			Fingerprint: fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, identity, seen[identity]))),
		}
		issue.Location.Path, issue.Location.Lines.Begin = at.File, at.Line
		issues = append(issues, issue)
	}
	for _, e := range r.entries() {
		severity := "minor"
		if r.fails(e.Finding) {
			severity = "blocker"
		} else if e.WouldDeny {
			severity = "major"
		}
		add(e.Rule.ID, severity, e.subject()+": "+e.Field+": "+e.Message, e.subject()+e.Key, e.place())
	}
	for _, change := range r.trafficChanges() {
		severity := "minor"
		if change.isOneOf(r.FailOn) {
			severity = "blocker"
		}
		add("traffic", severity, change.line(), change.line(), manifest.Position{File: "."})
	}
	for _, problem := range r.Errors {
		problem.File = cmp.Or(problem.File, ".")
		add("error", "critical", problem.Message, problem.Message, problem.Position)
	}
	for _, cause := range r.causes() {
		severity := "info"
		if r.Strict {
			severity = "critical"
		}
		add("unchecked", severity, cause.Message+" "+r.Summary(), "", cause.Position)
	}
	return writeJSON(out, issues)
}
