// Package bundle is the CLI's lookup: the objects of some files, alone or laid
// over a cluster that is only ever read.
package bundle

import (
	"cmp"
	"slices"

	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/store"
)

// Bundle implements kube.Lookup. An object from a file hides the cluster's object of that name.
type Bundle struct {
	// Files holds the objects that come from files.
	Files *store.Store
	// Cluster is nil when the files stand alone.
	Cluster *Cluster

	unreadable map[identity]bool
}

type identity struct {
	kind            *kube.Kind
	namespace, name string
}

// New returns an empty Bundle over a cluster, which may be nil.
func New(cluster *Cluster) *Bundle {
	return &Bundle{Files: store.New(), Cluster: cluster, unreadable: map[identity]bool{}}
}

// MarkUnreadable records an object that is in the files but could not be read,
// so that no rule calls it missing. It must precede all lookups.
func (b *Bundle) MarkUnreadable(kind *kube.Kind, namespace, name string) {
	b.unreadable[identity{kind, namespace, name}] = true
}

// Partial reports whether there may be objects that the bundle cannot see.
func (b *Bundle) Partial() bool { return b.Cluster == nil }

// Live implements kube.Lookup. Nothing here lags.
func (b *Bundle) Live() kube.Lookup { return b }

// Get implements kube.Lookup.
func (b *Bundle) Get(kind *kube.Kind, namespace, name string) (kube.Item, error) {
	switch item := b.Files.Get(kind, namespace, name); {
	case item != nil:
		return item, nil
	case b.unreadable[identity{kind, namespace, name}]:
		return nil, kube.ErrUnknowable
	case b.Cluster != nil:
		return b.Cluster.Get(kind, namespace, name)
	}
	// These are usually installed apart from an application's manifests.
	switch kind {
	case kube.IngressClasses, kube.Namespaces, kube.Issuers, kube.ClusterIssuers, kube.Deployments:
		return nil, kube.ErrUnknowable
	default:
		return nil, nil
	}
}

// List implements kube.Lookup.
func (b *Bundle) List(kind *kube.Kind, namespace string) ([]kube.Item, error) {
	items := b.Files.List(kind, namespace)
	if b.Cluster == nil {
		return items, nil
	}
	read := b.Cluster.list(kind, namespace)
	stored := read.items.List(kind, namespace)
	switch {
	case len(items) == 0:
		return stored, read.err
	case len(stored) == 0:
		return items, read.err
	}
	merged := slices.Concat(items, stored)
	slices.SortStableFunc(merged, func(a, b kube.Item) int { return cmp.Compare(a.Head().Name, b.Head().Name) })
	return slices.CompactFunc(merged, func(a, b kube.Item) bool { return a.Head().Name == b.Head().Name }), read.err
}

// Routes implements kube.Lookup.
func (b *Bundle) Routes(key kube.RouteKey) ([]*kube.Summary, error) {
	routes := b.Files.Routes(key)
	if b.Cluster == nil {
		return routes, nil
	}
	namespace := key.Scope
	if !key.Index.Namespaced() {
		namespace = ""
	}
	read := b.Cluster.list(kube.Ingresses, namespace)
	routes = slices.Clone(routes) // the store's slice is shared
	for _, route := range read.items.Routes(key) {
		if b.Files.Get(kube.Ingresses, route.Namespace, route.Name) == nil {
			routes = append(routes, route)
		}
	}
	slices.SortFunc(routes, func(a, b *kube.Summary) int { return a.Compare(&b.Header) })
	return routes, read.err
}

// Installed implements kube.Lookup. An object of a kind implies its CRD.
func (b *Bundle) Installed(kind *kube.Kind) bool {
	if !kind.Custom || b.Files.Has(kind) || b.Files.Get(kube.Definitions, "", kind.DefinitionName()) != nil {
		return true
	}
	if b.Cluster == nil {
		return false
	}
	// Cluster.Failures reports the error, which this method cannot.
	version, _ := b.Cluster.version(kind)
	return version != ""
}

// DefaultClass returns the class that the API server gives an Ingress without
// one, or "". Of several defaults that is the newest, then the first by name.
func (b *Bundle) DefaultClass() (string, error) {
	classes, err := kube.List[*kube.Class](b, kube.IngressClasses, "")
	// Timestamps are in UTC, so they sort as text, and this sorts after them all.
	const notYetCreated = "~"
	name, newest := "", ""
	for _, class := range classes {
		if !class.Default {
			continue
		}
		var stored struct {
			Metadata struct {
				Created string `json:"creationTimestamp"`
			} `json:"metadata"`
		}
		if b.Cluster != nil {
			if object, _ := b.Cluster.Object(kube.IngressClasses, "", class.Name); object != nil {
				err = cmp.Or(err, kube.Decode(object, &stored))
			}
		}
		if created := cmp.Or(stored.Metadata.Created, notYetCreated); created > newest {
			name, newest = class.Name, created
		}
	}
	return name, err
}
