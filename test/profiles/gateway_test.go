package profiles

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ingress-usher.io/usher/test/driver"
	"ingress-usher.io/usher/test/fixture"
	"ingress-usher.io/usher/test/testbed"
)

const mistypedRoute = `{route: typo, routes: ["wbe:80"]}`

func TestGatewayAPIComesAndGoes(t *testing.T) {
	ns := cluster.NewNamespace(t, "")
	ns.Given(`{service: web}`, `{service: spare}`)
	ns.Expect(ns.Delete(ns.Object(`{service: spare}`)))
	metrics := cluster.Kubectl("", "get", "--raw", "/metrics").Stdout
	if !strings.Contains(metrics, `resource="ingresses"`) || strings.Contains(metrics, `resource="httproutes"`) {
		t.Error("without the CRDs, Usher has asked for routes")
	}

	driver.Must(t, cluster.InstallGatewayAPI())
	ns.Given(`{gateway: gw}`)
	refused := func() {
		t.Helper()
		driver.Must(t, testbed.Eventually(func() error {
			return fixture.Match(ns.Create(ns.Object(mistypedRoute)).
				Findings, `Deny backend-service-missing spec.rules[0].backendRefs[0].name: did you mean "web"?`)
		}))
	}
	refused()
	t.Run("Helm brings all together", releaseWithRoutes)
	t.Run("only the validating hook fails closed", func(t *testing.T) {
		ns := cluster.NewNamespace(t, "")
		ns.Given(`{gateway: gw}`, `{route: held, metadata: {finalizers: [a.test/hold]}}`)
		driver.Must(t, cluster.Webhook.Stop())
		defer func() { driver.Must(t, cluster.Webhook.Start()) }()
		if err := cluster.Put(ns.Object(`{route: new, parents: []}`)); err == nil ||
			!strings.Contains(err.Error(), "routes.validate.ingress-usher.io") {
			t.Errorf("a route while Usher is down: %v", err)
		}
		ns.Given(`{gateway: new}`)
		ns.Expect(ns.Delete(ns.Object(`{route: held}`)))
		driver.Must(t, ns.Kubectl("", "patch", "httproute", "held", "-n", ns.Name, "--type=merge", "--patch",
			`{"metadata": {"finalizers": null}}`).Err())
	})

	// Before 1.6 a TCPRoute had only an alpha version.
	crd, err := testbed.GatewayCRD("experimental", "tcproutes")
	driver.Must(t, err)
	driver.Must(t, cluster.Kubectl("", "delete", "crd", "tcproutes.gateway.networking.k8s.io",
		"listenersets.gateway.networking.k8s.io").Err())
	driver.Must(t, cluster.Kubectl("", "create", "-f", crd).Err())
	ns.Given(`{gateway: raw, listeners: [db TCP 5432]}`,
		`{route: a, kind: TCPRoute, version: v1alpha2, parents: [raw], routes: ["web:80"]}`)
	driver.Must(t, testbed.Eventually(func() error {
		second := ns.Object(`{route: b, kind: TCPRoute, version: v1alpha2, parents: [raw], routes: ["web:80"]}`)
		return fixture.Match(verdict(ns, second).Findings, "Warn route-duplicate spec.rules[0]: TCPRoute "+ns.Name+"/a")
	}))
	refused()

	driver.Must(t, cluster.Kubectl("", "delete", "crd", "tcproutes.gateway.networking.k8s.io").Err())
	driver.Must(t, testbed.Eventually(func() error {
		if said := ns.Kubectl("", "delete", "service", "web", "-n", ns.Name, "--dry-run=server").Stderr; said != "" {
			return errors.New(said)
		}
		return nil
	}))
}

// Helm applies a GRPCRoute before its Gateway, and an HTTPRoute before its ListenerSet and its grant.
func releaseWithRoutes(t *testing.T) {
	ns := cluster.NewNamespace(t, `{allowedHosts: ["*.test"], rules: {route-conflict: Deny}}`)
	other := cluster.NewNamespace(t, "")
	chart := t.TempDir()
	driver.Must(t, errors.Join(os.Mkdir(filepath.Join(chart, "templates"), 0o700),
		os.WriteFile(filepath.Join(chart, "Chart.yaml"), []byte("{apiVersion: v2, name: app, version: 1.0.0}"), 0o600)))
	deploy := func(own, others []string) testbed.Result {
		var manifests strings.Builder
		for namespace, texts := range map[string][]string{ns.Name: own, other.Name: others} {
			for _, text := range texts {
				fmt.Fprintf(&manifests, "---\n%s\n",
					fixture.JSON(fixture.Manifest(namespace,
						strings.NewReplacer("$OWN", ns.Name, "$OTHER", other.Name).Replace(text))))
			}
		}
		driver.Must(t, os.WriteFile(filepath.Join(chart, "templates", "all.yaml"), []byte(manifests.String()), 0o600))
		return helm(t, "upgrade", "--install", "app", chart, "--namespace", ns.Name)
	}
	const (
		admitsSets = `, spec: {allowedListeners: {namespaces: {from: Same}}}}`
		grant      = `{kind: ReferenceGrant, name: app, spec: {from: [{group: gateway.networking.k8s.io, ` +
			`kind: HTTPRoute, namespace: $OWN}], to: [{group: "", kind: Service, name: %s}]}}`
	)
	own := []string{
		`{gateway: gw, listeners: [grpc HTTP 80 grpc.test]` + admitsSets, `{service: api}`,
		`{route: api, kind: GRPCRoute, parents: [gw#grpc], routes: ["api:80"]}`,
		`{gateway: set, kind: ListenerSet, listeners: [web HTTP 80 web.test], spec: {parentRef: {name: gw}}}`,
		`{route: web, routes: ["$OTHER/web:80"], spec: {parentRefs: [{kind: ListenerSet, name: set}]}}`,
	}
	driver.Must(t, deploy(own, []string{`{gateway: shared}`, `{service: web}`, fmt.Sprintf(grant, "web")}).Err())

	own = []string{
		`{gateway: gw, listeners: [renamed HTTP 80 grpc.test]` + admitsSets, `{service: api}`,
		`{route: api, kind: GRPCRoute, parents: [gw#renamed], routes: ["api:80"]}`,
		`{gateway: set, kind: ListenerSet, listeners: [next HTTP 80 next.test], spec: {parentRef: {name: gw}}}`,
		`{route: web, hosts: [next.test], routes: ["$OTHER/next:80"], spec: {parentRefs: [{kind: ListenerSet, ` +
			`name: set, sectionName: next}]}}`,
		`{route: more, kind: GRPCRoute, hosts: [more.test], parents: [$OTHER/shared#more], routes: ["api:80"]}`,
	}
	others := []string{
		`{gateway: shared, listeners: [http HTTP 80, more HTTP 80 more.test All]}`, `{service: next}`,
		fmt.Sprintf(grant, "next"),
	}
	driver.Must(t, deploy(own, others).Err())
	if audit := usher(t, "", "audit", "--namespace", ns.Name, "--warnings-as-errors"); audit.ExitCode != 0 {
		t.Errorf("the release has findings: %s%s", audit.Stdout, audit.Stderr)
	}
	result := deploy(append(own, mistypedRoute), others)
	if !strings.Contains(result.Stderr, "[backend-service-missing]") {
		t.Errorf("with a mistyped backend: %v", result.Err())
	}
}
