package report

import (
	"fmt"
	"strings"

	"ingress-usher.io/usher/internal/finding"
)

type summary struct {
	Checked  int `json:"checked"`
	Refused  int `json:"refused"`
	Denials  int `json:"denials"`
	Warnings int `json:"warnings"`
	Errors   int `json:"errors"`
	// Routes are those among Checked.
	Routes    int `json:"routes"`
	Unchecked int `json:"unchecked"`
	Existing  int `json:"existing,omitzero"`
	// WouldDeny counts the warnings, and WouldRefuse the objects, that only "enforcement: Warn" lets pass.
	WouldDeny   int `json:"wouldDeny,omitzero"`
	WouldRefuse int `json:"wouldRefuse,omitzero"`
}

func (r *Report) summary() summary {
	s := summary{Checked: len(r.Results), Errors: len(r.Errors), Unchecked: len(r.Unchecked)}
	s.Existing = len(entriesOf(r.Existing))
	for i := range r.Results {
		if r.Results[i].IsRoute {
			s.Routes++
		}
		before := s
		for j := range r.Results[i].Findings {
			if r.Results[i].Findings[j].Denies() {
				s.Denials++
			} else {
				s.Warnings++
			}
			if r.Results[i].Findings[j].WouldDeny {
				s.WouldDeny++
			}
		}
		if s.Denials > before.Denials {
			s.Refused++
		} else if s.WouldDeny > before.WouldDeny {
			s.WouldRefuse++
		}
	}
	return s
}

// Summary is the run in one line.
func (r *Report) Summary() string {
	s := r.summary()
	parts := []string{"no problems"}
	switch {
	case s.Denials > 0:
		parts = []string{fmt.Sprintf("%d would be refused (%s)", s.Refused, finding.Count(s.Denials, "problem"))}
	case s.WouldDeny > 0:
		parts = nil
	case s.Warnings+s.Errors+s.Unchecked+s.Existing+len(r.trafficChanges()) > 0:
		parts = []string{"none refused"}
	}
	if s.WouldRefuse > 0 {
		parts = append(parts, fmt.Sprintf("%d would be refused without enforcement: Warn", s.WouldRefuse))
	}
	if s.Warnings > 0 {
		warnings := finding.Count(s.Warnings, "warning")
		if r.WarningsAsErrors {
			warnings += " (fatal under --warnings-as-errors)"
		}
		parts = append(parts, warnings)
	}
	if s.Existing > 0 {
		parts = append(parts, finding.Count(s.Existing, "finding")+" that "+Plain(r.Since)+" has too")
	}
	line := "Checked " + s.what() + ": " + strings.Join(parts, ", ") + "."
	if r.Traffic != nil {
		line += " " + r.Traffic.summary()
	}
	if s.Unchecked > 0 {
		line += " Could not check " + finding.Count(s.Unchecked, "thing") + "."
	}
	switch {
	case s.Errors > 0:
		line += " No verdict, because of " + finding.Count(s.Errors, "error") + "."
	case r.Strict && s.Unchecked > 0:
		line += " No verdict under --strict."
	}
	return line
}

func (s summary) what() string {
	if s.Checked == s.Routes {
		return finding.Count(s.Routes, "route")
	}
	return finding.Count(s.Routes, "route") + " and " + finding.Count(s.Checked-s.Routes, "other object")
}
