package validate

import (
	"fmt"
	"slices"

	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
	"ingress-usher.io/usher/internal/policy"
	"ingress-usher.io/usher/internal/route"
	"ingress-usher.io/usher/internal/route/gateway"
)

// checkInheritedHosts keeps a tenant from taking a host by editing the listener under a
// route without hostnames. For a route of another namespace it only warns, as that
// would let any tenant block a change to a shared Gateway.
func (c *parentChange) checkInheritedHosts(parent *gateway.Parent) {
	if c.Horizon == Stored || c.Lookup.Partial() {
		return // each route is checked against this very parent
	}
	// Live, as the tenant may have created the route a moment ago.
	live := c.limitsHosts() && slices.ContainsFunc(parent.Listeners, func(l *gateway.Listener) bool { return l.HasHosts() && !c.Scope.MayServe(c.Settings, l.Hostname) })
	reported := 0
	for _, kind := range c.RouteKinds {
		if kind.Group != kube.GatewayGroup || kind == kube.UDPRoutes {
			continue
		}
		// Without the index, only the live read below can find any.
		routes, _ := c.Lookup.Routes(kind, route.ParentKey(c.ref))
		if live {
			if own, err := lookup.List[*route.Summary](c.Lookup.Live(), kind, c.ref.Namespace); !c.failed("spec.listeners", "the routes of this namespace", err) {
				routes = slices.Concat(own, slices.DeleteFunc(slices.Clone(routes), func(r *route.Summary) bool { return r.Namespace == c.ref.Namespace }))
			}
		}
		for _, r := range routes {
			hostless := r.Has(route.Key{Index: route.ByHost}.Hash())
			if hostless && !r.Terminating && !c.Done() && (reported < maxStranded || r.Namespace == c.ref.Namespace) && c.checkHeir(parent, r) {
				reported++
			}
		}
	}
}

// checkHeir reports whether a route gains a host that it may not have.
func (c *parentChange) checkHeir(parent *gateway.Parent, r *route.Summary) bool {
	scope := c.Scope
	if r.Namespace != c.ref.Namespace {
		scope, _ = policy.ScopeOf(c.Lookup, r.Namespace) // without it there is just no warning
	}
	settings := scope.For("")
	if settings.AllowedHosts == nil && !scope.Reserves() {
		return false
	}
	who := gateway.Applicant{Kind: r.Kind, Namespace: r.Namespace}
	had := seatsOf(who.AttachAll(c.before, r.Binding.Parents), "")
	for _, gained := range seatsOf(who.AttachAll(c.after, r.Binding.Parents), "") {
		at := slices.IndexFunc(parent.Listeners, func(l *gateway.Listener) bool { return l.Name == gained.listener.Name && l.Hostname == gained.host })
		if at < 0 || !gained.listener.HasHosts() || scope.MayServe(settings, gained.host) || slices.ContainsFunc(had, func(s seat) bool { return s.owner == gained.owner && s.host == gained.host }) {
			continue
		}
		host := "host " + finding.Quote(gained.host)
		if gained.host == "" {
			host = "every host"
		}
		rule, by := hostReserved, ""
		if reservation, foreign := scope.Foreign(gained.host); foreign {
			by = reservation.By.Name
		} else {
			rule, by = hostNotAllowed, settings.AllowedHosts.From
		}
		c.Report(rule.At(fmt.Sprintf("spec.listeners[%d].hostname", at),
			"%s %s/%s has no hostnames, so this listener gives it %s, which IngressPolicy %s does not allow it; list allowed hosts in the route's hostnames first",
			r.Kind.Name, r.Namespace, r.Name, host, finding.Quote(by)).UncertainIf(r.Namespace != c.ref.Namespace))
		return true
	}
	return false
}
