// Package profiles tests what depends on which CRDs exist, OperatorProfiles above all, with real Helm.
// The tests install and remove CRDs, so they run in turn.
package profiles

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"ingress-usher.io/usher/internal/operator"
	"ingress-usher.io/usher/test/driver"
	"ingress-usher.io/usher/test/fixture"
	"ingress-usher.io/usher/test/testbed"
)

var cluster driver.Cluster

func TestMain(m *testing.M) { os.Exit(cluster.Main(m)) }

const (
	backendName = "spec.rules[0].http.paths[0].backend.service.name: "
	expected    = "Warn backend-service-expected " + backendName
	missing     = "Deny backend-service-missing " + backendName
)

type profileCase struct {
	Profile, Backend string
	More             []string
	Labels           map[string]string
	Spec             map[string]any
	Late             bool

	kind string
}

func cases(t *testing.T) []profileCase {
	t.Helper()
	var all []profileCase
	text, err := os.ReadFile("testdata/cases.yaml")
	driver.Must(t, errors.Join(err, yaml.UnmarshalStrict(text, &all)))
	if len(all) != len(operator.Embedded()) {
		t.Fatalf("there are %d cases for %d profiles", len(all), len(operator.Embedded()))
	}
	for i, profile := range operator.Embedded() {
		all[i].kind = profile.Kind.Name
		if all[i].Profile != profile.Name {
			t.Fatalf("case %d is for %s, and should be for %s", i, all[i].Profile, profile.Name)
		}
	}
	return all
}

// definition is a CRD that accepts any shape.
func definition(name, kind string) string {
	plural, group, _ := strings.Cut(name, ".")
	return fmt.Sprintf(`{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", 
		"metadata": {"name": %q, "annotations": {"api-approved.kubernetes.io": "unapproved"}}, "spec": {
		"group": %q, "scope": "Namespaced", "names": {"kind": %q, "plural": %q}, "versions": [{"name": "v1beta7", `+
		`"served": true, "storage": true,
		"schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}`, name,
		group, kind, plural)
}

func resource(name, kind string, spec map[string]any) string {
	return (&profileCase{Profile: name, kind: kind, Spec: spec}).resource()
}

func (c *profileCase) resource() string {
	_, group, _ := strings.Cut(c.Profile, ".")
	metadata := map[string]any{"name": "app"}
	if c.Labels != nil {
		metadata["labels"] = c.Labels
	}
	return fixture.Text(map[string]any{
		"apiVersion": group + "/v1beta7", "kind": c.kind, "metadata": metadata, "spec": c.Spec,
	})
}

// install creates cluster-scoped objects, and removes them when the test ends.
func install(t *testing.T, manifests ...string) {
	t.Helper()
	all := strings.Join(manifests, "\n")
	driver.Must(t, cluster.Kubectl(all, "create", "--validate=false", "--filename", "-").Err())
	t.Cleanup(func() {
		driver.Must(t, cluster.Kubectl(all, "delete", "--ignore-not-found", "--wait=false", "--filename", "-").Err())
	})
}

var routeCount atomic.Int64

// routeTo gives each Ingress a path of its own. One that verdict has deleted can
// stay in Usher's cache for a moment, and the next must not be its duplicate.
func routeTo(ns *driver.Namespace, backend string) *unstructured.Unstructured {
	return ns.Object(`{ingress: x, routes: [$NS.test/%d %s], metadata: {name: "", generateName: web-}}`,
		routeCount.Add(1), backend)
}

// verdict is that on a new Ingress, which is not left behind.
func verdict(ns *driver.Namespace, ingress *unstructured.Unstructured) fixture.Outcome {
	ns.T.Helper()
	got := ns.Create(ingress)
	if got.Stored != nil {
		ns.Delete(got.Stored)
	}
	return got
}

// soon waits for the verdict on a backend.
func soon(ns *driver.Namespace, backend string, findings ...string) {
	ns.T.Helper()
	driver.Must(ns.T, testbed.Eventually(func() error {
		return fixture.Match(verdict(ns, routeTo(ns, backend)).Findings, findings...)
	}))
}

func usher(t *testing.T, stdin string, args ...string) testbed.Result {
	t.Helper()
	program, err := cluster.Build("cmd/usher")
	driver.Must(t, err)
	return cluster.Run(program, stdin, args...)
}

func helm(t *testing.T, args ...string) testbed.Result {
	t.Helper()
	program, err := testbed.Tool("helm")
	if errors.Is(err, testbed.ErrUnavailable) {
		testbed.Unavailable(t, err.Error())
	}
	driver.Must(t, err)
	return cluster.Run(program, "", args...)
}
