package validate

import (
	"fmt"
	"strings"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/route"
)

var tlsHostMismatch = &finding.Rule{
	ID: "tls-host-mismatch", Default: v1alpha1.ActionWarn,
	Summary: "A rule's host is in no TLS entry, or a TLS host is in no rule. A wildcard covers one level, and an entry without hosts covers all.",
	Remedy:  "List the same hosts in spec.tls and spec.rules.",
}

func checkTLSHosts(c *ingressCheck) {
	spec := &c.ingress.Spec
	if len(spec.TLS) == 0 || c.route.Canary {
		return
	}
	// secured says for each TLS host whether a rule uses it.
	secured, securesAll := map[string]bool{}, false
	for _, tls := range spec.TLS {
		securesAll = securesAll || len(tls.Hosts) == 0
		for _, host := range tls.Hosts {
			secured[host] = false
		}
	}
	use := func(host string) (covered bool) {
		for _, name := range [...]string{host, wildcardOver(host)} {
			if _, listed := secured[name]; listed {
				secured[name], covered = true, true
			}
		}
		return covered
	}
	routed, routesAll := map[string]bool{}, spec.DefaultBackend != nil
	for i, rule := range spec.Rules {
		routed[rule.Host], routesAll = true, routesAll || rule.Host == ""
		if rule.Host != "" && !use(rule.Host) && !securesAll && !c.Done() {
			c.Report(tlsHostMismatch.At(fmt.Sprintf("spec.rules[%d].host", i),
				"host %s is in no TLS entry, so it gets no certificate of its own; add it to spec.tls", finding.Quote(rule.Host)))
		}
	}
	if routesAll || c.controller.ServesOtherNames(c.route.Annotations) {
		return
	}
	for _, host := range c.route.Hosts {
		if host.Claim == route.Alias {
			use(host.Name)
		}
	}
	for i, tls := range spec.TLS {
		for j, host := range tls.Hosts {
			if !secured[host] && !routed[wildcardOver(host)] && !c.Done() {
				c.Report(tlsHostMismatch.At(fmt.Sprintf("spec.tls[%d].hosts[%d]", i, j),
					"TLS host %s is in no rule; correct it, or remove it", finding.Quote(host)))
			}
		}
	}
}

func wildcardOver(host string) string {
	_, parent, _ := strings.Cut(host, ".")
	return "*." + parent
}
