package production

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"ingress-usher.io/usher/internal/traffic"
	"ingress-usher.io/usher/test/fixture"
)

// TestDiffCoversEachChangedRequest takes the matcher's word for the answers, which
// TestTraceAndDiffAgreeWithTraefik holds against Traefik. So it can try far more fleets.
func TestDiffCoversEachChangedRequest(t *testing.T) {
	const fleets, probes = 40, 300
	for name, kind := range map[string]struct {
		count int
		route func(fleet, string) []string
		probe func(fleet) probe
	}{
		"Traefik's Ingresses":       {16, fleet.ownIngress, fleet.ingressProbe},
		"ingress-nginx's Ingresses": {16, fleet.nginxIngress, fleet.ingressProbe},
		"IngressRoutes":             {16, ingressOrIngressRoute, fleet.ingressProbe},
		"HTTPRoutes":                {4, fleet.httpRoute, fleet.routeProbe},
	} {
		t.Run(name, func(t *testing.T) {
			changed := 0
			for seed := *fleetSeed; seed < *fleetSeed+uint64(*fleetRounds*fleets); seed++ {
				f := fleet{rand.New(rand.NewPCG(seed, 0)), map[string]bool{}}
				oldRoutes, newRoutes := f.change(kind.count, kind.route)
				before, after := networkOf(t, oldRoutes), networkOf(t, newRoutes)
				changes, _ := traffic.Diff(before, after)
				covered := map[[2]string]bool{}
				for _, change := range changes {
					covered[[2]string{winnerOf(change.Before), winnerOf(change.After)}] = true
					// Such a line has the route that served the URL under HTTPS, where none served it under HTTP.
					if change.Kind == traffic.Plaintext {
						covered[[2]string{"", winnerOf(change.After)}] = true
					}
				}
				for range probes {
					p := kind.probe(f)
					was, now := answerTo(t, before, p), answerTo(t, after, p)
					if was.Doubt+now.Doubt != "" || effectOf(was) == effectOf(now) {
						continue
					}
					changed++
					if pair := [2]string{winnerOf(was), winnerOf(now)}; !covered[pair] {
						covered[pair] = true
						t.Errorf("seed %d: %v went from %v to %v, and no line says so", seed, p, was.Rule, now.Rule)
					}
				}
			}
			if changed < fleets {
				t.Errorf("only %d requests have changed", changed)
			}
		})
	}
}

func networkOf(t *testing.T, routes []string) *traffic.Network {
	t.Helper()
	manifests := slices.Concat(routes, []string{
		`{kind: IngressPolicy, name: own, spec: {ingressClasses: [own], controller: {type: Traefik}}}`,
		`{kind: IngressPolicy, name: nginx, spec: {ingressClasses: [compatible], controller: {type: TraefikNginx}}}`,
		`{kind: Middleware, name: chained, spec: {redirectScheme: {scheme: https}}}`,
		`{gateway: gw, listeners: [http HTTP 80]}`,
	})
	// The limit is that of usher diff.
	network, err := fixture.Network(oracleNamespace, traffic.Options{Limit: 500}, manifests...)
	must(t, err)
	return network
}

func answerTo(t *testing.T, network *traffic.Network, p probe) traffic.Answer {
	t.Helper()
	if len(network.Entries) != 1 {
		t.Fatalf("the fleet has %d entries", len(network.Entries))
	}
	request, err := traffic.ParseURL("http://" + p.host + p.path)
	must(t, err)
	request.Method, request.Header = p.method, p.header
	return network.Entries[0].Ask(request)
}

func winnerOf(answer traffic.Answer) string {
	if answer.Rule == nil {
		return ""
	}
	return answer.Rule.Ref().String() + " " + answer.Rule.Match.Field.String()
}

// effectOf is what a client sees. Traefik leaves out a route that cannot work, which looks like none.
func effectOf(answer traffic.Answer) string {
	switch answer.Likely {
	case traffic.Served:
		served := slices.IndexFunc(answer.Backends, func(backend traffic.Backend) bool { return backend.Weight > 0 })
		return answer.Backends[served].Name + " " + answer.Forwarded.Path
	case traffic.Redirected:
		return fmt.Sprint(answer.Status, " ", answer.Location.URL())
	default:
		return ""
	}
}
