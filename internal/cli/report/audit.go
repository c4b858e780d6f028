package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"ingress-usher.io/usher/internal/finding"
)

// audit writes findings and pending changes by namespace, and findings by rule within it.
func (p printer) audit(entries []entry, results []Result) {
	type section struct {
		entries []entry
		changed []*Result
	}
	sections := map[string]section{}
	for _, e := range entries {
		s := sections[e.object.Namespace]
		s.entries = append(s.entries, e)
		sections[e.object.Namespace] = s
	}
	nextWrite, ifCreated := 0, 0
	for i := range results {
		if result := &results[i]; result.changes() {
			s := sections[result.Namespace]
			s.changed = append(s.changed, result)
			sections[result.Namespace] = s
			nextWrite += min(len(result.NextWrite), 1)
			ifCreated += min(len(result.IfCreated), 1)
		}
	}
	for _, namespace := range slices.Sorted(maps.Keys(sections)) {
		title := "Cluster-wide"
		if namespace != "" {
			title = "Namespace " + plain(namespace)
		}
		p.linef("%s", p.paint(bold, title))
		p.byRule(sections[namespace].entries)
		p.pendingChanges(sections[namespace].changed)
		p.linef("")
	}
	if nextWrite+ifCreated > 0 {
		p.linef("%s would change on the next write, %d if created today.", finding.Count(nextWrite, "object"), ifCreated)
	}
}

func (p printer) byRule(entries []entry) {
	for i, e := range entries {
		if i == 0 || e.Rule != entries[i-1].Rule || e.Action != entries[i-1].Action {
			label, code := severity(e.Finding)
			p.linef("  %s: %s", p.paint(code, label), e.Rule.ID)
		}
		p.linef("    %s", plain(e.object.Kind+" "+e.object.Name+": "+e.Field+": "+e.Message))
	}
}

func (p printer) pendingChanges(results []*Result) {
	if len(results) > 0 {
		p.linef("  %s", p.paint(cyan, "would change"))
	}
	for _, result := range results {
		p.linef("    %s: %s", plain(result.Kind+" "+result.Name), result.describeChanges())
	}
}

func (r *Result) changes() bool { return len(r.NextWrite)+len(r.IfCreated) > 0 }

func (r *Result) describeChanges() string {
	list := func(changes []string) string { return cmp.Or(strings.Join(changes, ", "), "nothing") }
	return "on its next write: " + list(r.NextWrite) + "; if created today: " + list(r.IfCreated)
}
