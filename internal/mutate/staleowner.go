package mutate

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/kube"
)

// The garbage collector deletes a route whose owner's UID is gone. So a
// reference of Usher's making is stored only with a UID that was just read or
// that the live object has, wherever else the request got it from.

// recordedOwners returns the UIDs that Usher added. Even the record of another
// object counts here, as a copy inherits the reference with it.
func (m *write) recordedOwners() sets.Set[types.UID] {
	recorded, sent := sets.New[types.UID](), m.requestRecord
	if sent == nil {
		sent = parseRecord(m.sentMeta.Annotations[v1alpha1.AnnotationInjected])
	}
	for _, source := range []*record{m.storedRecord, sent} {
		if source != nil && source.Owner != nil && source.Owner.UID != "" {
			recorded.Insert(source.Owner.UID)
		}
	}
	return recorded
}

// namedOwner returns a test for the reference that the owner annotation, or the
// inference from canary-of, gives. It finds one in an export that has lost its record.
func (m *write) namedOwner() func(metav1.OwnerReference) bool {
	text, annotated := m.meta.Annotations[v1alpha1.AnnotationOwner]
	if !annotated && m.inference != nil && m.settings.Owners == v1alpha1.OwnersInferred {
		text = kube.Ingresses.Name + "/" + m.meta.Annotations[v1alpha1.AnnotationCanaryOf]
	}
	named, _ := m.operators.ParseReference(text, m.view) // validation reports a malformed one
	return func(ref metav1.OwnerReference) bool {
		return named.Known() && ref.Name == named.Name && kube.KindOfOwner(&ref) == named.Kind
	}
}

// unverified returns a test for a reference of Usher's making that the live object lacks.
func (m *write) unverified() func(metav1.OwnerReference) bool {
	if len(m.meta.OwnerReferences) == 0 {
		return nil
	}
	live, recorded, named := uids(m.oldMeta), m.recordedOwners(), m.namedOwner()
	return func(ref metav1.OwnerReference) bool {
		return !live.Has(ref.UID) && (recorded.Has(ref.UID) || named(ref) && m.settings.Owners != v1alpha1.OwnersNever)
	}
}

// retractOwners removes the references of Usher's making, but for keep, and
// reports whether keep was one of them.
func (m *write) retractOwners(keep types.UID) (wasOurs bool) {
	if len(m.meta.OwnerReferences) == 0 {
		return false
	}
	recorded, unverified := m.recordedOwners(), m.unverified()
	m.meta.OwnerReferences = slices.DeleteFunc(m.meta.OwnerReferences, func(ref metav1.OwnerReference) bool {
		return ref.UID != keep && (recorded.Has(ref.UID) || unverified(ref))
	})
	return recorded.Has(keep)
}

// dropStaleOwner is for a route that an operator has adopted, in which nothing else may change.
func (m *write) dropStaleOwner() {
	sent := parseRecord(m.sentMeta.Annotations[v1alpha1.AnnotationInjected])
	if sent == nil || sent.Owner == nil || uids(m.oldMeta).Has(sent.Owner.UID) {
		return
	}
	i := indexOfOwner(m.meta, sent.Owner.UID)
	if i >= 0 && m.meta.OwnerReferences[i].Controller == nil && m.readOwner(sent.Owner.Of).UID != sent.Owner.UID {
		m.meta.OwnerReferences = slices.Delete(m.meta.OwnerReferences, i, i+1)
	}
}

// uids returns the owners of a route, which may be nil.
func uids(meta *kube.ObjectMeta) sets.Set[types.UID] {
	set := sets.New[types.UID]()
	if meta != nil {
		for _, ref := range meta.OwnerReferences {
			set.Insert(ref.UID)
		}
	}
	return set
}

func indexOfOwner(meta *kube.ObjectMeta, uid types.UID) int {
	return slices.IndexFunc(meta.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.UID == uid })
}
