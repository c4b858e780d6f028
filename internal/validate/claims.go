package validate

import (
	"cmp"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"ingress-usher.io/usher/internal/route"
)

// claims are what the old route took for itself. A guard's finding is forgiven
// on an update only while the new route takes no more.
type claims struct {
	// widened is set when all of it reaches further: another class or parent serves it, or a canary has become a
	// primary.
	widened bool
	// exceeded is set when the new route has a class, a host or a path that the old one lacked.
	exceeded bool
	hosts    sets.Set[claimedHost]
	// aliases are as written, since several globs can share the name of one wildcard.
	aliases sets.Set[string]
	// paths says for each path whether it covers more than one exact match.
	paths map[route.Key]bool
}

type claimedHost struct {
	name string
	as   route.Claim
}

// claimed returns the old route's claims, which on CREATE are none.
func (c *routeCheck) claimed() *claims {
	if c.earlierClaims == nil {
		earlier := c.findClaims()
		isNew := func(host route.Host) bool { return !earlier.coverHost(&host) }
		earlier.exceeded = slices.ContainsFunc(c.route.Hosts, isNew)
		c.earlierClaims = earlier
	}
	return c.earlierClaims
}

func (c *routeCheck) findClaims() *claims {
	if c.old == nil {
		return &claims{}
	}
	old := c.old()
	earlier := &claims{
		widened: isMoved(old, c.route) || old.Canary && !c.route.Canary,
		hosts:   claimedHosts(old),
		aliases: sets.New[string](),
		paths:   map[route.Key]bool{},
	}
	for _, host := range old.Hosts {
		if host.Claim == route.Alias {
			earlier.aliases.Insert(cmp.Or(host.Glob, host.Name))
		}
	}
	for i := range old.Matches {
		key := old.Matches[i].Key()
		earlier.paths[key] = earlier.paths[key] || old.Matches[i].Type != networkingv1.PathTypeExact
	}
	return earlier
}

// isMoved reports whether a controller or a parent serves the route that did not serve its old version.
func isMoved(old, now *route.Route) bool {
	if now.Uses(route.Parents) {
		isNew := func(parent route.ParentRef) bool {
			return !slices.ContainsFunc(old.Binding.Parents, func(earlier route.ParentRef) bool {
				return parent.Same(&earlier)
			})
		}
		return now.Binding.DefaultGateways && !old.Binding.DefaultGateways ||
			slices.ContainsFunc(now.Binding.Parents, isNew)
	}
	was, is := old.Classes(), now.Classes()
	isNew := func(class string) bool { return !slices.Contains(was, class) }
	// Any controller may serve a route without a class.
	return len(was) > 0 && (len(is) == 0 || slices.ContainsFunc(is, isNew))
}

func claimedHosts(r *route.Route) sets.Set[claimedHost] {
	hosts := make(sets.Set[claimedHost], len(r.Hosts))
	for i := range r.Hosts {
		hosts.Insert(claimedHost{r.Hosts[i].Name, r.Hosts[i].Claim})
	}
	return hosts
}

func (c *claims) coverPath(path *route.Match) bool {
	broad, had := c.paths[path.Key()]
	return !c.widened && had && (broad || path.Type == networkingv1.PathTypeExact)
}

// coverHost lets a rule's host gain a certificate, which Usher itself may inject, or a DNS record.
func (c *claims) coverHost(host *route.Host) bool {
	if host.Claim == route.Alias && !c.aliases.HasAny(host.Name, host.Glob) {
		return false
	}
	had := c.hosts.Has(claimedHost{host.Name, host.Claim}) ||
		onlyNames(host) && c.hosts.Has(claimedHost{host.Name, route.Rule})
	return !c.widened && had &&
		!slices.ContainsFunc(host.Matches, func(path route.Match) bool { return !c.coverPath(&path) })
}

// onlyNames reports whether a claim serves no request by itself.
func onlyNames(host *route.Host) bool {
	return host.Claim == route.Certificate || host.Claim == route.Record
}
