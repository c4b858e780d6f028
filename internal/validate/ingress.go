package validate

import (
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
	// awaitsService is set once a backend is found to be yet to come.
	awaitsService bool
	// earlier is filled by claimed.
	earlier *claims
}

// Ingress checks an Ingress as mutation has left it. old is nil on CREATE. An
// error means that it can be neither admitted nor refused.
func Ingress(env Env, ingress, old *kube.Ingress) error {
	c := &ingressCheck{check: check{Env: env}, ingress: ingress, old: old, route: kube.RouteOf(ingress)}
	c.writer = env.Operators.WriterOf(ingress, env.Lookup)
	c.byOperator = c.writer != nil
	c.dialect, c.dialectErr = env.Settings.DialectOf(env.Lookup, ingress)
	c.route.Canary = c.route.Canary || c.dialect.Prefix != dialect.NginxPrefix && ingress.IsCanary(c.dialect.Prefix)
	for _, family := range ingressFamilies {
		if c.Done() {
			break
		}
		family.check(c)
	}
	return c.undecided
}

// isCopy reports whether Usher's annotations on the Ingress are inherited, and mean nothing.
func (c *ingressCheck) isCopy() bool { return c.writer != nil && c.writer.Copy }

// checkForOperators asks each operator what the Ingress would do to it.
func checkForOperators(c *ingressCheck) {
	for _, operator := range c.Operators {
		if operator.CheckIngress != nil {
			c.relate("metadata.name", "the operators' resources", func(lookup kube.Lookup) ([]finding.Finding, error) {
				findings, err := operator.CheckIngress(c.route, lookup)
				for i, found := range findings {
					// A backend that is yet to come may be the new apex of a Canary that is applied last.
					findings[i] = found.AdvisoryIf(found.Rule == owner.FlaggerApexUnrouted && c.awaitsService && c.old != nil)
				}
				return findings, err
			})
		}
	}
}
