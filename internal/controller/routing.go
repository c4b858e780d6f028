package controller

import (
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"ingress-usher.io/usher/internal/hostname"
	"ingress-usher.io/usher/internal/route"
)

// markIngress notes what any controller may make it do to the requests of others.
func markIngress(r *route.Route) {
	for annotation, value := range r.Annotations {
		_, name, _ := strings.Cut(annotation, "/")
		switch strings.ToLower(name) {
		case "use-regex", "rewrite-target", "router.priority", "router.pathmatcher", "group.name":
			r.Marks |= route.Reordered
		case "permanent-redirect", "temporal-redirect", "app-root", nginxWWW:
			r.Marks |= route.Redirects
		}
		if strings.HasPrefix(annotation, albActions) && strings.Contains(value, `"redirect"`) {
			r.Marks |= route.Redirects
		}
	}
	if MayProtect(r.Annotations) {
		r.Marks |= route.Protected
	}
	for i := range r.Matches {
		match := &r.Matches[i]
		if match.Type != networkingv1.PathTypePrefix || match.Host == "" || hostname.IsWildcard(match.Host) {
			r.Marks |= route.Uneven
		}
	}
}

// MayProtect reports whether any controller keeps someone out for one of some annotations.
func MayProtect(annotations map[string]string) bool {
	for annotation, value := range annotations {
		// A flag may give ingress-nginx any prefix.
		prefix, name, _ := strings.Cut(annotation, "/")
		if strings.EqualFold(annotation, traefikMiddlewares) {
			return true
		}
		if nginxKeys[name].on(value).Guards() || prefix != NginxPrefix &&
			Unknown().EffectOf(annotation, value).Guards() {
			return true
		}
	}
	return false
}

// MarkAction notes what the filters of a rule do.
func MarkAction(r *route.Route, action *route.Action) {
	if action.Redirect != nil {
		r.Marks |= route.Redirects
	}
	for _, extension := range action.Extensions {
		if name := MiddlewareName(extension.Ref); name != "" {
			r.Middlewares = append(r.Middlewares, name)
		}
	}
	// Whatever its name, a Middleware may protect.
	if len(action.Extensions)+len(SafeguardsOfFilters(action)) > 0 {
		r.Marks |= route.Protected
	}
}

// Shadowing returns the marks without which no route takes the requests of a more specific one.
func (c *Controller) Shadowing() route.Marks {
	switch c.is {
	case byNginx:
		return route.Reordered
	case byTraefik, byTraefikNginx, byALB:
		return route.Reordered | route.Uneven
	default:
		return 0
	}
}

// LoadBalancerOf names that of a route, where the controller makes several for one class. Otherwise it returns "".
func (c *Controller) LoadBalancerOf(r *route.Route) string {
	switch {
	case !c.ownAddress:
		return ""
	case c.is == byALB && r.Group != "":
		return "group " + r.Group
	default:
		return "load balancer of " + r.Namespace + "/" + r.Name
	}
}

// RoutingAnnotations returns, in order, those that change where the instance sends a request, other than by an alias.
func (c Instance) RoutingAnnotations(annotations map[string]string) (keys []string) {
	for annotation, value := range annotations {
		found, _ := c.mayOwn(annotation)
		effect := found.on(value)
		if effect&changesRouting != 0 && effect&plugsIn == 0 && found.hosts == nil || found.freeForm && value != "" {
			keys = append(keys, annotation)
		}
	}
	slices.Sort(keys)
	return keys
}
