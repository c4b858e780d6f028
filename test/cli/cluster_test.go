package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/rest"

	"ingress-usher.io/usher/test/testbed"
)

// recorder stands between usher and the API server, and fails the test on any write.
type recorder struct {
	t          *testing.T
	kubeconfig string

	mu       sync.Mutex
	requests []string
	// forbidden is a path that is answered with 403.
	forbidden string
}

func record(t *testing.T) *recorder {
	t.Helper()
	config := cluster(t).Config
	target, err := url.Parse(config.Host)
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(config)
	must(t, err)
	r := &recorder{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		r.requests = append(r.requests, request.URL.RequestURI())
		forbidden := request.URL.Path == r.forbidden
		r.mu.Unlock()
		switch {
		case request.Method != http.MethodGet:
			t.Errorf("usher sent %s %s", request.Method, request.URL)
		case forbidden:
			http.Error(w, "not for you", http.StatusForbidden)
		default:
			proxy.ServeHTTP(w, request)
		}
	}))
	t.Cleanup(server.Close)
	r.kubeconfig = kubeconfigFor(t, server.URL)
	return r
}

func kubeconfigFor(t *testing.T, server string) string {
	t.Helper()
	return writeFile(t, fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: test,
  clusters: [{name: test, cluster: {server: %q}}], contexts: [{name: test, context: {cluster: test}}]}`, server))
}

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.yaml")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (r *recorder) check(documents ...string) result {
	return usher(r.t, stream(documents...), "check", "--cluster", "--kubeconfig", r.kubeconfig, "-o", "json", "-")
}

func (r *recorder) audit(flags ...string) result {
	return usher(r.t, "", append([]string{"audit", "--kubeconfig", r.kubeconfig, "-o", "json"}, flags...)...)
}

func (r *recorder) count(part string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Count(strings.Join(r.requests, "\n"), part)
}

func (r *recorder) forbid(path string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.forbidden = path
}

// store applies documents, and makes the namespace first.
func store(t *testing.T, namespace string, documents ...string) {
	t.Helper()
	created := fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %[1]s, labels: {test: %[1]s}}}",
		namespace)
	must(t, cluster(t).Kubectl("---\n"+stream(append([]string{created}, documents...)...), "apply", "-f", "-").Err())
}

func define(t *testing.T, definition string) {
	t.Helper()
	must(t, cluster(t).Kubectl(definition, "apply", "-f", "-").Err())
	must(t, testbed.Eventually(func() error {
		return cluster(t).Kubectl(definition, "wait", "--for=condition=Established", "-f", "-").Err()
	}))
}

func definePolicies(t *testing.T) {
	t.Helper()
	definition, err := os.ReadFile(testbed.Path("deploy/crds/ingress-usher.io_ingresspolicies.yaml"))
	must(t, err)
	define(t, string(definition))
}

// policyFor selects one namespace by a label that only the cluster knows.
func policyFor(namespace, spec string) string {
	return fmt.Sprintf(`{apiVersion: ingress-usher.io/v1alpha1, kind: IngressPolicy, metadata: {name: %[1]s},
  spec: {namespaceSelector: {matchLabels: {test: %[1]s}}, %[2]s}}`, namespace, spec)
}

func TestFilesAreLaidOverTheCluster(t *testing.T) {
	definePolicies(t)
	store(t, "shop", webService("shop", 80), ingress("shop", "web", "web"), ingress("shop", "legacy", "gone"))
	store(t, "guarded", webService("guarded", 80), policyFor("guarded", "allowedHosts: [only.example.com]"))
	r := record(t)

	t.Run("a live Service counts, and only its namespace is read", func(t *testing.T) {
		r.check(ingress("shop", "new", "web"), ingress("shop", "typo", "wbe")).
			expect(t, 1, "Deny backend-service-missing typo")
		if r.count("/namespaces/shop/services") != 1 || r.count("/services?") != 1 {
			t.Errorf("usher sent %q", r.requests)
		}
	})
	t.Run("a file hides the live object", func(t *testing.T) {
		r.check(webService("shop", 81), ingress("shop", "new", "web")).
			expect(t, 1, "Warn service-in-use web", "Deny backend-port-missing new")
	})
	t.Run("an old problem only warns", func(t *testing.T) {
		r.check(ingress("shop", "legacy", "gone")).expect(t, 0, "Warn backend-service-missing legacy")
		r.check(ingress("shop", "legacy", "other")).expect(t, 1, "Deny backend-service-missing legacy")
	})
	t.Run("live policies, labels and routes count", func(t *testing.T) {
		competitor := strings.Replace(ingress("guarded", "web", "web"), "web.guarded", "web.shop", 1)
		r.check(competitor).expect(t, 1, "Deny host-not-allowed web", "Warn route-conflict web")
	})
	t.Run("an absent class is known to be absent", func(t *testing.T) {
		r.check(strings.Replace(ingress("shop", "new", "web"), "spec: {", "spec: {ingressClassName: none, ", 1)).
			expect(t, 0, "Warn class-unknown new")
	})
	t.Run("an owner keeps its live UID", func(t *testing.T) {
		uid := cluster(t).Kubectl("", "get", "-n", "shop", "service/web", "-o", "jsonpath={.metadata.uid}").Stdout
		owned := strings.Replace(ingress("shop", "new", "web"), "name: new",
			"name: new, annotations: {ingress-usher.io/owner: Service/web}", 1)
		got := usher(t, stream(owned, webService("shop", 80)), "mutate", "--cluster", "--kubeconfig", r.kubeconfig, "-")
		if uid == "" || !strings.Contains(got.stdout, "uid: "+uid) || got.stderr != "" {
			t.Errorf("no uid %q in\n%s%s", uid, got.stdout, got.stderr)
		}
	})
	t.Run("a refused read is no verdict", func(t *testing.T) {
		r.forbid("/api/v1/namespaces/shop/services")
		got := r.check(ingress("shop", "new", "web"))
		got.expect(t, 2)
		if !strings.Contains(got.stderr, "cannot read services from the cluster") {
			t.Errorf("got %s", got.stderr)
		}
	})
}

func TestTheDefaultClassIsTheAPIServers(t *testing.T) {
	class := func(name string) string {
		return `{apiVersion: networking.k8s.io/v1, kind: IngressClass, spec: {controller: example.com/x},
  metadata: {name: ` + name + `, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}}`
	}
	bed := cluster(t)
	store(t, "classes", class("first"), class("second"), webService("classes", 80))
	t.Cleanup(func() { must(t, bed.Kubectl("", "delete", "ingressclass", "first", "second").Err()) })
	manifest := ingress("classes", "web", "web")
	got := usher(t, manifest, "mutate", "--cluster", "--kubeconfig", bed.Kubeconfig, "-")
	must(t, testbed.Eventually(func() error {
		want := bed.Kubectl("---\n"+manifest, "create", "--dry-run=server", "-f", "-", "-o",
			"jsonpath={.spec.ingressClassName}")
		if want.Stdout == "" || !strings.Contains(got.stdout, "ingressClassName: "+want.Stdout) {
			return fmt.Errorf("the API server gives %+v, usher\n%s%s", want, got.stdout, got.stderr)
		}
		return nil
	}))
}

func TestAResourceIsReadInTheVersionThatIsServed(t *testing.T) {
	define(t, `---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: checlusters.org.eclipse.che}, `+
		`spec: {
  group: org.eclipse.che, scope: Namespaced, names: {kind: CheCluster, plural: checlusters},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, `+
		`x-kubernetes-preserve-unknown-fields: true}}}]}}`)
	che := "{apiVersion: org.eclipse.che/v1, kind: CheCluster, metadata: {namespace: che, name: che}, spec: {k8s: " +
		"{ingressDomain: che.example.com}}}"
	toChe := strings.Replace(ingress("che", "extra", "che-host"), "number: 80", "number: 8080", 1)
	r := record(t)
	r.check(che, toChe).expect(t, 0, "Warn backend-service-expected extra")
	store(t, "che", che)
	r.check(toChe).expect(t, 0)
	r.check(che, toChe).expect(t, 0)
}

func TestAudit(t *testing.T) {
	definePolicies(t)
	store(t, "audit", webService("audit", 80), ingress("audit", "web", "web"), ingress("audit", "broken", "gone"))
	r := record(t)
	changes := func(got result) []string {
		var lines []string
		for _, c := range got.report(t).Changes {
			lines = append(lines, fmt.Sprint(c.Name, c.NextWrite, c.IfCreated))
		}
		return lines
	}

	today := r.audit("-n", "audit")
	today.expect(t, 1, "Deny backend-service-missing broken")
	want := []string{
		"broken[last-applied] [last-applied]", "web[last-applied] [last-applied]",
	}
	if got := changes(today); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}

	preview := r.audit("-n", "audit", "--policy",
		writeFile(t, policyFor("audit", "lastApplied: Keep, labels: {a: b}, enforcement: Warn")))
	preview.expect(t, 0, "Warn backend-service-missing broken")
	want = []string{"broken[] [labels]", "web[] [labels]"}
	if got := changes(preview); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}

	r.audit("-n", "empty").expect(t, 2)
	text := usher(t, "", "audit", "--kubeconfig", r.kubeconfig)
	if !strings.Contains(text.stdout, "Namespace audit\n  denied: backend-service-missing\n    Ingress broken: ") ||
		text.stderr != "" {
		t.Errorf("got\n%s%s", text.stdout, text.stderr)
	}
}

func TestWhatWasInjectedIsNoPendingChange(t *testing.T) {
	definePolicies(t)
	store(t, "settled", webService("settled", 80),
		policyFor("settled", "class: {name: nginx}, tls: {secretName: shared}, labels: {a: b}"))
	r := record(t)
	mutate := func() string {
		return usher(t, ingress("settled", "web", "web"), "mutate", "--cluster", "--kubeconfig", r.kubeconfig,
			"-").stdout
	}
	created := mutate()
	must(t, cluster(t).Kubectl(created, "create", "-f", "-").Err())
	if updated := mutate(); updated != created || !strings.Contains(created, "secretName: shared") {
		t.Errorf("created as\n%s\nbut updated to\n%s", created, updated)
	}
	if got := r.audit("-n", "settled").report(t); len(got.Changes) > 0 || got.Summary.Checked != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestAuditReadsEveryPage(t *testing.T) {
	const count = 1010
	store(t, "paged", webService("paged", 80))
	client := cluster(t).Client.NetworkingV1().RESTClient()
	for i := range count {
		backend := "web"
		if i == count-1 {
			backend = "gone"
		}
		must(t, client.Post().Namespace("paged").Resource("ingresses").SetHeader("Content-Type", "application/yaml").
			Body([]byte(ingress("paged", fmt.Sprintf("n%04d", i), backend))).Do(t.Context()).Error())
	}
	r := record(t)
	got := r.audit("-n", "paged")
	got.expect(t, 1, "Deny backend-service-missing n1009")
	if checked := got.report(t).Summary.Checked; checked != count || r.count("continue=") == 0 {
		t.Errorf("checked %d of %d with %q", checked, count, r.requests)
	}
}

func TestAnUnreachableClusterIsOneError(t *testing.T) {
	server := httptest.NewServer(nil)
	server.Close()
	kubeconfig := kubeconfigFor(t, server.URL)
	for _, args := range [][]string{{"audit"}, {"check", "--cluster", "-"}} {
		got := usher(t, stream(ingress("a", "b", "c"), ingress("a", "d", "e")),
			append(args, "--kubeconfig", kubeconfig, "-o", "json")...)
		got.expect(t, 2)
		if len(got.report(t).Errors) != 1 || !strings.Contains(got.stderr, "connection refused") {
			t.Errorf("usher %s: got %s", args[0], got.stderr)
		}
	}
}

func TestAnAuditLeavesOutTheRecord(t *testing.T) {
	bed := cluster(t)
	must(t, bed.Kubectl("", "create", "namespace", "recorded").Err())
	// Usher would only drop this record, as it is of another Ingress.
	stored := short("recorded", `{ingress: web, routes: [recorded.test], annotations: {ingress-usher.io/injected:
  '{"v":1,"for":"other/web","labels":{"a":"1"}}'}}`)
	must(t, bed.Kubectl(stored, "create", "-f", "-").Err())
	t.Cleanup(func() { must(t, bed.Kubectl(stored, "delete", "-f", "-").Err()) })
	if got := usher(t, stored, "mutate", "--diff", "-").stdout; !strings.Contains(got, "injected") {
		t.Fatalf("the record stays as it is: %s", got)
	}
	audit := []string{"audit", "--kubeconfig", bed.Kubeconfig, "-n", "recorded", "-o", "json"}
	if got := usher(t, "", audit...).report(t).Changes; len(got) > 0 {
		t.Errorf("got %+v", got)
	}
	policy := tree{"policy.yaml": short("", `{kind: IngressPolicy, name: labels, spec: {labels: {b: c}}}`)}.write(t)
	got := usher(t, "", append(audit, "--policy", policy)...).report(t).Changes
	if len(got) != 1 || !slices.Equal(got[0].IfCreated, []string{"labels"}) {
		t.Errorf("got %+v", got)
	}
}
