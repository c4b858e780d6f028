package production

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
)

// TestTraceKnowsWhatTraefikSkips holds each answer against Traefik with its defaults, and with the flag that it names.
func TestTraceKnowsWhatTraefikSkips(t *testing.T) {
	const (
		snippets = "allowSnippetAnnotations=true"
		patterns = "strictValidatePathType=false"
		external = "allowExternalNameServices=true"
		bucket   = `ingress: $NAME, spec: {rules: [{host: $HOST, http: {paths: [{path: /a, pathType: Prefix, ` +
			`backend: {resource: {apiGroup: a.test, kind: Bucket, name: files}}}]}}]}`
		ingressRoute = `kind: IngressRoute, name: $NAME, spec: {routes: [{` +
			`match: 'Host("$HOST") && PathPrefix("/a")', %s}]}`
	)
	withSnippet := func(name string) string {
		return `ingress: $NAME, routes: [$HOST/a web:80], annotations: {` + byNginx + name + `: 'add_header X-A b;'}`
	}
	// Each host also has "/" for the Service main, which gets what is skipped.
	cases := []struct{ class, route, flag, answer string }{
		{"compatible", withSnippet("configuration-snippet"), snippets, "web"},
		{"compatible", withSnippet("server-snippet"), snippets, "web"},
		{"compatible", withSnippet("auth-snippet"), snippets, "web"},
		{"compatible", `ingress: $NAME, routes: [$HOST/a web:80, "$HOST/b+ web:80"]`, patterns, "web"},
		{"own", `ingress: $NAME, routes: [$HOST/a outside:$PORT]`, external, "web"},
		{"", fmt.Sprintf(ingressRoute, "services: [{name: outside, port: $PORT}]"), external, "web"},

		// No flag helps these.
		{"own", bucket, "", "main"},
		{"compatible", bucket, "", "main"},
		{"own", `ingress: $NAME, routes: [$HOST/a gone:80], annotations: {` + byTraefik +
			`router.middlewares: oracle-upgrade@kubernetescrd}`, "", "main"},
		{"", fmt.Sprintf(ingressRoute, "middlewares: [{name: upgrade}], services: [{name: gone, port: 80}]"),
			"", "main"},
		{"own", `ingress: $NAME, routes: [$HOST/a web:81], annotations: {` + byTraefik +
			`router.middlewares: oracle-upgrade@kubernetescrd}`, "", "main"},
		{"", fmt.Sprintf(ingressRoute, "middlewares: [{name: upgrade}], services: [{name: web, port: 81}]"),
			"", "main"},

		// These need none.
		{"own", withSnippet("server-snippet"), "", "web"},
		{"own", `ingress: $NAME, routes: [$HOST/a web:80, "$HOST/b+ web:80", $HOST/c outside:$PORT]`, "", "web"},
		{"compatible", `ingress: $NAME, routes: [$HOST/a outside:$PORT, $HOST/b.c_d-e web:80]`, "", "web"},
	}
	usher, err := bed.Build("cmd/usher")
	must(t, err)
	for setUp, flags := range map[string][]string{
		"with its defaults": {"--providers.kubernetesingress.allowExternalNameServices=false"},
		"with the flags": {
			"--providers.kubernetesingressnginx." + snippets, "--providers.kubernetesingressnginx." + patterns,
			"--providers.kubernetescrd." + external,
		},
	} {
		t.Run(setUp, func(t *testing.T) {
			run := fleetRun{oracle: startOracle(t, flags...), usher: usher}
			apply(t, fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: outside, namespace: oracle},
  spec: {type: ExternalName, externalName: 127.0.0.1, ports: [{port: %s}]}}`, run.port))
			run.write(`{kind: Middleware, name: upgrade, spec: {redirectScheme: {scheme: https}}}`)
			for i, c := range cases {
				name := fmt.Sprint("skip", i)
				fill := strings.NewReplacer("$NAME", name, "$HOST", name+".test").Replace
				run.write(fill(fmt.Sprintf(`{class: %q, %s}`, c.class, c.route)))
				run.write(fill(fmt.Sprintf(`{ingress: $NAME-root, class: %s, routes: [$HOST/ main:80]}`,
					cmp.Or(c.class, "own"))))
			}
			run.write(ingressRouteOf("last", "Host(`last.test`)", "", "web"))
			run.answers(run.web, "last.test", "web")

			for i, c := range cases {
				address, want := fmt.Sprintf("skip%d.test/a", i), c.answer
				if c.flag != "" && setUp == "with its defaults" {
					want = "main"
				}
				run.answers(run.web, address, want)
				got := run.traceCluster("IngressClass/"+cmp.Or(c.class, "own"), "http://"+address)
				switch {
				case c.flag != "" && (got.Outcome != "unknown" || !strings.HasSuffix(got.Why, c.flag)):
					t.Errorf("%s needs %s, and trace says %+v", address, c.flag, got)
				case c.flag == "" && (got.Outcome != "backend" || isMain(got) != (c.answer == "main")):
					t.Errorf("%s goes to %s, and trace says %+v", address, c.answer, got)
				}
			}
		})
	}
}

func isMain(got traced) bool { return got.Backends[0].Name == "main" }
