package validate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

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
	// Field and annotation can differ after an update, and controllers disagree on which counts.
	limits := c.Scope.HostLimits(c.route.Class, c.ingress.Annotations[kube.ClassAnnotation])
	if len(limits) == 0 {
		return
	}
	spec := &c.ingress.Spec
	hosts := aliases("metadata.annotations", c.ingress.Annotations)
	if spec.DefaultBackend != nil {
		hosts = append(hosts, owner.Host{Field: "spec.defaultBackend"})
	}
	for i, rule := range spec.Rules {
		hosts = append(hosts, owner.Host{Field: fmt.Sprintf("spec.rules[%d].host", i), Name: rule.Host})
	}
	// A TLS host that repeats a rule's is reported once, where the user wrote it.
	named := make(map[string]bool, len(hosts))
	for _, host := range hosts {
		named[host.Name] = true
	}
	for i, tls := range spec.TLS {
		for j, host := range tls.Hosts {
			if !named[host] {
				hosts = append(hosts, owner.Host{Field: fmt.Sprintf("spec.tls[%d].hosts[%d]", i, j), Name: host})
			}
		}
	}
	c.checkHostLimits(limits, hosts)
}

// aliases returns the hosts of ingress-nginx's server-alias, under any prefix.
func aliases(field string, annotations map[string]string) []owner.Host {
	var hosts []owner.Host
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if strings.HasSuffix(key, "/server-alias") {
			for alias := range strings.FieldsFuncSeq(annotations[key], func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
				hosts = append(hosts, owner.Host{Field: field + "[" + key + "]", Name: strings.ToLower(alias)})
			}
		}
	}
	return hosts
}

func (c *check) checkHostLimits(limits []*policy.Settings, hosts []owner.Host) {
	for _, limit := range limits {
		allowed := "allows only " + finding.QuoteAll(limit.AllowedHosts)
		if len(limit.AllowedHosts) == 0 {
			allowed = "allows no host"
		}
		for _, host := range hosts {
			// An alias can be a regular expression, which ends in an allowed domain yet matches anything.
			if limit.AllowsHost("") || kube.IsHost(host.Name) && limit.AllowsHost(host.Name) {
				continue
			}
			what, fix, key := "host "+finding.Quote(host.Name), "use an allowed host", host.Name
			if host.Name == "" {
				what, fix = "a route for every host", "use a rule with an allowed host"
				key, _, _ = strings.Cut(host.Field, "[")
			}
			found := hostNotAllowed.At(host.Field, "%s is not allowed in this namespace: IngressPolicy %s %s; %s, or have the policy extended",
				what, finding.Quote(limit.AllowedHostsFrom), allowed, fix).Keyed(limit.AllowedHostsFrom + " " + key)
			found.Action = limit.Action(hostNotAllowed)
			c.report(found)
		}
	}
}
