package validate

import (
	"fmt"
	"slices"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/dialect"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
)

var (
	routeConflict = &finding.Rule{
		ID: "route-conflict", Default: v1alpha1.ActionWarn, Guard: true,
		Summary: "An Ingress in another namespace has the same class, host and path, or one of the two has the host as an alias. An Ingress without a class shares every class. Canaries count too, as ingress-nginx pairs them across namespaces. Not reported where each Ingress has its own address (GCE, and ALB outside a group).",
		Remedy:  "Use another host or path, or remove it from the other Ingress first.",
	}
	routeDuplicate = &finding.Rule{
		ID: "route-duplicate", Default: v1alpha1.ActionWarn,
		Summary: "Another Ingress in this namespace has the same class, host and path. Not reported for a canary and its primary, routes with a Skipper predicate, Che's probe, or where each Ingress has its own address.",
		Remedy:  "Remove the path from one of the two, or make one a canary.",
	}
)

// routeCheck remembers each search, as one Ingress can repeat a host or a path any number of times.
type routeCheck struct {
	*ingressCheck
	rivals   map[search]rival
	dialects map[string]dialect.Dialect
}

type search struct {
	rule *finding.Rule
	key  kube.RouteKey
}

// rival is an Ingress that competes under a class. Its Summary is nil when there is none.
type rival struct {
	*kube.Summary
	class  string
	denies bool
}

func checkRoutes(c *ingressCheck) {
	r := &routeCheck{ingressCheck: c}
	var onHost rival
	for i := range c.route.Paths {
		path := &c.route.Paths[i]
		if c.Done() {
			return
		}
		if i == 0 || path.Host != c.route.Paths[i-1].Host {
			onHost = r.find(routeConflict, kube.RouteKey{Index: kube.ByAlias, Scope: path.Host}, path.Field)
		}
		conflict := r.find(routeConflict, path.Key(), path.Field)
		r.reportPath(routeConflict, path, stronger(conflict, onHost), "use another host or path, or remove it there first")
		r.reportPath(routeDuplicate, path, r.find(routeDuplicate, path.Key(), path.Field), "remove it from one of the two, or make one a canary")
	}
	for _, alias := range c.route.Aliases {
		if c.Done() {
			return
		}
		field := func() string { return finding.AnnotationField(alias.Annotation) }
		other := stronger(
			r.find(routeConflict, kube.RouteKey{Index: kube.ByHost, Scope: alias.Name}, field),
			r.find(routeConflict, kube.RouteKey{Index: kube.ByAlias, Scope: alias.Name}, field))
		if other.Summary != nil {
			found := routeConflict.At(field(), "host %s is already routed by Ingress %s/%s; use another alias, or remove the host there first",
				finding.Quote(alias.Name), other.Namespace, other.Name).Keyed(alias.Name).Related()
			found.Class, found.Grown = other.class, !c.claimed().coverAlias(alias.Name)
			c.report(found)
		}
	}
}

func stronger(a, b rival) rival {
	if a.Summary == nil || b.denies && !a.denies {
		return b
	}
	return a
}

func (r *routeCheck) reportPath(rule *finding.Rule, path *kube.Path, other rival, fix string) {
	if other.Summary == nil {
		return
	}
	host := "host " + finding.Quote(path.Host)
	if path.Host == "" {
		host = "any host"
	}
	found := rule.At(path.Field(), "%s with path %s is already routed by Ingress %s/%s; %s",
		host, finding.Quote(path.Path), other.Namespace, other.Name, fix).Keyed(path.Host + " " + path.Path).Related()
	found.Class, found.Grown = other.class, !r.claimed().coverPath(path)
	r.report(found)
}

// find returns the first rival under a key that makes the rule deny, or else the first that makes it warn.
func (r *routeCheck) find(rule *finding.Rule, key kube.RouteKey, field func() string) rival {
	if known, searched := r.rivals[search{rule, key}]; searched {
		return known
	}
	routes, err := r.Lookup.Routes(key)
	if err != nil {
		if _, action := r.strictest(rule, r.classesOrAll(&r.route.Traits)); rule.Guard && action == v1alpha1.ActionDeny {
			r.undecided = fmt.Errorf("cannot check %s without the other Ingresses: %w", rule.ID, err)
		}
		r.failed(field(), "the other Ingresses", err)
		return rival{}
	}
	if len(routes) == 0 || len(routes) == 1 && routes[0].Same(&r.route.Header) {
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
func (r *routeCheck) confirm(rule *finding.Rule, key kube.RouteKey, cached rival, field func() string) rival {
	live, err := kube.Get[*kube.Summary](r.Lookup.Live(), kube.Ingresses, cached.Namespace, cached.Name)
	switch {
	case err != nil && rule.Guard:
		return cached // a tenant can make live reads fail by flooding its own namespace
	case r.failed(field(), "the other Ingresses", err) || live == nil || !live.Has(key.Hash()):
		return rival{}
	default:
		return r.compete(rule, live)
	}
}

func (r *routeCheck) compete(rule *finding.Rule, other *kube.Summary) rival {
	self := r.route
	if other.Terminating || other.Same(&self.Header) || (other.Namespace == self.Namespace) != (rule == routeDuplicate) {
		return rival{}
	}
	var classes []string
	switch {
	case rule == routeConflict:
		classes = r.sharedClasses(&other.Traits)
	case other.Class == self.Class && other.Canary == self.Canary && !other.Conditional && !self.Conditional && !other.CheProbe && !self.CheProbe:
		classes = []string{self.Class}
	}
	classes = slices.DeleteFunc(classes, func(class string) bool { return !r.dialectOf(class).ShareAddress(&self.Traits, &other.Traits) })
	class, action := r.strictest(rule, classes)
	if action == v1alpha1.ActionIgnore {
		return rival{}
	}
	return rival{other, class, action == v1alpha1.ActionDeny}
}

// sharedClasses returns those under which a controller may serve both Ingresses.
func (r *routeCheck) sharedClasses(other *kube.Traits) []string {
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

func (r *routeCheck) classesOrAll(traits *kube.Traits) []string {
	if classes := traits.Classes(); len(classes) > 0 {
		return classes
	}
	return r.Scope.Classes()
}

func (r *routeCheck) dialectOf(class string) dialect.Dialect {
	if class == r.route.Class {
		return r.dialect
	}
	found, known := r.dialects[class]
	if !known {
		// On an error the class name stands in for the IngressClass.
		found, _ = r.Scope.For(class).Dialect(r.Lookup, class, false)
		if r.dialects == nil {
			r.dialects = map[string]dialect.Dialect{}
		}
		r.dialects[class] = found
	}
	return found
}
