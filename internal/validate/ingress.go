package validate

import (
	"slices"

	"ingress-usher.io/usher/internal/dialect"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/owner"
)

// ingressCheck is what the rules read of one Ingress.
type ingressCheck struct {
	check
	// old is nil on CREATE.
	ingress, old *kube.Ingress
	route        *kube.Route
	// writer is nil unless an operator wrote the Ingress.
	writer *owner.Writer

	dialect dialect.Dialect
	// dialectErr is set when the dialect is a guess from the class name.
	dialectErr error
	// undecided is set when the Ingress can be neither admitted nor refused.
	undecided error
}

// Ingress checks an Ingress as mutation has left it. old is nil on CREATE.
func Ingress(env Env, ingress, old *kube.Ingress) ([]finding.Finding, error) {
	c := &ingressCheck{check: check{Env: env}, ingress: ingress, old: old, route: kube.RouteOf(ingress)}
	c.writer = env.Operators.WriterOf(ingress, env.Lookup)
	c.dialect, c.dialectErr = env.Settings.DialectOf(env.Lookup, ingress)
	c.route.Canary = c.route.Canary || c.dialect.Prefix != dialect.NginxPrefix && ingress.IsCanary(c.dialect.Prefix)
	for _, family := range ingressFamilies {
		family.check(c)
	}
	if c.writer != nil {
		soften(c.findings)
	}
	return c.findings, c.undecided
}

// soften makes warnings of the findings on an object that an operator wrote. An
// operator cannot act on a refusal; the mistake is refused in its resource.
func soften(findings []finding.Finding) {
	for i := range findings {
		if found := &findings[i]; !found.Rule.Guard && !found.Mandatory {
			found.Advisory = true
		}
	}
}

// isCopy reports whether Usher's annotations on the Ingress are inherited, and mean nothing.
func (c *ingressCheck) isCopy() bool { return c.writer != nil && c.writer.Copy }

// checkForOperators asks each operator what the Ingress would do to it.
func checkForOperators(c *ingressCheck) {
	for _, operator := range c.Operators {
		if operator.CheckIngress != nil {
			c.relate("metadata.name", "the operators' resources", func(lookup kube.Lookup) ([]finding.Finding, error) {
				return operator.CheckIngress(c.route, lookup)
			})
		}
	}
	// A backend that is yet to come may be the new apex of a Canary that is applied last.
	if slices.ContainsFunc(c.findings, func(f finding.Finding) bool { return f.Rule == backendServiceExpected }) {
		for i, found := range c.findings {
			c.findings[i] = found.AdvisoryIf(found.Rule == owner.FlaggerApexUnrouted && c.old != nil)
		}
	}
}
