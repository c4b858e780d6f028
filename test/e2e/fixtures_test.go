package e2e

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"ingress-usher.io/usher/test/driver"
	"ingress-usher.io/usher/test/fixture"
)

type fixtureRun struct {
	fixture.Case
	verb, namespace string
}

func TestFixturesOnTheAPIServer(t *testing.T) {
	var runs []fixtureRun
	for _, c := range fixture.Cases() {
		for short, verb := range verbs {
			if c.Subject.Ingress != "" || verb == clientSide {
				runs = append(runs, fixtureRun{c, verb, c.ID + "-" + short})
			}
		}
	}
	var group errgroup.Group
	group.SetLimit(4)
	for _, run := range runs {
		group.Go(func() error {
			objects, policies := run.World(run.namespace)
			for _, object := range append(objects, policies...) {
				if err := cluster.Put(object); err != nil {
					return err
				}
			}
			return nil
		})
	}
	driver.Must(t, group.Wait())
	cluster.Settle(t)
	for _, run := range runs {
		t.Run(run.Name+"/"+run.verb, func(t *testing.T) {
			t.Parallel()
			run.check(&driver.Namespace{Cluster: &cluster, T: t, Name: run.namespace})
		})
	}
}

func (r *fixtureRun) check(ns *driver.Namespace) {
	t, subject := ns.T, r.Subject.Expand(ns.Name, ns.Name)
	var first *unstructured.Unstructured
	switch {
	case r.verb == replace && !r.Denied():
		first = ns.Admitted(ns.Write("create --field-manager kubectl-replace", subject))
	case r.verb == replace:
		// The refused manifest replaces a plain one, unless an operator rules that out under this name.
		if ns.Create(ns.Object(`{ingress: %s, routes: [plain.$NS.test]}`, subject.GetName())).Denied() {
			r.verb = "create"
		}
	}
	got := ns.Write(r.verb, subject)
	driver.Must(t, r.Check(got, ns.Name, "cluster"))

	inEngine, err := r.Run(ns.Name)
	driver.Must(t, errors.Join(err, fixture.SameStored(got.Stored, inEngine.Stored)))
	if !slices.Equal(got.Findings, inEngine.Findings) {
		t.Fatalf("the API server says\n%q\nand the engine\n%q", got.Findings, inEngine.Findings)
	}
	if got.Denied() {
		return
	}
	if first == nil {
		first, got = got.Stored, ns.Write(r.verb, subject)
	}
	if again := ns.Admitted(got); again.GetResourceVersion() != first.GetResourceVersion() {
		t.Errorf("writing it again changed it:\n%s\n%s", fixture.JSON(first), fixture.JSON(again))
	}
}

// The CLI is held to the engine here, as the API server is above.
func TestFixturesInTheCLI(t *testing.T) {
	usher, err := cluster.Build("cmd/usher")
	driver.Must(t, err)
	for _, c := range fixture.Cases() {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			objects, policies := c.World(c.ID)
			subject := c.Subject.Expand(c.ID, c.ID)
			var input strings.Builder
			for _, object := range slices.Concat([]*unstructured.Unstructured{subject}, fixture.ClusterObjects(), objects, policies) {
				text, err := yaml.Marshal(object)
				driver.Must(t, err)
				input.WriteString("---\n" + string(text))
			}
			got := fixture.Outcome{Findings: cliFindings(t, usher, input.String(), subject)}
			if !got.Denied() {
				got.Stored = cliStored(t, usher, input.String(), subject)
			}
			driver.Must(t, c.Check(got, c.ID, "files"))

			inEngine, err := c.Run(c.ID)
			driver.Must(t, err)
			differs := func(expected string) bool {
				return strings.HasPrefix(expected, "files ") || strings.HasPrefix(expected, "cluster ")
			}
			if !slices.ContainsFunc(c.Findings, differs) && !slices.Equal(got.Findings, inEngine.Findings) {
				t.Errorf("the CLI says\n%q\nand the engine\n%q", got.Findings, inEngine.Findings)
			}
			if !c.Denied() {
				driver.Must(t, fixture.SameStored(got.Stored, inEngine.Stored))
			}
		})
	}
}

func cliFindings(t *testing.T, usher, input string, subject *unstructured.Unstructured) []string {
	t.Helper()
	result := cluster.Run(usher, input, "check", "--output", "json", "-")
	var report struct {
		Findings []struct{ Rule, Action, Kind, Namespace, Name, Field, Message string }
	}
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || result.ExitCode > 1 {
		t.Fatal(err, result.Err())
	}
	var findings []string
	denied := false
	for _, f := range report.Findings {
		denied = denied || f.Action == "Deny"
		if f.Kind == subject.GetKind() && f.Namespace == subject.GetNamespace() && f.Name == subject.GetName() {
			findings = append(findings, f.Action+" "+f.Field+": "+f.Message+" ["+f.Rule+"]")
		}
	}
	if denied != (result.ExitCode == 1) {
		t.Errorf("exit code %d for %s", result.ExitCode, result.Stdout)
	}
	return driver.Ordered(findings)
}

func cliStored(t *testing.T, usher, input string, subject *unstructured.Unstructured) *unstructured.Unstructured {
	t.Helper()
	result := cluster.Run(usher, input, "mutate", "-")
	for document := range strings.SplitSeq("\n"+result.Stdout, "\n---\n") {
		object := &unstructured.Unstructured{}
		driver.Must(t, yaml.Unmarshal([]byte(document), &object.Object))
		if object.GetKind() == subject.GetKind() && object.GetNamespace() == subject.GetNamespace() && object.GetName() == subject.GetName() {
			return object
		}
	}
	t.Fatalf("usher mutate did not print the subject: %v", result.Err())
	return nil
}
