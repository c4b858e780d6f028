// Package store keeps items in memory, with the indexes that the rules need.
// The webhook fills one from watches, the CLI from files and lists.
package store

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"ingress-usher.io/usher/internal/kube"
)

// Store is safe for concurrent use. Items are shared, never copied.
type Store struct {
	mu     sync.RWMutex
	kinds  map[*kube.Kind]map[string]*shelf
	routes routeIndex
}

// shelf holds the items of one kind in one namespace.
type shelf struct {
	items map[string]kube.Item
	// sorted is built by the first List after a write.
	sorted atomic.Pointer[[]kube.Item]
}

// New returns an empty Store.
func New() *Store {
	return &Store{kinds: map[*kube.Kind]map[string]*shelf{}, routes: routeIndex{}}
}

// Get returns the item, or nil.
func (s *Store) Get(kind *kube.Kind, namespace, name string) kube.Item {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if shelf := s.kinds[kind][namespace]; shelf != nil {
		return shelf.items[name]
	}
	return nil
}

// List returns the items of a namespace by name. The slice is shared.
func (s *Store) List(kind *kube.Kind, namespace string) []kube.Item {
	s.mu.RLock()
	defer s.mu.RUnlock()
	shelf := s.kinds[kind][namespace]
	if shelf == nil {
		return nil
	}
	if sorted := shelf.sorted.Load(); sorted != nil {
		return *sorted
	}
	sorted := slices.SortedFunc(maps.Values(shelf.items), func(a, b kube.Item) int {
		return cmp.Compare(a.Head().Name, b.Head().Name)
	})
	shelf.sorted.Store(&sorted)
	return sorted
}

// Has reports whether the store holds any item of a kind.
func (s *Store) Has(kind *kube.Kind) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.kinds[kind]) > 0
}

// Routes returns the Ingresses filed under a key, by namespace and name. The slice is shared.
func (s *Store) Routes(key kube.RouteKey) []*kube.Summary {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.routes.find(key.Hash())
}

// Put adds an item or replaces the one of its name.
func (s *Store) Put(kind *kube.Kind, item kube.Item) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.put(kind, item)
}

// Delete removes an item, if it is there.
func (s *Store) Delete(kind *kube.Kind, namespace, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	shelf := s.kinds[kind][namespace]
	if shelf == nil {
		return
	}
	s.routes.remove(shelf.items[name])
	delete(shelf.items, name)
	shelf.sorted.Store(nil)
	if len(shelf.items) == 0 {
		delete(s.kinds[kind], namespace)
	}
}

// Replace swaps all items of a kind in one step.
func (s *Store) Replace(kind *kube.Kind, items []kube.Item) {
	// Filling a fresh store first keeps readers from waiting on a large relist.
	fresh := New()
	if kind == kube.Ingresses {
		// In this order each goes to the end of its buckets.
		items = slices.SortedStableFunc(slices.Values(items), func(a, b kube.Item) int { return a.Head().Compare(b.Head()) })
	}
	for _, item := range items {
		fresh.put(kind, item)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kinds[kind] = fresh.kinds[kind]
	if kind == kube.Ingresses {
		s.routes = fresh.routes
	}
}

func (s *Store) put(kind *kube.Kind, item kube.Item) {
	head := item.Head()
	if s.kinds[kind] == nil {
		s.kinds[kind] = map[string]*shelf{}
	}
	target := s.kinds[kind][head.Namespace]
	if target == nil {
		target = &shelf{items: map[string]kube.Item{}}
		s.kinds[kind][head.Namespace] = target
	}
	s.routes.remove(target.items[head.Name])
	target.items[head.Name] = item
	target.sorted.Store(nil)
	s.routes.add(item)
}
