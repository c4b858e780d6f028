package traffic_test

import (
	"strings"
	"testing"
)

func onNginx(name, address string, annotations ...string) string {
	return ingress("nginx", name, address, annotations...)
}

// to gives what ingress returns the Service of another name.
func to(service, manifest string) string {
	before, rest, _ := strings.Cut(manifest, "service: {name: ")
	_, after, _ := strings.Cut(rest, ",")
	return before + "service: {name: " + service + "," + after
}

const (
	isCanary = nginx + `canary: "true", ` + nginx + `canary-weight: "100"`
	catchAll = `{ingress: all, class: nginx, annotations: {$ANNOTATIONS}, ` +
		`spec: {defaultBackend: {service: {name: all, port: {number: 80}}}}}`
)

func TestIngressNginx(t *testing.T) {
	in := onNginx
	play(t, []scene{
		{"paths", []string{
			in("root", "a.test/"), in("api", "a.test/api"), in("exact", "=a.test/api"), in("loose", "~a.test/img"),
			in("slash", "a.test/docs/"),
		}, map[string]string{
			"a.test/apix": "root", "a.test/api": "exact", "a.test/api/": "api", "a.test/API/x": "root",
			"a.test/img/a": "loose", "a.test/docs": "301 https://a.test/docs/", "a.test/docs/a": "slash",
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

func TestTheLocationsOfIngressNginx(t *testing.T) {
	const patterns = nginx + `use-regex: "true"`
	play(t, []scene{
		{"ImplementationSpecific is Prefix", []string{
			onNginx("root", "a.test/"), onNginx("img", "~a.test/img"), onNginx("star", "~a.test/*"),
			onNginx("loose", "~b.test/img", patterns),
		}, map[string]string{
			"a.test/img": "img", "a.test/img/a": "img", "a.test/imgs": "root", "a.test/*x": "root",
			"b.test/imgs": "loose",
		}},
		{"a slash is added for a path of any type", []string{
			onNginx("root", "a.test/"), onNginx("exact", "=a.test/e/"), onNginx("specific", "~a.test/s/"),
			onNginx("both", "a.test/b/"), onNginx("bare", "=a.test/b"), onNginx("pattern", "b.test/p/", patterns),
		}, map[string]string{
			"a.test/e?q": "301 https://a.test/e/?q", "a.test/e/x": "root", "a.test/s": "301 https://a.test/s/",
			"a.test/b": "bare", "b.test/p": "none",
		}},
		{"two paths that become one location", []string{
			created(onNginx("bare", "a.test/a"), "2020"), created(onNginx("slash", "a.test/a/"), "2021"),
		}, map[string]string{"a.test/a/x": `unknown: the location "/a/"`}},
		{"among patterns an Exact root never wins", []string{
			onNginx("home", "=a.test/"), onNginx("api", "~a.test/api", patterns),
			created(onNginx("exact", "=b.test/"), "2020"), onNginx("root", "b.test/", patterns),
			onNginx("plain", "=c.test/"),
		}, map[string]string{
			"a.test/": `error: every path of this host is a pattern, and the host's own location for "/" ` +
				`then hides an Exact "/"`,
			"b.test/": "root", "c.test/": "plain",
		}},
		{"among patterns a Prefix leaves its bare path to an Exact one", []string{
			created(onNginx("prefix", "a.test/a"), "2020"), created(onNginx("exact", "=a.test/a"), "2021"),
			onNginx("other", "~a.test/z", patterns),
		}, map[string]string{"a.test/a/x": "prefix", "a.test/a": "exact", "a.test/ab": "exact"}},
		{"a path that is dropped makes no patterns", []string{
			created(onNginx("old", "a.test/a"), "2020"), created(onNginx("young", "a.test/a", patterns), "2021"),
			onNginx("one", "b.test/a"), onNginx("two", "b.test/a", patterns), onNginx("third", "b.test/b"),
		}, map[string]string{"a.test/A": "none", "a.test/a": "old", "b.test/B": "unknown: created first"}},
		{"a target that is the path itself", []string{
			onNginx("same", "a.test/a", nginx+"rewrite-target: /a"),
			onNginx("root", "b.test/", nginx+"rewrite-target: /"),
		}, map[string]string{"a.test/a/x": "same /a", "a.test/ab": "same", "b.test/x": "root"}},
		{"app-root needs no path for the root", []string{
			onNginx("app", "a.test/app", nginx+"app-root: /app"), onNginx("plain", "b.test/app"),
			`{ingress: bare, class: nginx, routes: [c.test], annotations: {` + nginx + `app-root: /app}}`,
		}, map[string]string{
			"a.test/": "302 https://a.test/app", "a.test/x": "none", "b.test/": "none",
			"c.test/": "302 https://c.test/app",
		}},
		{"the oldest Ingress answers for the paths that nobody has", []string{
			created(onNginx("moved", "a.test/old", nginx+"permanent-redirect: https://n.test/"), "2020"),
			created(onNginx("web", "a.test/web"), "2021"),
			created(onNginx("late", "b.test/old", nginx+"permanent-redirect: https://n.test/"), "2021"),
			created(onNginx("early", "b.test/web"), "2020"),
			onNginx("one", "c.test/old", nginx+"permanent-redirect: https://n.test/"), onNginx("two", "c.test/web"),
			`{ingress: bare, class: nginx, routes: [d.test], annotations: {` + nginx +
				`temporal-redirect: "https://n.test/"}}`,
			withSpec(onNginx("short", "e.test/a", nginx+"rewrite-target: /new"), fallback),
		}, map[string]string{
			"a.test/x": "301 https://n.test/", "a.test/web": "web", "b.test/x": "none", "c.test/x": "unknown: oldest",
			"c.test/web": "two", "d.test/x": "302 https://n.test/", "e.test/x": "fallback /new",
		}},
		{"an Ingress without rules", []string{
			created(onNginx("root", "/"), "2020"), onNginx("api", "/api"),
			strings.Replace(catchAll, "$ANNOTATIONS",
				nginx+`force-ssl-redirect: "true", `+nginx+"rewrite-target: /x", 1),
		}, map[string]string{"http://z.test/a": "all", "z.test/api": "api", "z.test/API": "all"}},
		{"a default backend beside a rule without a host", []string{withSpec(onNginx("api", "/api"), fallback)},
			map[string]string{"z.test/": "none"}},
	})
}

func TestTheNamesOfIngressNginx(t *testing.T) {
	withTLS := func(manifest, hosts string) string { return withSpec(manifest, "tls: [{hosts: ["+hosts+"]}]") }
	play(t, []scene{
		{"TLS is a matter of the host's own Ingresses", []string{
			withTLS(onNginx("lists", "x.w.test/"), `"*.w.test", b.test`), onNginx("sibling", "y.w.test/"),
			onNginx("listed", "b.test/"), withTLS(onNginx("other", "c.test/"), "elsewhere.test"),
			withTLS(onNginx("wild", "*.v.test/"), `"*.v.test"`), onNginx("below", "x.v.test/"),
		}, map[string]string{
			"http://x.w.test/": "308 https://x.w.test/", "http://y.w.test/": "sibling", "http://b.test/": "listed",
			"http://c.test/": "308 https://c.test/", "http://x.v.test/": "308 https://x.v.test/",
		}},
		{"an alias needs to be in the certificate", []string{
			withTLS(onNginx("web", "a.test/", nginx+`server-alias: "b.test, c.test"`), "a.test, b.test"),
			withTLS(onNginx("other", "d.test/", nginx+"server-alias: e.test"), "e.test"),
		}, map[string]string{
			"http://b.test/": "308 https://b.test/", "http://c.test/": "web", "http://e.test/": "other",
		}},
		{"the oldest Ingress with spec.tls gives the certificate", []string{
			created(withTLS(onNginx("old", "a.test/"), "a.test"), "2020"),
			created(withTLS(onNginx("young", "a.test/y", nginx+"server-alias: b.test"), "a.test, b.test"), "2021"),
		}, map[string]string{"http://a.test/y": "308 https://a.test/y", "http://b.test/y": "young"}},
		{"a redirect drops the last slash", []string{
			withTLS(onNginx("web", "a.test/", nginx+`from-to-www-redirect: "true"`), "a.test"),
			withTLS(onNginx("keeps", "b.test/", nginx+`preserve-trailing-slash: "true"`), "b.test"),
		}, map[string]string{
			"http://a.test/x/": "308 https://a.test/x", "http://a.test/x/?q": "308 https://a.test/x/?q",
			"www.a.test/x/": "308 https://a.test/x", "http://b.test/x/": "308 https://b.test/x/",
		}},
		{"a host has the aliases of its oldest Ingress", []string{
			created(onNginx("young", "a.test/y", nginx+"server-alias: young.test"), "2021"),
			created(onNginx("old", "a.test/", nginx+"server-alias: old.test"), "2020"),
			onNginx("one", "b.test/", nginx+`server-alias: "one.test, both.test"`),
			onNginx("two", "b.test/t", nginx+"server-alias: both.test"),
		}, map[string]string{
			"old.test/y": "young", "young.test/y": "none", "one.test/": "unknown: oldest Ingress", "both.test/t": "two",
		}},
		{"an alias goes to one host", []string{
			onNginx("second", "b.test/b", nginx+"server-alias: alias.test"),
			onNginx("first", "a.test/a", nginx+"server-alias: alias.test"),
			onNginx("wide", "c.test/", nginx+`server-alias: "*.w.test, ~^x.*"`), onNginx("named", "x.test/n"),
		}, map[string]string{
			"alias.test/a": "first", "alias.test/b": "none", "y.y.w.test/": "wide",
			"x.test/": "none", "xy.test/": "wide",
		}},
		{"plain HTTP has no client certificate, and an ACME challenge no sign-in", []string{
			onNginx("open", "a.test/", nginx+"auth-tls-secret: shop/ca"),
			withTLS(onNginx("closed", "b.test/", nginx+"auth-tls-secret: shop/ca"), "b.test"),
			onNginx("solver", "~c.test/.well-known/acme-challenge/t", nginx+"auth-url: http://auth/"),
		}, map[string]string{
			"a.test/": "open +authentication", "http://a.test/": "open", "http://b.test/": "308 https://b.test/",
			"b.test/": "closed +authentication", "c.test/.well-known/acme-challenge/t": "solver",
		}},
	})
}

func TestTheCanariesOfIngressNginx(t *testing.T) {
	web := onNginx("web", "a.test/")
	withUnpaired := `{ingress: next, class: nginx, routes: [a.test/ next:80, a.test/new next:80], annotations: {` +
		isCanary + `}}`
	play(t, []scene{
		{"ImplementationSpecific pairs with Prefix", []string{
			web, onNginx("next", "~a.test/", isCanary),
			onNginx("other", "b.test/"), onNginx("exact", "=b.test/", isCanary),
		}, map[string]string{"a.test/": "next", "b.test/": "other"}},
		{"on the Service of a plain Ingress", []string{
			to("preview", onNginx("next", "a.test/", isCanary)), web, onNginx("preview", "b.test/"),
		}, map[string]string{"a.test/": "web", "b.test/": "preview"}},
		{"on the Service of a plain Ingress, with a path of its own", []string{
			web, to("preview", onNginx("next", "a.test/new", isCanary)), onNginx("preview", "b.test/"),
		}, map[string]string{"a.test/new": "preview"}},
		{"older than a plain Ingress on its Service", []string{
			created(to("web", onNginx("next", "a.test/", isCanary)), "2020"), created(web, "2021"),
		}, map[string]string{"a.test/": "error: the canary Ingress shop/next has set up the upstream of its Service"}},
		{"one path without a primary drops them all", []string{web, withUnpaired}, map[string]string{"a.test/": "web"}},
		{"a missing Service", []string{
			web, onNginx("gone", "a.test/", isCanary),
			to("gone", onNginx("broken", "b.test/")), onNginx("next", "b.test/", isCanary),
		}, map[string]string{"a.test/": "web", "b.test/": "error: Service shop/gone does not exist"}},
		{"the older of two counts", []string{
			web, created(onNginx("young", "a.test/", isCanary), "2021"),
			created(onNginx("old", "a.test/", isCanary), "2020"),
			onNginx("other", "b.test/"), onNginx("one", "b.test/", isCanary), onNginx("two", "b.test/", isCanary),
		}, map[string]string{"a.test/": "old", "b.test/": "unknown: are both canaries"}},
		{"with the Service of a plain Ingress as its default backend", []string{
			created(web, "2020"), created(to("web", strings.Replace(catchAll, "$ANNOTATIONS", isCanary, 1)), "2021"),
		}, map[string]string{"a.test/": "error: the canary Ingress shop/all has set up the upstream of its Service"}},
		{"of a default backend", []string{
			onNginx("root", "/"), strings.Replace(catchAll, "$ANNOTATIONS", isCanary, 1), web,
		}, map[string]string{"z.test/": "all", "a.test/": "web"}},
	})
	for want, canary := range map[string]string{
		"Service shop/web:80 is also the backend of Ingress shop/web": to("web", onNginx("next", "a.test/", isCanary)),
		`no other Ingress has its Prefix "/new"`:                      withUnpaired,
		"Service shop/gone does not exist":                            onNginx("gone", "a.test/", isCanary),
	} {
		if got := build(t, web, canary).Unserved; len(got) != 1 || !strings.Contains(got[0].Why, want) {
			t.Errorf("the unserved routes are %+v, want one because %s", got, want)
		}
	}
}
