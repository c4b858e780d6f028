package traffic

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/controller"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/route"
	"ingress-usher.io/usher/internal/route/traefik"
)

// traefikOrder is that of Traefik's own Ingress provider, with its defaults. Traefik makes a rule such as
// Host("shop.example.com") && PathPrefix("/cart") of each path, and the length of that text is its priority.
var traefikOrder = newTraefikOrder(readTraefik, true)

func newTraefikOrder(read func(*table, []*member), dropsBroken bool) *order {
	return &order{
		read: read,
		steps: []string{
			"a default backend gets only what no rule takes",
			"its priority is {loser}, and the winner's {winner}; unless one is set, " +
				"that is the length of Traefik's rule",
		},
		tie: func(_, _ *Rule) (int, string) { return 0, "the two have one priority, and Traefik gives them no order" },
		open: func(winner, loser *Rule) string {
			if winner.isTCP() != loser.isTCP() {
				return "one takes connections and the other requests, and Usher knows no order between those"
			}
			if winner.outranksOnlyByAlias(loser) {
				return "an alias makes a rule longer, but " + contestedAlias
			}
			own := winner.unusualEntryPoints()
			if len(own) == 0 || slices.Equal(own, loser.unusualEntryPoints()) {
				return ""
			}
			return "the first is only on the entry point " + finding.QuoteAll(own) + ", whose port Usher does not know"
		},
		advice: "narrow the rule that wins, or give the other a higher priority, " +
			"with router.priority, an IngressRoute's priority, or a longer rule",
		oneLabel: true, byPriority: true, dropsBroken: dropsBroken,
	}
}

// router returns the value of one of Traefik's annotations.
func (m *member) router(name string) string {
	if m.controller.Type != v1alpha1.ControllerTraefik || m.isIngressRoute() {
		return ""
	}
	_, value := controller.TraefikAnnotation(m.Route.Annotations, "router."+name)
	return strings.TrimSpace(value)
}

// usualEntryPoints are the names that Traefik's chart and its documentation use.
var usualEntryPoints = map[string]string{"web": HTTP, "http": HTTP, "websecure": HTTPS, "https": HTTPS}

func (m *member) entryPoints() (names []string) {
	if m.isIngressRoute() {
		for _, listener := range m.Route.Listeners {
			names = append(names, listener.Name)
		}
		return names
	}
	return kube.SplitList(m.router("entrypoints"))
}

// unusualEntryPoints returns those of a route that is on none of the usual ones.
func (m *member) unusualEntryPoints() []string {
	names := m.entryPoints()
	if slices.ContainsFunc(names, func(name string) bool { return usualEntryPoints[name] != "" }) {
		return nil
	}
	slices.Sort(names)
	return names
}

func (m *member) asksTraefikForTLS() bool {
	return m.Route.Security == route.OnlyTLS || strings.EqualFold(m.router("tls"), "true") ||
		m.router("tls.certresolver")+m.router("tls.options") != ""
}

// traefikSockets returns none for a route that listens on all.
func (m *member) traefikSockets() (sockets []socket) {
	if m.asksTraefikForTLS() {
		return []socket{{scheme: HTTPS}}
	}
	for _, name := range m.entryPoints() {
		if scheme := usualEntryPoints[name]; scheme != "" {
			sockets = append(sockets, socket{scheme: scheme})
		} else if name == "traefik" {
			sockets = append(sockets, socket{HTTP, 8080}) // that of the dashboard
		}
	}
	return sockets
}

func readTraefik(t *table, members []*member) {
	certified := certificatesOf(members...)
	for _, m := range members {
		rules := m.rules()
		priority, _ := strconv.Atoi(m.router("priority")) // zero stands for none
		for _, rule := range rules {
			matcher := rule.readTraefikPath()
			rule.rank = rank{1, cmp.Or(priority, len(traefikRule(traefikHosts(rule.Host), matcher)))}
		}
		if m.Route.Default != nil && len(m.Route.Rules) == 0 {
			rules = append(rules, m.defaultRule(""))
		}
		sockets, middlewares := m.traefikSockets(), traefik.ExtensionsOf(m.Route.Annotations)
		onlySecure := slices.Equal(sockets, []socket{{scheme: HTTPS}})
		for _, rule := range rules {
			rule.sockets, rule.TLS = sockets, onlySecure || certified.cover(rule.Host)
			rule.readExtensions(middlewares)
			t.add(rule)
		}
	}
}

// readTraefikPath sets the rule's test, and returns its part of Traefik's rule.
func (r *Rule) readTraefikPath() string {
	written, matcher := r.Match.Written(), "PathPrefix"
	switch {
	case r.Match.Detail&route.NoPath != 0:
		return ""
	case r.Match.Type == networkingv1.PathTypeExact:
		matcher = "Path"
	case r.Match.Type != networkingv1.PathTypePrefix:
		matcher = cmp.Or(r.router("pathmatcher"), matcher)
	}
	switch strings.ToLower(matcher) {
	case "path":
		r.path = plainPath(equals, written)
	case "pathprefix":
		r.path = plainPath(startsWith, written)
	case "pathregexp":
		r.path = pathPattern("", written)
	default:
		r.when = func(*Request) fit { return maybe("its router.pathmatcher is none of Traefik's three") }
	}
	start, _, hasPattern := strings.Cut(written, "{")
	if hasPattern && strings.EqualFold(r.router("rulesyntax"), "v2") {
		r.path = pathTest{start: start}
		r.when = func(*Request) fit { return maybe("its path has a pattern in the syntax of Traefik 2") }
	}
	return fmt.Sprintf("%s(%q)", matcher, written)
}

// traefikHosts returns that part of a rule, which is empty for the empty host.
func traefikHosts(hosts ...string) string {
	if hosts[0] == "" {
		return ""
	}
	matchers := make([]string, len(hosts))
	for i, host := range hosts {
		matchers[i] = fmt.Sprintf("Host(%q)", host)
	}
	if len(matchers) == 1 {
		return matchers[0]
	}
	return "(" + strings.Join(matchers, " || ") + ")"
}

func traefikRule(hosts, path string) string {
	if hosts == "" || path == "" {
		return hosts + path
	}
	return hosts + " && " + path
}
