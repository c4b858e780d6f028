package cli_test

import (
	"encoding/csv"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ingress-usher.io/usher/test/testbed"
)

// TestBackendVerdictsAgreeWithUpstream runs on other projects' fixtures, which
// are not part of this repository.
func TestBackendVerdictsAgreeWithUpstream(t *testing.T) {
	corpus := testbed.Path("../shared/corpus")
	index, err := os.Open(filepath.Join(corpus, "SOURCES.tsv"))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("no corpus at " + corpus)
	}
	must(t, err)
	defer index.Close()
	reader := csv.NewReader(index)
	reader.Comma, reader.LazyQuotes = '\t', true
	rows, err := reader.ReadAll()
	must(t, err)

	// The one port that upstream cannot route in each file with a mixed verdict.
	unroutable := map[string]string{
		"2-ingresses-in-different-namespace-with-same-service-name.yml": `"carotte"`,
		"ingress-with-external-name.yml":                                `"foo"`,
	}
	compared := 0
	for _, row := range rows[1:] {
		column := func(name string) string { return row[slices.Index(rows[0], name)] }
		file, verdict := column("file"), column("upstream_backend_verdict")
		args := []string{"check", "-o", "json", filepath.Join(corpus, file)}
		if other := column("load_with"); other != "-" {
			args = append(args, filepath.Join(corpus, other))
		}
		r := usher(t, "", args...)
		if (r.state.ExitCode() == 2) != (verdict == "services-only") {
			t.Errorf("%s (%s): %s\n%s", file, verdict, r.state, r.stderr)
		}
		var backends []string
		removed := false
		for _, f := range r.report(t).Findings {
			if removed = removed || f.Rule == "api-removed"; strings.HasPrefix(f.Rule, "backend-") {
				backends = append(backends, f.Action+" "+f.Message)
			}
		}
		if removed != strings.Contains(column("note"), "removed v1beta1") {
			t.Errorf("%s: api-removed is %t", file, removed)
		}
		var agrees bool
		switch denied := len(backends) > 0 && strings.HasPrefix(backends[0], "Deny"); verdict {
		case "ok", "no-backends":
			agrees = len(backends) == 0
		case "broken":
			agrees = denied
		case "mixed":
			port, known := unroutable[filepath.Base(file)]
			agrees = known && denied && !slices.ContainsFunc(backends, func(text string) bool { return !strings.Contains(text, "no port "+port) })
		default:
			continue
		}
		if compared++; !agrees {
			t.Errorf("%s: upstream says %s, usher says %q", file, verdict, backends)
		}
	}
	if compared == 0 {
		t.Error("the corpus has no verdict")
	}
	t.Logf("compared %d verdicts in %d files", compared, len(rows)-1)
}
