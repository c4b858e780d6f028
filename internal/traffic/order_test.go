package traffic_test

import "testing"

// The order itself is held against a real Traefik, in test/production.
func TestWhatTraefikLeavesOpen(t *testing.T) {
	in := func(name, address string, annotations ...string) string {
		return ingress("traefik", name, address, annotations...)
	}
	play(t, []scene{
		{"ties and entry points", []string{
			in("one", "a.test/"), in("two", "*.test/"),
			in("inner", "b.x.test/a", traefik+"router.entrypoints: metrics"), in("outer", "b.x.test/"),
			in("alone", "c.x.test/", traefik+"router.entrypoints: metrics"),
			in("tls", "d.x.test/", traefik+`router.tls: "true"`),
		}, map[string]string{
			"a.test/": "unknown: no order", "b.x.test/a": "unknown: entry point", "b.x.test/": "outer",
			"c.x.test/":        "alone",
			"http://d.x.test/": "none", "d.x.test/": "tls",
		}},
		{"middlewares count by their names", []string{
			in("web", "a.test/", traefik+
				`router.middlewares: "shop-redirect-https@file, shop-auth@file, shop-gzip@file"`),
			`{ingress: classless, routes: [b.test/ classless:80]}`,
		}, map[string]string{
			"a.test/": "web +access control", "http://a.test/": "unknown: may redirect", "b.test/": "classless",
		}},
	})
}

func TestTraefikGivesAnAliasToTheOldestIngress(t *testing.T) {
	const provider = `{kind: IngressPolicy, name: p, spec: {controller: {type: TraefikNginx}}}`
	const alias = nginx + "server-alias: a-long-alias.example.test"
	root, api := ingress("nginx", "root", "a.test/", alias), ingress("nginx", "api", "a.test/api", alias)
	other := ingress("nginx", "other", "b.test/", alias)
	play(t, []scene{
		{"one names it", []string{provider, root, ingress("nginx", "other", "b.test/")}, map[string]string{
			"a-long-alias.example.test/": "root", "a.test/": "root",
		}},
		{"the root is older", []string{provider, created(root, "2020"), created(api, "2021")}, map[string]string{
			"a-long-alias.example.test/api": "root", "a.test/api": "root",
		}},
		{"the API is older", []string{provider, created(root, "2021"), created(api, "2020")}, map[string]string{
			"a-long-alias.example.test/": "none", "a-long-alias.example.test/api": "api", "a.test/api": "api",
		}},
		{"they are as old", []string{provider, created(root, "2020"), created(other, "2020")}, map[string]string{
			"a-long-alias.example.test/": "root",
		}},
		{"their ages are unknown", []string{provider, root, api, other}, map[string]string{
			"a-long-alias.example.test/": "unknown: oldest Ingress", "a.test/api": "unknown: oldest Ingress",
			"a.test/": "root", "b.test/": "other",
		}},
	})
}

// What Traefik skips is held against the real one, in test/production.
func TestWhatAControllerSkips(t *testing.T) {
	const outside = `{service: web, spec: {type: ExternalName, externalName: far.test}}`
	bucket := func(class string) string {
		return `{ingress: files, class: ` + class + `, spec: {rules: [{host: a.test, http: {paths: [{path: /files, ` +
			`pathType: Prefix, backend: {resource: {apiGroup: a.test, kind: Bucket, name: files}}}]}}]}}`
	}
	play(t, []scene{
		{"an ExternalName", []string{
			outside, ingress("skipper", "web", "a.test/"), `{ingress: other, class: nginx, routes: [b.test/ web:80]}`,
		}, map[string]string{
			"a.test/": "unknown: unless it runs with -enable-kubernetes-external-names", "b.test/": "web",
		}},
		{"a resource backend", []string{bucket("nginx")}, map[string]string{
			"a.test/files": "error: ingress-nginx takes only a Service as a backend",
		}},
		{"a resource backend below another path", []string{bucket("nginx"), ingress("nginx", "root", "a.test/")},
			map[string]string{"a.test/files": "root"}},
		{"a redirect without its Service", []string{
			`{kind: Middleware, name: up, spec: {redirectScheme: {scheme: https}}}`,
			ingress("traefik", "gone", "a.test/", traefik+"router.middlewares: shop-up@kubernetescrd"),
			ingress("traefik", "web", "b.test/", traefik+"router.middlewares: shop-up@kubernetescrd"),
		}, map[string]string{
			"http://a.test/": "error: Service shop/gone does not exist", "http://b.test/": "302 https://b.test/",
		}},
		{"a resource backend on another controller", []string{bucket("own")},
			map[string]string{"a.test/files": "files"}},
	})
}

func TestTheIngressAPI(t *testing.T) {
	in := func(name, address string) string { return ingress("haproxy", name, address) }
	play(t, []scene{{"it leaves much open", []string{
		in("root", "a.test/"), in("api", "a.test/api/"), in("exact", "=a.test/api"), in("own", "~b.test/x"),
		in("one", "c.test/"), in("two", "c.test/"), in("named", "x.w.test/a"), in("wild", "*.w.test/"),
	}, map[string]string{
		"a.test/api": "exact", "a.test/api/x": "api", "a.test/apix": "root", "b.test/x": "own", "b.test/y": "none",
		"b.test/xy": "unknown: ImplementationSpecific", "c.test/": "unknown: no order", "x.w.test/a": "named",
		"x.w.test/b": "unknown: wider host", "y.w.test/": "wild", "y.y.w.test/": "none",
	}}})
}

// The conformance suite, in test/cli, has the plain cases.
func TestGatewayAPI(t *testing.T) {
	policy := func(name, spec string) string {
		return `{kind: SecurityPolicy, name: ` + name + `, spec: {` + spec + `}}`
	}
	path := func(value string) string { return "matches: [{path: {value: " + value + "}}]" }
	play(t, []scene{
		{"age, and patterns", []string{
			gateway, created(httpRoute("young", ""), "2025"), created(httpRoute("old", ""), "2024"),
			httpRoute("pattern", `matches: [{path: {type: RegularExpression, value: "/p/[0-9]+"}}]`),
		}, map[string]string{"a.test/": "old", "a.test/p/1": "unknown: RegularExpression", "a.test/p/x": "old"}},
		{"a Gateway behind a Service", []string{`{gateway: gw, listeners: [web HTTP 8000]}`, httpRoute("web", "")},
			map[string]string{
				"http://a.test/": "web", "http://a.test:8000/": "web", "http://a.test:81/": "none", "a.test/": "none",
			}},
		{"protection", []string{
			gateway, httpRoute("web", ""), httpRoute("cors", path("/cors")), httpRoute("merged", path("/merged")),
			httpRoute("filter", path("/filter")+
				", filters: [{type: ExternalAuth, externalAuth: {backendRef: {name: auth, port: 80}}}]"),
			httpRoute("named", "name: one, "+path("/named")),
			policy("all", "targetRefs: [{kind: Gateway, name: gw, sectionName: https}], basicAuth: {}"),
			policy("cors", "targetRef: {kind: HTTPRoute, name: cors}, cors: {}"),
			policy("merged", "targetRefs: [{kind: HTTPRoute, name: merged}], mergeType: StrategicMerge, "+
				"authorization: {}"),
			policy("named", "targetRefs: [{kind: HTTPRoute, name: named, sectionName: one}], jwt: {optional: true}"),
		}, map[string]string{
			"a.test/": "web +authentication", "http://a.test/": "web", "a.test/cors": "cors", "a.test/named": "named",
			"a.test/merged": "merged +source ranges +authentication", "http://a.test/filter": "filter +authentication",
		}},
	})
}
