package report

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/sets"

	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/traffic"
)

// Routes is what some entries expose.
type Routes struct {
	Rows []RouteRow `json:"routes"`
	// Unserved are the routes that an entry does not take.
	Unserved []Bystander `json:"unserved"`
}

// RouteRow is one host and path of an entry.
type RouteRow struct {
	// Host is "*" for every host, and Path is empty for a default backend or a kind without paths.
	Host       string   `json:"host"`
	Path       string   `json:"path"`
	PathType   string   `json:"pathType"`
	Conditions []string `json:"conditions,omitzero"`
	Answer
	// PlainHTTP is set where it answers plain HTTP, other than with a redirect to HTTPS.
	PlainHTTP bool `json:"plainHTTP"`
	// ShadowedBy is the route that gets its requests instead.
	ShadowedBy string `json:"shadowedBy,omitzero"`
}

// RouteRowOf words an exposure.
func RouteRowOf(found *traffic.Exposure, locate Locator) RouteRow {
	rule := found.Rule
	row := RouteRow{
		Host: cmp.Or(rule.Host, "*"), Path: rule.Match.Written(), Answer: AnswerOf(&found.Answer, locate),
		PlainHTTP: found.Plain,
	}
	// A row stands for many requests, which are not all rewritten alike.
	row.TLS, row.Listener, row.Rewritten = found.TLS, strings.Join(found.Listeners, ", "), ""
	if row.Path != "" {
		row.PathType = rule.PathType()
	}
	for _, condition := range rule.Conditions() {
		row.Conditions = append(row.Conditions, condition.String())
	}
	if found.TakenBy != nil {
		row.ShadowedBy = traffic.Path(found.TakenBy.Ref())
	}
	return row
}

// UnservedOf words a route that an entry does not take.
func UnservedOf(found traffic.Unserved, locate Locator) Bystander {
	return Bystander{Via: found.Via, RouteField: sourceOf(found.Source, found.Field, locate), Why: found.Why}
}

// IsUnprotected reports whether the row sends requests on, with no protection that Usher knows of.
func (r *RouteRow) IsUnprotected() bool {
	return len(r.Protection) == 0 && r.Location == "" && r.ShadowedBy == ""
}

// match words the path with its type, unless that is a prefix, and the conditions.
func (r *RouteRow) match() string {
	if r.Path == "" {
		return r.Match
	}
	text := r.Path
	if r.PathType != "" && !strings.HasSuffix(r.PathType, "Prefix") {
		text += " (" + r.PathType + ")"
	}
	return strings.Join(append([]string{text}, r.Conditions...), " and ")
}

func (r *RouteRow) tls() string {
	switch {
	case r.TLS && r.PlainHTTP:
		return "optional"
	case r.TLS:
		return "yes"
	case r.Outcome == traffic.Unknown:
		return "unknown"
	default:
		return "no"
	}
}

func (r *RouteRow) target() string {
	if r.ShadowedBy != "" {
		return "none, as " + r.ShadowedBy + " takes its requests"
	}
	return r.destination()
}

// doubts returns each reason once for which a row may not be what happens.
func (r *Routes) doubts() []string {
	doubts := sets.New[string]()
	for i := range r.Rows {
		if r.Rows[i].Outcome == traffic.Unknown {
			doubts.Insert(r.Rows[i].Why)
		}
	}
	return sets.List(doubts)
}

// WriteRoutesJSON writes the routes, and what the report says of the input.
func (r *Report) WriteRoutesJSON(out io.Writer, routes *Routes) error {
	type counts struct {
		Rows      int `json:"rows"`
		Unserved  int `json:"unserved"`
		Unchecked int `json:"unchecked"`
	}
	return writeJSON(out, struct {
		*Routes
		trafficNotes
		Summary counts `json:"summary"`
	}{routes, r.trafficNotes(), counts{len(routes.Rows), len(routes.Unserved), len(r.Unchecked)}})
}

// WriteRoutes writes a table for each entry.
func WriteRoutes(out io.Writer, routes *Routes, color Color) error {
	p := newPrinter(out, color)
	table := tabwriter.NewWriter(p, 0, 0, 2, ' ', 0)
	heading := ""
	for i := range routes.Rows {
		row := &routes.Rows[i]
		if row.entry() != heading {
			_ = table.Flush() // the printer keeps the error
			if heading != "" {
				p.linef("")
			}
			heading = row.entry()
			p.linef("%s", p.paint(bold, Plain(heading)))
			_, _ = fmt.Fprintln(table, "  HOST\tPATH\tROUTE\tBACKENDS\tTLS\tPROTECTION")
		}
		cells := []string{row.Host, row.match(), row.Route, row.target(), row.tls(), row.protection()}
		for j := range cells {
			cells[j] = Plain(cells[j])
		}
		_, _ = fmt.Fprintln(table, inertLine("  "+strings.Join(cells, "\t")))
	}
	_ = table.Flush()
	return p.Flush()
}

// WriteRoutesSummary writes the closing lines of any format but JSON.
func (r *Report) WriteRoutesSummary(out io.Writer, routes *Routes, color Color) error {
	if err := r.WriteUnread(out, color); err != nil {
		return err
	}
	p := newPrinter(out, color)
	for _, each := range routes.Unserved {
		p.linef("%s", p.paint(yellow, Plain("Not served: "+each.Route+each.place()+": "+each.Why+".")))
	}
	for _, doubt := range routes.doubts() {
		p.linef("%s", p.paint(yellow, Plain("Not sure: "+doubt+".")))
	}
	line := "Listed " + finding.Count(len(routes.Rows), "path") + "."
	if len(r.Unchecked) > 0 {
		line += " Could not read " + finding.Count(len(r.Unchecked), "thing") + " that may expose more."
	}
	p.linef("%s", line)
	return p.Flush()
}

// WriteRoutesCSV writes a header and a line for each row.
func WriteRoutesCSV(out io.Writer, routes *Routes) error {
	lines := [][]string{{
		"via", "host", "path", "route", "backends", "tls", "protection", "pathType", "conditions", "world", "file",
	}}
	for i := range routes.Rows {
		row := &routes.Rows[i]
		line := []string{
			row.Via, row.Host, row.Path, row.Route, row.target(), row.tls(), strings.Join(row.Protection, ", "),
			row.PathType, strings.Join(row.Conditions, " and "), row.World, row.File,
		}
		for j := range line {
			line[j] = spreadsheetText(line[j])
		}
		lines = append(lines, line)
	}
	return csv.NewWriter(out).WriteAll(lines)
}

// startsFormula also matches after a semicolon, at which a spreadsheet splits cells in many locales.
var startsFormula = regexp.MustCompile(`(^|;)([\s"]*[-=+@])`)

// spreadsheetText puts an apostrophe before whatever a spreadsheet would run.
func spreadsheetText(text string) string {
	return startsFormula.ReplaceAllString(inertLine(Plain(text)), "$1'$2")
}

// WriteRoutesMermaid writes a flowchart from entries over hosts to backends.
func WriteRoutesMermaid(out io.Writer, routes *Routes) error {
	p := newPrinter(out, false)
	p.linef("flowchart LR")
	ids := map[[2]string]string{}
	// node draws one unless its scope has it already, and reports whether it did.
	node := func(scope, label string) (id string, isNew bool) {
		key := [2]string{scope, label}
		if ids[key] != "" {
			return ids[key], false
		}
		ids[key] = "n" + strconv.Itoa(len(ids))
		p.linef(`  %s["%s"]`, ids[key], mermaidText(label))
		return ids[key], true
	}
	for i := range routes.Rows {
		row := &routes.Rows[i]
		entry, _ := node("", row.entry())
		host, isNew := node(entry, row.Host)
		if isNew {
			p.linef("  %s --> %s", entry, host)
		}
		label := row.match()
		if len(row.Protection) > 0 {
			label += ", protected"
		}
		target, _ := node("backend "+row.World, row.target())
		p.linef(`  %s -->|"%s"| %s`, host, mermaidText(label), target)
	}
	return p.Flush()
}

// specialInMermaid has the word "direction", which Mermaid obeys even in quotes.
var specialInMermaid = regexp.MustCompile(`[^A-Za-z0-9 ./,-]|direction`)

// mermaidText writes all but plain characters as entities.
func mermaidText(text string) string {
	return specialInMermaid.ReplaceAllStringFunc(cmp.Or(finding.Plain(text), "-"), func(special string) string {
		first, size := utf8.DecodeRuneInString(special)
		return "#" + strconv.Itoa(int(first)) + ";" + special[size:]
	})
}
