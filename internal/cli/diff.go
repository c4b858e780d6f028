package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"ingress-usher.io/usher/internal/cli/check"
	"ingress-usher.io/usher/internal/cli/manifest"
	"ingress-usher.io/usher/internal/cli/report"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/route"
	"ingress-usher.io/usher/internal/traffic"
)

// state is one side of a diff.
type state struct {
	network check.Traffic
	// unread is what could not be read of it.
	unread *report.Report
	// today returns what one of its files is called in the work tree.
	today func(string) string
}

// differ is the diff command.
type differ struct {
	in      input
	out     output
	since   string
	command *cobra.Command
	outcome *report.Outcome
}

func diffCommand(outcome *report.Outcome) *cobra.Command {
	d := &differ{outcome: outcome}
	d.command = &cobra.Command{
		Use:   "diff (OLD NEW | --since REF PATH... | --cluster PATH...)",
		Short: "Show which requests a change sends elsewhere",
		Long: `Compare where requests go, and not the YAML: a rename is no change, and a deleted file
is one. Each change has a sample request, and is one of:

  opened     served without the protection that it had
  plaintext  it had TLS or a redirect to it, and is now served on plain HTTP
  removed    no route takes it any more
  moved      it goes to another backend, path or redirect
  added      no route took it before

With --cluster, it compares the cluster with what applying the files would make of it.
Input is that of "usher check".

Exit codes: 0 compared, 1 a change in --fail-on, 2 could not tell.`,
		Example: `  usher diff --since origin/main --fail-on opened,plaintext .
  usher diff --output markdown old/ new/
  usher diff --cluster deploy/`,
		RunE: func(_ *cobra.Command, paths []string) error { return d.run(paths) },
	}
	d.in.addTrafficFlags(d.command, &d.out, 0, "text", "json", "markdown")
	d.command.Flags().StringVar(&d.since, "since", "", "compare the paths with what this git `revision` has there")
	d.out.addFailOnFlag(d.command)
	return d.command
}

func (d *differ) run(paths []string) error {
	if err := d.out.checkFailOn(); err != nil {
		return err
	}
	hasRevision := d.command.Flags().Changed("since")
	switch {
	case len(paths) == 0 || !hasRevision && !d.in.cluster && len(paths) != 2:
		return errors.New("give two paths, OLD and NEW; or the new ones, with --since or --cluster")
	case !hasRevision && !d.in.cluster && paths[0] == "-" && paths[1] == "-":
		return errors.New("standard input cannot be both OLD and NEW")
	}
	// A change may add the first route, or remove the last.
	mayBeEmpty := d.in.allowEmpty
	d.in.allowEmpty = true
	finish := func(before, after state) error { return d.report(before, after, mayBeEmpty) }
	switch {
	case hasRevision:
		return d.withRevision(paths, finish)
	case d.in.cluster:
		return d.in.checkFiles(d.command, paths, func(_ *session, run *check.Run) error {
			after := d.stateOf(run, topOf(paths))
			before := state{network: run.StoredTraffic(after.network, check.TrafficOptions{Limit: maxRivals})}
			return finish(before, after)
		})
	default:
		return d.in.checkFiles(d.command, paths[:1], func(_ *session, old *check.Run) error {
			return d.in.checkFiles(d.command, paths[1:], func(_ *session, run *check.Run) error {
				return finish(d.stateOf(old, topOf(paths[:1])), d.stateOf(run, topOf(paths[1:])))
			})
		})
	}
}

func (d *differ) stateOf(run *check.Run, top string) state {
	network := run.Traffic(check.TrafficOptions{Top: top, Limit: maxRivals})
	return state{network: network, unread: d.out.inputOf(&run.Report)}
}

func (d *differ) withRevision(paths []string, finish func(before, after state) error) error {
	old, err := d.in.openRevision(paths, d.since)
	if err != nil {
		return err
	}
	defer old.Remove()
	s, err := d.in.open(d.command, paths)
	if err != nil {
		return err
	}
	defer s.close()
	earlier, err := s.checkRevision(paths, old)
	if err != nil {
		return fmt.Errorf("--since: %w", err)
	}
	before := state{network: check.Traffic{Network: &traffic.Network{}}}
	if earlier != nil {
		before = d.stateOf(earlier, old.Folder)
		before.today = func(file string) string { return d.since + ":" + shownToday(old, file, paths[0]) }
	}
	// A path that only the revision has is one that the change deletes.
	left := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		then, _ := old.Then(path)
		return !exists(path) && exists(then)
	})
	run, err := s.check(s.today(left))
	if err != nil {
		return err
	}
	return finish(before, d.stateOf(run, old.Top))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (s state) locate(r *route.Route, field route.Field) manifest.Position {
	return s.shown(s.network.Locate(r, field))
}

func (s state) shown(at manifest.Position) manifest.Position {
	if s.today != nil && at.File != "" {
		at.File = s.today(at.File)
	}
	return at
}

// unreadBeyond returns what could not be read in a state, though it could in another. Either may have no report.
func (s state) unreadBeyond(other state) (more []report.Unchecked) {
	if s.unread == nil {
		return nil
	}
	known := map[report.Object]bool{}
	if other.unread != nil {
		for _, each := range other.unread.Unchecked {
			known[each.Object] = true
		}
	}
	for _, each := range s.unread.Unchecked {
		if !known[each.Object] {
			each.At = s.shown(each.At)
			more = append(more, each)
		}
	}
	return more
}

func (d *differ) report(before, after state, mayBeEmpty bool) error {
	found, crowded := traffic.Diff(before.network.Network, after.network.Network)
	hiddenBefore, hiddenNow := before.unreadBeyond(after), after.unreadBeyond(before)
	unread := after.unread
	unread.Unchecked = append(unread.Unchecked, hiddenBefore...)
	if before.unread != nil {
		for _, problem := range before.unread.Errors {
			problem.Position = before.shown(problem.Position)
			unread.Errors = append(unread.Errors, problem)
		}
	}
	for _, host := range crowded {
		unread.Errors = append(unread.Errors, manifest.Problem{Message: fmt.Sprintf(
			"more than %d rules compete for one request on host %s, which is more than Usher compares", maxRivals,
			finding.Quote(host))})
	}
	isEmpty := before.network.IsEmpty() && after.network.IsEmpty() && len(unread.Errors)+len(unread.Unchecked) == 0
	if isEmpty && !mayBeEmpty {
		return errors.New("nothing to compare: neither side has a route; --allow-empty accepts that")
	}

	changes := report.ChangesOf(found, before.locate, after.locate)
	for i := range changes.Changes {
		changes.Changes[i].Doubt = doubtOf(changes.Changes[i].Kind, hiddenBefore, hiddenNow)
	}
	*d.outcome = unread.Outcome()
	if changes.HasAny(d.out.options.FailOn) {
		*d.outcome = max(*d.outcome, report.Refused)
	}
	return errors.Join(d.write(unread, changes), d.out.writeErrors(d.command, unread))
}

// doubtOf says so where a route may only have moved into, or out of, something that Usher could not read.
func doubtOf(kind traffic.ChangeKind, hiddenBefore, hiddenNow []report.Unchecked) string {
	switch {
	case kind == traffic.Removed && len(hiddenNow) > 0:
		return hiddenNow[0].String() + " may serve it now, and could not be read"
	case kind == traffic.Added && len(hiddenBefore) > 0:
		return hiddenBefore[0].String() + " may have served it, and could not be read"
	default:
		return ""
	}
}

func (d *differ) write(unread *report.Report, changes *report.Changes) error {
	stdout := d.command.OutOrStdout()
	switch d.out.format.value {
	case "json":
		return unread.WriteChangesJSON(stdout, changes)
	case "markdown":
		return unread.WriteChangesMarkdown(stdout, changes)
	default:
		return unread.WriteChanges(stdout, changes, d.out.colorFor(stdout))
	}
}
