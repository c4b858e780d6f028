package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"ingress-usher.io/usher/internal/cli/manifest"
)

// Color says whether text may hold ANSI colours.
type Color bool

// Select Graphic Rendition codes.
const (
	bold   = "1"
	dim    = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
	cyan   = "36"
)

func (c Color) paint(code, text string) string {
	if !c {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// printer buffers text, and keeps the first write error for Flush.
type printer struct {
	*bufio.Writer
	Color
}

func newPrinter(out io.Writer, color Color) printer { return printer{bufio.NewWriter(out), color} }

// linef writes a line that no CI runner obeys.
func (p printer) linef(format string, args ...any) {
	_, _ = p.WriteString(inertLine(fmt.Sprintf(format, args...)) + "\n")
}

// WriteText writes the findings for people, the gravest last. WriteErrors and WriteSummary complete the picture.
func (r *Report) WriteText(out io.Writer, color Color) error {
	p := newPrinter(out, color)
	// The notes of an audit say what it has left out.
	if r.Verbose || r.Audit {
		p.asides("note", r.Notes)
	}
	if r.Verbose {
		p.asides("unchecked", r.details())
		for _, e := range entriesOf(r.Existing) {
			p.finding(e, "existing", dim)
		}
	}
	entries := r.entries()
	stored := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.At.File != "" })
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(b.rank(), a.rank()) })
	for _, e := range entries {
		if e.At.File != "" {
			label, code := severity(e.Finding)
			p.finding(e, label, code)
		}
	}
	if r.Audit {
		p.audit(stored, r.Results)
	}
	if r.Traffic != nil {
		p.changes(r.Traffic)
	}
	return p.Flush()
}

func (p printer) asides(label string, problems []manifest.Problem) {
	for _, problem := range problems {
		p.headOf(problem.Position, label, cyan, problem.Message)
	}
}

// finding writes the problem and its fix, then where it is, then the source line.
func (p printer) finding(e entry, label, code string) {
	message := e.Message
	// Such a message goes on from the name of its field, as in "pathType: is missing".
	if strings.HasSuffix(e.Rule.ID, "-invalid") && !strings.HasSuffix(e.Field, "]") {
		message = e.Field[strings.LastIndex(e.Field, ".")+1:] + ": " + message
	}
	p.headOf(e.At, label, code, message+" ["+e.Rule.ID+"]")
	where := strings.TrimSuffix(e.object.String()+", "+e.Field+", "+e.origin(), ", ")
	p.linef("  %s", p.paint(dim, "in "+Plain(where)))
	p.excerpt(e.At, code)
}

// WriteErrors writes what kept Usher from telling.
func (r *Report) WriteErrors(out io.Writer, color Color) error {
	p := newPrinter(out, color)
	for _, problem := range r.Errors {
		p.headOf(problem.Position, "error", red, problem.Message)
		p.excerpt(problem.Position, red)
	}
	return p.Flush()
}

// WriteUnchecked writes a line for each reason why something was not checked.
func (r *Report) WriteUnchecked(out io.Writer, color Color) error {
	p := newPrinter(out, color)
	for _, cause := range r.causes() {
		p.linef("%s", p.paint(yellow, Plain(cause.Message)))
	}
	return p.Flush()
}

// WriteSummary writes the closing lines.
func (r *Report) WriteSummary(out io.Writer, color Color) error {
	if err := r.WriteUnchecked(out, color); err != nil {
		return err
	}
	code := red
	if r.Outcome() == Admitted {
		code = green
	}
	p := newPrinter(out, color)
	line := p.paint(code, r.Summary())
	if !r.Verbose && !r.Audit && len(r.Notes)+len(r.Unchecked)+len(r.Existing) > 0 {
		line += p.paint(dim, " --verbose says more.")
	}
	p.linef("%s", line)
	return p.Flush()
}

func severity(f *Finding) (label, code string) {
	if f.Denies() {
		return "denied", red
	}
	if f.WouldDeny {
		return "would be denied", red
	}
	return "warning", yellow
}

// headOf writes a line in the form that editors link.
func (p printer) headOf(at manifest.Position, label, code, text string) {
	place := "usher"
	if at.File != "" {
		place = Plain(at.String())
	}
	// A line must not start with ::, and in this form editors still find the file.
	if strings.HasPrefix(strings.TrimSpace(place), "::") {
		place = "./" + place
	}
	p.linef("%s: %s: %s", p.paint(bold, place), p.paint(code, label), Plain(text))
}

func (p printer) excerpt(at manifest.Position, code string) {
	if strings.TrimSpace(at.Excerpt) == "" {
		return
	}
	excerpt := []rune(at.Excerpt)
	number := strconv.Itoa(at.Line)
	indent := utf8.RuneCountInString(Plain(string(excerpt[:at.Caret])))
	p.linef("  %s %s", p.paint(dim, number+" |"), Plain(at.Excerpt))
	p.linef("  %s %s%s", p.paint(dim, strings.Repeat(" ", len(number))+" |"), strings.Repeat(" ", indent),
		p.paint(code, "^"))
}
