package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/cli/manifest"
)

type jsonPlace struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

type jsonFinding struct {
	Rule   string          `json:"rule"`
	Action v1alpha1.Action `json:"action"`
	Object
	Field   string `json:"field"`
	Message string `json:"message"`
	jsonPlace
	WouldDeny bool `json:"wouldDeny,omitzero"`
	Origin
}

func jsonFindings(results []Result) []jsonFinding {
	var all []jsonFinding
	for _, e := range entriesOf(results) {
		message := e.Message
		if e.Template != "" {
			message += " (in " + e.Template + ")"
		}
		all = append(all, jsonFinding{
			e.Rule.ID, e.Action, e.object, e.Field, message, placeOf(e.At), e.WouldDeny, e.Origin,
		})
	}
	return all
}

type jsonUnchecked struct {
	Cause  string `json:"cause"`
	Reason string `json:"reason"`
	Fix    string `json:"fix"`
	Object
	jsonPlace
}

func (r *Report) jsonUnchecked() []jsonUnchecked {
	var all []jsonUnchecked
	for _, each := range r.Unchecked {
		all = append(all, jsonUnchecked{each.Cause, each.Reason.ID, each.Reason.Fix, each.Object, placeOf(each.At)})
	}
	return all
}

type jsonProblem struct {
	Message string `json:"message"`
	jsonPlace
}

type jsonChange struct {
	Object
	NextWrite      []string `json:"nextWrite"`
	IfCreated      []string `json:"ifCreated"`
	NextWriteEdits []Edit   `json:"nextWriteEdits"`
	IfCreatedEdits []Edit   `json:"ifCreatedEdits"`
}

// WriteJSON writes the whole report as one object.
func (r *Report) WriteJSON(out io.Writer) error {
	document := struct {
		Findings  []jsonFinding   `json:"findings"`
		Existing  []jsonFinding   `json:"existing,omitzero"`
		Changes   []jsonChange    `json:"changes,omitzero"`
		Traffic   *Changes        `json:"traffic,omitzero"`
		Errors    []jsonProblem   `json:"errors"`
		Notes     []jsonProblem   `json:"notes"`
		Unchecked []jsonUnchecked `json:"unchecked"`
		Summary   summary         `json:"summary"`
	}{
		Findings: jsonFindings(r.Results), Existing: jsonFindings(r.Existing), Errors: jsonProblems(r.Errors),
		Notes: jsonProblems(r.Notes), Unchecked: r.jsonUnchecked(), Summary: r.summary(), Traffic: r.Traffic,
	}
	if r.Audit {
		document.Changes = []jsonChange{}
	}
	for i := range r.Results {
		if result := &r.Results[i]; result.changes() {
			document.Changes = append(document.Changes,
				jsonChange{
					result.Object, result.NextWrite, result.IfCreated, result.NextWriteEdits, result.IfCreatedEdits,
				})
		}
	}
	return writeJSON(out, document)
}

func placeOf(at manifest.Position) jsonPlace { return jsonPlace{at.File, at.Line, at.Column} }

func jsonProblems(problems []manifest.Problem) []jsonProblem {
	converted := make([]jsonProblem, len(problems))
	for i, problem := range problems {
		converted[i] = jsonProblem{problem.Message, placeOf(problem.Position)}
	}
	return converted
}

// writeJSON also escapes the unprintable characters that JSON allows raw, as
// terminals obey some of them.
func writeJSON[T any](out io.Writer, document T) error {
	data, err := json.Marshal(document, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return fmt.Errorf("encoding JSON: %w", err)
	}
	p := newPrinter(out, false)
	needsEscape := func(r rune) bool { return r > '~' && !strconv.IsPrint(r) }
	text := breakBrackets(string(data), `\u005b`) + "\n"
	for at := strings.IndexFunc(text, needsEscape); at >= 0; at = strings.IndexFunc(text, needsEscape) {
		r, size := utf8.DecodeRuneInString(text[at:])
		_, _ = p.WriteString(text[:at])
		for _, unit := range utf16.AppendRune(nil, r) {
			_, _ = fmt.Fprintf(p, `\u%04x`, unit)
		}
		text = text[at+size:]
	}
	_, _ = p.WriteString(text)
	return p.Flush()
}
