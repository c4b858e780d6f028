package traffic_test

import (
	"slices"
	"strings"
	"testing"

	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/traffic"
)

const (
	bothPorts = alb + `listen-ports: '[{"HTTP": 80}, {"HTTPS": 443}]'`
	signIn    = alb + "auth-type: oidc"
)

func inGroup(name, address string, annotations ...string) string {
	return ingress("alb", name, address, append(annotations, alb+"group.name: all")...)
}

// withAction has the action in the place of a Service.
func withAction(name, address, action string, annotations ...string) string {
	manifest := inGroup(name, address, append(annotations, alb+"actions."+name+": '"+action+"'")...)
	return strings.Replace(manifest, "number: 80", "name: use-annotation", 1)
}

// upgradeByAction is how Ingresses redirected to HTTPS before there was the annotation ssl-redirect.
var upgradeByAction = withAction("first", "~a.test/*",
	`{"Type": "redirect", "RedirectConfig": {"Protocol": "HTTPS", "Port": "443", "StatusCode": "HTTP_301"}}`, bothPorts)

func TestALB(t *testing.T) {
	in, action := inGroup, withAction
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
			in("a", "a.test/", alb+`ssl-redirect: "443"`, alb+"inbound-cidrs: 10.0.0.0/8", signIn, bothPorts),
			in("b", "b.test/", bothPorts),
		}, map[string]string{"http://b.test/": "301 https://b.test/", "b.test/": "b +source ranges"}},
	})
}

func TestTheListenersOfALB(t *testing.T) {
	play(t, []scene{
		{"a redirect to HTTPS is left out under HTTPS", []string{upgradeByAction, inGroup("web", "a.test/", bothPorts)},
			map[string]string{"http://a.test/x": "301 https://a.test/x", "a.test/x": "web"}},
		{"so is one to the rule's own path", []string{
			withAction("first", "a.test/a", `{"type": "redirect", "redirectConfig": {"path": "/a"}}`),
			withAction("second", "a.test/b", `{"type": "redirect", "redirectConfig": {"path": "/a"}}`),
			inGroup("web", "a.test/"),
		}, map[string]string{"http://a.test/a/x": "web", "http://a.test/b": "301 http://a.test/a"}},
		{"people sign in only under HTTPS", []string{
			inGroup("web", "a.test/", bothPorts, signIn),
			inGroup("token", "b.test/", bothPorts, alb+`jwt-validation: "{}"`),
		}, map[string]string{
			"a.test/": "web +authentication", "http://a.test/": "web",
			"b.test/": "token +authentication", "http://b.test/": "token",
		}},
		{"a Service's auth-type counts over its Ingress's", []string{
			`{service: closed, annotations: {` + signIn + `}}`, inGroup("closed", "a.test/", bothPorts),
			`{service: open, annotations: {` + alb + `auth-type: none}}`, inGroup("open", "b.test/", bothPorts, signIn),
			`{service: plain}`, inGroup("plain", "c.test/", bothPorts, signIn),
		}, map[string]string{
			"a.test/": "closed +authentication", "b.test/": "open", "c.test/": "plain +authentication",
		}},
		{"source ranges and client certificates hold for a port", []string{
			inGroup("plain", "a.test/", alb+"inbound-cidrs: 10.0.0.0/8"), inGroup("web", "b.test/", bothPorts),
			inGroup("client", "c.test/", alb+`listen-ports: '[{"HTTPS": 443}, {"HTTPS": 8443}]'`,
				alb+`mutual-authentication: '[{"port": 443, "mode": "verify"}, {"port": 8443, "mode": "off"}]'`),
		}, map[string]string{
			"http://b.test/": "web +source ranges", "b.test/": "web +authentication", "c.test:8443/": "client",
		}},
		{"security groups hold for every port", []string{
			inGroup("plain", "a.test/", alb+"security-groups: sg-1"), inGroup("web", "b.test/", bothPorts),
		}, map[string]string{"b.test/": "web +source ranges"}},
		{"ssl-redirect takes all requests of a plain listener", []string{
			inGroup("first", "a.test/", bothPorts, alb+`ssl-redirect: "443"`),
			inGroup("secure", "b.test/", alb+"certificate-arn: arn"),
			withAction("moved", "c.test/", `{"type": "redirect", "redirectConfig": {"host": "n.test"}}`, bothPorts),
		}, map[string]string{
			"http://b.test/": "301 https://b.test/", "http://c.test/": "301 https://c.test/",
			"c.test/": "301 https://n.test/",
		}},
		{"a default backend has no conditions", []string{
			withSpec(inGroup("web", "a.test/", alb+`conditions.fallback: '[{"field": "path-pattern", `+
				`"pathPatternConfig": {"values": ["/x"]}}]'`), fallback),
		}, map[string]string{"http://b.test/y": "fallback"}},
		{"two default backends", []string{
			withSpec(inGroup("one", "a.test/"), fallback),
			withSpec(inGroup("two", "b.test/"), strings.Replace(fallback, "fallback", "other", 1)),
		}, map[string]string{"http://c.test/": "unknown: two Ingresses have a default backend"}},
		{"conditions on the host add up", []string{
			inGroup("web", "a.test/", alb+`conditions.web: '[{"field": "host-header", "hostHeaderConfig": `+
				`{"values": ["b.test"]}}, {"field": "host-header", "hostHeaderConfig": {"values": ["c.test"]}}]'`),
		}, map[string]string{"http://a.test/": "web", "http://b.test/": "web", "http://c.test/": "web"}},
	})
}

func TestARedirectByActionShadowsNothing(t *testing.T) {
	web := kube.Ref{Kind: kube.Ingresses, Namespace: "shop", Name: "web"}
	onBoth := build(t, upgradeByAction, inGroup("web", "a.test/x", bothPorts))
	if got := slices.Collect(onBoth.Shadows(web)); len(got) > 0 {
		t.Errorf("a path that wins under HTTPS is shadowed: %v", got[0].Why)
	}
	onlyHTTP := build(t, upgradeByAction, inGroup("web", "a.test/x"))
	if got := slices.Collect(onlyHTTP.Shadows(web)); len(got) != 1 {
		t.Errorf("a path that is only on HTTP is shadowed %d times, want once", len(got))
	}
}

func TestAPathWithLessProtectionOnHTTPIsExposedTwice(t *testing.T) {
	web := inGroup("web", "a.test/", bothPorts, signIn)
	for want, routes := range map[string][]string{
		"web TLS +authentication, web":   {web},
		"web TLS +authentication":        {inGroup("web", "a.test/", bothPorts, signIn, alb+`ssl-redirect: "443"`)},
		"web TLS +authentication, first": {upgradeByAction, web},
		"web TLS":                        {inGroup("web", "a.test/", bothPorts)},
	} {
		var exposures []*traffic.Exposure
		for _, rule := range build(t, routes...).Entries[0].WrittenRules() {
			exposures = append(exposures, rule.Exposure())
		}
		var rows []string
		for _, each := range traffic.MergeExposures(exposures) {
			row := each.Rule.Route.Name
			if each.TLS {
				row += " TLS"
			}
			for _, safeguard := range each.Rule.Protection {
				row += " +" + string(safeguard.Kind)
			}
			rows = append(rows, row)
		}
		if got := strings.Join(rows, ", "); got != want {
			t.Errorf("the rows are %q, want %q", got, want)
		}
	}
}
