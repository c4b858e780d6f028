package production

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ingress-usher.io/usher/test/fixture"
	"ingress-usher.io/usher/test/testbed"
)

var (
	fleetSeed   = flag.Uint64("fleet-seed", 1, "seed of the first random fleet")
	fleetRounds = flag.Int("fleet-rounds", 1, "number of random fleets for each provider")
)

const probesPerFleet = 40

// traced is a result of usher trace, or one side of a change.
type traced struct {
	Outcome, Why, Route, Field, Location, Rewritten string
	Status                                          int
	Protection                                      []string
	Backends                                        []struct {
		Name   string
		Weight int
	}
}

// answer words it as send does a real one.
func (r traced) answer(p probe) string {
	path, _, _ := strings.Cut(p.path, "?")
	for _, backend := range r.Backends {
		if r.Outcome == "backend" && backend.Weight > 0 {
			return fmt.Sprintf("%s %q", backend.Name, cmp.Or(r.Rewritten, path))
		}
	}
	// Traefik leaves out an Ingress whose Service is missing.
	return fmt.Sprint(cmp.Or(r.Status, http.StatusNotFound), " ", r.Location)
}

// fleetRun is some random routes on a Traefik, and in a file.
type fleetRun struct {
	oracle
	usher, via string
	// base is all that the routes refer to.
	base    []string
	markers []string
}

// TestTraceAndDiffAgreeWithTraefik sends requests through random routes, changes those, and sends them again.
func TestTraceAndDiffAgreeWithTraefik(t *testing.T) {
	must(t, bed.InstallGatewayAPI())
	usher, err := bed.Build("cmd/usher")
	must(t, err)
	secure, err := testbed.FreeAddress()
	must(t, err)
	o := startOracle(t, "--providers.kubernetesgateway.namespaces=oracle", "--entrypoints.websecure.address="+secure)
	base := []string{
		`{"apiVersion": "gateway.networking.k8s.io/v1", "kind": "GatewayClass", "metadata": {"name": "traefik"}, ` +
			`"spec": {"controllerName": "traefik.io/gateway-controller"}}`,
		oracleJSON(fmt.Sprintf(`{gateway: gw, listeners: [http HTTP %d]}`, netip.MustParseAddrPort(o.web).Port())),
	}
	base = append(base,
		oracleJSON(`{kind: Middleware, name: secure, spec: {redirectScheme: {scheme: https}}}`),
		oracleJSON(`{kind: Middleware, name: chained, spec: {chain: {middlewares: [{name: secure}]}}}`))
	apply(t, strings.Join(base, "\n"))
	t.Cleanup(func() { kubectl(t, "delete", "gatewayclasses,gateways,httproutes", "--all", "-n", oracleNamespace) })
	for i := range fleetServices {
		o.addService(fmt.Sprint("s", i))
	}
	base = append(base, kubectl(t, "get", "services,ingressclasses,ingresspolicies", "-n", oracleNamespace, "-o",
		"json"))

	const own, nginx = `{ingress: marker-own, class: own, routes: [%s-own.test/ main:80], annotations: {` + byTraefik +
		`router.priority: "999"}}`, `{ingress: marker, class: compatible, routes: [%s-nginx.test/ main:80]}`
	const crd = `{kind: IngressRoute, name: marker, spec: {routes: [{match: 'Host("%s-crd.test")', priority: 999, ` +
		`services: [{name: main, port: 80}]}]}}`
	for _, provider := range []struct {
		via     string
		count   int
		route   func(fleet, string) []string
		probe   func(fleet) probe
		markers []string
	}{
		{"IngressClass/own", 16, fleet.ownIngress, fleet.ingressProbe, []string{own}},
		{"IngressClass/compatible", 16, fleet.nginxIngress, fleet.ingressProbe, []string{nginx}},
		{"IngressClass/own,IngressClass/compatible", 16, eitherIngress, fleet.ingressProbe, []string{own, nginx}},
		{"IngressClass/own", 16, ingressOrIngressRoute, fleet.ingressProbe, []string{own, crd}},
		{"Gateway/oracle/gw", 4, fleet.httpRoute, fleet.routeProbe,
			[]string{`{route: marker, hosts: [%s-gateway.test], routes: ["/ main:80"]}`}},
	} {
		for seed := *fleetSeed; seed < *fleetSeed+uint64(*fleetRounds); seed++ {
			t.Run(fmt.Sprint(provider.via, " seed ", seed), func(t *testing.T) {
				f := fleet{rand.New(rand.NewPCG(seed, 0)), map[string]bool{}}
				before, after := f.change(provider.count, provider.route)
				probes := make([]probe, probesPerFleet)
				for i := range probes {
					probes[i] = provider.probe(f)
				}
				run := fleetRun{o, usher, provider.via, base, provider.markers}
				run.T = t
				run.compare(before, after, probes)
			})
		}
	}
}

func eitherIngress(f fleet, name string) []string {
	if f.IntN(2) == 0 {
		return f.ownIngress(name)
	}
	return f.nginxIngress(name)
}

func ingressOrIngressRoute(f fleet, name string) []string {
	if f.IntN(3) == 0 {
		return f.ownIngress(name)
	}
	return f.ingressRoute(name)
}

func oracleJSON(text string) string {
	return string(fixture.JSON(fixture.Manifest(oracleNamespace, text)))
}

func (r fleetRun) compare(before, after []string, probes []probe) {
	oldFile, oldAnswers, oldTraces := r.serveAndTrace(before, probes)
	newFile, newAnswers, newTraces := r.serveAndTrace(after, probes)
	// Files do not say that two classes have one address, so diff ranks them apart.
	if strings.Contains(r.via, ",") {
		return
	}
	type change struct {
		Change        string
		Before, After traced
	}
	diff := outputOf[struct{ Changes []change }](r, "diff", "-o", "json", oldFile, newFile)
	changed := 0
	for i, p := range probes {
		was, now := oldTraces[i], newTraces[i]
		if oldAnswers[i] == newAnswers[i] || was.Outcome == "unknown" || now.Outcome == "unknown" {
			continue
		}
		changed++
		if !slices.ContainsFunc(diff.Changes, func(line change) bool {
			// Such a line has the route that served the URL under HTTPS, where none served it under HTTP.
			wasOnlySecure := line.Change == "plaintext" && was.Route == ""
			return (wasOnlySecure || line.Before.Route+line.Before.Field == was.Route+was.Field) &&
				line.After.Route+line.After.Field == now.Route+now.Field
		}) {
			r.Errorf("%v went from %s (%s) to %s (%s), and no line says so", p, oldAnswers[i], was.Route, newAnswers[i],
				now.Route)
		}
	}
	r.Logf("%d requests changed, under %d lines", changed, len(diff.Changes))
	if changed == 0 {
		r.Error("no request has changed")
	}
}

// serveAndTrace returns a file with the routes, and for each probe the real answer and the trace.
func (r fleetRun) serveAndTrace(routes []string, probes []probe) (file string, answers []string, traces []traced) {
	stored := r.serve(routes)
	file = filepath.Join(r.TempDir(), "fleet.json")
	must(r.T, os.WriteFile(file, []byte(strings.Join(r.base, "\n")+"\n"+stored), 0o600))
	ties := 0
	for _, p := range probes {
		args := []string{"trace", "-o", "json", "--via", r.via, "-X", p.method, "http://" + p.host + p.path, file}
		for name := range p.header {
			args = append(args, "-H", name+": "+p.header.Get(name))
		}
		got, answer := outputOf[struct{ Results []traced }](r, args...).Results[0], r.send(p)
		answers, traces = append(answers, answer), append(traces, got)
		if strings.Contains(got.Why, "Traefik gives them no order") {
			ties++
		} else if got.answer(p) != answer || got.Outcome == "unknown" {
			r.Errorf("%v: Traefik answers %s, and trace says %+v", p, answer, got)
		}
	}
	r.Logf("%d of %d requests meet a tie", ties, len(probes))
	if r.Failed() {
		r.Log(strings.Join(routes, "\n"))
	}
	return file, answers, traces
}

// serve replaces all routes. Once Traefik has them, it returns them as they are stored, which tells their ages.
func (r fleetRun) serve(routes []string) string {
	var manifests []string
	for _, text := range routes {
		manifests = append(manifests, oracleJSON(text))
	}
	kubectl(r.T, "delete", "ingresses,httproutes,ingressroutes", "--all", "--wait=false", "-n", oracleNamespace)
	stored := stdout(r.T, bed.Kubectl(strings.Join(manifests, "\n"), "create", "-f", "-", "-o", "json"))
	// A provider that serves its marker has seen all that came before. The long host outranks any other rule.
	name := fmt.Sprintf("marker-%x-%s", rand.Uint64(), strings.Repeat("x", 28))
	for _, marker := range r.markers {
		text := fmt.Sprintf(marker, name)
		r.write(text)
		host := text[strings.Index(text, name) : strings.Index(text, ".test")+len(".test")]
		r.answers(r.web, host, "main")
	}
	// The other providers may still be dropping their routes.
	eventually(r.T, func() error {
		for _, old := range lastMarkers {
			if got := r.send(probe{method: http.MethodGet, host: old, path: "/"}); strings.HasPrefix(got, "main") {
				return fmt.Errorf("%s is still served", old)
			}
		}
		return nil
	})
	lastMarkers = []string{name + "-own.test", name + "-nginx.test", name + "-gateway.test", name + "-crd.test"}
	return stored
}

// lastMarkers are the hosts that tell whether the fleet before is gone.
var lastMarkers []string

func outputOf[T any](r fleetRun, args ...string) (output T) {
	result := bed.Run(r.usher, "", args...)
	if err := json.Unmarshal([]byte(result.Stdout), &output); err != nil || result.Stderr != "" {
		r.Fatal(args, err, result.Stderr)
	}
	return output
}

// traceCluster returns what usher trace says of a URL at one entry of the cluster.
func (r fleetRun) traceCluster(via, url string) traced {
	args := []string{"trace", "-o", "json", "--cluster", "--kubeconfig", bed.Kubeconfig, "--via", via, url}
	return outputOf[struct{ Results []traced }](r, args...).Results[0]
}

// send returns the body of an answer, or its status and location.
func (r fleetRun) send(p probe) string {
	request, err := http.NewRequestWithContext(r.Context(), p.method, "http://"+r.web+p.path, nil)
	must(r.T, err)
	request.Host = p.host
	maps.Copy(request.Header, p.header)
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	must(r.T, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(r.T, err)
	if response.StatusCode != http.StatusOK {
		return fmt.Sprint(response.StatusCode, " ", response.Header.Get("Location"))
	}
	return string(body)
}
