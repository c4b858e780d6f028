package kube

import (
	"cmp"
	"iter"
	"slices"
)

// Summary is what Usher keeps of a stored Ingress. Hosts, paths and Services are
// there only as hashes, so that their length costs no memory.
type Summary struct {
	Header
	Owners Owners
	Traits
	// RuleWithoutHTTP and ResourceBackend are set when some rule is or has one.
	RuleWithoutHTTP, ResourceBackend bool

	// hashes and uses are sorted, and hold no entry twice.
	hashes    []Hash
	uses      []use
	portNames []string
}

// use is a backend's Service and port.
type use struct {
	service Hash
	// port is a number or, with named set, an index of portNames.
	port  int32
	named bool
	// direct is set for a rule's own backend: not the default one, and not one inside an action.
	direct bool
}

func readSummary(object []byte) (Item, error) {
	var ingress Ingress
	err := Decode(object, &ingress)
	return RouteOf(&ingress).Summary(), err
}

// Summary returns what is kept of the route.
func (r *Route) Summary() *Summary {
	s := &Summary{
		Header: r.Header, Owners: r.Owners.Bounded(), Traits: r.Traits,
		RuleWithoutHTTP: len(r.RulesWithoutHTTP) > 0,
		ResourceBackend: slices.ContainsFunc(r.ResourceBackends, func(at Place) bool { return at.Rule >= 0 }),
	}
	hashes := make([]Hash, 0, len(r.Hosts)+len(r.Paths)+len(r.Backends)+len(r.IssuedSecrets))
	for _, host := range r.Hosts {
		hashes = append(hashes, RouteKey{Index: ByHost, Scope: host}.Hash())
	}
	for _, alias := range r.Aliases {
		hashes = append(hashes, RouteKey{Index: ByAlias, Scope: alias.Name}.Hash())
	}
	for i := range r.Paths {
		hashes = append(hashes, r.Paths[i].Hash())
	}
	for _, secret := range r.IssuedSecrets {
		hashes = append(hashes, RouteKey{BySecret, r.Namespace, secret.Name}.Hash())
	}
	s.addUses(r.Backends)
	for _, used := range s.uses {
		hashes = append(hashes, used.service)
	}
	slices.Sort(hashes)
	s.hashes = slices.Clone(slices.Compact(hashes))
	return s
}

func (s *Summary) addUses(backends []Backend) {
	uses, seen, names := make([]use, 0, len(backends)), map[use]bool{}, map[string]int32{}
	for i := range backends {
		backend := &backends[i]
		used := use{service: s.serviceHash(backend.Service), port: backend.Port.Number, direct: backend.Rule >= 0 && backend.Action == ""}
		if name := backend.Port.Name; name != "" {
			if _, known := names[name]; !known {
				names[name], s.portNames = int32(len(s.portNames)), append(s.portNames, name)
			}
			used.port, used.named = names[name], true
		}
		if !seen[used] {
			seen[used], uses = true, append(uses, used)
		}
	}
	slices.SortStableFunc(uses, func(a, b use) int { return cmp.Compare(a.service, b.service) })
	s.uses = slices.Clone(uses)
}

func (s *Summary) serviceHash(name string) Hash { return RouteKey{ByService, s.Namespace, name}.Hash() }

// Hashes returns those of all keys that the Ingress is filed under, in order. The slice is shared.
func (s *Summary) Hashes() []Hash { return s.hashes }

// Has reports whether the Ingress is filed under the key with this hash.
func (s *Summary) Has(key Hash) bool {
	i, _ := slices.BinarySearch(s.hashes, key)
	return i < len(s.hashes) && s.hashes[i]&^detailBits == key
}

// HasPath reports whether the Ingress has the path with this hash.
func (s *Summary) HasPath(path Hash) bool {
	_, found := slices.BinarySearch(s.hashes, path)
	return found
}

func (s *Summary) usesOf(service string) []use {
	hash := s.serviceHash(service)
	compare := func(u use, hash Hash) int { return cmp.Compare(u.service, hash) }
	first, _ := slices.BinarySearchFunc(s.uses, hash, compare)
	end, _ := slices.BinarySearchFunc(s.uses, hash+1, compare)
	return s.uses[first:end]
}

// PortsOf returns the ports of a Service that the backends name.
func (s *Summary) PortsOf(service string) iter.Seq[BackendPort] {
	return func(yield func(BackendPort) bool) {
		for _, used := range s.usesOf(service) {
			port := BackendPort{Number: used.port}
			if used.named {
				port = BackendPort{Name: s.portNames[used.port]}
			}
			if !yield(port) {
				return
			}
		}
	}
}

// HasPathTo reports whether a rule's path has the Service as its backend.
func (s *Summary) HasPathTo(service string) bool {
	return slices.ContainsFunc(s.usesOf(service), func(u use) bool { return u.direct })
}
