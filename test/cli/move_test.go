package cli_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestAuditPreviewsAMoveToAnotherClass(t *testing.T) {
	definePolicies(t)
	with := func(name, annotation string) string {
		return fmt.Sprintf(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: %s, namespace: move, `+
			`annotations: {kubernetes.io/ingress.class: nginx, %s}},
  spec: {rules: [{host: %[1]s.move.test}]}}`, name, annotation)
	}
	store(t, "move", with("admin", `nginx.ingress.kubernetes.io/auth-url: "https://auth.test"`),
		with("upload", "nginx.ingress.kubernetes.io/proxy-body-size: 1g"), with("plain", "a: b"))
	r := record(t)
	edge := writeFile(t, `{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: edge}, `+
		`spec: {controller: traefik.io/ingress-controller}}
---
`+policyFor("move", "priority: 1"))

	r.audit("-n", "move").expect(t, 0)
	r.audit("-n", "move", "--class", "edge", "--policy", edge).
		expect(t, 1, "Warn annotation-ignored upload", "Deny class-change-unprotected admin")
	r.audit("-n", "move", "--class", "nginx").expect(t, 0)
	unknown := r.audit("-n", "move", "--class", "edge")
	unknown.expect(t, 2)
	if !strings.Contains(unknown.stderr, `cannot tell what the controller of class "edge" reads`) {
		t.Errorf("got %s", unknown.stderr)
	}
}

// newClasses has "edge" for Traefik's own provider, "twin" for its ingress-nginx provider, and a second ingress-nginx.
const newClasses = `
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: edge},
  spec: {controller: traefik.io/ingress-controller}}
---
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: second},
  spec: {controller: k8s.io/ingress-nginx}}
---
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: twin},
  spec: {controller: k8s.io/ingress-nginx}}
---
{apiVersion: ingress-usher.io/v1alpha1, kind: IngressPolicy, metadata: {name: twin},
  spec: {ingressClasses: [twin], controller: {type: TraefikNginx}}}
`

const byNginx = "nginx.ingress.kubernetes.io/"

// team is a namespace whose Ingresses are to be moved.
type team struct {
	*recorder
	namespace, classes string
}

// newTeam stores the Services "web" and "next", and some objects in the fixtures' short form.
func newTeam(t *testing.T, namespace string, objects ...string) team {
	t.Helper()
	definePolicies(t)
	documents := []string{short(namespace, `{service: web}`), short(namespace, `{service: next}`)}
	for _, object := range objects {
		documents = append(documents, short(namespace, object))
	}
	store(t, namespace, documents...)
	t.Cleanup(func() { must(t, cluster(t).Kubectl("", "delete", "ingresses", "--all", "-n", namespace).Err()) })
	return team{record(t), namespace, writeFile(t, newClasses)}
}

func (team team) move(class string, flags ...string) result {
	return team.audit(append([]string{"-n", team.namespace, "--policy", team.classes, "--class", class}, flags...)...)
}

type trafficChanges struct {
	Changes, Entered []struct {
		Change, Request string
		Before, After   struct{ Via, Outcome, Route, Why string }
	}
}

func (r result) traffic(t *testing.T) trafficChanges {
	t.Helper()
	return decoded[struct{ Traffic trafficChanges }](t, r).Traffic
}

func (r result) expectChanges(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, change := range r.traffic(t).Changes {
		got = append(got, change.Change+" "+change.Request)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got the changes %q, want %q", got, want)
	}
}

func TestACanaryMovesWithItsPrimary(t *testing.T) {
	const primary = `{ingress: web, class: nginx, routes: [$NS.test/ web:80]}`
	const canary = `{ingress: next, class: nginx, routes: [$NS.test/ next:80], annotations: {` +
		byNginx + `canary: "true", ` + byNginx + `canary-weight: "20"%s}}`
	for namespace, more := range map[string]string{
		"move-canary":       "",
		"move-short-canary": `, ingress-usher.io/canary-of: web, ingress-usher.io/canary-weight: "20"`,
	} {
		team := newTeam(t, namespace, primary, fmt.Sprintf(canary, more))
		for _, class := range []string{"second", "twin"} {
			got := team.move(class, "--warnings-as-errors", "--fail-on", "opened,plaintext,removed,moved,added")
			got.expect(t, 0)
			got.expectChanges(t)
			if entered := got.traffic(t).Entered; len(entered) != 1 || entered[0].After.Via != "IngressClass/"+class {
				t.Errorf("%s comes in at %+v", namespace, entered)
			}
		}
		// Traefik's own provider has no canaries, so the two would compete for each request.
		team.move("edge").expectChanges(t, "moved http://"+namespace+".test/")
	}
}

func TestAMoveShowsAPatternThatStopsMatching(t *testing.T) {
	const pattern = `{ingress: api, class: nginx, annotations: {` + byNginx + `use-regex: "true"},
  spec: {rules: [{host: $NS.test, http: {paths: [{path: "/v[0-9]+/cart", pathType: ImplementationSpecific,
  backend: {service: {name: web, port: {number: 80}}}}]}}]}}`
	team := newTeam(t, "move-pattern", pattern, `{ingress: site, class: nginx, routes: [www.$NS.test/ web:80]}`)
	team.move("twin").expectChanges(t)

	got := team.move("edge")
	got.expect(t, 0, "Warn annotation-ignored api")
	got.expectChanges(t, "removed http://move-pattern.test/v1/cart", "added http://move-pattern.test/v%5B0-9%5D+/cart")
	team.move("edge", "--fail-on", "opened").expect(t, 0, "Warn annotation-ignored api")
	team.move("edge", "--fail-on", "removed").expect(t, 1, "Warn annotation-ignored api")

	for format, want := range map[string]string{
		"text":   "none refused, 1 warning. 2 changes in traffic: 1 removed, 1 added.",
		"github": "::error title=traffic::removed: http://move-pattern.test/v1/cart (before: Service move-pattern/web",
		"junit":  `<failure message="removed: http://move-pattern.test/v1/cart" type="removed">`,
		"gitlab": `"description": "removed: http://move-pattern.test/v1/cart (before: `,
		"sarif":  `"text": "removed: http://move-pattern.test/v1/cart (before: `,
	} {
		team.move("edge", "--fail-on", "removed", "-o", format).expectText(t, 1, want)
	}

	// diff says the same of the moved manifest.
	moved := short(team.namespace, strings.Replace(pattern, "class: nginx", "class: edge", 1))
	diff := decoded[trafficChanges](t, usher(t, moved, "diff", "--cluster", "--kubeconfig", team.kubeconfig,
		"--policy", team.classes, "-o", "json", "-"))
	if !slices.Equal(diff.Changes, got.traffic(t).Changes) {
		t.Errorf("diff has %+v, and the audit %+v", diff.Changes, got.traffic(t).Changes)
	}
}

func TestAMoveShowsWhatTheNewControllerSkips(t *testing.T) {
	team := newTeam(t, "move-skip",
		`{service: far, spec: {type: ExternalName, externalName: far.test}}`,
		`{ingress: far, class: nginx, routes: [far.$NS.test/ far:80]}`,
		`{ingress: header, class: nginx, routes: [header.$NS.test/ web:80], annotations: {`+
			byNginx+`configuration-snippet: "add_header X-A b;"}}`,
		`{ingress: plain, class: nginx, routes: [plain.$NS.test/ web:80]}`)
	team.move("second").expectChanges(t)
	team.move("twin").expectChanges(t, "removed http://header.move-skip.test/")
	team.move("edge").expectChanges(t, "removed http://far.move-skip.test/")
	team.move("twin", "-o", "text").expectText(t, 0, "none refused. 1 change in traffic: 1 removed.",
		"skips Ingress move-skip/header because of the annotation configuration-snippet, "+
			"unless it runs with allowSnippetAnnotations=true")
}

func TestAMoveCanKeepTheClassAndChangeItsController(t *testing.T) {
	team := newTeam(t, "move-takeover", `{ingress: web, class: nginx, routes: [$NS.test/ web:80], annotations: {`+
		byNginx+`server-snippet: "add_header X-A b;"}}`)
	team.move("nginx").expectChanges(t)
	team.classes = writeFile(t, policyFor(team.namespace, "controller: {type: TraefikNginx}"))
	team.move("nginx").expectChanges(t, "removed http://move-takeover.test/")
}

func TestAMoveShowsIngressesThatComeToCompete(t *testing.T) {
	team := newTeam(t, "move-both",
		`{ingress: inner, class: nginx-internal, routes: [$NS.test/ next:80]}`,
		`{ingress: outer, class: nginx, routes: [$NS.test/ web:80]}`)
	if stored := team.audit("-n", team.namespace).stdout; strings.Contains(stored, "route-duplicate") {
		t.Fatalf("they compete already: %s", stored)
	}
	team.move("second").expect(t, 0, "Warn route-duplicate outer")
}

func TestAMoveOfOneTeamNeedsNoRightsOnOtherKindsOrNamespaces(t *testing.T) {
	const web = `{ingress: web, class: nginx, routes: [$NS.test/ web:http]}`
	newTeam(t, "move-other", web)
	team := newTeam(t, "move-own", web)
	for _, path := range []string{
		"/api/v1/namespaces/move-other/services",
		"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/httproutes.gateway.networking.k8s.io",
	} {
		team.forbid(path)
		team.move("second", "-o", "text").expectText(t, 0, "no problems. No change in traffic.")
	}
}

func TestAMoveSaysWhichHostsItCouldNotCompare(t *testing.T) {
	paths := make([]string, 501)
	for i := range paths {
		paths[i] = fmt.Sprintf(`{path: "/(a|b)%d", pathType: ImplementationSpecific, `+
			`backend: {service: {name: web, port: {number: 80}}}}`, i)
	}
	team := newTeam(t, "move-crowd", `{ingress: many, class: nginx, annotations: {`+byNginx+`use-regex: "true"}, `+
		`spec: {rules: [{host: $NS.test, http: {paths: [`+strings.Join(paths, ", ")+`]}}]}}`)
	team.move("second", "-o", "text").expectText(t, 0, "Not checked: 1 host on which more rules compete")
	team.move("second", "-o", "text", "--strict").expectText(t, 2, "No verdict under --strict.")
}

func TestFailOnNeedsAMove(t *testing.T) {
	usher(t, "", "audit", "--fail-on", "removed").expectText(t, 2, "it needs --class")
	usher(t, "", "audit", "--class", "edge", "--fail-on", "gone").expectText(t, 2, `--fail-on "gone" is no change`)
}
