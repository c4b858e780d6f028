package report

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"ingress-usher.io/usher/internal/cli/manifest"
)

// WriteGitHub writes workflow commands that annotate a pull request, then the summary.
func (r *Report) WriteGitHub(out io.Writer) error {
	p := newPrinter(out, false)
	// Plain has removed line ends, which leaves the characters that these escape.
	data := strings.NewReplacer("%", "%25")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	annotate := func(command, title string, at manifest.Position, text string) {
		place := ""
		if at.File != "" && at.File != manifest.StdinName {
			place = "file=" + property.Replace(Plain(filepath.ToSlash(at.File))) + ","
			if at.Line > 0 {
				place += fmt.Sprintf("line=%d,col=%d,", at.Line, at.Column)
			}
		} else if at.File != "" {
			text = at.String() + ": " + text
		}
		_, _ = fmt.Fprintf(p, "::%s %stitle=%s::%s\n", command, place, property.Replace(title),
			data.Replace(Plain(text)))
	}
	for _, e := range r.entries() {
		annotate(level(r.fails(e.Finding)), e.Rule.ID, e.At, e.text())
	}
	for _, change := range r.trafficChanges() {
		annotate(level(change.isOneOf(r.FailOn)), "traffic", manifest.Position{}, change.line())
	}
	if r.Verbose {
		for _, aside := range slices.Concat(r.Notes, r.details()) {
			annotate("notice", "usher", aside.Position, aside.Message)
		}
	}
	for _, cause := range r.causes() {
		annotate("notice", "usher", manifest.Position{}, cause.Message)
	}
	for _, problem := range r.Errors {
		annotate("error", "usher", problem.Position, problem.Message)
	}
	p.linef("%s", r.Summary())
	return p.Flush()
}
