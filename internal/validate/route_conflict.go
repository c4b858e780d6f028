package validate

import (
	"fmt"
	"slices"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/controller"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/lookup"
	"ingress-usher.io/usher/internal/route"
)

var (
	routeConflict = &finding.Rule{
		ID: "route-conflict", Default: v1alpha1.ActionWarn, Role: finding.Guard,
		Summary: "An Ingress in another namespace has the same class, host and path, or one of the two has the host as an alias. An Ingress without a class shares every class. Canaries count too, as ingress-nginx pairs them across namespaces. Not reported where each Ingress has its own address (GCE, and ALB outside a group).",
		Remedy:  "Use another host or path, or remove it from the other Ingress first.",
	}
	routeDuplicate = &finding.Rule{
		ID: "route-duplicate", Default: v1alpha1.ActionWarn,
		Summary: "Another Ingress in this namespace has the same class, host and path. Not reported for a canary and its primary, routes with a Skipper predicate, Che's probe, or where each Ingress has its own address.",
		Remedy:  "Remove the path from one of the two, or make one a canary.",
	}
)

// rivalCheck remembers each search, as one route can repeat a host or a path any number of times.
type rivalCheck struct {
	*routeCheck
	rivals      map[search]rival
	controllers map[string]controller.Instance
}

type search struct {
	rule *finding.Rule
	key  route.Key
}

// rival is a route that competes under a class. Its Summary is nil when there is none.
type rival struct {
	*route.Summary
	class  string
	denies bool
}

func checkRivals(c *routeCheck) {
	r := &rivalCheck{routeCheck: c}
	var onHost rival
	for i := range c.route.Matches {
		path := &c.route.Matches[i]
		if c.Done() {
			return
		}
		if i == 0 || path.Host != c.route.Matches[i-1].Host {
			onHost = r.find(routeConflict, route.Key{Index: route.ByAlias, Scope: path.Host}, path.Field)
		}
		if others, err := c.Lookup.Routes(c.route.Kind, path.Key()); err == nil && onHost.Summary == nil && r.alone(others) {
			continue
		}
		conflict := r.find(routeConflict, path.Key(), path.Field)
		r.reportPath(routeConflict, path, stronger(conflict, onHost), "use another host or path, or remove it there first")
		r.reportPath(routeDuplicate, path, r.find(routeDuplicate, path.Key(), path.Field), "remove it from one of the two, or make one a canary")
	}
	for _, alias := range c.route.Hosts {
		if alias.Claim != route.Alias || c.Done() {
			continue
		}
		field := alias.Field
		other := stronger(
			r.find(routeConflict, route.Key{Index: route.ByHost, Scope: alias.Name}, field),
			r.find(routeConflict, route.Key{Index: route.ByAlias, Scope: alias.Name}, field))
		if other.Summary != nil {
			found := routeConflict.At(field.String(), "host %s is already routed by %s %s/%s; use another alias, or remove the host there first",
				finding.Quote(alias.Name), other.Kind.Name, other.Namespace, other.Name).Keyed(alias.Name).Related()
			found.Class, found.Grown = other.class, !c.claimed().coverHost(&alias)
			c.Report(found)
		}
	}
}

func (r *rivalCheck) alone(filed []*route.Summary) bool {
	return len(filed) == 0 || len(filed) == 1 && r.route.Is(filed[0])
}

func stronger(a, b rival) rival {
	if a.Summary == nil || b.denies && !a.denies {
		return b
	}
	return a
}

func (r *rivalCheck) reportPath(rule *finding.Rule, path *route.Match, other rival, fix string) {
	if other.Summary == nil {
		return
	}
	host := "host " + finding.Quote(path.Host)
	if path.Host == "" {
		host = "any host"
	}
	found := rule.At(path.Field.String(), "%s with path %s is already routed by %s %s/%s; %s",
		host, finding.Quote(path.Path), other.Kind.Name, other.Namespace, other.Name, fix).Keyed(path.Host + " " + path.Path).Related()
	found.Class, found.Grown = other.class, !r.claimed().coverPath(path)
	r.Report(found)
}

// find returns the first rival under a key that makes the rule deny, or else the first that makes it warn.
func (r *rivalCheck) find(rule *finding.Rule, key route.Key, field route.Field) rival {
	if known, searched := r.rivals[search{rule, key}]; searched {
		return known
	}
	routes, err := r.Lookup.Routes(r.route.Kind, key)
	if err != nil {
		if _, action := r.strictest(rule, r.classesOrAll(&r.route.Traits)); rule.Role == finding.Guard && action == v1alpha1.ActionDeny {
			r.undecided = fmt.Errorf("cannot check %s without the other Ingresses: %w", rule.ID, err)
		}
		r.failed(field.String(), "the other Ingresses", err)
		return rival{}
	}
	if r.alone(routes) {
		return rival{}
	}
	_, worst := r.strictest(rule, r.classesOrAll(&r.route.Traits))
	var best rival
	for _, other := range routes {
		candidate := r.compete(rule, other)
		if candidate.denies {
			candidate = r.confirm(rule, key, candidate, field)
		}
		if best = stronger(best, candidate); best.denies || best.Summary != nil && worst != v1alpha1.ActionDeny {
			break
		}
	}
	if r.rivals == nil {
		r.rivals = map[search]rival{}
	}
	r.rivals[search{rule, key}] = best
	return best
}

// confirm reads a rival live, as it may just have given the route up.
func (r *rivalCheck) confirm(rule *finding.Rule, key route.Key, cached rival, field route.Field) rival {
	live, err := lookup.Get[*route.Summary](r.Lookup.Live(), cached.Kind, cached.Namespace, cached.Name)
	switch {
	case err != nil && rule.Role == finding.Guard:
		return cached // a tenant can make live reads fail by flooding its own namespace
	case r.failed(field.String(), "the other Ingresses", err) || live == nil || !live.Has(key.Hash()):
		return rival{}
	default:
		return r.compete(rule, live)
	}
}

func (r *rivalCheck) compete(rule *finding.Rule, other *route.Summary) rival {
	self := r.route
	if other.Terminating || self.Is(other) || (other.Namespace == self.Namespace) != (rule == routeDuplicate) {
		return rival{}
	}
	var classes []string
	switch {
	case rule == routeConflict:
		classes = r.sharedClasses(&other.Traits)
	case other.Class() == self.Class() && other.Canary == self.Canary && !other.Conditional && !self.Conditional && !other.Transient && !self.Transient:
		classes = []string{self.Class()}
	}
	classes = slices.DeleteFunc(classes, func(class string) bool { return !r.controllerOf(class).ShareAddress(&self.Traits, &other.Traits) })
	class, action := r.strictest(rule, classes)
	if action == v1alpha1.ActionIgnore {
		return rival{}
	}
	return rival{other, class, action == v1alpha1.ActionDeny}
}

// sharedClasses returns those under which a controller may serve both routes.
func (r *rivalCheck) sharedClasses(other *route.Traits) []string {
	own, others := r.route.Classes(), other.Classes()
	switch {
	case len(own) == 0:
		return r.classesOrAll(other)
	case len(others) == 0:
		return own
	default:
		return slices.DeleteFunc(own, func(class string) bool { return !slices.Contains(others, class) })
	}
}

func (r *rivalCheck) classesOrAll(traits *route.Traits) []string {
	if classes := traits.Classes(); len(classes) > 0 {
		return classes
	}
	return r.Scope.Classes()
}

func (r *rivalCheck) controllerOf(class string) controller.Instance {
	if class == r.route.Class() {
		return r.controller
	}
	found, known := r.controllers[class]
	if !known {
		// On an error the class name stands in for the IngressClass.
		found, _ = r.Scope.For(class).ControllerFor(r.Lookup, class, false)
		if r.controllers == nil {
			r.controllers = map[string]controller.Instance{}
		}
		r.controllers[class] = found
	}
	return found
}
