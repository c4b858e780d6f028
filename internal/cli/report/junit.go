package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"ingress-usher.io/usher/internal/cli/manifest"
)

type (
	junitCounts struct {
		Name     string `xml:"name,attr"`
		Tests    int    `xml:"tests,attr"`
		Failures int    `xml:"failures,attr"`
		Errors   int    `xml:"errors,attr"`
		Skipped  int    `xml:"skipped,attr,omitempty"`
	}
	junitSuites struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suite junitSuite `xml:"testsuite"`
	}
	junitSuite struct {
		junitCounts
		Cases []junitCase `xml:"testcase"`
		Notes string      `xml:"system-out,omitempty"`
	}
	junitCase struct {
		Name    string        `xml:"name,attr"`
		Class   string        `xml:"classname,attr"`
		File    string        `xml:"file,attr,omitempty"`
		Failure *junitProblem `xml:"failure"`
		Error   *junitProblem `xml:"error"`
		Skipped *junitProblem `xml:"skipped"`
		Output  string        `xml:"system-out,omitempty"`
	}
	junitProblem struct {
		Message string `xml:"message,attr"`
		Type    string `xml:"type,attr"`
		Text    string `xml:",chardata"`
	}
)

// WriteJUnit writes a test case for each object, each change in traffic and
// each error, and a skipped one for each thing that is unchecked.
func (r *Report) WriteJUnit(out io.Writer) error {
	suite := junitSuite{junitCounts: junitCounts{Name: "usher", Errors: len(r.Errors), Skipped: len(r.Unchecked)}}
	for i := range r.Results {
		suite.Cases = append(suite.Cases, r.junitCase(&r.Results[i]))
	}
	for _, change := range r.trafficChanges() {
		suite.Cases = append(suite.Cases, r.junitCaseOfChange(&change))
	}
	for _, testCase := range suite.Cases {
		if testCase.Failure != nil {
			suite.Failures++
		}
	}
	for _, problem := range r.Errors {
		suite.Cases = append(suite.Cases, junitCase{
			Name: Plain(cmp.Or(problem.String(), "input")), Class: Plain(cmp.Or(problem.File, "usher")),
			File: Plain(problem.File),
			Error: &junitProblem{
				Message: Plain(problem.Message), Type: "error", Text: placed(problem.Position, problem.Message),
			},
		})
	}
	for _, each := range r.Unchecked {
		suite.Cases = append(suite.Cases, junitCase{
			Name: Plain("unchecked: " + each.String()), Class: Plain(each.At.File), File: Plain(each.At.File),
			Skipped: &junitProblem{
				Message: Plain(each.Cause), Type: each.Reason.ID, Text: placed(each.At, each.Reason.Fix),
			},
		})
	}
	suite.Tests = len(suite.Cases)
	var notes []string
	for _, note := range r.Notes {
		notes = append(notes, placed(note.Position, note.Message))
	}
	for _, cause := range r.causes() {
		notes = append(notes, Plain(cause.Message))
	}
	suite.Notes = strings.Join(append(notes, r.Summary()), "\n")
	data, err := xml.MarshalIndent(junitSuites{junitCounts: suite.junitCounts, Suite: suite}, "", "  ")
	if err != nil {
		return fmt.Errorf("encoding XML: %w", err)
	}
	_, err = fmt.Fprintf(out, "%s%s\n", xml.Header, data)
	return err
}

func (r *Report) junitCase(result *Result) junitCase {
	testCase := junitCase{
		Name: Plain(result.String()), Class: Plain(cmp.Or(result.File, result.Namespace, "cluster")),
		File: Plain(result.File),
	}
	var failures, others []string
	for i := range result.Findings {
		f := &result.Findings[i]
		if !r.fails(f) {
			others = append(others, "warning: "+placed(f.At, result.lineOf(f)))
			continue
		}
		if testCase.Failure == nil {
			testCase.Failure = &junitProblem{Message: Plain(f.Message), Type: f.Rule.ID}
		}
		failures = append(failures, placed(f.At, result.lineOf(f)))
	}
	if testCase.Failure != nil {
		testCase.Failure.Text = strings.Join(failures, "\n")
	}
	if result.changes() {
		others = append(others, "would change "+result.describeChanges())
	}
	testCase.Output = strings.Join(others, "\n")
	return testCase
}

func (r *Report) junitCaseOfChange(change *Change) junitCase {
	testCase := junitCase{Name: Plain(string(change.Kind) + ": " + change.sample()), Class: "traffic"}
	if change.isOneOf(r.FailOn) {
		testCase.Failure = &junitProblem{Message: testCase.Name, Type: string(change.Kind), Text: Plain(change.line())}
	} else {
		testCase.Output = Plain(change.line())
	}
	return testCase
}

func (r *Result) lineOf(f *Finding) string {
	if r.Template == "" {
		return f.String()
	}
	return f.String() + " (in " + r.Template + ")"
}

func placed(at manifest.Position, text string) string {
	if at.File != "" {
		text = at.String() + ": " + text
	}
	return Plain(text)
}
