// Package report renders the CLI's results as text, JSON, SARIF, GitHub
// annotations and JUnit. Whatever users wrote stays text in each of them.
package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/cli/manifest"
	"ingress-usher.io/usher/internal/finding"
)

// Object names what was checked.
type Object struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// String renders "Ingress shop/web".
func (o Object) String() string {
	name := cmp.Or(o.Name, "(unnamed)")
	if o.Namespace != "" {
		name = o.Namespace + "/" + name
	}
	return o.Kind + " " + name
}

// Result is the outcome for one object.
type Result struct {
	Object
	// File is empty for an object of the cluster.
	File string
	Origin
	IsRoute  bool
	Findings []Finding
	// Doubt is the error, if any, that says that its denials are not certain.
	Doubt manifest.Problem
	// APIVersion and UID are set for an object of the cluster.
	APIVersion string
	UID        types.UID
	// NextWrite and IfCreated name the mutations that an audit expects when the
	// stored object is next written, and if it were created today.
	NextWrite, IfCreated []string
	// NextWriteEdits and IfCreatedEdits are what those do to each field.
	NextWriteEdits, IfCreatedEdits []Edit
}

// Origin says what has made an object of some files. Each field may be empty.
type Origin struct {
	// Root is the folder that was built.
	Root string `json:"root,omitzero"`
	// Release names the Helm release, and Template the chart's file that wrote the object.
	Release  string `json:"release,omitzero"`
	Template string `json:"template,omitzero"`
}

// Edit is a change to one field.
type Edit struct {
	Field string `json:"field"`
	// Value is as people read it, and empty for a removal.
	Value   string `json:"value"`
	Removed bool   `json:"removed,omitzero"`
}

// Finding is a finding with its place, which is empty for an object of the cluster.
type Finding struct {
	finding.Finding
	At manifest.Position
}

// Denies reports whether the finding alone would have the object refused.
func (f *Finding) Denies() bool { return f.Action == v1alpha1.ActionDeny }

// rank is lower for the graver finding.
func (f *Finding) rank() int { return slices.Index([]bool{f.Denies(), f.WouldDeny, true}, true) }

// Report is all that one run has to say.
type Report struct {
	Results []Result
	// Errors are what kept Usher from telling. Notes affect no verdict.
	Errors, Notes []manifest.Problem
	// Unchecked is what Usher could not judge.
	Unchecked []Unchecked
	// Existing has the findings that the git revision Since has too. They fail nothing.
	Existing []Result
	Since    string
	// Audit is set when the results are about stored objects.
	Audit bool
	// Traffic is what a move to another class does to requests. It is nil in any other run.
	Traffic *Changes
	Options
}

// Options are the user's choices of what fails, and of what is shown.
type Options struct {
	WarningsAsErrors bool
	// Strict leaves no verdict while anything is unchecked.
	Strict bool
	// FailOn are the kinds of change in traffic that fail.
	FailOn []string
	// Verbose lists the notes, all that is unchecked, and the existing findings.
	Verbose bool
}

// Said returns all that the report says, after a prefix, for telling equal reports.
func (r *Report) Said(prefix string) string {
	said := fmt.Append([]byte(prefix), r.Errors, r.Notes, r.Unchecked)
	for i := range r.Results {
		for _, f := range r.Results[i].Findings {
			said = fmt.Append(said, f.Action, f.String(), f.At)
		}
	}
	return string(said)
}

// Outcome is the verdict of a run. Its value is the CLI's exit code.
type Outcome int

// The outcomes.
const (
	Admitted Outcome = iota
	Refused
	Undecided
)

// Outcome is Undecided on any error, whatever else was found.
func (r *Report) Outcome() Outcome {
	summary := r.summary()
	switch {
	case summary.Errors > 0 || r.Strict && summary.Unchecked > 0:
		return Undecided
	case summary.Denials > 0 || r.WarningsAsErrors && summary.Warnings > 0 || r.Traffic.HasAny(r.FailOn):
		return Refused
	default:
		return Admitted
	}
}

func (r *Report) fails(f *Finding) bool { return f.Denies() || r.WarningsAsErrors }

// trafficChanges returns those of a move to another class.
func (r *Report) trafficChanges() []Change {
	if r.Traffic == nil {
		return nil
	}
	return r.Traffic.Changes
}

// entry is a finding with its object.
type entry struct {
	object Object
	Origin
	*Finding
}

// text is the finding as the webhook words it, after the object's name.
func (e entry) text() string { return Plain(e.subject() + ": " + e.String()) }

// subject also says what has made the object.
func (e entry) subject() string {
	if origin := e.origin(); origin != "" {
		return e.object.String() + " (" + origin + ")"
	}
	return e.object.String()
}

// origin leaves out a root that the file is in.
func (e entry) origin() string {
	switch {
	case e.Template != "" && e.Release != "":
		return "from " + e.Template + " of " + e.Release
	case e.Template != "":
		return "from " + e.Template + ", built in " + e.Root
	case e.Root != "" && filepath.Dir(e.At.File) != e.Root:
		return "built in " + e.Root
	default:
		return ""
	}
}

func (r *Report) entries() []entry { return entriesOf(r.Results) }

// entriesOf lists the findings by place, and those of the cluster by namespace and rule.
func entriesOf(results []Result) []entry {
	var entries []entry
	for i := range results {
		for j := range results[i].Findings {
			entries = append(entries, entry{results[i].Object, results[i].Origin, &results[i].Findings[j]})
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int {
		if order := a.At.Compare(b.At); order != 0 || a.At.File != "" {
			return order
		}
		return cmp.Or(cmp.Compare(a.object.Namespace, b.object.Namespace), cmp.Compare(a.Rule.ID, b.Rule.ID),
			cmp.Compare(a.rank(), b.rank()))
	})
	return entries
}
