package validate

import (
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/lookup"
	"ingress-usher.io/usher/internal/operator"
	"ingress-usher.io/usher/internal/policy"
)

// ResourceClass returns the class that a resource's Ingresses will have.
func ResourceClass(cr *operator.CR, scope policy.Scope) string {
	if cr.Class == "" && cr.TakesPolicyClass {
		return scope.Class().Name
	}
	return cr.Class
}

// Resource checks an operator's custom resource. cr is nil on DELETE, and old on CREATE.
// An error means that it can be neither admitted nor refused.
func Resource(env Env, cr, old *operator.CR) error {
	c := &check{Env: env}
	if old != nil {
		c.checkUndeclared(cr, old)
	}
	if cr == nil {
		return nil
	}
	c.checkResourceHosts(cr)
	undecided := checkResourceRoute(env, cr, old)
	for _, problem := range cr.Problems {
		c.Report(problem)
	}
	if checkRelations := env.Operators.Of(cr.Kind).Check; checkRelations != nil {
		c.relate("spec", "the objects that this resource refers to", func(view lookup.Lookup) ([]finding.Finding, error) {
			return checkRelations(cr, old, operator.View{Lookup: view, ControllerOf: c.controllerOf})
		})
	}
	return undecided
}
