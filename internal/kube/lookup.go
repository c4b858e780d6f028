// Package kube holds the parts of Kubernetes objects that Usher reads, and the
// lookup interface through which mutations and rules see other objects.
package kube

import (
	"cmp"
	"errors"

	"k8s.io/apimachinery/pkg/types"
)

// ErrUnknowable is returned by a lookup on files for an object that may well
// live in the cluster. It leads to no finding.
var ErrUnknowable = errors.New("only the cluster can tell")

// Lookup is a read-only view of a cluster or of a set of files. Absence is a
// nil result; an error means that the answer is not known. Results are shared
// and must not be changed.
type Lookup interface {
	Get(kind *Kind, namespace, name string) (Item, error)
	// List returns the objects of a namespace ("" for cluster-scoped kinds), by name.
	List(kind *Kind, namespace string) ([]Item, error)
	// Routes returns the Ingresses filed under a key, by namespace and name.
	Routes(key RouteKey) ([]*Summary, error)
	// Installed reports whether the kind's CRD exists.
	Installed(kind *Kind) bool
	// Live returns a view that no cache lag affects.
	Live() Lookup
}

// Item is what Usher keeps of an object. Its concrete type follows from its Kind.
type Item interface {
	Head() *Header
}

// Header identifies an Item, and is all that is kept of some kinds.
type Header struct {
	Namespace   string
	Name        string
	UID         types.UID
	Terminating bool
}

// Head implements Item.
func (h *Header) Head() *Header { return h }

// Compare orders by namespace, then by name.
func (h *Header) Compare(other *Header) int {
	return cmp.Or(cmp.Compare(h.Namespace, other.Namespace), cmp.Compare(h.Name, other.Name))
}

// Same reports whether two headers are of one object.
func (h *Header) Same(other *Header) bool {
	return h.Name == other.Name && h.Namespace == other.Namespace
}

// Get is Lookup.Get for a known item type.
func Get[T Item](lookup Lookup, kind *Kind, namespace, name string) (T, error) {
	item, err := lookup.Get(kind, namespace, name)
	typed, _ := item.(T)
	return typed, err
}

// Find is Get with a live read when the cache has no such object.
func Find[T Item](lookup Lookup, kind *Kind, namespace, name string) (T, error) {
	item, err := lookup.Get(kind, namespace, name)
	if item == nil && err == nil {
		item, err = lookup.Live().Get(kind, namespace, name)
	}
	typed, _ := item.(T)
	return typed, err
}

// List is Lookup.List for a known item type.
func List[T Item](lookup Lookup, kind *Kind, namespace string) ([]T, error) {
	items, err := lookup.List(kind, namespace)
	if len(items) == 0 {
		return nil, err
	}
	typed := make([]T, 0, len(items))
	for _, item := range items {
		if t, ok := item.(T); ok {
			typed = append(typed, t)
		}
	}
	return typed, err
}
