package validate

import (
	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
)

var (
	routeConflict = &finding.Rule{
		ID: "route-conflict", Default: v1alpha1.ActionWarn, Guard: true,
		Summary: "An Ingress in another namespace has the same class, host and path. Canaries count too, as ingress-nginx pairs them across namespaces. Not reported where each Ingress has its own address (GCE, and ALB outside a group).",
		Remedy:  "Use another host or path, or remove it from the other Ingress first.",
	}
	routeDuplicate = &finding.Rule{
		ID: "route-duplicate", Default: v1alpha1.ActionWarn,
		Summary: "Another Ingress in this namespace has the same class, host and path. Not reported for a canary and its primary, routes with a Skipper predicate, Che's probe, or where each Ingress has its own address.",
		Remedy:  "Remove the path from one of the two, or make one a canary.",
	}
)

func checkRoutes(c *ingressCheck) {
	self := c.route
	competes := func(other *kube.Route) bool {
		return !other.SameObject(self) && other.Class == self.Class && c.dialect.ShareAddress(self, other)
	}
	conflicts := func(other *kube.Route) bool { return other.Namespace != self.Namespace && competes(other) }
	duplicates := func(other *kube.Route) bool {
		return other.Namespace == self.Namespace && competes(other) && other.Canary == self.Canary &&
			!other.Conditional && !self.Conditional && !other.CheProbe && !self.CheProbe
	}
	for i := range self.Paths {
		path := &self.Paths[i]
		routes, err := c.Lookup.Routes(path.Key())
		if err != nil {
			c.failed(path.Field(), "the other Ingresses", err)
			return
		}
		if len(routes) == 0 || len(routes) == 1 && routes[0].SameObject(self) {
			continue
		}
		c.reportRival(routeConflict, path, conflicts, "use another host or path, or remove it there first")
		c.reportRival(routeDuplicate, path, duplicates, "remove it from one of the two, or make one a canary")
	}
}

func (c *ingressCheck) reportRival(rule *finding.Rule, path *kube.Path, match func(*kube.Route) bool, fix string) {
	rivals, err := c.routesWhere(path.Key(), 1, c.denies(rule), match)
	if err != nil && rule.Guard {
		// The cache's word stands: a tenant can make live reads fail by flooding its own namespace.
		rivals, err = c.routesWhere(path.Key(), 1, false, match)
	}
	if c.failed(path.Field(), "the other Ingresses", err) || len(rivals) == 0 {
		return
	}
	host := "host " + finding.Quote(path.Host)
	if path.Host == "" {
		host = "any host"
	}
	c.report(rule.At(path.Field(), "%s with path %s is already routed by Ingress %s/%s; %s",
		host, finding.Quote(path.Path), rivals[0].Namespace, rivals[0].Name, fix).Keyed(c.route.Class + " " + path.Host + " " + path.Path).Related())
}
