package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"ingress-usher.io/usher/internal/cli/check"
	"ingress-usher.io/usher/internal/cli/config"
	"ingress-usher.io/usher/internal/cli/manifest"
	"ingress-usher.io/usher/internal/cli/revision"
	"ingress-usher.io/usher/internal/finding"
)

// openRevision returns the revision that --since names, which the caller must remove.
func (in *input) openRevision(paths []string, ref string) (*revision.Copy, error) {
	if slices.Contains(in.policies, "-") {
		return nil, errors.New("--since: both revisions read --policy, so it must be a file and not standard input")
	}
	old, err := revision.Open(paths[0], ref)
	if err != nil {
		return nil, fmt.Errorf("--since: %w", err)
	}
	return old, nil
}

// checkSince checks the work tree, and lets the findings that a git revision has too fail nothing.
func (s *session) checkSince(paths []string, ref string) (*check.Run, error) {
	old, err := s.flags.openRevision(paths, ref)
	if err != nil {
		return nil, err
	}
	defer old.Remove()
	// The two sides share their builds, and one can read its files while the other waits for a build.
	var earlier *check.Run
	var then errgroup.Group
	then.Go(func() (err error) {
		earlier, err = s.checkRevision(paths, old)
		return err
	})
	options, contents, loadErr := s.load(s.today(paths))
	if err := then.Wait(); err != nil {
		return nil, fmt.Errorf("--since: %w", err)
	}
	if loadErr != nil {
		return nil, loadErr
	}
	options.Earlier, options.EarlierFolder = earlier, old.Today
	run := check.Files(options, contents)
	run.Report.Since = ref
	if earlier == nil {
		return run, nil
	}
	run.Report.SetAside(&earlier.Report, func(folder string) string { return shownToday(old, folder, paths[0]) })
	return run, nil
}

// shownToday returns what a path of a revision is called in the work tree. It is relative if the user's own path is.
func shownToday(old *revision.Copy, then, typed string) string {
	today := old.Today(then)
	if relative, err := filepath.Rel(manifest.RealPath("."), today); err == nil && !filepath.IsAbs(typed) {
		return relative
	}
	return today
}

// checkRevision returns nil if the revision has none of the paths.
func (s *session) checkRevision(paths []string, old *revision.Copy) (*check.Run, error) {
	if err := old.Write(); err != nil {
		return nil, err
	}
	then, err := s.then(s.today(paths), old)
	if err != nil || len(then.paths) == 0 {
		return nil, err
	}
	return s.check(then)
}

// then returns the tree as a revision has it. What the revision lacks, such as a new policy, is that of today.
func (s *session) then(today tree, old *revision.Copy) (tree, error) {
	t := today
	t.paths, t.top, t.committed, t.flags.allowEmpty = nil, old.Folder, true, true
	for _, path := range today.paths {
		then, inside := old.Then(path)
		if path == "-" || !inside {
			return t, fmt.Errorf("%s is not in the git repository", finding.Quote(path))
		}
		if _, err := os.Stat(then); err == nil {
			t.paths = append(t.paths, then)
		}
	}
	if len(t.paths) == 0 {
		return t, nil
	}
	if found, err := config.Find(t.paths[0]); err == nil && found.File != "" {
		t.config.Services, t.config.Variables = found.Services, found.Variables
	}
	counterparts := func(paths []string) []string {
		paths = slices.Clone(paths)
		for i, path := range paths {
			then, inside := old.Then(path)
			if _, err := os.Stat(then); err == nil && inside {
				paths[i] = then
			}
		}
		return paths
	}
	t.flags.policies = counterparts(t.flags.policies)
	t.flags.charts.values = counterparts(t.flags.charts.values)
	t.config.Charts = counterparts(s.charts.Folders)
	if len(s.flags.exclude) == 0 && today.top != "" {
		t.top, _ = old.Then(today.top)
		return t, nil
	}
	// A pattern of --exclude starts at the working folder, or is absolute.
	t.flags.exclude = slices.Clone(t.flags.exclude)
	for _, pattern := range today.flags.exclude {
		then, _ := old.Then(pattern)
		t.flags.exclude = append(t.flags.exclude, then)
	}
	return t, nil
}
