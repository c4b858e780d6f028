// Package files is the CLI's lookup: the objects of some files, alone or laid
// over a cluster that is only ever read.
package files

import (
	"cmp"
	"slices"
	"sync"

	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
	"ingress-usher.io/usher/internal/lookup/store"
	"ingress-usher.io/usher/internal/route"
)

// Lookup implements lookup.Lookup. An object from a file hides the cluster's object of that name.
type Lookup struct {
	// Files holds the objects that come from files.
	Files *store.Store
	// Cluster is nil when the files stand alone.
	Cluster *Cluster
	// Beside has what other bundles define, and counts where neither the files nor the cluster has that name.
	Beside *store.Store

	// sharedKeys holds a *sharedKey by routeKey.
	sharedKeys sync.Map
	types      func() kube.Types
	unreadable map[identity]bool
}

type identity struct {
	kind            kube.Kind
	namespace, name string
}

// New returns an empty Lookup over a cluster, which may be nil.
func New(types func() kube.Types, cluster *Cluster) *Lookup {
	return &Lookup{
		types: types, Files: store.New(), Beside: store.New(), Cluster: cluster, unreadable: map[identity]bool{},
	}
}

// MarkUnreadable records an object that is in the files but could not be read,
// so that no rule calls it missing. It must precede all lookups.
func (b *Lookup) MarkUnreadable(kind kube.Kind, namespace, name string) {
	b.unreadable[identity{kind, namespace, name}] = true
}

// Replace swaps the files' items of a kind. It must not overlap with lookups.
func (b *Lookup) Replace(kind kube.Kind, items []kube.Item) {
	b.Files.Replace(kind, items)
	b.sharedKeys.Clear()
}

// Partial implements lookup.Lookup.
func (b *Lookup) Partial() bool { return b.Cluster == nil }

// Live implements lookup.Lookup. Nothing here lags.
func (b *Lookup) Live() lookup.Lookup { return b }

// Get implements lookup.Lookup.
func (b *Lookup) Get(kind kube.Kind, namespace, name string) (kube.Item, error) {
	switch item := b.Files.Get(kind, namespace, name); {
	case item != nil:
		return item, nil
	case b.unreadable[identity{kind, namespace, name}]:
		return nil, lookup.ErrUnknowable
	case b.Cluster != nil:
		if item, err := b.Cluster.Get(kind, namespace, name); item != nil || err != nil {
			return item, err
		}
	}
	if item := b.Beside.Get(kind, namespace, name); item != nil || b.Cluster != nil {
		return item, nil
	}
	if t := b.types().Of(kind); t != nil && t.ByProfile {
		return nil, lookup.ErrUnknowable
	}
	// These are usually installed apart from an application's manifests.
	switch kind {
	case kube.IngressClasses, kube.Namespaces, kube.Issuers, kube.ClusterIssuers, kube.Deployments, kube.Gateways,
		kube.ListenerSets:
		return nil, lookup.ErrAbsentFromFiles
	default:
		return nil, nil
	}
}

// List implements lookup.Lookup.
func (b *Lookup) List(kind kube.Kind, namespace string) (items []kube.Item, err error) {
	items = b.Files.List(kind, namespace)
	if b.Cluster != nil {
		read := b.Cluster.list(kind, namespace)
		items, err = over(items, read.items.List(kind, namespace)), read.err
	}
	return over(items, b.Beside.List(kind, namespace)), err
}

// over merges two lists by name. An item of the first hides one of the second.
func over(items, under []kube.Item) []kube.Item {
	switch {
	case len(items) == 0:
		return under
	case len(under) == 0:
		return items
	}
	merged := slices.Concat(items, under)
	slices.SortStableFunc(merged, func(a, b kube.Item) int { return a.Head().Compare(b.Head()) })
	return slices.CompactFunc(merged, func(a, b kube.Item) bool { return a.Head().Same(b.Head()) })
}

// Digest implements lookup.Lookup. The cluster is read only once, so only the files can change.
func (b *Lookup) Digest(kind kube.Kind, build func([]kube.Item) kube.Item) (kube.Item, error) {
	var err error
	if b.Cluster != nil {
		err = b.Cluster.list(kind, "").err
	}
	return b.Files.Digest(kind, func([]kube.Item) kube.Item {
		items, _ := b.List(kind, "")
		return build(items)
	}), err
}

// Versions implements lookup.Lookup. An object of a kind implies its CRD.
func (b *Lookup) Versions(kind kube.Kind) []string {
	t := b.types().Of(kind)
	if t == nil {
		return nil
	}
	if t.Discovered && b.Cluster != nil {
		// Cluster.Failures reports the error, which this method cannot.
		if version, _ := b.Cluster.version(t); version != "" {
			return []string{version}
		}
	}
	if t.Custom {
		// Cluster.Failures reports the error, which this method cannot.
		definition, _ := lookup.Get[*kube.Definition](b, kube.Definitions, "", t.DefinitionName())
		if definition != nil && len(definition.Versions) > 0 {
			return definition.Versions
		}
		if definition == nil && !b.Files.Has(kind) && !b.Beside.Has(kind) {
			return nil
		}
	}
	return []string{t.Version}
}

// Elsewhere implements lookup.Lookup.
func (b *Lookup) Elsewhere(kind kube.Kind, name string) []string {
	namespaces := append(b.Files.Namespaces(kind, name), b.Beside.Namespaces(kind, name)...)
	if t := b.types().Of(kind); b.Cluster != nil && t != nil && t.Shared {
		namespaces = append(namespaces, b.Cluster.list(kind, "").items.Namespaces(kind, name)...)
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

// DefaultClass returns the class that the API server gives an Ingress without
// one, or "". Of several defaults that is the newest, then the first by name.
func (b *Lookup) DefaultClass() (string, error) {
	classes, err := lookup.List[*kube.Class](b, kube.IngressClasses, "")
	name, newest, found := "", "", false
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
		if !found || route.CompareAges(stored.Metadata.Created, newest) > 0 {
			name, newest, found = class.Name, stored.Metadata.Created, true
		}
	}
	return name, err
}
