package profiles

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"ingress-usher.io/usher/test/driver"
	"ingress-usher.io/usher/test/fixture"
	"ingress-usher.io/usher/test/testbed"
)

func profile(name, spec string) string {
	return string(fixture.JSON(fixture.Manifest("",
		fmt.Sprintf(`{kind: OperatorProfile, name: %s, spec: %s}`, name, spec))))
}

func TestATeamsOwnCRD(t *testing.T) {
	const shops = "shops.example.com"
	ns := cluster.NewNamespace(t, `class: {name: nginx}`)
	timed := func(change string, backend string, findings ...string) {
		t.Helper()
		began := time.Now()
		soon(ns, backend, findings...)
		t.Logf("%s took effect within %s", change, time.Since(began).Round(time.Millisecond))
	}
	own := profile(shops, `{kind: Shop, writesRoutes: true, services: [{name: "{.metadata.name}-storefront", `+
		`ports: [{number: 80}]}, {name: "{.spec.tills[*].name}", beforeResource: Deny}]}`)
	install(t, own)
	timed("a profile", "app-storefront:80", missing+"install the operator with CRD "+shops)
	install(t, definition(shops, "Shop"))
	timed("a CRD", "app-storefront:80", expected+`the Shop named "app"`)

	shop := resource(shops, "Shop", map[string]any{"tills": []map[string]string{{"name": "north"}, {"name": "south"}}})
	driver.Must(t, testbed.Eventually(func() error {
		return ns.Kubectl(shop, "create", "--namespace", ns.Name, "--filename", "-").Err()
	}))
	owned := ns.Object(`{ingress: owned, routes: [$NS.test], annotations: {ingress-usher.io/owner: Shop/app}}`)
	ns.Expect(verdict(ns, routeTo(ns, "south:80")), missing)
	ns.Expect(ns.Create(owned),
		"Deny owner-unsafe metadata.annotations[ingress-usher.io/owner]: operators.readResources")
	can := ns.Kubectl("", "auth", "can-i", "list", shops, "--as", "system:serviceaccount:ingress-usher:ingress-usher")
	if can.ExitCode == 0 {
		t.Error("Usher may read the resources by default")
	}

	role := readRole(t, shops)
	driver.Must(t, ns.Kubectl(role, "create", "--filename", "-").Err())
	timed("a role", "south:80")
	soon(ns, "app-storefront:80")
	soon(ns, "app-storefront:81", "Warn backend-port-missing spec.rules[0].http.paths[0].backend.service.port: use 80")
	soon(ns, "suoth:80", missing+`did you mean "south"?`)
	// The reference that Usher adds does not make the Ingress the operator's.
	ns.Has(ns.Expect(ns.Create(owned)),
		`{/metadata/ownerReferences/0/apiVersion: example.com/v1beta7, /metadata/ownerReferences/0/name: app, `+
			`/spec/ingressClassName: nginx}`)
	ns.Expect(ns.Edit("patch", "ingress", "owned", "--patch",
		`{"spec": {"defaultBackend": {"service": {"name": "gone", "port": {"number": 80}}}}}`),
		"Deny backend-service-missing spec.defaultBackend.service.name: ")
	ns.Has(ns.Admitted(ns.Edit("annotate", "ingress", "owned", "ingress-usher.io/owner-")),
		`/metadata/ownerReferences: null`)

	// The CLI finds the profile in the cluster, among the files, or nowhere.
	input := string(fixture.JSON(ns.Object(`{ingress: web, routes: [$NS.test/ south:80]}`)))
	for i, result := range []testbed.Result{
		usher(t, input, "check", "--cluster", "--warnings-as-errors", "-"),
		usher(t, strings.Join([]string{input, own, shop}, "\n---\n"), "check", "--namespace", ns.Name, "-"),
		usher(t, input+"\n---\n"+shop, "check", "--namespace", ns.Name, "-"),
	} {
		if result.ExitCode != i/2 {
			t.Errorf("run %d: %s%s", i, result.Stdout, result.Stderr)
		}
	}

	driver.Must(t, ns.Kubectl("", "patch", "operatorprofile", shops, "--type", "json", "--patch",
		`[{"op": "replace", "path": "/spec/services/1/name", "value": "till-{.spec.tills[*].name}"}]`).Err())
	timed("an edit", "till-north:80")
	soon(ns, "north:80", missing)
	driver.Must(t, ns.Kubectl(role, "delete", "--filename", "-").Err())
	timed("the role's removal", "till-north:80", missing)
	driver.Must(t, ns.Kubectl("", "delete", "crd", shops).Err())
	timed("the CRD's removal", "app-storefront:80", missing)
}

// readRole returns the ClusterRole that the chart writes for a CRD.
func readRole(t *testing.T, crd string) string {
	t.Helper()
	if !cluster.GarbageCollector {
		testbed.Unavailable(t, "there is no kube-controller-manager to aggregate roles")
	}
	rendered := helm(t, "template", testbed.Path("deploy/chart"), "--show-only", "templates/rbac.yaml", "--set",
		"operators.readResources={"+crd+"}")
	for document := range strings.SplitSeq(rendered.Stdout, "---\n") {
		if strings.Contains(document, "name: ingress-usher-read-resources") {
			return document
		}
	}
	t.Fatalf("the chart wrote no role: %s", rendered.Stderr)
	return ""
}

func TestAProfileReplacesTheEmbeddedOne(t *testing.T) {
	const name = "kibanas.kibana.k8s.elastic.co"
	ns := cluster.NewNamespace(t, "")
	driver.Must(t, testbed.Eventually(func() error {
		return ns.Kubectl(definition(name, "Kibana"), "create", "--filename", "-").Err()
	}))
	soon(ns, "app-kb-http:5601", expected)
	install(t, profile(name, `{kind: Kibana, services: [{name: "kibana-{.metadata.name}"}]}`))
	soon(ns, "app-kb-http:5601", missing)
	soon(ns, "kibana-app:5601", expected)
	list := ns.Kubectl("", "get", "operatorprofiles").Stdout
	if !regexp.MustCompile(`KIND +FIRST-SERVICE +WRITES-ROUTES +AGE\n\S+ +Kibana +kibana-`).MatchString(list) {
		t.Errorf("kubectl get printed %s", list)
	}
	text := ns.Kubectl("", "explain", "operatorprofile.spec.services").Stdout
	if !strings.Contains(text, "JSONPath template") || strings.Contains(text, "<no description>") {
		t.Errorf("kubectl explain printed %s", text)
	}
	driver.Must(t, ns.Kubectl("", "delete", "crd", name).Err())
}

func TestWrongProfilesAreRefusedAlikeByTheClusterAndTheCLI(t *testing.T) {
	service := func(fields string) string { return profile("a.example.com", `{kind: A, services: [{`+fields+`}]}`) }
	for manifest, want := range map[string]string{
		profile("widgets", `{kind: A}`):                    "metadata.name|its CRD",
		profile("a.example.com", `{kind: "a b"}`):          "spec.kind",
		profile("a.example.com", `{kind: A, service: []}`): "spec.service",
		service(`name: "{.metadata.name"`):                 "unclosed action",
		service(`name: "{metadata.name}-x"`):               `start a field with "."`,
		service(`name: "{..name}"`):                        "search the whole resource",
		service(`name: "{range .spec.a[*]}{.name}{end}"`):  "use \\[\\*\\]",
		service(`name: "{.metadata.name}_http"`):           "cannot be part of a Service's name",
		service(`name: "{.metadata.name}-"`):               "can give no Service name",
		service(`name: a, ports: [{}]`):                    "set number, name or both",
		service(`name: a, ports: [{number: 70000}]`):       "number",
		service(`name: a, beforeResource: Warn`):           "beforeResource",

		service(`name: a, ports: [{number: 1, protocol: udp}]`): "protocol",
		service(`name: a, portsFrom: [{path: ".spec.port"}]`):   "one expression in braces",
		service(`name: a, portsFrom: [{path: "{..port}"}]`):     "search the whole resource",
	} {
		inCluster := cluster.Kubectl(manifest, "create", "--dry-run=server", "--filename", "-")
		inCLI := usher(t, manifest, "check", "-")
		cause := regexp.MustCompile(want)
		if inCluster.ExitCode == 0 || inCLI.ExitCode != 1 || !cause.MatchString(inCluster.Stderr) ||
			!cause.MatchString(inCLI.Stdout) {
			t.Errorf("%swant %s from\n%s%s", manifest, want, inCluster.Stderr, inCLI.Stdout)
		}
	}
}

func TestAuditReportsAServiceThatNeverCame(t *testing.T) {
	const name = "widgets.example.com"
	ns := cluster.NewNamespace(t, "")
	install(t, definition(name, "Widget"),
		profile(name, `{kind: Widget, services: [{name: "{.metadata.name}-widget"}]}`))
	ns.Given(`{ingress: fits, routes: [$NS.test/a app-widget:80]}`,
		`{ingress: listed, routes: [$NS.test/b later:80], annotations: {ingress-usher.io/expected-services: later}}`)
	audit := func(code int, pattern string) {
		t.Helper()
		result := usher(t, "", "audit", "--namespace", ns.Name)
		if result.ExitCode != code || !regexp.MustCompile(pattern).MatchString(result.Stdout) {
			t.Errorf("exit code %d with %s%s", result.ExitCode, result.Stdout, result.Stderr)
		}
	}
	audit(1, `(?s)backend-service-missing.*never came.*Widget named "app".*never came.*2 would be refused`)
	ns.Given(`{service: later}`)
	driver.Must(t, testbed.Eventually(func() error {
		return ns.Kubectl(resource(name, "Widget", nil), "create", "--namespace", ns.Name, "--filename", "-").Err()
	}))
	audit(0, `declared by Widget "app", but does not exist`)
	ns.Given(`{service: app-widget}`)
	audit(0, "no problems")
}

// Helm adds no CRD on an upgrade.
func TestEmbeddedProfilesWorkWithoutTheProfileCRD(t *testing.T) {
	const name = "grafanas.grafana.integreatly.org"
	ns := cluster.NewNamespace(t, "")
	file := testbed.Path("deploy/crds/ingress-usher.io_operatorprofiles.yaml")
	driver.Must(t, ns.Kubectl("", "delete", "--filename", file).Err())
	defer func() { driver.Must(t, ns.Kubectl("", "create", "--filename", file).Err()) }()
	driver.Must(t, cluster.Webhook.Restart())
	driver.Must(t, testbed.Eventually(func() error {
		return ns.Kubectl(definition(name, "Grafana"), "create", "--filename", "-").Err()
	}))
	ns.Expect(verdict(ns, routeTo(ns, "app-service:3000")), expected)
	ns.Expect(verdict(ns, routeTo(ns, "wbe:80")), missing)
	ns.Given(`{ingress: web, routes: [$NS.test]}`)
	driver.Must(t, usher(t, "", "audit", "--namespace", ns.Name).Err())
	driver.Must(t, ns.Kubectl("", "delete", "crd", name).Err())
}
