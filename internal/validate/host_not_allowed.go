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
	Summary: `With allowedHosts set: a host of a rule, a TLS entry, an annotation or a custom resource is outside the list, or the Ingress takes every host or a regular expression and the list lacks "*". An Ingress without a class is bound by the list of every class. A Gateway API route without hostnames claims those of its listeners, and a listener is refused that would give such a route of its own namespace a host outside the list.`,
	Remedy:  "Use an allowed host, or ask the platform team to add it to the IngressPolicy.",
}

var hostUnchecked = &finding.Rule{
	ID: "host-unchecked", Default: v1alpha1.ActionWarn, Role: finding.Guard,
	Summary: "With allowedHosts set: a snippet or skipper-routes annotation holds free-form configuration, which no list of hosts can bind.",
	Remedy:  "Do without it, or switch such annotations off in the controller. A policy can raise this rule to Deny.",
}

func checkHosts(c *routeCheck) {
	limited := false
	for _, limit := range c.Scope.HostLimits(c.guardClasses()) {
		if class, action := c.strictest(hostNotAllowed, limit.Classes); action != v1alpha1.ActionIgnore && !limit.Allows("") {
			c.checkHostLimit(limit.HostList, class)
			limited = true
		}
	}
	if limited && c.route.Binding == nil {
		c.checkFreeForm()
	}
}

func (c *routeCheck) checkFreeForm() {
	for _, key := range c.guarded.FreeForm(c.route.Annotations) {
		c.Report(hostUnchecked.At(finding.AnnotationField(key),
			"this is free-form configuration that can serve any host, so allowedHosts cannot bind it; use the controller's other annotations where they do").
			Keyed(key + c.route.Annotations[key]))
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
		// A name that repeats a served host is reported once, where the user wrote it.
		if onlyNames(host) && all.HasAny(claimedHost{host.Name, route.Rule}, claimedHost{host.Name, route.Alias}) {
			continue
		}
		found := notAllowed(list, class, host, c.inherited[host.Name].name).UncertainIf(c.inherited[host.Name].assumed && c.Lookup.Partial())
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
		readers := route.AnyReader
		if len(classes) == 1 {
			readers = c.trusted(c.controllerOf(classes[0])).Readers()
		}
		aliases := controller.Aliases(cr.Annotations, cr.Hosts, func(key string) route.Field { return route.Literal(cr.AnnotationsField + "[" + key + "]") })
		for _, host := range slices.Concat(cr.Hosts, aliases) {
			if !c.Done() && host.Includes(readers) && !limit.Allows(host.Name) {
				found := notAllowed(limit.HostList, class, &host, "")
				c.Report(found.Keyed(fmt.Sprint(found.Key, host.Claim, classes)))
			}
		}
	}
}

// notAllowed takes the listener that the host is inherited from, or "".
func notAllowed(list *policy.HostList, class string, host *route.Host, through string) finding.Finding {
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
	if through != "" {
		what, fix, key = what+", which it gets from "+through+",", "list allowed hosts in hostnames", host.Name
	}
	if pattern, isPattern := strings.CutPrefix(host.Name, "~"); isPattern {
		what, fix = "the regular expression "+finding.Quote(pattern), "list allowed hosts by name"
	}
	found := hostNotAllowed.At(field, "%s is not allowed in this namespace: IngressPolicy %s %s; %s, or have the policy extended",
		what, finding.Quote(list.From), allowed, fix).Keyed(list.From + " " + key)
	found.Class = class
	return found
}

// limitsHosts reports whether a guard binds the hosts of Gateway API routes in this namespace.
func (c *check) limitsHosts() bool {
	return c.Settings.AllowedHosts != nil && !c.Settings.AllowedHosts.Allows("") && !c.ignores(hostNotAllowed)
}
