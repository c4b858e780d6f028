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
func Resource(env Env, kind *kube.Kind, cr, old *owner.CR) {
	c := &check{Env: env}
	operator := env.Operators.Of(kind)
	// The operator writes a resource that another of its kinds owns, such as a Stack.
	c.byOperator = cr != nil && slices.ContainsFunc(operator.Kinds, func(parent *kube.Kind) bool { return cr.Owners.OfKind(parent) != nil })
	if old != nil {
		c.checkUndeclared(cr, owner.Resource{Kind: kind, CR: old})
	}
	if cr == nil {
		return
	}
	c.checkResourceHosts(cr)
	for _, problem := range cr.Problems {
		c.report(problem)
	}
	if operator.Check != nil {
		c.relate("spec", "the objects that this resource refers to", func(lookup kube.Lookup) ([]finding.Finding, error) {
			return operator.Check(owner.Resource{Kind: kind, CR: cr}, old, lookup)
		})
	}
}
