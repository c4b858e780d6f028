package policy

import (
	"slices"
	"strings"

	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
)

// Reservation is an entry of a policy's reservedHosts, with its placeholders filled in.
type Reservation struct {
	Pattern string
	By      *Policy
}

// reservations find those that cover a host, and those that a wildcard covers.
type reservations struct {
	byPattern map[string]Reservation
	// inside is by wildcard, "*" included.
	inside map[string][]Reservation
	// of are the namespaces whose names and labels are filled in, if any.
	of kube.Item
}

func (r *reservations) add(list *List, by *Policy) {
	if r.byPattern == nil {
		r.byPattern, r.inside = map[string]Reservation{}, map[string][]Reservation{}
	}
	for _, pattern := range list.Patterns {
		if _, known := r.byPattern[pattern]; known || strings.Contains(pattern, "{") {
			continue
		}
		r.byPattern[pattern] = Reservation{pattern, by}
		for wider := range covering(pattern) {
			if wider != pattern {
				r.inside[wider] = append(r.inside[wider], r.byPattern[pattern])
			}
		}
	}
}

// namespaceList is the digest of all namespaces. It is a new one whenever any of them changes.
type namespaceList struct {
	kube.Header
	items []kube.Item
}

// filledReservations returns those that have placeholders, for each namespace that their policy selects.
func (s *Set) filledReservations(view lookup.Lookup) (*reservations, error) {
	all, err := view.Digest(kube.Namespaces, func(items []kube.Item) kube.Item { return &namespaceList{items: items} })
	if err != nil {
		return nil, err
	}
	if kept := s.filled.Load(); kept != nil && kept.of == all {
		return kept, nil
	}
	filled := &reservations{of: all}
	for _, policy := range s.reservesByTemplate {
		for _, item := range all.(*namespaceList).items {
			if namespace := item.(*kube.Namespace); policy.Selects(namespace) {
				filled.add(policy.reservedHosts.in(namespace), policy)
			}
		}
	}
	s.filled.Store(filled)
	return filled, nil
}

// Reserves reports whether any policy reserves a host, for whichever namespace.
func (s Scope) Reserves() bool { return len(s.reserved) > 0 }

func (s Scope) holds(pattern string) bool {
	return slices.ContainsFunc(s.held, func(list *List) bool { return list.Has(pattern) })
}

// Holds reports whether a reservation of this namespace covers a host, which allows it.
func (s Scope) Holds(host string) bool {
	return slices.ContainsFunc(s.held, func(list *List) bool { return list.Allows(host) })
}

// Covering returns the most specific reservation that covers a host, if that is not this namespace's.
func (s Scope) Covering(host string) (Reservation, bool) {
	for pattern := range covering(host) {
		if s.holds(pattern) {
			break
		}
		for _, all := range s.reserved {
			if found, ok := all.byPattern[pattern]; ok {
				s.cited.Insert(found.By)
				return found, true
			}
		}
	}
	return Reservation{}, false
}

// Inside returns a reservation of other namespaces that a wildcard reaches into, among those that count.
// A host that is no name reaches into all.
func (s Scope) Inside(host string, counts func(pattern string) bool) (Reservation, bool) {
	if !IsNamed(host) {
		host = "*"
	}
	for _, all := range s.reserved {
		for _, found := range all.inside[host] {
			if !s.holds(found.Pattern) && (counts == nil || counts(found.Pattern)) {
				s.cited.Insert(found.By)
				return found, true
			}
		}
	}
	return Reservation{}, false
}

// Foreign returns a reservation of other namespaces that a route for a host would serve a part of.
func (s Scope) Foreign(host string) (Reservation, bool) {
	if found, ok := s.Covering(host); ok {
		return found, true
	}
	return s.Inside(host, nil)
}
