package cli_test

import (
	"encoding/csv"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ingress-usher.io/usher/test/testbed"
)

type traceResult struct {
	Via, World, Outcome, Why, Route, File, Location, Rewritten string
	Line, Status                                               int
	Protection                                                 []string
	Losers                                                     []struct{ Route, Why string }
	Backends                                                   []struct {
		Name      string
		Endpoints *struct{ Ready, All int }
	}
}

type trace struct {
	Results []traceResult
	Misses  []struct{ Route, Why string }
}

func decoded[T any](t testing.TB, r result) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(r.stdout), &value); err != nil {
		t.Fatal(err, r.stderr)
	}
	return value
}

// expectText compares the exit code, and looks for each text in what was printed.
func (r result) expectText(t *testing.T, code int, texts ...string) {
	t.Helper()
	for _, text := range append(texts, "") {
		if r.state.ExitCode() != code || !strings.Contains(r.stdout+r.stderr, text) {
			t.Fatalf("exit %d, want %d with %q, in\n%s%s", r.state.ExitCode(), code, text, r.stdout, r.stderr)
		}
	}
}

const (
	authURL   = `nginx.ingress.kubernetes.io/auth-url: "http://auth.test/"`
	adminSite = `apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: admin, namespace: shop, annotations: {` + authURL + `}}
spec:
  ingressClassName: nginx
  rules:
    - host: shop.test
      http:
        paths:
          - {path: /api/v2/cart, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
`
	unreadRoute = `{apiVersion: projectcontour.io/v1, kind: HTTPProxy, metadata: {name: web, namespace: shop}, ` +
		`spec: {}}`
)

var (
	openSite    = strings.Replace(adminSite, authURL, "", 1)
	patternSite = strings.NewReplacer("name: admin", "name: api", authURL,
		`nginx.ingress.kubernetes.io/rewrite-target: /$2`,
		"/api/v2/cart, pathType: Prefix", `"/api(/|$)(.*)", pathType: ImplementationSpecific`).Replace(adminSite)
	shopFiles = tree{"service.yaml": webService("shop", 80), "admin.yaml": adminSite}
)

func TestTraceShowsTheWinnerAndEachLoser(t *testing.T) {
	folder := shopFiles.with(tree{"api.yaml": patternSite}).write(t)
	run := func(args ...string) result {
		return usherIn(t, folder, t.TempDir(), "", append([]string{"trace"}, args...)...)
	}
	run("http://shop.test/api/v2/cart", ".").expectText(t, 0, `GET http://shop.test/api/v2/cart

IngressClass/nginx, ranked as by ingress-nginx: backend
  route      Ingress/shop/api, ImplementationSpecific "/api(/|$)(.*)" (api.yaml:10)
  rewrite    /v2/cart
  backend    Service shop/web:80
  protection none that Usher knows of
  loses      Ingress/shop/admin, Prefix "/api/v2/cart" (admin.yaml:10): every path of this host is a pattern`)
	got := decoded[trace](t, run("-o", "json", "shop.test/api/v2/cart", "admin.yaml", "service.yaml")).Results
	if len(got) != 1 || got[0].Route != "Ingress/shop/admin" || got[0].Line != 10 || len(got[0].Protection) != 1 {
		t.Errorf("got %+v", got)
	}
	run("shop.test/api/v2/cart", "admin.yaml").expectText(t, 1, ": error", "Service shop/web does not exist")
	run("shop.test/other", ".").expectText(t, 1, "No route takes this request.", "it has this host")
	run("--via", "IngressClass/internal", "shop.test/api", ".").expectText(t, 1, "but at IngressClass/nginx")

	// One controller that serves two classes ranks them as one.
	inner := strings.Replace(patternSite, "ingressClassName: nginx", "ingressClassName: nginx-inner", 1)
	usher(t, stream(adminSite, inner, webService("shop", 80)), "trace", "--via",
		"IngressClass/nginx,IngressClass/nginx-inner",
		"shop.test/api/v2/cart", "-").expectText(t, 0, "IngressClass/nginx-inner, ranked",
		"loses      Ingress/shop/admin")

	run().expectText(t, 2, "give a URL")
	run("shop.test").expectText(t, 2, "nothing to read")
	run("./deploy", ".").expectText(t, 2, "no valid host")
	run("-H", "X-Side", "shop.test", ".").expectText(t, 2, "is no header")
	run("--via", "nginx", "shop.test", ".").expectText(t, 2, "is no entry")
}

func TestTraceSaysWhatItCannotKnow(t *testing.T) {
	input := stream(adminSite, webService("shop", 80), unreadRoute)
	usher(t, input, "trace", "other.test", "-").expectText(t, 2, "unknown", "Not checked: 1 route of a kind")
	usher(t, input, "trace", "shop.test/api/v2/cart", "-").expectText(t, 0, "Not checked: 1 route of a kind")
	usher(t, input, "trace", "--strict", "shop.test/api/v2/cart", "-").expectText(t, 2)
	const route = `{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: web, namespace: shop},
  spec: {parentRefs: [{name: public}], rules: [{backendRefs: [{name: web, port: 80}]}]}}`
	usher(t, stream(route, webService("shop", 80)), "trace", "shop.test", "-").
		expectText(t, 2, "Gateway shop/public is not in the files", "perhaps    HTTPRoute/shop/web")
}

func TestEachClusterAnswersOnItsOwn(t *testing.T) {
	got := decoded[trace](t, usher(t, "", "trace", "-o", "json", "http://shop.east.example.com/",
		testbed.Path("test/cli/testdata/clusters")))
	if got.Results[0].Outcome != "backend" || !strings.HasPrefix(got.Results[0].World, "clusters/east") ||
		len(got.Results) != 1 {
		t.Errorf("got %+v", got)
	}
	// Plain files that define one Ingress for each environment lose neither.
	folder := tree{"staging/a.yaml": strings.Replace(adminSite, "shop.test", "staging.test", 1),
		"prod/a.yaml": adminSite}.write(t)
	usher(t, "", "routes", folder).expectText(t, 0, "staging.test", "shop.test", "Listed 2 paths.")
}

func TestRoutesListsWhatIsExposed(t *testing.T) {
	input := stream(adminSite, strings.NewReplacer("admin", "blog", "shop.test", "blog.test").Replace(openSite),
		webService("shop", 80), unreadRoute)
	usher(t, input, "routes", "-").expectText(t, 0, `IngressClass/nginx
  HOST       PATH          ROUTE               BACKENDS             TLS  PROTECTION
  blog.test  /api/v2/cart  Ingress/shop/blog   Service shop/web:80  no   none that Usher knows of
  shop.test  /api/v2/cart  Ingress/shop/admin  Service shop/web:80  no   authentication by`,
		"Listed 2 paths. Could not read 1 thing")
	got := decoded[struct {
		Routes    []traceResult
		Unchecked []reported
	}](t, usher(t, input, "routes", "--unprotected", "-o", "json", "-"))
	if len(got.Routes) != 1 || got.Routes[0].Route != "Ingress/shop/blog" || len(got.Unchecked) != 1 {
		t.Errorf("got %+v", got)
	}
	usher(t, "a: [", "routes", "-").expectText(t, 2)
}

func TestRoutesSaysOfWhichRowsItIsNotSure(t *testing.T) {
	const site = `{ingress: web, class: traefik, routes: [shop.test/ web:80, shop.test/a web:80]}`
	outside := short("shop", `{service: web, spec: {type: ExternalName, externalName: far.test}}`)
	const doubt = "Not sure: Traefik skips Ingress shop/web because of the ExternalName Service shop/web"
	if got := usher(t, stream(short("shop", site), outside), "routes", "-").stdout; strings.Count(got, doubt) != 1 {
		t.Errorf("want the doubt once in %s", got)
	}
	got := usher(t, stream(short("shop", site), webService("shop", 80)), "routes", "-").stdout
	if !strings.Contains(got, "Listed 2 paths.") || strings.Contains(got, "Not sure") {
		t.Errorf("want no doubt in %s", got)
	}
}

func TestUsersTextStaysTextInEachFormat(t *testing.T) {
	const hostile = `=cmd|'/C calc'!A0;@x "] --> y; %%{init}%% direction TB <b>` +
		"` @team \\| ##[error]\n::stop-commands::"
	quoted, err := json.Marshal(hostile)
	must(t, err)
	site := strings.NewReplacer("/api/v2/cart", string(quoted), "shop.test", string(quoted), "name: admin",
		"name: "+string(quoted)).Replace(openSite)
	folder := tree{"old/a.yaml": webService("shop", 80), "new/a.yaml": stream(site, webService("shop", 80))}.write(t)
	run := func(args ...string) string { return usherIn(t, folder, t.TempDir(), "", args...).stdout }

	rows, err := csv.NewReader(strings.NewReader(run("routes", "-o", "csv", "new"))).ReadAll()
	must(t, err)
	formula := regexp.MustCompile(`(^|;)\s*[-=+@]`)
	if len(rows) != 2 || slices.ContainsFunc(rows[1], formula.MatchString) || !strings.HasPrefix(rows[1][1], "'=cmd") {
		t.Errorf("the rows are %q", rows)
	}
	const label = `"([A-Za-z0-9 ./,-]|#\d+;)+"`
	picture := run("routes", "-o", "mermaid", "new")
	if !regexp.MustCompile(`^flowchart LR\n(  n\d+(\[`+label+`\]| -->(\|`+label+`\|)? n\d+)\n){5}$`).MatchString(
		picture) ||
		strings.Contains(picture, "direction") {
		t.Errorf("the picture is\n%s", picture)
	}
	row := regexp.MustCompile(`(?m)^\| \*\*added.*$`).FindString(run("diff", "-o", "markdown", "old", "new"))
	if cells := strings.Split(strings.ReplaceAll(row, `\|`, ""), "|"); len(cells) != 6 ||
		!strings.HasPrefix(cells[2], " `` ") {
		t.Errorf("the row is %s", row)
	}
	for _, text := range []string{run("routes", "new"), run("diff", "old", "new")} {
		if !strings.Contains(text, "calc") || strings.Contains(text, "##[error]") || strings.Contains(text, "\n::") {
			t.Errorf("a runner would obey\n%s", text)
		}
	}
}

func TestDiffComparesTrafficWithARevision(t *testing.T) {
	overlay := tree{"apps/shop/kustomization.yaml": "resources: [service.yaml, admin.yaml]"}
	folder := shopFiles.below("apps/shop").with(overlay).commit(t)
	run := func(args ...string) result { return usherIn(t, folder, t.TempDir(), "", args...) }
	git(t, folder, "mv", "apps/shop", "apps/store")
	run("diff", "--since", "HEAD", "--fail-on", "added,removed", ".").expectText(t, 0, "No change in traffic.")
	run("check", "--since", "HEAD", ".").expectText(t, 0, "no problems")

	must(t, os.WriteFile(filepath.Join(folder, "apps/store/admin.yaml"), []byte(openSite), 0o600))
	run("diff", "--since", "HEAD", ".").expectText(t, 0, "opened: http://shop.test/api/v2/cart",
		"(HEAD:apps/shop/admin.yaml:10)")
	run("diff", "--since", "HEAD", "--fail-on", "opened", "-o", "markdown", ".").
		expectText(t, 1, "| **opened** | `http://shop.test/api/v2/cart` |")
	run("check", "--since", "HEAD", ".").expectText(t, 0, "[protection-lost]")
	run("check", ".").expectText(t, 0, "no problems")
	_, code, summary := runActionStep(t, "diff", folder, t.TempDir(), "ARGS=--since HEAD --fail-on opened .")
	if code != 1 || !strings.Contains(summary, "1 change in traffic: 1 opened.") {
		t.Errorf("the action exits with %d, and its summary is\n%s", code, summary)
	}

	must(t, os.RemoveAll(filepath.Join(folder, "apps")))
	run("diff", "--since", "HEAD", "--fail-on", "removed", "apps").expectText(t, 1,
		"removed: http://shop.test/api/v2/cart")
	must(t, os.WriteFile(filepath.Join(folder, "proxy.yaml"), []byte(unreadRoute), 0o600))
	run("diff", "--since", "HEAD", ".").expectText(t, 0, "HTTPProxy shop/web may serve it now")

	run("diff", ".").expectText(t, 2, "give two paths")
	run("diff", "--fail-on", "open", ".", ".").expectText(t, 2, "is no change")
	for _, command := range []string{"check", "diff"} {
		run(command, "--since", "HEAD", "--policy", "-", ".").expectText(t, 2, "must be a file")
	}
	run("diff", "--since", "nowhere", ".").expectText(t, 2, "nowhere")
}

func TestTrafficOfACluster(t *testing.T) {
	bed := cluster(t)
	in := strings.NewReplacer("namespace: shop", "namespace: traced", "shop.test", "traced.test").Replace
	other := strings.NewReplacer("name: admin", "name: other", "ingressClassName: nginx",
		"ingressClassName: traefik").Replace
	must(t, bed.Kubectl(stream(`{apiVersion: v1, kind: Namespace, metadata: {name: traced}}`, in(adminSite),
		`{apiVersion: v1, kind: Service, metadata: {name: web, namespace: traced}, spec: {ports: [{port: 80}]}}`,
		`{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4, ports: [{port: 80}],
  metadata: {name: web, namespace: traced, labels: {kubernetes.io/service-name: web}},
  endpoints: [{addresses: [192.0.2.1]}, {addresses: [192.0.2.2], conditions: {ready: false}}]}`), "apply", "-f",
		"-").Err())
	t.Cleanup(func() { must(t, bed.Kubectl("", "delete", "ingresses", "--all", "-n", "traced").Err()) })
	run := func(stdin string, args ...string) result {
		return usher(t, stdin, append(args, "--cluster", "--kubeconfig", bed.Kubeconfig)...)
	}
	const url = "traced.test/api/v2/cart"
	run("", "trace", url).expectText(t, 0, "Service traced/web:80, 1 of 2 endpoints ready")
	run("", "routes").expectText(t, 0, "Ingress/traced/admin")
	run(in(adminSite), "diff", "-").expectText(t, 0, "No change in traffic.")
	run(in(openSite), "diff", "--fail-on", "opened", "-").expectText(t, 1, "1 change in traffic: 1 opened.")
	run(in(openSite), "check", "-").expectText(t, 0, "[protection-lost]")

	// Two classes answer apart, until their Ingresses report one address.
	must(t, bed.Kubectl(in(other(openSite)), "apply", "-f", "-").Err())
	run("", "trace", url).expectText(t, 0, "IngressClass/nginx, ranked", "IngressClass/traefik, ranked")
	must(t, bed.Kubectl("", "patch", "-n", "traced", "ingress/admin", "ingress/other", "--subresource=status",
		"--type=merge",
		"-p", `{"status": {"loadBalancer": {"ingress": [{"ip": "192.0.2.9"}]}}}`).Err())
	run("", "trace", url).expectText(t, 2, "served at one address")
}
