package policy

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"ingress-usher.io/usher/internal/hostname"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
)

// PathReservation is an entry of a policy's reservedPaths, with its placeholders filled in.
type PathReservation struct {
	HostPath
	By *Policy
}

// HostPath is a host, which may be a wildcard or "*", and a path prefix. The
// path is in lower case, as some proxies ignore case, and only the root ends in a slash.
type HostPath struct{ Host, Path string }

// String renders "shop.example.com/cart".
func (h HostPath) String() string { return h.Host + h.Path }

// ParseHostPath reads an entry without placeholders.
func ParseHostPath(entry string) HostPath {
	host, path, _ := strings.Cut(strings.ToLower(entry), "/")
	return HostPath{host, "/" + strings.TrimRight(path, "/")}
}

// acmeChallenges are open to all, or a reservation of "/" would keep the others on its host from their certificates.
var acmeChallenges = HostPath{"*", "/.well-known/acme-challenge"}

// pathIndex has the reservations of each host, sorted by path.
type pathIndex map[string][]PathReservation

// indexedPaths builds the index for a list of namespaces on first use, and once for all requests.
type indexedPaths struct {
	of    *namespaceList
	index func() pathIndex
}

// pathsOf needs the namespaces only where an entry has placeholders.
func (s *Set) pathsOf(view lookup.Lookup) (index func() pathIndex, err error) {
	list := noNamespaces
	if s.hasPathTemplates {
		list, err = listNamespaces(view)
	}
	if err != nil {
		list = noNamespaces
	}
	kept := s.paths.Load()
	if kept == nil || kept.of != list {
		kept = &indexedPaths{list, sync.OnceValue(func() pathIndex { return s.newPathIndex(list.items) })}
		s.paths.Store(kept)
	}
	return kept.index, err
}

var noNamespaces = &namespaceList{}

func (s *Set) newPathIndex(namespaces []kube.Item) pathIndex {
	index, seen := pathIndex{}, sets.New[HostPath]()
	add := func(list *List, by *Policy) {
		for _, entry := range list.Patterns {
			reserved := ParseHostPath(entry)
			if !strings.Contains(entry, "{") && !seen.Has(reserved) {
				seen.Insert(reserved)
				index[reserved.Host] = append(index[reserved.Host], PathReservation{reserved, by})
			}
		}
	}
	for _, policy := range s.reservingPaths {
		add(policy.reservedPaths, policy)
		for i := 0; policy.reservedPaths.templated && i < len(namespaces); i++ {
			if namespace := namespaces[i].(*kube.Namespace); policy.Selects(namespace) {
				add(policy.reservedPaths.in(namespace), policy)
			}
		}
	}
	for _, reservations := range index {
		slices.SortFunc(reservations, func(a, b PathReservation) int { return cmp.Compare(a.Path, b.Path) })
	}
	return index
}

// Paths are the reservations of paths as they bear on one namespace.
type Paths struct {
	index pathIndex
	held  sets.Set[HostPath]
	cited sets.Set[*Policy]
}

// ReservesPaths reports whether any policy reserves a path, for whichever namespace.
func (s Scope) ReservesPaths() bool { return s.paths != nil }

// Paths needs there to be some.
func (s Scope) Paths() Paths {
	paths := Paths{index: s.paths(), held: sets.New(acmeChallenges), cited: s.cited}
	for _, policy := range s.Policies() {
		if policy.reservedPaths == nil {
			continue
		}
		for _, entry := range policy.reservedPaths.in(s.Namespace).Patterns {
			paths.held.Insert(ParseHostPath(entry))
		}
	}
	return paths
}

// HostsMeeting returns those with reservations that share a name with a route's host.
func (p Paths) HostsMeeting(host string) (hosts []string) {
	if !IsNamed(host) {
		return slices.Sorted(maps.Keys(p.index))
	}
	for covering := range hostname.Covering(host, "*") {
		if p.index[covering] != nil {
			hosts = append(hosts, covering)
		}
	}
	if hostname.IsWildcard(host) {
		for narrower := range p.index {
			if narrower != host && hostname.Covers(host, narrower) {
				hosts = append(hosts, narrower)
			}
		}
		slices.Sort(hosts)
	}
	return hosts
}

// Foreign yields those of other namespaces on one of HostsMeeting that matter for the paths with
// some start: those above that start, the longest first, and then those that have it too.
func (p Paths) Foreign(host, start string) iter.Seq[PathReservation] {
	all := p.index[host]
	find := func(path string) (int, bool) {
		return slices.BinarySearchFunc(all, path, func(r PathReservation, path string) int {
			return cmp.Compare(r.Path, path)
		})
	}
	return func(yield func(PathReservation) bool) {
		visit := func(at int) bool { return p.held.Has(all[at].HostPath) || yield(all[at]) }
		for above := range prefixesOf(start) {
			at, found := find(above)
			if found && above != start && !visit(at) {
				return
			}
		}
		at, _ := find(start)
		for at < len(all) && strings.HasPrefix(all[at].Path, start) && visit(at) {
			at++
		}
	}
}

// Cite notes that a verdict rests on a reservation.
func (p Paths) Cite(reservation PathReservation) { p.cited.Insert(reservation.By) }

// Overrides reports whether the namespace holds a path of a host by an entry that is more specific than another.
func (p Paths) Overrides(other PathReservation, host, path string) bool {
	if !IsNamed(host) {
		host = "*"
	}
	for above := range prefixesOf(path) {
		for covering := range hostname.Covering(host, "*") {
			isNarrower := len(above) > len(other.Path) ||
				above == other.Path && covering != "*" && (other.Host == "*" || hostname.Covers(other.Host, covering))
			if isNarrower && p.held.Has(HostPath{covering, above}) {
				return true
			}
		}
	}
	return false
}

// MaxReservedPath is the length of the longest entry.
const MaxReservedPath = 512

// prefixesOf yields "/a/b", "/a" and "/" for the first of those.
func prefixesOf(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for end := min(len(path), MaxReservedPath); end > 1; end-- {
			if (end == len(path) || path[end] == '/') && !yield(path[:end]) {
				return
			}
		}
		yield("/")
	}
}
