package validate

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/controller"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/operator"
	"ingress-usher.io/usher/internal/policy"
	"ingress-usher.io/usher/internal/route"
)

var hostNotAllowed = &finding.Rule{
	ID: "host-not-allowed", Default: v1alpha1.ActionDeny, Role: finding.Guard,
	Summary: `With allowedHosts set: a rule, TLS, server-alias or custom resource's host is outside the list, or there is a rule without a host or a defaultBackend and the list lacks "*". An Ingress without a class is bound by the list of every class.`,
	Remedy:  "Use an allowed host, or ask the platform team to add it to the IngressPolicy.",
}

func checkHosts(c *routeCheck) {
	for _, limit := range c.Scope.HostLimits(c.route.Classes()) {
		if class, action := c.strictest(hostNotAllowed, limit.Classes); action != v1alpha1.ActionIgnore && !limit.Allows("") {
			c.checkHostLimit(limit.HostList, class)
		}
	}
}

func (c *routeCheck) checkHostLimit(list *policy.HostList, class string) {
	var all sets.Set[claimedHost]
	for i := 0; i < len(c.route.Hosts) && !c.Done(); i++ {
		host := &c.route.Hosts[i]
		if list.Allows(host.Name) {
			continue
		}
		if all == nil {
			all = claimedHosts(c.route)
		}
		// A certificate's host that repeats another is reported once, where the user wrote it.
		if host.Claim == route.Certificate && all.HasAny(claimedHost{host.Name, route.Rule}, claimedHost{host.Name, route.Alias}) {
			continue
		}
		found := notAllowed(list, class, host)
		found.Grown = !c.claimed().coverHost(host) || host.Claim == route.Alias && all.Has(claimedHost{host.Name, route.Certificate}) &&
			!c.claimed().coverHost(&route.Host{Name: host.Name, Claim: route.Certificate})
		c.Report(found)
	}
}

// checkResourceHosts binds the hosts that an operator will give its Ingresses.
func (c *check) checkResourceHosts(cr *operator.CR) {
	classes := slices.Compact([]string{ResourceClass(cr, c.Scope), cr.Annotations[kube.ClassAnnotation]})
	classes = slices.DeleteFunc(classes, func(class string) bool { return class == "" })
	for _, limit := range c.Scope.HostLimits(classes) {
		class, _ := c.strictest(hostNotAllowed, limit.Classes)
		aliases := controller.Aliases(cr.Annotations, func(key string) route.Field { return route.Literal(cr.AnnotationsField + "[" + key + "]") })
		for _, host := range slices.Concat(cr.Hosts, aliases) {
			if !c.Done() && !limit.Allows(host.Name) {
				found := notAllowed(limit.HostList, class, &host)
				c.Report(found.Keyed(fmt.Sprint(found.Key, host.Claim, classes)))
			}
		}
	}
}

func notAllowed(list *policy.HostList, class string, host *route.Host) finding.Finding {
	allowed := "allows only " + finding.QuoteAll(list.Patterns)
	if len(list.Patterns) == 0 {
		allowed = "allows no host"
	}
	what, fix, key := "host "+finding.Quote(host.Name), "use an allowed host", host.Name
	field := host.Field.String()
	if host.Name == "" {
		what, fix = "a route for every host", "use a rule with an allowed host"
		key, _, _ = strings.Cut(field, "[")
	}
	found := hostNotAllowed.At(field, "%s is not allowed in this namespace: IngressPolicy %s %s; %s, or have the policy extended",
		what, finding.Quote(list.From), allowed, fix).Keyed(list.From + " " + key)
	found.Class = class
	return found
}
