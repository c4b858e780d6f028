package validate

import (
	"slices"

	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/owner"
	"ingress-usher.io/usher/internal/policy"
)

// ResourceClass returns the class that a resource's Ingresses will have.
func ResourceClass(cr *owner.CR, scope policy.Scope) string {
	if cr.Class == "" && cr.TakesPolicyClass {
		return scope.Class().Name
	}
	return cr.Class
}

// Resource checks an operator's custom resource. cr is nil on DELETE, and old on CREATE.
func Resource(env Env, kind *kube.Kind, cr, old *owner.CR) []finding.Finding {
	c := &check{Env: env}
	if old != nil {
		c.checkUndeclared(cr, owner.Resource{Kind: kind, CR: old})
	}
	if cr == nil {
		return c.findings
	}
	c.findings = append(c.findings, cr.Problems...)
	c.checkHostLimits(env.Scope.HostLimits(ResourceClass(cr, env.Scope)), slices.Concat(cr.Hosts, aliases(cr.AnnotationsField, cr.Annotations)))
	operator := env.Operators.Of(kind)
	if operator.Check != nil {
		c.relate("spec", "the objects that this resource refers to", func(lookup kube.Lookup) ([]finding.Finding, error) {
			return operator.Check(owner.Resource{Kind: kind, CR: cr}, old, lookup)
		})
	}
	// The operator writes a resource that another of its kinds owns, such as a Stack.
	if slices.ContainsFunc(operator.Kinds, func(parent *kube.Kind) bool { return cr.Owners.OfKind(parent) != nil }) {
		soften(c.findings)
	}
	return c.findings
}
