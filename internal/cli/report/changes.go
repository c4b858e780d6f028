package report

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"ingress-usher.io/usher/internal/cli/parallel"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/traffic"
)

// Changes are those of traffic between two states.
type Changes struct {
	Changes []Change `json:"changes"`
	// Entered get the same answer at another entry, which may need a change in DNS.
	Entered []Change `json:"entered"`
}

// Change is what has happened to the requests that one sample stands for.
type Change struct {
	Kind    traffic.ChangeKind `json:"change"`
	Request string             `json:"request"`
	Method  string             `json:"method"`
	Headers []string           `json:"headers"`
	Before  Answer             `json:"before"`
	After   Answer             `json:"after"`
	// Lost is the protection that an opened request had.
	Lost []string `json:"lost,omitzero"`
	// Doubt says why Usher cannot be sure that it is one.
	Doubt string `json:"doubt,omitzero"`
}

// ChangesOf words the changes between two networks.
func ChangesOf(found []traffic.Change, before, after Locator) *Changes {
	changes := &Changes{}
	word := func(each traffic.Change) Change { return changeOf(&each, before, after) }
	for _, change := range parallel.Map(found, word) {
		if change.Kind == traffic.Entered {
			changes.Entered = append(changes.Entered, change)
		} else {
			changes.Changes = append(changes.Changes, change)
		}
	}
	return changes
}

// HasAny reports whether there is a change of one of some kinds. A nil Changes has none.
func (c *Changes) HasAny(kinds []string) bool {
	return c != nil && slices.ContainsFunc(c.Changes, func(change Change) bool { return change.isOneOf(kinds) })
}

func (c *Change) isOneOf(kinds []string) bool { return slices.Contains(kinds, string(c.Kind)) }

func changeOf(found *traffic.Change, before, after Locator) Change {
	request := found.After.Request
	change := Change{
		Kind: found.Kind, Request: request.URL(), Method: request.Verb(),
		Before: AnswerOf(&found.Before, before), After: AnswerOf(&found.After, after),
	}
	if len(found.Lost) > 0 {
		change.Lost = found.Lost.Texts()
	}
	for _, name := range slices.Sorted(maps.Keys(request.Header)) {
		change.Headers = append(change.Headers, name+": "+request.Header.Get(name))
	}
	return change
}

func (c *Change) sample() string {
	text := strings.TrimPrefix(c.Method+" "+c.Request, "GET ")
	if len(c.Headers) > 0 {
		text += " with " + strings.Join(c.Headers, ", ")
	}
	return text
}

// line is the change for a format that has one line for each message.
func (c *Change) line() string {
	return string(c.Kind) + ": " + c.sample() + " (before: " + c.Before.story() + "; after: " + c.After.story() + ")"
}

// story says where a request goes, and by which route.
func (a *Answer) story() string {
	text := a.destination()
	if a.Route == "" {
		return text
	}
	if a.Rewritten != "" {
		text += " as " + a.Rewritten
	}
	text += ", by " + a.Route + a.place() + " at " + a.entry()
	if len(a.Protection) > 0 {
		text += ", with " + strings.Join(a.Protection, ", ")
	}
	if a.Outcome == traffic.Unknown {
		text = "perhaps " + text + "; " + a.Why
	}
	return text
}

func (c *Changes) summary() string {
	var counts []string
	for _, kind := range traffic.ChangeKinds() {
		count := 0
		for i := range c.Changes {
			if c.Changes[i].Kind == kind {
				count++
			}
		}
		if count > 0 {
			counts = append(counts, fmt.Sprint(count, " ", kind))
		}
	}
	if len(counts) == 0 {
		return "No change in traffic."
	}
	return finding.Count(len(c.Changes), "change") + " in traffic: " + strings.Join(counts, ", ") + "."
}

// moves returns a line for each pair of entries between which requests have moved.
func (c *Changes) moves() (lines []string) {
	var pairs []string
	samples := map[string]string{}
	for i := range c.Entered {
		each := &c.Entered[i]
		pair := each.After.Via + " instead of " + each.Before.Via
		if samples[pair] == "" {
			pairs, samples[pair] = append(pairs, pair), each.Request
		}
	}
	for _, pair := range pairs {
		lines = append(lines, "Requests such as "+samples[pair]+" get the same answer at "+pair+
			"; see that DNS points there.")
	}
	return lines
}

// WriteChangesJSON writes the changes, and what the report says of the input.
func (r *Report) WriteChangesJSON(out io.Writer, changes *Changes) error {
	return writeJSON(out, struct {
		*Changes
		trafficNotes
	}{changes, r.trafficNotes()})
}

var changeColors = map[traffic.ChangeKind]string{
	traffic.Opened: red, traffic.Plaintext: red, traffic.Removed: yellow, traffic.Moved: cyan, traffic.Added: green,
}

// changes writes them for people, the gravest last and so beside the summary.
func (p printer) changes(changes *Changes) {
	for _, kind := range slices.Backward(traffic.ChangeKinds()) {
		for i := range changes.Changes {
			if change := &changes.Changes[i]; change.Kind == kind {
				p.linef("%s: %s", p.paint(changeColors[kind], string(kind)), Plain(change.sample()))
				p.detail("before", change.Before.story())
				p.detail("after", change.After.story())
				p.detail("not sure", change.Doubt)
			}
		}
	}
	for _, line := range changes.moves() {
		p.linef("%s", Plain(line))
	}
}

// WriteChanges writes them for people, with what could not be read and a summary.
func (r *Report) WriteChanges(out io.Writer, changes *Changes, color Color) error {
	p := newPrinter(out, color)
	p.changes(changes)
	if err := errors.Join(p.Flush(), r.WriteUnread(out, color)); err != nil {
		return err
	}
	p.linef("%s", r.changesSummary(changes))
	return p.Flush()
}

func (r *Report) changesSummary(changes *Changes) string {
	summary := changes.summary()
	if unread := len(r.Errors) + len(r.Unchecked); unread > 0 {
		summary += " Could not read " + finding.Count(unread, "thing") + ", so there may be more."
	}
	return summary
}

// maxMarkdownBytes leaves room within the 65,536 characters of a comment on GitHub.
const maxMarkdownBytes = 50_000

// WriteChangesMarkdown writes them for a pull request, the gravest first.
func (r *Report) WriteChangesMarkdown(out io.Writer, changes *Changes) error {
	p := newPrinter(out, false)
	p.linef("### Traffic\n\n%s", r.changesSummary(changes))
	if len(changes.Changes) > 0 {
		p.linef("\n| Change | Sample request | Before | After |\n|---|---|---|---|")
	}
	room := maxMarkdownBytes
	for i := range changes.Changes {
		change := &changes.Changes[i]
		after := change.After.story()
		if change.Doubt != "" {
			after += "; " + change.Doubt
		}
		row := fmt.Sprintf("| **%s** | %s | %s | %s |", change.Kind, code(change.sample()), code(change.Before.story()),
			code(after))
		room -= len(row)
		if room < 0 {
			p.linef("\nAnd %d more, which `usher diff` lists.", len(changes.Changes)-i)
			break
		}
		p.linef("%s", row)
	}
	notes := changes.moves()
	for _, problem := range slices.Concat(r.Errors, r.causes()) {
		notes = append(notes, problem.Message)
	}
	const maxNotes = 20
	for _, note := range notes[:min(len(notes), maxNotes)] {
		p.linef("\n- %s", code(note))
	}
	return p.Flush()
}

var backticks = regexp.MustCompile("`+")

// code returns a code span that is safe in a table. In one, no text becomes a link, a mention or HTML.
func code(text string) string {
	const maxBytes = 600
	if len(text) > maxBytes {
		text = strings.ToValidUTF8(text[:maxBytes], "") + "..."
	}
	fence := "`"
	for _, run := range backticks.FindAllString(text, -1) {
		fence = max(fence, run+"`")
	}
	// Renderers differ on a backslash before an escaped bar.
	text = strings.NewReplacer(`\|`, `\x5c\|`, "|", `\|`).Replace(Plain(text))
	if fence != "`" {
		text = " " + text + " "
	}
	return fence + text + fence
}
