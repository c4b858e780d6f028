package traffic_test

import (
	"slices"
	"strings"
	"testing"

	"ingress-usher.io/usher/internal/traffic"
)

func TestDiff(t *testing.T) {
	const auth, tls = nginx + "auth-url: http://auth/", "tls: [{hosts: [a.test]}]"
	web, root := ingress("nginx", "web", "a.test/admin"), ingress("nginx", "root", "a.test/")
	protected, secure := ingress("nginx", "web", "a.test/admin", auth), withSpec(web, tls)
	route := httpRoute("web", "matches: [{path: {value: /admin}}]")
	onlyHTTP := `{gateway: gw, listeners: [http HTTP 80]}`
	middlewares := func(list string) string {
		return ingress("traefik", "web", "a.test/", traefik+`router.middlewares: "`+list+`"`)
	}
	const (
		fallback = `defaultBackend: {service: {name: rest, port: {number: 80}}}`
		allOfWeb = `{ingress: all, class: nginx, routes: [/ web:80]}`
		provider = `{kind: IngressPolicy, name: p, spec: {ingressClasses: [next], controller: {type: TraefikNginx}}}`
		header   = nginx + `configuration-snippet: "add_header X-A b;"`
		canary   = nginx + `canary: "true", ` + nginx + `canary-weight: "20"`
	)
	catchAlls := []string{
		`{ingress: old, class: nginx, routes: [/ old:80]}`, `{ingress: new, class: kong, routes: [/ new:80]}`,
	}
	compatible := func(name, address string, annotations ...string) string {
		return ingress("next", name, address, annotations...)
	}
	skipped := compatible("web", "a.test/admin", header)
	unsure := ingress("kong", "web", "~a.test/admin")
	api := ingress("traefik", "api", "a.test/api")
	lastSegment := ingress("traefik", "cart", "~a.test/cart$", traefik+"router.pathmatcher: PathRegexp")
	byHeader := httpRoute("side", "matches: [{headers: [{name: X-Side, value: b}]}]")
	cart := ingress("nginx", "cart", "a.test/api/v2/cart")
	for name, c := range map[string]struct {
		before, after []string
		want          string
	}{
		"nothing":  {[]string{web, root}, []string{root, web}, ""},
		"a rename": {[]string{protected}, []string{strings.Replace(protected, "ingress: web", "ingress: new", 1)}, ""},
		"a port by its name": {
			[]string{web, `{service: web}`}, []string{strings.Replace(web, "number: 80", "name: http", 1),
				`{service: web}`}, "",
		},
		"added":                  {nil, []string{secure}, "added https://a.test/admin"},
		"removed":                {[]string{web}, nil, "removed http://a.test/admin"},
		"left to a shorter path": {[]string{web, root}, []string{root}, "moved http://a.test/admin"},
		"narrowed": {
			[]string{web}, []string{ingress("nginx", "web", "=a.test/admin")}, "removed http://a.test/admin/zzz",
		},
		"a canary by header": {[]string{web},
			[]string{web, ingress("nginx", "next", "a.test/admin", nginx+`canary: "true"`,
				nginx+"canary-by-header: X-Side")}, "moved http://a.test/admin"},
		"a snippet": {[]string{web},
			[]string{ingress("nginx", "web", "a.test/admin", nginx+`configuration-snippet: "return 403;"`)},
			"moved http://a.test/admin"},

		"auth-url deleted": {[]string{protected}, []string{web}, "opened http://a.test/admin"},
		"auth-url added":   {[]string{web}, []string{protected}, ""},
		"ranges in its place": {
			[]string{protected}, []string{ingress("nginx", "web", "a.test/admin",
				nginx+"allowlist-source-range: 10.0.0.0/8")}, "",
		},
		"a middleware dropped": {
			[]string{middlewares("auth@file,chain@file")}, []string{middlewares("chain@file")}, "opened http://a.test/",
		},
		"a middleware swapped": {[]string{middlewares("auth@file")}, []string{middlewares("chain@file")}, ""},

		"a client certificate deleted, under the default certificate": {
			[]string{onNginx("web", "a.test/admin", nginx+"auth-tls-secret: shop/ca")}, []string{web},
			"opened https://a.test/admin",
		},
		"ALB's redirect deleted, behind which people signed in": {
			[]string{inGroup("web", "a.test/", bothPorts, signIn, alb+`ssl-redirect: "443"`)},
			[]string{inGroup("web", "a.test/", bothPorts, signIn)}, "opened http://a.test/, plaintext http://a.test/",
		},
		"ALB's redirect written the newer way": {
			[]string{upgradeByAction, inGroup("web", "a.test/", bothPorts, signIn)},
			[]string{inGroup("web", "a.test/", bothPorts, signIn, alb+`ssl-redirect: "443"`)}, "",
		},
		"ImplementationSpecific made Prefix": {[]string{onNginx("web", "~a.test/admin")}, []string{web}, ""},
		"the last slash kept in a redirect": {
			[]string{secure},
			[]string{withSpec(onNginx("web", "a.test/admin", nginx+`preserve-trailing-slash: "true"`), tls)}, "",
		},

		"TLS deleted": {[]string{secure}, []string{web}, "plaintext http://a.test/admin"},

		"a migration": {[]string{web}, []string{onlyHTTP, route}, "entered http://a.test/admin"},
		"a migration with its own redirect": {[]string{secure}, []string{
			gateway, strings.Replace(route, "hosts:", `parents: ["gw#https"], hosts:`, 1),
			`{route: plain, parents: ["gw#http"], hosts: [a.test], ` +
				`spec: {rules: [{matches: [{path: {value: /admin}}], ` +
				`filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}]}]}}`,
		}, "entered http://a.test/admin, entered https://a.test/admin"},
		"a migration without auth": {[]string{protected}, []string{onlyHTTP, route}, "opened http://a.test/admin"},
		"a route beside the Ingress": {
			[]string{protected}, []string{protected, onlyHTTP, route}, "opened http://a.test/admin",
		},
		"a move between classes that both have a catch-all": {
			append(catchAlls, root), append(catchAlls, ingress("kong", "root", "a.test/")), "entered http://a.test/",
		},
		"a move that leaves the backend to a catch-all": {
			[]string{ingress("nginx", "web", "a.test/", auth), allOfWeb}, []string{middlewares("auth@file"), allOfWeb},
			"entered http://a.test/, opened http://a.test/",
		},
		"a move to load balancers of their own": {
			[]string{root, ingress("nginx", "lost", "b.test/")},
			[]string{ingress("alb", "root", "a.test/"), `{ingress: wide, class: alb, routes: [/ wide:80]}`},
			"added http://any.example/, entered http://a.test/, removed http://b.test/",
		},
		"a default backend moves to its load balancer": {
			[]string{withSpec(web, fallback)}, []string{withSpec(ingress("alb", "web", "a.test/admin"), fallback)},
			"added http://any.example/, entered http://a.test/, entered http://a.test/admin",
		},
		"left to a path that may not take it": {
			[]string{unsure, `{ingress: exact, class: kong, routes: [a.test/admins web:80]}`}, []string{unsure},
			"moved http://a.test/admins",
		},
		"a pattern that takes a part of a prefix": {
			[]string{api}, []string{api, lastSegment}, "added http://a.test/cart, moved http://a.test/api/cart",
		},
		"a pattern that takes a part of a prefix at another entry": {
			[]string{ingress("kong", "api", "a.test/api")}, []string{api, lastSegment},
			"added http://a.test/apizzz, added http://a.test/cart, " +
				"entered http://a.test/api, moved http://a.test/api/cart",
		},
		"a method that takes a part of a header's requests": {
			[]string{onlyHTTP, byHeader}, []string{onlyHTTP, byHeader, httpRoute("post", "matches: [{method: POST}]")},
			"added http://a.test/, moved http://a.test/",
		},
		"a pattern deleted above another's path": {
			[]string{ingress("nginx", "api", "~a.test/api(/|$)(.*)", nginx+`use-regex: "true"`), cart}, []string{cart},
			"moved http://a.test/api/v2/cart, removed http://a.test/api",
		},
		"left to a catch-all": {append(catchAlls, root), catchAlls, "moved http://a.test/"},

		"a move to where a snippet needs a flag": {
			[]string{provider, ingress("nginx", "web", "a.test/admin", header)}, []string{provider, skipped},
			"removed http://a.test/admin",
		},
		"that snippet deleted": {
			[]string{provider, skipped}, []string{provider, compatible("web", "a.test/admin")},
			"added http://a.test/admin",
		},
		"that snippet kept": {[]string{provider, skipped}, []string{provider, skipped}, ""},
		"that snippet above another route": {
			[]string{provider, compatible("root", "a.test/"), compatible("web", "a.test/admin")},
			[]string{provider, compatible("root", "a.test/"), skipped}, "moved http://a.test/admin",
		},
		"that snippet on a canary": {
			[]string{provider, compatible("web", "a.test/admin"), compatible("next", "a.test/admin", canary)},
			[]string{provider, compatible("web", "a.test/admin"), compatible("next", "a.test/admin", canary, header)},
			"moved http://a.test/admin",
		},

		"a migration without TLS": {[]string{secure}, []string{onlyHTTP, route}, "plaintext http://a.test/admin"},
	} {
		t.Run(name, func(t *testing.T) {
			changes, _ := traffic.Diff(build(t, c.before...), build(t, c.after...))
			var got []string
			for _, change := range changes {
				got = append(got, string(change.Kind)+" "+change.After.Request.URL())
			}
			slices.Sort(got)
			if strings.Join(got, ", ") != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestMisses(t *testing.T) {
	for request, c := range map[string]struct {
		routes []string
		want   string
	}{
		"a.test/api/x": {[]string{ingress("nginx", "web", "=a.test/api")}, "takes only that very path"},
		"a.test/apix":  {[]string{ingress("nginx", "web", "a.test/api")}, "goes by whole segments"},
		"a.test/API":   {[]string{ingress("nginx", "web", "a.test/api")}, "differs in case"},
		"shpo.test/":   {[]string{ingress("nginx", "web", "shop.test/")}, `its host is "shop.test"`},
		"x.y.w.test/":  {[]string{ingress("nginx", "web", "*.w.test/")}, "covers only one label"},
		"a.test/method": {
			[]string{gateway, httpRoute("web", "matches: [{method: POST}]")}, "it also needs method POST",
		},
		"a.test/canary": {[]string{ingress("nginx", "web", "a.test/", nginx+`canary: "true"`)}, "it is a canary"},
		"a.test/scheme": {[]string{`{gateway: gw}`, httpRoute("web", "")}, "it is only on http://a.test"},
		"a.test/listener": {
			[]string{`{gateway: gw, listeners: [web HTTP 80 b.test]}`, httpRoute("web", "")}, "refuses its hostnames",
		},
		"http://a.test/isolated": {[]string{
			`{gateway: gw, listeners: [all HTTP 80, own HTTP 80 a.test]}`,
			`{route: web, parents: ["gw#all"], routes: ["/ web:80"]}`,
		}, `listener "own" is more specific`},
	} {
		network := build(t, c.routes...)
		parsed, _ := traffic.ParseURL(request)
		misses := network.Misses(parsed, network.Entries)
		if len(misses) != 1 || !strings.Contains(misses[0].Why, c.want) {
			t.Errorf("%s has the misses %+v, want one with %q", request, misses, c.want)
		}
	}
}
