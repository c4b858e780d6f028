package cli_test

import (
	"encoding/csv"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ingress-usher.io/usher/test/testbed"
)

// reasons has the rule and the words for each reason in a route's status.
var reasons = map[string]string{
	"NoMatchingParent":           `^parent-refuses .* for the (section|port) `,
	"NotAllowedByListeners":      `^parent-refuses .* for the (kind|namespace) `,
	"NoMatchingListenerHostname": `^parent-refuses .* for the hostname `,
	"RefNotPermitted":            `^backend-not-permitted `,
	"BackendNotFound":            `^backend-service-missing `,
	"InvalidKind":                `^backend-kind-unknown `,
}

// TestRoutesAgreeWithTheConformanceSuite runs on Gateway API's own manifests, which are not part of this repository.
func TestRoutesAgreeWithTheConformanceSuite(t *testing.T) {
	folder := testbed.Path("../shared/gateway")
	index, err := os.Open(filepath.Join(folder, "oracle.tsv"))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("no manifests at " + folder)
	}
	must(t, err)
	defer index.Close()
	reader := csv.NewReader(index)
	reader.Comma, reader.LazyQuotes = '\t', true
	rows, err := reader.ReadAll()
	if must(t, err); len(rows) < 2 {
		t.Fatal("there is no route to compare")
	}

	placeholder, reports := regexp.MustCompile(`\{[A-Z_]+\}`), map[string]report{}
	for _, row := range rows[1:] {
		path, base, route, expected := row[0], row[1], row[3], row[4]
		if _, checked := reports[path]; !checked {
			setUp, baseErr := os.ReadFile(filepath.Join(folder, base))
			test, err := os.ReadFile(filepath.Join(folder, path))
			must(t, errors.Join(baseErr, err))
			r := usher(t, placeholder.ReplaceAllString(stream(string(setUp), string(test)), "any"), "check", "-o", "json", "-")
			if reports[path] = r.report(t); r.state.ExitCode() == 2 {
				t.Errorf("%s: %s", path, r.stderr)
			}
		}
		var faults []string
		for _, f := range reports[path].Findings {
			// The suite has ties and spare hostnames on purpose.
			if f.Namespace+"/"+f.Name == route && (f.Action == "Deny" || !strings.HasPrefix(f.Rule, "route-") && f.Rule != "hostname-unmatched") {
				faults = append(faults, f.Rule+" "+f.Message)
			}
		}
		if expected == "ok" && len(faults) > 0 || expected != "ok" && (reasons[expected] == "" || !slices.ContainsFunc(faults, regexp.MustCompile(reasons[expected]).MatchString)) {
			t.Errorf("%s in %s is %s, but usher says %q", route, path, expected, faults)
		}
	}
	t.Logf("compared %d routes", len(rows)-1)
}
