package production

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ingress-usher.io/usher/test/fixture"
	"ingress-usher.io/usher/test/testbed"
)

const (
	oracleNamespace = "oracle"
	// intruder is a second namespace that Traefik serves.
	intruder         = "intruder"
	oracleNamespaces = oracleNamespace + "," + intruder
	byNginx          = "nginx.ingress.kubernetes.io/"
	byTraefik        = "traefik.ingress.kubernetes.io/"
)

// oracle is Traefik with its providers, serving one namespace in which Usher only warns.
type oracle struct {
	*testing.T
	web, other string
	// port is the targetPort of "web".
	port string
}

// startOracle gives it the Services "main", "next" and "web", which answer with their name and the path.
func startOracle(t *testing.T, moreFlags ...string) oracle {
	t.Helper()
	program := tool(t, "traefik")
	flagsOfUsher, err := bed.ApplyForOwnRoutes()
	must(t, err)
	t.Cleanup(func() {
		kubectl(t, "delete", "ingressroutes,ingressroutetcps", "--all", "--all-namespaces")
		kubectl(t, "apply", "-f", testbed.Path("deploy/install.yaml"))
	})
	serve(t, newReplica(t), flagsOfUsher...)
	setUp := []string{
		`{apiVersion: v1, kind: Namespace, metadata: {name: oracle}}`,
		`{apiVersion: v1, kind: Namespace, metadata: {name: intruder}}`,
		`{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: own}, ` +
			`spec: {controller: traefik.io/ingress-controller}}`,
		`{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: compatible}, ` +
			`spec: {controller: k8s.io/ingress-nginx}}`,
		oraclePolicy("provider", `ingressClasses: [compatible], controller: {type: TraefikNginx}`),
		oraclePolicy("warn", `enforcement: Warn`),
	}
	must(t, bed.InstallTraefikCRDs())
	kubectl(t, "delete", "ingresspolicies", "--all")
	apply(t, strings.Join(setUp, "\n---\n"))
	t.Cleanup(func() {
		kubectl(t, "delete", "ingresses,services,ingresspolicies", "--all", "--namespace", oracleNamespace)
		kubectl(t, "delete", "ingressclass", "own", "compatible")
	})
	eventually(t, func() error {
		return bed.Kubectl(`{apiVersion: traefik.io/v1alpha1, kind: Middleware, metadata: {name: office, `+
			`namespace: oracle}, spec: {ipAllowList: {sourceRange: [192.0.2.0/24]}}}`, "apply", "-f", "-").Err()
	})

	web, webErr := testbed.FreeAddress()
	other, otherErr := testbed.FreeAddress()
	must(t, errors.Join(webErr, otherErr))
	o := oracle{T: t, web: web, other: other}
	for _, name := range []string{"main", "next", "web"} {
		o.port = o.addService(name)
	}
	o.write(`{service: web-unlisted, ports: [http 1], spec: {type: ExternalName, externalName: 127.0.0.1}}`)
	flags := []string{
		"--global.checknewversion=false", "--global.sendanonymoususage=false",
		"--providers.providersthrottleduration=100ms",
		"--entrypoints.web.address=" + web, "--entrypoints.other.address=" + other,
		"--providers.kubernetescrd.namespaces=" + oracleNamespaces,
		"--providers.kubernetesingress.namespaces=" + oracleNamespaces,
		"--providers.kubernetesingress.allowexternalnameservices",
		// This provider takes only one namespace, or all. No other test has its class.
		"--providers.kubernetesingressnginx.ingressclass=compatible",
	}
	background(t, program, append(flags, moreFlags...)...)
	return o
}

// addService gives it one that answers with its name and the path, and returns its targetPort.
func (o oracle) addService(name string) string { return o.addServiceIn(oracleNamespace, name) }

func (o oracle) addServiceIn(namespace, name string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "%s %q", name, r.URL.Path)
	}))
	o.Cleanup(server.Close)
	host, port, err := net.SplitHostPort(server.Listener.Addr().String())
	must(o.T, err)
	apply(o.T, string(fixture.JSON(fixture.Manifest(namespace,
		fmt.Sprintf(`{service: %s, ports: [http 80 %s]}`, name, port)))))
	// An endpoint may be on loopback only as a name.
	apply(o.T, fmt.Sprintf(`{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: FQDN,
  metadata: {name: %[1]s, namespace: %[2]s, labels: {kubernetes.io/service-name: %[1]s}},
  endpoints: [{addresses: [%[3]s], conditions: {ready: true, serving: true}}], ports: [{name: http, port: %[4]s}]}`,
		name, namespace, host, port))
	return port
}

func oraclePolicy(name, spec string) string {
	return fmt.Sprintf(`{apiVersion: ingress-usher.io/v1alpha1, kind: IngressPolicy, metadata: {name: %s}, spec: {%s}}`,
		name, spec)
}

var ruleID = regexp.MustCompile(`(?m)\[([a-z-]+)\]$`)

func rulesIn(result testbed.Result) string {
	var ids []string
	for _, match := range ruleID.FindAllStringSubmatch(result.Stderr, -1) {
		ids = append(ids, match[1])
	}
	return strings.Join(slices.Compact(ids), " ")
}

func (o oracle) try(text string) testbed.Result {
	return bed.Kubectl(string(
		fixture.JSON(fixture.Manifest(oracleNamespace, strings.ReplaceAll(text, "$PORT", o.port)))), "apply",
		"--server-side", "-f", "-")
}

// write returns the rules that Usher warned of.
func (o oracle) write(text string) string {
	o.Helper()
	result := o.try(text)
	must(o.T, result.Err())
	return rulesIn(result)
}

// answers waits until "host/path" gives this body, or this status.
func (o oracle) answers(entryPoint, address, want string) {
	o.Helper()
	host, path, _ := strings.Cut(address, "/")
	transport := &http.Transport{DisableKeepAlives: true}
	err := testbed.Eventually(func() error {
		got, err := ask(transport, "http://"+entryPoint+"/"+path, host, nil)
		if err == nil && !strings.HasPrefix(got, want) {
			err = fmt.Errorf("%s gives %q, want %q", address, got, want)
		}
		return err
	})
	if err != nil {
		o.Fatal(err)
	}
}

// TestWhatUsherSaysOfTraefikIsSo holds each finding, and each silence, against Traefik's answer.
func TestWhatUsherSaysOfTraefikIsSo(t *testing.T) {
	o := startOracle(t)
	const rewrite = byNginx + `use-regex: "true", ` + byNginx + "rewrite-target: /$2"
	claims := []struct{ class, route, annotations, spec, rules, ask, answer string }{
		{route: "/ web:http", answer: "web"},
		{class: "own", route: "/ web:80", answer: "web"},
		{class: "own", route: "/ web:$PORT", rules: "backend-target-port", answer: "404"},
		{class: "own", route: "/ web-unlisted:$PORT", rules: "backend-port-missing", answer: "404"},
		{class: "own", route: "/ redirect:use-annotation", rules: "backend-service-missing", answer: "404"},
		{
			class: "own", route: "/ web:http",
			annotations: byTraefik + "router.middlewares: oracle-office@kubernetescrd", answer: "403",
		},
		{
			class: "own", route: "/ web:http",
			annotations: byTraefik + "router.Middlewares: oracle-office@kubernetescrd", answer: "403",
		},
		{
			class: "own", route: "/ web:http", annotations: byTraefik + "router.Middlewares: office@kubernetescrd",
			rules: "annotation-invalid", answer: "404",
		},
		{
			class: "own", route: "/ web:http", answer: "403",
			annotations: byTraefik + "router.Middlewares: oracle-gone@kubernetescrd, " +
				byTraefik + "router.middlewares: oracle-office@kubernetescrd",
		},
		{
			class: "own", route: "/ web:http", annotations: byTraefik + "router.middlewares: office@kubernetescrd",
			rules: "annotation-invalid", answer: "404",
		},
		{
			class: "own", route: "/ web:http", annotations: byTraefik + "router.middlewares: oracle-office",
			rules: "annotation-invalid", answer: "404",
		},
		{
			class: "own", route: "/ web:http", annotations: byNginx + "allowlist-source-range: 192.0.2.0/24",
			rules: "annotation-ignored", answer: "web",
		},
		{
			class: "own", route: "/ web:http",
			annotations: "ingress.kubernetes.io/whitelist-source-range: 192.0.2.0/24", rules: "annotation-ignored",
			answer: "web",
		},
		{
			class: "own", route: "/ web:http", annotations: byNginx + "server-alias: one.test",
			rules: "annotation-ignored", ask: "one.test", answer: "404",
		},

		{class: "compatible", route: "/a.b web:80", ask: "$HOST/a.b", answer: "web"},
		{class: "compatible", route: "/ web:$PORT", rules: "backend-target-port", answer: "503"},
		{class: "compatible", route: "/ web-unlisted:$PORT", answer: "web"},
		{
			class: "compatible", route: "/ web:http", annotations: byNginx + "allowlist-source-range: 192.0.2.0/24",
			answer: "403",
		},
		{
			class: "compatible", route: "/ web:http", annotations: byNginx + "denylist-source-range: 127.0.0.0/8",
			rules: "annotation-ignored", answer: "web",
		},
		{
			class: "compatible", route: "/ web:http", annotations: byNginx + "server-alias: two.test", ask: "two.test",
			answer: "web",
		},
		{
			class: "compatible", route: "/ web:http", annotations: byNginx + `from-to-www-redirect: "true"`,
			ask: "www.$HOST", answer: "308",
		},
		{
			class: "compatible", route: "/ web:http", annotations: byNginx + "permanent-redirect: https://new.test",
			answer: "301 https://new.test",
		},
		{
			class: "compatible", route: "/ unused:80", annotations: byNginx + "permanent-redirect: https://new.test",
			answer: "301 https://new.test",
		},
		{
			class: "compatible", route: "/a(/|$)(.*) web:http", annotations: rewrite, rules: "path-invalid",
			ask: "$HOST/a/b", answer: "404",
		},
		{class: "compatible", annotations: rewrite, ask: "pattern.test/a/b", answer: `web "/b"`,
			spec: `rules: [{host: pattern.test, http: {paths: [{path: "/a(/|$)(.*)", ` +
				`pathType: ImplementationSpecific, backend: {service: {name: web, port: {number: 80}}}}]}}]`},
		{
			class: "compatible", route: "/a web:http", annotations: rewrite, rules: "path-invalid", ask: "$HOST/a/b",
			answer: `web "//b"`,
		},
		{
			class: "compatible", route: "/a web:http",
			spec: "defaultBackend: {service: {name: next, port: {name: http}}}", ask: "$HOST/b", answer: "next",
		},
	}
	for i, claim := range claims {
		manifest := fmt.Sprintf(
			`{ingress: c%d, class: %q, routes: ["c%[1]d.test%[3]s"], annotations: {%s}, spec: {%s}}`, i, claim.class,
			claim.route, claim.annotations, claim.spec)
		if got := o.write(manifest); got != claim.rules {
			t.Errorf("%s: Usher finds %q, want %q", manifest, got, claim.rules)
		}
	}
	for _, step := range [][2]string{
		{
			`{ingress: a, class: own, routes: [apart.test/ web:http], annotations: {` + byTraefik +
				`router.entrypoints: web}}`, "",
		},
		{
			`{ingress: b, class: own, routes: [apart.test/ next:http], annotations: {` + byTraefik +
				`router.entrypoints: other}}`, "",
		},
		{`{ingress: primary, class: compatible, routes: [pair.test/a main:http, pair.test/b web:http]}`, ""},
		{
			`{ingress: canary, class: compatible, routes: [pair.test/a next:http, pair.test/b/ next:http], ` +
				`annotations: {ingress-usher.io/canary-of: primary, ingress-usher.io/canary-weight: "100"}}`,
			"canary-unpaired",
		},
		{`{ingress: last, class: own, routes: [last.test/ web:http]}`, ""},
	} {
		if got := o.write(step[0]); got != step[1] {
			t.Errorf("%s: Usher finds %q, want %q", step[0], got, step[1])
		}
	}
	// Once each provider serves its last Ingress, a 404 is final.
	o.answers(o.web, "last.test", "web")
	o.answers(o.web, "pair.test/a", "next")
	o.answers(o.web, "pair.test/b/", "web")
	o.answers(o.web, "apart.test", "web")
	o.answers(o.other, "apart.test", "next")
	for i, claim := range claims {
		o.answers(o.web, strings.ReplaceAll(cmp.Or(claim.ask, "$HOST"), "$HOST", fmt.Sprintf("c%d.test", i)),
			claim.answer)
	}

	// A default backend takes every host only where it has no rules beside it.
	const fallback = `spec: {defaultBackend: {service: {name: next, port: {name: http}}}}`
	o.write(`{ingress: beside, class: own, routes: [beside.test/ web:http], ` + fallback + `}`)
	o.answers(o.web, "beside.test", "web")
	o.answers(o.web, "foreign.test", "404")
	o.write(`{ingress: alone, class: own, ` + fallback + `}`)
	o.answers(o.web, "foreign.test", "next")
}

func TestAPathMatcherCannotTakeOtherHosts(t *testing.T) {
	o := startOracle(t)
	manifest := func(name, matcher, path string) string {
		return fmt.Sprintf(`{ingress: %s, class: own, annotations: {%srouter.pathmatcher: %q}, `+
			`spec: {rules: [{host: %[1]s.test, http: {
  paths: [{path: %[4]q, pathType: ImplementationSpecific, backend: {service: {name: next, port: {name: http}}}}]}}]}}`,
			name, byTraefik, matcher, path)
	}
	o.write(`{ingress: victim, class: own, routes: [victim.test/ web:http]}`)
	for i, matcher := range []string{"Path", "pathprefix", "PathRegexp"} {
		name := fmt.Sprint("plain", i)
		if got := o.write(manifest(name, matcher, "/a")); got != "" {
			t.Errorf("for %s Usher finds %q", matcher, got)
		}
		o.answers(o.web, name+".test/a", "next")
	}
	o.answers(o.web, "victim.test", "web")

	// Let through, the Ingress does what the denial says.
	const hostile = "Path(`/z`) || PathPrefix"
	if got := o.write(manifest("thief", hostile, "/")); got != "config-injection" {
		t.Errorf("Usher finds %q", got)
	}
	o.answers(o.web, "victim.test", "next")

	apply(t, oraclePolicy("warn", `enforcement: Enforce`))
	eventually(t, func() error {
		// A write that beats the policy to the webhook must not make the next one an update.
		kubectl(t, "delete", "ingress", "thief", "--namespace", oracleNamespace, "--ignore-not-found")
		result := o.try(manifest("thief", hostile, "/"))
		if result.ExitCode == 0 || rulesIn(result) != "config-injection" {
			return fmt.Errorf("the write gave %s", result.Stderr)
		}
		return nil
	})
	o.answers(o.web, "victim.test", "web")
}

func TestLocksHoldOnTraefik(t *testing.T) {
	o := startOracle(t)
	apply(t, `{apiVersion: traefik.io/v1alpha1, kind: Middleware, metadata: {name: anyone, namespace: oracle},
  spec: {ipAllowList: {sourceRange: [0.0.0.0/0]}}}`)
	const middlewares = byTraefik + "router.middlewares"
	apply(t, oraclePolicy("lock", `ingressClasses: [own], annotations: {`+middlewares+`: oracle-office@kubernetescrd},
  locked: {annotations: [`+middlewares+`]}`))
	manifest := func(name, annotations string) string {
		return fmt.Sprintf(`{ingress: %s, class: own, routes: [%[1]s.test/ web:http], annotations: {%s}}`, name,
			annotations)
	}
	eventually(t, func() error {
		if got := o.write(manifest("probe", middlewares+": oracle-anyone@kubernetescrd")); got != "default-locked" {
			return fmt.Errorf("Usher finds %q", got)
		}
		return nil
	})
	for i, claim := range []struct {
		annotation string
		// unreadable says that Traefik cannot read the annotation, for which Usher must report it.
		unreadable bool
	}{
		{middlewares + `: "oracle-office@kubernetescrd, oracle-anyone@kubernetescrd"`, false},
		{byTraefik + `router.priority: "5"`, false},
		{byTraefik + `router.observability.metrics: "false"`, false},
		{byTraefik + "router.priority: high", true},
		{byTraefik + "router.made-up: x", true},
		{byTraefik + "router.tls: maybe", false},
		{byTraefik + "router.observability.metrics: maybe", true},
	} {
		name := fmt.Sprint("locked", i)
		if got := o.write(manifest(name, claim.annotation)); strings.Contains(got,
			"default-locked") != claim.unreadable {
			t.Errorf("for %s Usher finds %q", claim.annotation, got)
		}
		// Once Traefik serves a later Ingress, it has seen this one.
		o.write(manifest(name+"-later", ""))
		o.answers(o.web, name+"-later.test", "403")
		o.answers(o.web, name+".test", map[bool]string{true: "404", false: "403"}[claim.unreadable])
	}

	// Locked TLS exempts a canary, so one without a primary must serve nothing.
	o.write(`{ingress: lone, class: compatible, routes: [lone.test/ next:http],
  annotations: {` + byNginx + `canary: "true", ` + byNginx + `canary-weight: "100"}}`)
	o.write(`{ingress: later, class: compatible, routes: [later.test/ web:http]}`)
	o.answers(o.web, "later.test", "web")
	o.answers(o.web, "lone.test", "404")
}

func TestAMoveToTraefikNeverOpensASite(t *testing.T) {
	o := startOracle(t)
	const site = `{ingress: site, class: %s, routes: [site.test/ web:http]}`
	from, to := fmt.Sprintf(site, "compatible"), fmt.Sprintf(site, "own")
	setPolicy := func(name, spec, seen string) {
		t.Helper()
		apply(t, oraclePolicy(name, spec+", labels: {"+name+": "+seen+"}"))
		eventually(t, func() error {
			for _, class := range []string{"compatible", "own"} {
				if strings.Contains(kubectl(t, "create", "ingress", "probe", "-n", oracleNamespace, "--class", class,
					"--rule", "probe.test/=web:http", "--dry-run=server", "-o", "yaml"), name+": "+seen) {
					return nil
				}
			}
			return errors.New("the policy has no effect")
		})
	}
	setPolicy("nginx", `ingressClasses: [compatible], annotations: {`+byNginx+`allowlist-source-range: 192.0.2.0/24}`,
		"first")
	o.write(from)
	o.answers(o.web, "site.test", "403")

	// Let through, the move does what the denial says.
	if got := o.write(to); got != "class-change-unprotected" {
		t.Errorf("Usher finds %q", got)
	}
	o.answers(o.web, "site.test", "web")
	o.write(from)
	o.answers(o.web, "site.test", "403")

	setPolicy("warn", `enforcement: Enforce`, "enforced")
	if result := o.try(to); result.ExitCode == 0 || rulesIn(result) != "class-change-unprotected" {
		t.Errorf("the move gave %s", result.Stderr)
	}
	setPolicy("traefik",
		`ingressClasses: [own], annotations: {`+byTraefik+`router.middlewares: oracle-office@kubernetescrd}`, "second")
	if got := o.write(strings.Replace(to, "]}", ", moved.test/ web:http]}", 1)); got != "" {
		t.Errorf("with a counterpart, Usher finds %q", got)
	}
	o.answers(o.web, "moved.test", "403")
	o.answers(o.web, "site.test", "403")
}
