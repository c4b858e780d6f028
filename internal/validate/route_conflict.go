package validate

import (
	"errors"
	"fmt"
	"slices"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
	"ingress-usher.io/usher/internal/route"
)

var (
	routeConflict = &finding.Rule{
		ID: "route-conflict", Default: v1alpha1.ActionWarn, Role: finding.Guard,
		Summary: "A route in another namespace competes for the same requests. For Ingresses and IngressRoutes, that " +
			"means the same class, host and path, or that one of the two takes the whole host. An Ingress " +
			"without a class shares every class. Canaries and routes with conditions count too, as they can " +
			"draw another's traffic, but routes on different addresses or entry points do not. For Gateway API, " +
			"it means that two routes of one kind tie on one port of a Gateway.",
		Remedy: "Use another host or path, or remove it from the other route first.",
	}
	routeDuplicate = &finding.Rule{
		ID: "route-duplicate", Default: v1alpha1.ActionWarn,
		Summary: "Another route in this namespace has the same class, host and path, or for Gateway API ties with " +
			"this one. For an alias, and on F5 NGINX, the same host is enough. The rule leaves alone a canary " +
			"and its primary, Che's probe, and routes that conditions, entry points or addresses keep apart.",
		Remedy: "Remove the path from one of the two, or keep them apart as the message says.",
	}
)

// checkConflicts has the route's family say under which keys to search, and when two routes collide.
func checkConflicts(c *routeCheck) {
	if c.route.Uses(route.Parents) {
		findConflictsByParent(c)
	} else {
		findConflictsByClass(c)
	}
}

// search asks for a route that competes with this one.
type search struct {
	// rule is route-conflict for the routes of other namespaces, and route-duplicate for those of its own.
	rule  *finding.Rule
	key   route.Key
	field route.Field
	// collides returns the classes under which another route takes the same requests.
	// The class of a family without any is "".
	collides func(other *route.Summary) []string
}

// competitor is a route that collides under a class. Its Summary is nil when there is none.
type competitor struct {
	*route.Summary
	class  string
	denies bool
}

// findCompetitor returns the first route that makes the rule deny, or else the first that makes it warn.
func (c *routeCheck) findCompetitor(s search) competitor {
	routes := c.othersUnder(s.rule, s.key, s.field)
	if len(routes) == 0 {
		return competitor{}
	}
	mayDeny := c.mayDeny(s.rule)
	var best competitor
	for _, other := range routes {
		candidate := c.compete(s, other)
		if candidate.denies {
			candidate = c.confirm(s, candidate)
		}
		best = stronger(best, candidate)
		if best.denies || best.Summary != nil && !mayDeny || c.Done() {
			break
		}
	}
	return best
}

// othersUnder returns the routes under a key, and none where the route itself is the only one.
func (c *routeCheck) othersUnder(rule *finding.Rule, key route.Key, field route.Field) []*route.Summary {
	var routes []*route.Summary
	for _, kind := range c.competingKinds() {
		ofKind, err := lookup.SampleRoutes(c.Lookup, kind, key, c.route.Namespace)
		switch {
		// A user's role may well leave out the other kinds.
		case kind != c.route.Kind && errors.Is(err, lookup.ErrForbidden):
		case err != nil:
			c.searchFailed(rule, field.String(), "the other "+c.route.Plural, err)
		case routes == nil:
			routes = ofKind
		default:
			routes = append(slices.Clip(routes), ofKind...)
		}
	}
	if len(routes) == 1 && c.route.Is(routes[0]) {
		return nil
	}
	return routes
}

// competingKinds returns the route's own, and those of its family's competitors that are there.
func (c *routeCheck) competingKinds() []kube.Kind {
	if c.competitors != nil {
		return c.competitors
	}
	c.competitors = []kube.Kind{c.route.Kind}
	for _, kind := range c.route.CompetesWith {
		if kind != c.route.Kind && len(c.Lookup.Versions(kind)) > 0 {
			c.competitors = append(c.competitors, kind)
		}
	}
	return c.competitors
}

// searchFailed leaves the write undecided where a guard would have needed the answer. err may be nil.
func (c *routeCheck) searchFailed(rule *finding.Rule, field, what string, err error) {
	if c.failed(field, what, err) && rule.Role == finding.Guard && c.mayDeny(rule) {
		c.undecided = fmt.Errorf("cannot check %s without %s: %w", rule.ID, what, err)
	}
}

// mayDeny reports whether a rule denies under any class that may serve the route.
func (c *routeCheck) mayDeny(rule *finding.Rule) bool {
	_, action := c.strictest(rule, c.orAllClasses(c.guardClasses()))
	return action == v1alpha1.ActionDeny
}

func (c *routeCheck) compete(s search, other *route.Summary) competitor {
	sameNamespace := other.Namespace == c.route.Namespace
	if c.route.Is(other) || sameNamespace != (s.rule == routeDuplicate) {
		return competitor{}
	}
	class, action := c.strictest(s.rule, s.collides(other))
	if action == v1alpha1.ActionIgnore {
		return competitor{}
	}
	return competitor{other, class, action == v1alpha1.ActionDeny}
}

// confirm reads a competitor live, as it may just have given the route up.
func (c *routeCheck) confirm(s search, cached competitor) competitor {
	live, err := lookup.Get[*route.Summary](c.Lookup.Live(), cached.Kind, cached.Namespace, cached.Name)
	switch {
	case err != nil && s.rule.Role == finding.Guard:
		return cached // a tenant can make live reads fail by flooding its own namespace
	case c.failed(s.field.String(), "the other "+c.route.Plural, err) || live == nil || !live.Has(s.key.Hash()):
		return competitor{}
	default:
		return c.compete(s, live)
	}
}

func stronger(a, b competitor) competitor {
	if a.Summary == nil || b.denies && !a.denies {
		return b
	}
	return a
}

// String renders "Ingress shop/web".
func (other competitor) String() string {
	return kube.Ref{Kind: other.Kind, Namespace: other.Namespace, Name: other.Name}.String()
}

// reportConflict takes whether the old route had the claim too.
func (c *routeCheck) reportConflict(found finding.Finding, other competitor, hadClaim bool) {
	found.Class, found.Grown = other.class, !hadClaim
	c.Report(found.Related().Paired(other.Namespace, other.Name))
}
