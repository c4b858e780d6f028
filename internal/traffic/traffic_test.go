package traffic_test

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"ingress-usher.io/usher/internal/traffic"
	"ingress-usher.io/usher/test/fixture"
)

const (
	nginx   = "nginx.ingress.kubernetes.io/"
	traefik = "traefik.ingress.kubernetes.io/"
	alb     = "alb.ingress.kubernetes.io/"
	gateway = `{gateway: gw, listeners: [http HTTP 80, https HTTPS 443]}`

	// fallback is a field of a spec.
	fallback = "defaultBackend: {service: {name: fallback, port: {number: 80}}}"
)

// ingress has one path, given as "host/path" with "=" before it for Exact and "~" for ImplementationSpecific.
// Its Service has its own name.
func ingress(class, name, address string, annotations ...string) string {
	pathType := map[byte]string{'=': "Exact", '~': "ImplementationSpecific"}[address[0]]
	host, path, _ := strings.Cut(strings.TrimLeft(address, "=~"), "/")
	return fmt.Sprintf(`{ingress: %s, class: %s, annotations: {%s}, spec: {rules: [{host: %q, http: {paths: [`+
		`{path: %q, pathType: %s, backend: {service: {name: %[1]s, port: {number: 80}}}}]}}]}}`,
		name, class, strings.Join(annotations, ", "), host, "/"+path, cmp.Or(pathType, "Prefix"))
}

// withSpec adds fields to the spec of what ingress returns.
func withSpec(manifest, fields string) string {
	return strings.Replace(manifest, "spec: {", "spec: {"+fields+", ", 1)
}

func created(manifest, year string) string {
	return strings.Replace(manifest, "{", `{metadata: {creationTimestamp: "`+year+`-01-01T00:00:00Z"}, `, 1)
}

// httpRoute has one rule for host a.test, whose Service has the route's name.
func httpRoute(name, rule string) string {
	return fmt.Sprintf(`{route: %s, hosts: [a.test], spec: {rules: [{backendRefs: [{name: %[1]s, port: 80}], %s}]}}`,
		name, rule)
}

// build takes only the Service "gone" to be missing.
func build(t *testing.T, manifests ...string) *traffic.Network {
	t.Helper()
	network, err := fixture.Network("shop", traffic.Options{}, manifests...)
	if err != nil {
		t.Fatal(err)
	}
	return network
}

// ask takes "[METHOD ]URL[ Header=value]", and words the answer of each entry that has one.
func ask(t *testing.T, network *traffic.Network, text string) string {
	t.Helper()
	words, method := strings.Fields(text), ""
	if !strings.Contains(words[0], ".") {
		method, words = words[0], words[1:]
	}
	request, err := traffic.ParseURL(words[0])
	if err != nil {
		t.Fatal(err)
	}
	request.Method, request.Header = method, http.Header{}
	for _, header := range words[1:] {
		name, value, _ := strings.Cut(header, "=")
		request.Header.Add(name, value)
	}
	var answers []string
	for _, entry := range network.Entries {
		if answer := entry.Ask(request); answer.Outcome() != traffic.None {
			answers = append(answers, word(&answer))
		}
	}
	return cmp.Or(strings.Join(answers, " | "), "none")
}

func word(answer *traffic.Answer) string {
	switch answer.Outcome() {
	case traffic.Redirected:
		return fmt.Sprint(answer.Status, " ", answer.Location.URL())
	case traffic.Served:
	default:
		return string(answer.Outcome()) + ": " + answer.Doubt + answer.Fault
	}
	var words []string
	for _, backend := range answer.Backends {
		words = append(words, backend.Name)
		if len(answer.Backends) > 1 {
			words = append(words, fmt.Sprint(backend.Weight))
		}
	}
	if answer.Forwarded.Path != answer.Request.Path {
		words = append(words, answer.Forwarded.Path)
	}
	for _, each := range answer.Rule.Protection.Known() {
		words = append(words, "+"+string(each.Kind))
	}
	return strings.Join(words, " ")
}

// scene is some routes and the answer to each request. "unknown: TEXT" stands for any doubt with that text.
type scene struct {
	name    string
	routes  []string
	answers map[string]string
}

func play(t *testing.T, scenes []scene) {
	t.Helper()
	for _, s := range scenes {
		t.Run(s.name, func(t *testing.T) {
			network := build(t, s.routes...)
			for request, want := range s.answers {
				got := ask(t, network, request)
				why, isUnknown := strings.CutPrefix(want, "unknown: ")
				if got != want && (!isUnknown || !strings.HasPrefix(got, "unknown: ") || !strings.Contains(got, why)) {
					t.Errorf("%s gives %q, want %q", request, got, want)
				}
			}
		})
	}
}

func TestURLsAreReadAsPeoplePasteThem(t *testing.T) {
	for text, want := range map[string]string{
		"shop.test":                        "https://shop.test/",
		"HTTP://Shop.Test.:80/a%20b?q#f\n": "http://shop.test/a%20b?q",
		"shop.test/go?to=http://x":         "https://shop.test/go?to=http://x",
		"http://user:pass@[::1]:8080/":     "http://[::1]:8080/",
		"ftp://shop.test":                  "neither http nor https",
		"/cart":                            "no valid host",
		"https://*.test/":                  "no valid host",
		"http://shop.test:70000":           "not between 1 and 65535",
		"http://shop.test/%zz":             "is not a URL",
		strings.Repeat("a", 9000):          "longer than 8192 bytes",
	} {
		request, err := traffic.ParseURL(text)
		if err == nil && request.URL() != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.50s gives %s and %v, want %s", text, request.URL(), err, want)
		}
	}
}
