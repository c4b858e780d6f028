package traffic_test

import (
	"strings"
	"testing"
)

func TestIngressNginx(t *testing.T) {
	in := func(name, address string, annotations ...string) string {
		return ingress("nginx", name, address, annotations...)
	}
	const fallback = "defaultBackend: {service: {name: fallback, port: {number: 80}}}"
	play(t, []scene{
		{"paths", []string{
			in("root", "a.test/"), in("api", "a.test/api"), in("exact", "=a.test/api"), in("loose", "~a.test/img"),
			in("slash", "a.test/docs/"),
		}, map[string]string{
			"a.test/apix": "root", "a.test/api": "exact", "a.test/api/": "api", "a.test/API/x": "root",
			"a.test/imgs": "loose", "a.test/docs": "301 https://a.test/docs/", "a.test/docs/a": "slash",
			"a.test/x/../api": "unknown: dot segment",
		}},
		{"one pattern makes patterns of a host's paths", []string{
			in("thief", "~a.test/api(/|$)(.*)", nginx+"rewrite-target: /$2"), in("exact", "=a.test/login"),
			in("cart", "a.test/api/v2/cart", nginx+"auth-url: http://auth/"), in("other", "b.test/login"),
			in("long", "a.test/api/v2/long-enough"), in("ahead", "~a.test/x(?!y)"),
		}, map[string]string{
			"a.test/api/v2/cart": "thief /v2/cart", "a.test/LOGINx": "exact", "b.test/LOGIN": "none",
			"a.test/api/v2/long-enough": "long", "a.test/xz": "unknown: cannot run its pattern",
		}},
		{"the host comes first", []string{
			in("named", "x.w.test/a"), in("wild", "*.w.test/"), in("any", "/"),
			in("alias", "b.test/", nginx+`server-alias: "c.test, x.w.test"`, nginx+`from-to-www-redirect: "true"`),
		}, map[string]string{
			"x.w.test/b": "none", "y.w.test/": "wild", "y.y.w.test/": "any", "c.test/": "alias",
			"www.b.test/a?b": "308 https://b.test/a?b",
		}},
		{"the older wins, and files may not tell which that is", []string{
			created(in("young", "a.test/"), "2025"), created(in("old", "a.test/"), "2024"), in("new", "a.test/"),
			in("one", "b.test/"), in("two", "b.test/"),
		}, map[string]string{"a.test/": "old", "b.test/": "unknown: created first"}},
		{"default backends", []string{
			withSpec(in("web", "a.test/a"), fallback), in("lone", "b.test/a"),
			`{ingress: all, class: nginx, spec: {defaultBackend: {service: {name: all, port: {number: 80}}}}}`,
			withSpec(in("one", "c.test/a"), fallback), in("two", "c.test/b"),
		}, map[string]string{
			"a.test/b": "fallback", "b.test/b": "none", "z.test/": "all", "c.test/": "unknown: oldest",
		}},
		{"redirects", []string{
			withSpec(in("secure", "a.test/"), "tls: [{hosts: [a.test]}]"), in("beside", "a.test/b"),
			in("plain", "a.test/c", nginx+`ssl-redirect: "false"`), in("root", "b.test/x", nginx+"app-root: /x"),
			in("all", "b.test/"),
			in("moved", "c.test/", nginx+"permanent-redirect: https://n.test$request_uri"),
			in("odd", "d.test/", nginx+"permanent-redirect: https://$http_x/"),
		}, map[string]string{
			"http://a.test/b": "308 https://a.test/b", "http://a.test/c": "plain", "b.test/": "302 https://b.test/x",
			"c.test/a?b": "301 https://n.test/a?b", "d.test/": "unknown: cannot work out the URL",
		}},
		{"canaries", []string{in("web", "a.test/"), in("next", "a.test/", nginx+`canary: "true"`,
			nginx+`canary-weight: "20"`, nginx+"canary-by-header: X-Side", nginx+"canary-by-cookie: side"),
			in("lone", "b.test/", nginx+`canary: "true"`),
		}, map[string]string{
			"a.test/": "web 80 next 20", "a.test/ X-Side=always": "next", "a.test/ Cookie=side=always": "next",
			"a.test/ X-Side=never Cookie=side=always": "web", "b.test/": "none",
		}},
		{"snippets", []string{
			in("headers", "a.test/", nginx+`configuration-snippet: "more_set_headers 'A: return'; # return 1;"`),
			in("returns", "a.test/r", nginx+`configuration-snippet: "return 403;"`),
			in("server", "b.test/a", nginx+`server-snippet: "location /x { return 200; }"`),
		}, map[string]string{
			"a.test/": "headers", "a.test/r": "unknown: configuration-snippet", "b.test/x": "unknown: server-snippet",
		}},
		{"protection, and a missing Service", []string{
			in("ranges", "a.test/a", nginx+"allowlist-source-range: 10.0.0.0/8"), in("gone", "a.test/g"),
			in("anyone", "a.test/b", nginx+"allowlist-source-range: 0.0.0.0/0"),
			in("client", "b.test/a", nginx+"auth-tls-secret: shop/ca"), in("beside", "b.test/b"),
		}, map[string]string{
			"a.test/a": "ranges +source ranges", "a.test/b": "anyone", "b.test/b": "beside +authentication",
			"a.test/g": "error: Service shop/gone does not exist",
		}},
		{"variables", []string{in("web", "shop.${DOMAIN}/"), in("path", "a.test/x/${PATH}")}, map[string]string{
			"shop.test/": "unknown: ${DOMAIN}", "blog.test/": "none", "a.test/x/y": "unknown: ${PATH}",
			"a.test/y": "none",
		}},
	})
}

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

func TestALB(t *testing.T) {
	in := func(name, address string, annotations ...string) string {
		return ingress("alb", name, address, append(annotations, alb+"group.name: all")...)
	}
	action := func(name, address, action string) string {
		return strings.Replace(in(name, address, alb+"actions."+name+": '"+action+"'"), "number: 80",
			"name: use-annotation", 1)
	}
	play(t, []scene{
		{"a group goes by order, then by name", []string{
			in("b", "~a.test/*"), in("c", "a.test/c"), in("a", "a.test/a"),
			in("z", "a.test/z", alb+`group.order: "-1"`),
			in("wild", "~*.w.test/?.png"), ingress("alb", "apart", "a.test/own"),
		}, map[string]string{
			"http://a.test/a/x": "a", "http://a.test/c": "b", "http://a.test/z": "z", "http://x.y.w.test/a.png": "wild",
			"http://x.w.test/ab.png": "none", "http://a.test/own": "b | apart", "https://a.test/a": "none",
		}},
		{"within an Ingress", []string{`{ingress: web, class: alb, spec: {rules: [{http: {paths: [
			{path: "/*", pathType: ImplementationSpecific, backend: {service: {name: all, port: {number: 80}}}},
			{path: "/i/*", pathType: ImplementationSpecific, backend: {service: {name: late, port: {number: 80}}}},
			{path: /a, pathType: Prefix, backend: {service: {name: short, port: {number: 80}}}},
			{path: /a/b, pathType: Prefix, backend: {service: {name: long, port: {number: 80}}}},
			{path: /a/b, pathType: Exact, backend: {service: {name: exact, port: {number: 80}}}}]}}]}}`,
		}, map[string]string{
			"http://a.test/a/b": "exact", "http://a.test/a/b/c": "long", "http://a.test/a": "short",
			"http://a.test/i/x": "all",
		}},
		{"conditions and actions", []string{
			in("beta", "a.test/", alb+`conditions.beta: '[{"field": "http-header", "httpHeaderConfig": `+
				`{"httpHeaderName": "X-Side", "values": ["be*"]}}, {"field": "host-header", `+
				`"hostHeaderConfig": {"values": ["b.test"]}}]'`),
			action("split", "a.test/s", `{"type": "forward", "forwardConfig": {"targetGroups": [`+
				`{"serviceName": "x", "servicePort": 80, "weight": 1}, {"serviceName": "y", "servicePort": 80, `+
				`"weight": 3}]}}`),
			action("move", "a.test/m",
				`{"type": "redirect", "redirectConfig": {"host": "n.test", "statusCode": "HTTP_302"}}`),
		}, map[string]string{
			"http://b.test/ X-Side=BETA": "beta", "http://a.test/": "none", "http://a.test/s": "x 1 y 3",
			"http://a.test/m?q": "302 http://n.test/m?q",
		}},
		{"one member's settings hold for the group", []string{
			in("a", "a.test/", alb+`ssl-redirect: "443"`, alb+"inbound-cidrs: 10.0.0.0/8", alb+"auth-type: oidc"),
			in("b", "b.test/", alb+`listen-ports: '[{"HTTP": 80}, {"HTTPS": 443}]'`),
		}, map[string]string{"http://b.test/": "301 https://b.test/", "b.test/": "b +source ranges"}},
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
