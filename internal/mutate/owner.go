package mutate

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/controller"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
	"ingress-usher.io/usher/internal/operator"
	"ingress-usher.io/usher/internal/route/ingress"
)

// injectOwner resolves the owner on CREATE, when what names it changes, and
// while it has not been found. Otherwise it leaves the reference as it is, removed or not.
func (m *mutation) injectOwner() {
	injected := m.activeRecord.Owner
	_, annotated := m.ingress.Annotations[v1alpha1.AnnotationOwner]
	switch {
	case m.old == nil || m.changed(v1alpha1.AnnotationOwner) || !annotated && m.changed(v1alpha1.AnnotationCanaryOf):
		m.resolveOwner()
	case slices.ContainsFunc(m.ingress.OwnerReferences, m.unverified()):
		m.resolveOwner()
	case injected == nil:
		if annotated && m.storedRecord == nil && !slices.ContainsFunc(m.old.OwnerReferences, m.namedOwner()) {
			m.resolveOwner() // it was stored while Usher was away
		}
	case injected.UID == "":
		m.resolveOwner()
	case injected.Inferred && !m.stillDeclares(injected.Of):
		m.retractOwners("")
	default:
		m.keepOwner(injected)
	}
}

func (m *mutation) keepOwner(injected *ownerRecord) {
	if m.storedRecord != nil && m.storedRecord.Owner != nil && m.storedRecord.Owner.Of == injected.Of && m.storedRecord.Owner.UID != "" {
		injected = m.storedRecord.Owner // an export's may be of an earlier life
	}
	m.nextRecord.Owner = injected
	if i := indexOfOwner(m.old, injected.UID); i >= 0 && indexOfOwner(m.ingress, injected.UID) < 0 && !m.edits() {
		m.ingress.OwnerReferences = append(m.ingress.OwnerReferences, m.old.OwnerReferences[i])
	}
}

func (m *mutation) changed(annotation string) bool {
	return m.ingress.Annotations[annotation] != m.old.Annotations[annotation]
}

func (m *mutation) resolveOwner() {
	wanted := m.wantedOwner()
	var ref metav1.OwnerReference
	if wanted != nil && m.scopeKnown {
		ref = m.readOwner(wanted.Of)
	}
	wasOurs := m.retractOwners(ref.UID)
	switch {
	case wanted == nil:
	case ref.UID == "":
		m.nextRecord.Owner = wanted // the next write tries again
	case indexOfOwner(m.ingress, ref.UID) < 0:
		m.ingress.OwnerReferences = append(m.ingress.OwnerReferences, ref)
		fallthrough
	case wasOurs:
		wanted.UID = ref.UID
		m.nextRecord.Owner = wanted
	}
}

// wantedOwner returns nil for none, and a record without a name where there may yet be one.
func (m *mutation) wantedOwner() *ownerRecord {
	if m.settings.Owners == v1alpha1.OwnersNever && m.scopeKnown {
		return nil
	}
	if text, ok := m.ingress.Annotations[v1alpha1.AnnotationOwner]; ok {
		return &ownerRecord{Of: text}
	}
	// Any owner stops Argo CD from pruning.
	if m.settings.Owners != v1alpha1.OwnersInferred && m.scopeKnown || trackedByArgoCD(m.ingress) {
		return nil
	}
	if primary := m.ingress.Annotations[v1alpha1.AnnotationCanaryOf]; primary != "" {
		return &ownerRecord{Of: kube.Ingresses.Name + "/" + primary, Inferred: true}
	}
	if !m.scopeKnown {
		return &ownerRecord{Inferred: true}
	}
	return m.inferOwner()
}

func (m *mutation) inferOwner() *ownerRecord {
	ordinary, awaited := m.surveyBackends()
	var names []string
	var err error
	lookup.CacheThenLive(m.view, func(view lookup.Lookup) bool {
		names, err = m.declaringResources(view)
		return err != nil || len(names) > 0 || ordinary
	})
	switch {
	case m.failed("the operators' resources", err) || len(names) == 0 && awaited: // installers apply the resource after the Ingress
		return &ownerRecord{Inferred: true}
	case len(names) == 1:
		return &ownerRecord{Of: names[0], Inferred: true}
	default:
		return nil
	}
}

// surveyBackends reports whether some backend is a Service that no operator made,
// which spares an ordinary Ingress the live search, and whether some does not exist yet.
func (m *mutation) surveyBackends() (ordinary, awaited bool) {
	for _, backend := range ingress.Read(m.ingress).Targets() {
		service, _ := lookup.Get[*kube.Service](m.view, kube.Services, m.ingress.Namespace, backend.Service)
		if service != nil && len(service.Owners) == 0 {
			return true, false
		}
		awaited = awaited || service == nil
	}
	return false, awaited
}

// declaringResources returns "Kind/name" of each resource that may adopt the
// Ingress and declares all its backends.
func (m *mutation) declaringResources(view lookup.Lookup) ([]string, error) {
	r, fallback := ingress.Read(m.ingress), m.ingress.Spec.DefaultBackend
	backends := r.Targets()
	if len(backends) == 0 || len(r.ResourceBackends) > 0 || fallback != nil && fallback.Resource != nil {
		return nil, nil
	}
	adopting := slices.DeleteFunc(slices.Clone(m.operators), func(o *operator.Operator) bool { return !o.Adopts })
	resources, err := adopting.Resources(view, m.ingress.Namespace)
	var names []string
	for _, resource := range resources {
		if resource.DeclaresAll(backends) {
			names = append(names, resource.Kind.Name+"/"+resource.Name)
		}
	}
	return names, err
}

// stillDeclares reports whether an inferred owner still fits the Ingress. A
// canary's does while canary-of is unchanged.
func (m *mutation) stillDeclares(of string) bool {
	if controller.HasShortCanary(m.ingress.Annotations) {
		return true
	}
	declares := false
	lookup.CacheThenLive(m.view, func(view lookup.Lookup) bool {
		names, err := m.declaringResources(view)
		declares = err != nil || slices.Contains(names, of)
		return declares
	})
	return declares
}

// readOwner reads live, since the garbage collector deletes an Ingress with a
// stale UID within seconds. The result has no UID where validation will object.
func (m *mutation) readOwner(text string) metav1.OwnerReference {
	ref, err := m.operators.ParseReference(text, m.view)
	versions := m.view.Versions(ref.Kind)
	if err != nil || len(versions) == 0 {
		return metav1.OwnerReference{}
	}
	item, err := m.view.Live().Get(ref.Kind, m.ingress.Namespace, ref.Name)
	if m.failed("the owner, "+ref.String()+",", err) || item == nil || m.operators.Unsafe(ref, item, m.ingress.Name) != "" {
		return metav1.OwnerReference{}
	}
	// Neither controller nor blockOwnerDeletion: the first would make it the
	// operator's Ingress, the second needs rights on the owner.
	return metav1.OwnerReference{APIVersion: ref.Kind.At(versions[0]), Kind: ref.Kind.Name, Name: ref.Name, UID: item.Head().UID}
}
