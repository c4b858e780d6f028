package validate

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/owner"
	"ingress-usher.io/usher/internal/policy"
)

var hostNotAllowed = &finding.Rule{
	ID: "host-not-allowed", Default: v1alpha1.ActionDeny, Guard: true,
	Summary: `With allowedHosts set: a rule, TLS, server-alias or custom resource's host is outside the list, or there is a rule without a host or a defaultBackend and the list lacks "*". An Ingress without a class is bound by the list of every class.`,
	Remedy:  "Use an allowed host, or ask the platform team to add it to the IngressPolicy.",
}

func checkHosts(c *ingressCheck) {
	for _, limit := range c.Scope.HostLimits(c.route.Classes()) {
		if class, action := c.strictest(hostNotAllowed, limit.Classes); action != v1alpha1.ActionIgnore && !limit.Allows("") {
			c.checkHostLimit(limit.HostList, class)
		}
	}
}

func (c *ingressCheck) checkHostLimit(list *policy.HostList, class string) {
	refuse := func(field, host string, covered bool) {
		found := notAllowed(list, class, field, host)
		found.Grown = !covered || c.claimed().widened
		c.report(found)
	}
	secured := tlsHosts(c.ingress)
	// A TLS host that repeats a refused one is reported once, where the user wrote it.
	refused := sets.New[string]()
	for _, alias := range c.route.Aliases {
		if host := alias.Name; !c.Done() && !list.Allows(host) {
			refused.Insert(host)
			refuse(finding.AnnotationField(alias.Annotation), host, c.claimed().coverAlias(host) && (!secured.Has(host) || c.claimed().tls.Has(host)))
		}
	}
	if c.ingress.Spec.DefaultBackend != nil {
		refuse("spec.defaultBackend", "", true)
	}
	paths := c.route.Paths
	for i, host := range c.route.Hosts {
		count := 0
		for count < len(paths) && int(paths[count].Rule) == i {
			count++
		}
		if !c.Done() && !list.Allows(host) {
			refused.Insert(host)
			refuse(fmt.Sprintf("spec.rules[%d].host", i), host, c.claimed().rules.Has(host) &&
				!slices.ContainsFunc(paths[:count], func(path kube.Path) bool { return !c.claimed().coverPath(&path) }))
		}
		paths = paths[count:]
	}
	for i, tls := range c.ingress.Spec.TLS {
		for j, host := range tls.Hosts {
			if !c.Done() && !refused.Has(host) && !list.Allows(host) {
				refuse(fmt.Sprintf("spec.tls[%d].hosts[%d]", i, j), host, c.claimed().tls.Has(host) || c.claimed().rules.Has(host))
			}
		}
	}
}

// checkResourceHosts binds the hosts that an operator will give its Ingresses.
func (c *check) checkResourceHosts(cr *owner.CR) {
	traits := kube.Traits{Class: ResourceClass(cr, c.Scope), OtherClass: cr.Annotations[kube.ClassAnnotation]}
	for _, limit := range c.Scope.HostLimits(traits.Classes()) {
		class, _ := c.strictest(hostNotAllowed, limit.Classes)
		refuse := func(field, host, as string) {
			if !c.Done() && !limit.Allows(host) {
				found := notAllowed(limit.HostList, class, field, host)
				c.report(found.Keyed(fmt.Sprint(found.Key, as, traits.Classes())))
			}
		}
		for _, host := range cr.Hosts {
			refuse(host.Field, host.Name, " host")
		}
		for _, alias := range kube.Aliases(cr.Annotations) {
			refuse(cr.AnnotationsField+"["+alias.Annotation+"]", alias.Name, " alias")
		}
	}
}

func notAllowed(list *policy.HostList, class, field, host string) finding.Finding {
	allowed := "allows only " + finding.QuoteAll(list.Patterns)
	if len(list.Patterns) == 0 {
		allowed = "allows no host"
	}
	what, fix, key := "host "+finding.Quote(host), "use an allowed host", host
	if host == "" {
		what, fix = "a route for every host", "use a rule with an allowed host"
		key, _, _ = strings.Cut(field, "[")
	}
	found := hostNotAllowed.At(field, "%s is not allowed in this namespace: IngressPolicy %s %s; %s, or have the policy extended",
		what, finding.Quote(list.From), allowed, fix).Keyed(list.From + " " + key)
	found.Class = class
	return found
}
