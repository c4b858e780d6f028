// Package owner knows the operators whose custom resources own Ingresses: what
// each resource declares, what is wrong with it, and what may be changed. Each
// operator is one file and one entry in All.
package owner

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
)

// Operator is what Usher knows of one operator. The functions are optional.
type Operator struct {
	Name  string
	Kinds []*kube.Kind
	Rules []*finding.Rule

	// Adopts is set when "owners: Inferred" may give an Ingress to its resource.
	Adopts bool
	// Writes recognises an Ingress that the operator wrote itself.
	Writes func(ingress *kube.Ingress, lookup kube.Lookup) *Writer
	// Check finds the problems between a resource and other objects. old is nil on CREATE.
	Check func(cr Resource, old *CR, lookup kube.Lookup) ([]finding.Finding, error)
	// CheckIngress finds the problems that an Ingress causes for the operator.
	CheckIngress func(route *kube.Route, lookup kube.Lookup) ([]finding.Finding, error)
	// UnsafeOwner says why a resource must not own an Ingress, or returns "".
	UnsafeOwner func(cr Resource, ingress string) string
	// Defaulter puts the policy's defaults into the resource.
	Defaulter *Defaulter
}

// Writer is the operator behind an Ingress, with the changes that it tolerates.
// The zero value tolerates none.
type Writer struct {
	Name string
	// Copy is set for a copy of a user's Ingress. It loses the last-applied and
	// issuer annotations that it inherited, and Usher's own mean nothing on it.
	Copy bool
	// SpecOnly is set where class, TLS and labels are safe but no annotation is.
	SpecOnly bool
	// Probe is set for an Ingress whose backend never exists.
	Probe bool
}

// Defaulter says where defaults go in a resource whose Ingress cannot take them.
type Defaulter struct {
	// Defaults returns what the resource lacks.
	Defaults func(cr *CR, wanted Wanted) []Default
	// Restorable reports whether a default that an update dropped can go back.
	Restorable func(cr *CR, path []string) bool
	// Syncs reports whether "onUpdate: Sync" may change this update.
	Syncs func(cr, old *CR, fieldManager string) bool
}

// Wanted is what the policy would give an ordinary Ingress.
type Wanted struct {
	Class       v1alpha1.Class
	Annotations map[string]string
	Labels      map[string]string
	// Redirect holds the redirect annotation that goes with a shared TLS Secret.
	Redirect map[string]string
}

// Default is one value to set in a resource.
type Default struct {
	Path  []string
	Value string
	// Pairs is set where the field is a comma-separated list of key=value, to which Value is added.
	Pairs bool
}

// Set is the operators that Usher takes into account.
type Set []*Operator

// All returns every operator.
func All() Set { return Set{flagger(), stackSet(), appConfig(), che(), spinnaker()} }

// Without returns the set less the named operators.
func (s Set) Without(names []string) (Set, error) {
	known := make([]string, len(s))
	for i, operator := range s {
		known[i] = operator.Name
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("unknown operator %q; choose from %s", name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(s), func(o *Operator) bool { return slices.Contains(names, o.Name) }), nil
}

// Kinds returns the kinds of all operators.
func (s Set) Kinds() []*kube.Kind {
	var kinds []*kube.Kind
	for _, operator := range s {
		kinds = append(kinds, operator.Kinds...)
	}
	return kinds
}

// Of returns the operator of a kind, or nil.
func (s Set) Of(kind *kube.Kind) *Operator {
	for _, operator := range s {
		if slices.Contains(operator.Kinds, kind) {
			return operator
		}
	}
	return nil
}

// WriterOf returns the operator that wrote an Ingress, or nil for a user's.
func (s Set) WriterOf(ingress *kube.Ingress, lookup kube.Lookup) *Writer {
	for _, operator := range s {
		if operator.Writes != nil {
			if writer := operator.Writes(ingress, lookup); writer != nil {
				return writer
			}
		}
	}
	if controller := kube.Owners(ingress.OwnerReferences).Controller(); controller != nil {
		return &Writer{Name: "its " + controller.Kind}
	}
	return nil
}

// Resources returns the operators' resources in a namespace. On an error it
// still returns those that could be read.
func (s Set) Resources(lookup kube.Lookup, namespace string) (Resources, error) {
	var resources Resources
	var errs []error
	for _, kind := range s.Kinds() {
		crs, err := kube.List[*CR](lookup, kind, namespace)
		errs = append(errs, err)
		for _, cr := range crs {
			resources = append(resources, Resource{Kind: kind, CR: cr})
		}
	}
	return resources, errors.Join(errs...)
}
