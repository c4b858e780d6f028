package lookup

import "ingress-usher.io/usher/internal/kube"

// Replacing returns a view whose Get gives item, which may be nil, for one object.
func Replacing(view Lookup, ref kube.Ref, item kube.Item) Lookup { return &replacing{view, ref, item} }

type replacing struct {
	Lookup
	ref  kube.Ref
	item kube.Item
}

func (r *replacing) Get(kind kube.Kind, namespace, name string) (kube.Item, error) {
	if r.ref == (kube.Ref{Kind: kind, Namespace: namespace, Name: name}) {
		return r.item, nil
	}
	return r.Lookup.Get(kind, namespace, name)
}

func (r *replacing) Live() Lookup { return &replacing{r.Lookup.Live(), r.ref, r.item} }
