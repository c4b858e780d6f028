package production

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
)

// fleetServices is how many backends the routes of a fleet choose from.
const fleetServices = 8

// fleet makes random routes, and requests that they compete for.
type fleet struct {
	*rand.Rand
	// taken has the matches that a route has, so that no two tie.
	taken map[string]bool
}

func (f fleet) oneOf(choices ...string) string { return choices[f.IntN(len(choices))] }

func (f fleet) service() string { return fmt.Sprint("s", f.IntN(fleetServices)) }

// isFree reports whether a match is new, and takes it.
func (f fleet) isFree(match ...string) bool {
	key := strings.Join(match, " ")
	defer func() { f.taken[key] = true }()
	return !f.taken[key]
}

// change returns two sets of count routes, which have half of them in common.
func (f fleet) change(count int, route func(fleet, string) []string) (before, after []string) {
	var routes [][]string
	for i := range count + count/2 {
		routes = append(routes, route(f, fmt.Sprint("r", i)))
	}
	return slices.Concat(routes[:count]...), slices.Concat(routes[count/2:]...)
}

func ingressOf(name, class, host, path, pathType, service string, annotations []string, spec string) string {
	return fmt.Sprintf(`{ingress: %s, class: %s, annotations: {%s}, spec: {rules: [{host: %q, http: {paths: [`+
		`{path: %q, pathType: %s, backend: {service: {name: %s, port: {number: 80}}}}]}}], %s}}`,
		name, class, strings.Join(annotations, ", "), host, path, pathType, service, spec)
}

func (f fleet) place(class string) (host, path, pathType string) {
	for {
		host = f.oneOf("a.test", "a.test", "a.test", "b.test", "x.w.test", "*.w.test", "*.w.test", "")
		path = f.oneOf("/", "/api", "/api/", "/api/v2", "/api/v2/cart", "/apix", "/shop", "/shop/long-name")
		pathType = f.oneOf("Prefix", "Prefix", "Prefix", "Exact", "ImplementationSpecific")
		if f.isFree(class, host, strings.TrimSuffix(path, "/"), fmt.Sprint(pathType == "Exact")) {
			return host, path, pathType
		}
	}
}

// ownIngress is for Traefik's own provider.
func (f fleet) ownIngress(name string) []string {
	host, path, pathType := f.place("own")
	service := f.service()
	var annotations []string
	switch f.IntN(9) {
	case 0:
		annotations = []string{fmt.Sprintf(`%srouter.priority: "%d"`, byTraefik, 20+f.IntN(40))}
	case 1:
		annotations = []string{byTraefik + "router.pathmatcher: PathRegexp"}
		path, pathType = f.oneOf("/api(/|$)(.*)", "/v[0-9]+/", "/cart$"), "ImplementationSpecific"
	case 2:
		service = "gone"
	case 3:
		annotations = []string{byTraefik + "router.entrypoints: " + f.oneOf("web", "websecure")}
	}
	return []string{ingressOf(name, "own", host, path, pathType, service, annotations, "")}
}

// nginxIngress is for Traefik's provider for ingress-nginx's annotations. It may come with a canary.
func (f fleet) nginxIngress(name string) []string {
	host, path, pathType := f.place("compatible")
	service, spec := f.service(), ""
	var annotations, canary []string
	switch choice := f.IntN(14); {
	case host == "":
	case choice == 0:
		annotations = []string{byNginx + `use-regex: "true"`, byNginx + "rewrite-target: /$2"}
		path, pathType = cmp.Or(strings.TrimSuffix(path, "/"), "/a")+"(/|$)(.*)", "ImplementationSpecific"
	case choice == 1:
		annotations = []string{byNginx + "rewrite-target: /new"}
	case choice == 2:
		annotations = []string{byNginx + "server-alias: " + f.oneOf("alias.test", "b.test")}
	case choice == 3:
		annotations = []string{byNginx + f.oneOf("permanent", "temporal") + "-redirect: https://new.test/moved"}
	case choice == 4:
		annotations = []string{byNginx + f.oneOf(`force-ssl-redirect: "true"`, "app-root: /shop",
			`from-to-www-redirect: "true"`)}
	case choice == 5 && f.isFree("default", host):
		spec = "defaultBackend: {service: {name: " + f.service() + ", port: {number: 80}}}"
	case choice <= 7 && f.isFree("canary", service):
		canary = []string{byNginx + `canary: "true"`, byNginx + "canary-weight: " + f.oneOf(`"0"`, `"100"`),
			byNginx + f.oneOf("canary-by-header: X-Side", "canary-by-cookie: side")}
	}
	manifests := []string{ingressOf(name, "compatible", host, path, pathType, service, annotations, spec)}
	if canary != nil {
		manifests = append(manifests, ingressOf(name+"-canary", "compatible", host, path, pathType, "next", canary, ""))
	}
	return manifests
}

// httpRoute keeps to what Traefik ranks as the specification does. Traefik adds up points for hostname, path and
// conditions, so the hosts here are names, and the paths differ much in length.
func (f fleet) httpRoute(name string) []string {
	host := f.oneOf("a.test", "a.test", "b.test")
	var rules []string
	for len(rules) < 3 {
		match := []string{fmt.Sprintf("path: {type: %s, value: %s}", f.oneOf("PathPrefix", "PathPrefix", "Exact"),
			f.oneOf("/", longSegment, longSegment+longSegment))}
		conditions := []string{
			"method: POST", "headers: [{name: X-Side, value: always}]", "queryParams: [{name: v, value: b}]",
		}
		match = append(match, slices.DeleteFunc(conditions, func(string) bool { return f.IntN(4) > 0 })...)
		if !f.isFree(append(match, host)...) {
			continue
		}
		action := "backendRefs: [{name: " + f.service() + ", port: 80}, {name: web, port: 80, weight: 0}]"
		switch f.IntN(6) {
		case 0:
			action = "filters: [{type: RequestRedirect, requestRedirect: {scheme: https, hostname: new.test}}]"
		case 1:
			action += ", filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplaceFullPath, " +
				"replaceFullPath: /new}}}]"
		}
		rules = append(rules, fmt.Sprintf("{matches: [{%s}], %s}", strings.Join(match, ", "), action))
	}
	return []string{fmt.Sprintf(`{route: %s, hosts: [%s], spec: {rules: [%s]}}`, name, host, strings.Join(rules, ", "))}
}

// ingressRoute has rules in both syntaxes, with alternatives, exceptions and conditions.
func (f fleet) ingressRoute(name string) []string {
	host := f.oneOf("Host(`a.test`)", "Host(`a.test`)", "Host(`B.test`)", "(Host(`a.test`) || Host(`alias.test`))",
		"HostRegexp(`^.+\\.w\\.test$`)", "HostRegexp(`w.test`) && !Host(`x.w.test`)")
	path := f.oneOf("PathPrefix(`/`)", "PathPrefix(`/api`)", "PathPrefix(`/api/`)", "Path(`/api/v2`)",
		"PathRegexp(`/v[0-9]+/`)", "(PathPrefix(`/shop`) || Path(`/apix`))", "!PathPrefix(`/api`)",
		"PathPrefix(`/api`) && !(Path(`/api/x`) || PathRegexp(`cart$`))")
	rule, more := host+" && "+path, ""
	switch f.IntN(12) {
	case 0:
		rule += " && " + f.oneOf("Header(`X-Side`, `always`)", "!HeaderRegexp(`x-side`, `ev`)")
	case 1:
		rule += " && " + f.oneOf("Method(`get`)", "!Method(`GET`)", "!Query(`v`)")
	case 2:
		more = fmt.Sprintf("priority: %d, ", 20+f.IntN(60))
	case 3:
		rule, more = "Host(`a.test`, `b.test`) && PathPrefix(`/api/{version:v[0-9]}`)", "syntax: v2, "
	case 4:
		rule, more = "HostRegexp(`{any:[a-z]+}.w.test`) && Path(`/shop`, `/api`)", "syntax: v2, "
	case 5:
		more = "middlewares: [{name: chained}], "
	case 6:
		rule = host + " && PathPrefix(`/api`" // Traefik drops it
	}
	services := "{name: " + f.service() + ", port: " + f.oneOf("80", "http") + "}"
	if f.IntN(8) == 0 {
		services += ", {name: gone, port: 80}"
	}
	return []string{fmt.Sprintf(`{kind: IngressRoute, name: %s, spec: {routes: [{match: %q, %sservices: [%s]}], %s}}`,
		name, rule, more, services, f.oneOf("", "", "", "entryPoints: [web]", "entryPoints: [websecure]", "tls: {}"))}
}

const longSegment = "/a-rather-long-segment"

// probe is a request.
type probe struct {
	method, host, path string
	header             http.Header
}

func (f fleet) ingressProbe() probe {
	return probe{
		method: http.MethodGet, header: f.header(),
		host: f.oneOf("a.test", "a.test", "a.test", "b.test", "x.w.test", "y.w.test", "y.y.w.test", "alias.test",
			"www.a.test"),
		path: f.oneOf("", "/api", "/api", "/API", "/api/v2", "/api/v2/cart", "/apix", "/shop", "/shop/long-name") +
			f.oneOf("/", "/", "/x", "/cart"),
	}.trimmed(f.IntN(2) == 0)
}

func (p probe) trimmed(slash bool) probe {
	if slash && p.path != "/" {
		p.path = strings.TrimSuffix(p.path, "/")
	}
	return p
}

func (f fleet) routeProbe() probe {
	path := f.oneOf("/", "/x", longSegment, longSegment+"/x", longSegment+"x", longSegment+longSegment)
	return probe{
		method: f.oneOf(http.MethodGet, http.MethodPost), host: f.oneOf("a.test", "a.test", "b.test"),
		path: path + f.oneOf("", "?v=b", "?v=c"), header: f.header(),
	}
}

func (f fleet) header() http.Header {
	side := f.oneOf("always", "never")
	return []http.Header{nil, nil, {"X-Side": {side}}, {"Cookie": {"side=" + side}}}[f.IntN(4)]
}
