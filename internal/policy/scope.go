package policy

import (
	"cmp"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
)

// Scope is the policies that select one namespace, the strongest first.
type Scope []*Policy

// ScopeOf returns the policies that select a namespace. On an error it still
// returns those that are known to.
func ScopeOf(view lookup.Lookup, namespace string) (Scope, error) {
	policies, err := lookup.List[*Policy](view, Kind, "")
	if err != nil {
		return nil, err
	}
	var selected *kube.Namespace
	if slices.ContainsFunc(policies, func(p *Policy) bool { return p.selector != nil }) {
		selected, err = lookup.Find[*kube.Namespace](view, kube.Namespaces, "", namespace)
		if selected == nil && (err == nil || errors.Is(err, lookup.ErrUnknowable)) {
			selected, err = kube.NewNamespace(namespace, nil), nil
		}
	}
	policies = slices.DeleteFunc(policies, func(p *Policy) bool {
		return p.selector != nil && (selected == nil || !p.selector.Matches(labels.Set(selected.Labels)))
	})
	slices.SortStableFunc(policies, func(a, b *Policy) int { return cmp.Compare(b.Spec.Priority, a.Spec.Priority) })
	return policies, err
}

// Class returns the class for an Ingress that names none. Its name may be empty.
func (s Scope) Class() v1alpha1.Class {
	var class v1alpha1.Class
	for _, policy := range s {
		if set := policy.Spec.Class; set != nil {
			class = v1alpha1.Class{Name: cmp.Or(class.Name, set.Name), As: cmp.Or(class.As, set.As)}
		}
	}
	class.As = cmp.Or(class.As, v1alpha1.ClassAsField)
	return class
}

// For layers the policies that apply to a class, which may be empty.
func (s Scope) For(class string) *Settings {
	settings := &Settings{}
	for _, policy := range s {
		if classes := policy.Spec.IngressClasses; len(classes) == 0 || slices.Contains(classes, class) {
			settings.layerUnder(policy)
		}
	}
	return settings
}

// Classes returns each class that a policy names, after "", which stands for all others.
func (s Scope) Classes() []string {
	classes := sets.New("")
	for _, policy := range s {
		classes.Insert(policy.Spec.IngressClasses...)
	}
	return sets.List(classes)
}

// SelectsByLabel reports whether the policy needs a namespace's labels.
func (p *Policy) SelectsByLabel() bool { return p.selector != nil }
