package check

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"ingress-usher.io/usher/internal/apiserver"
	"ingress-usher.io/usher/internal/edit"
	"ingress-usher.io/usher/internal/engine"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/owner"
	"ingress-usher.io/usher/internal/policy"
)

// overlay turns the request into an update if the cluster has the object.
func (r *Run) overlay(s *subject) error {
	stored, err := r.stored(s)
	if err != nil {
		return err
	}
	if cr, ok := s.item.(*owner.CR); ok {
		cr.Unapplied = stored == nil
	}
	if stored != nil && s.item != nil {
		s.item.Head().UID = stored.Head().UID
	}
	if s.request == nil {
		return nil
	}
	if stored == nil {
		if s.kind == kube.Services {
			s.request = nil
		}
		return nil
	}
	old, err := r.options.Cluster.Object(s.kind, s.namespace, s.name)
	if err != nil {
		return err
	}
	s.request.Operation = engine.Update
	if s.kind != kube.Ingresses {
		s.request.OldObject = old
		return s.complete(s.request)
	}
	s.request.OldIngress = &kube.Ingress{}
	if err := kube.Decode(old, s.request.OldIngress); err != nil {
		return err
	}
	s.inherit(s.request.Ingress, s.request.OldIngress)
	return nil
}

// stored reads the cluster only for kinds where it matters that the object exists.
func (r *Run) stored(s *subject) (kube.Item, error) {
	if r.options.Cluster == nil || s.name == "" || s.kind != kube.Deployments && !r.options.Engine.Admits(s.kind) {
		return nil, nil
	}
	return r.options.Cluster.Get(s.kind, s.namespace, s.name)
}

// inherit keeps what an apply leaves in place although the manifest lacks it.
func (s *subject) inherit(ingress, old *kube.Ingress) {
	ingress.UID, ingress.DeletionTimestamp = old.UID, old.DeletionTimestamp
	s.filled = edit.Fields{}
	if len(ingress.OwnerReferences) == 0 && len(old.OwnerReferences) > 0 {
		ingress.OwnerReferences = old.OwnerReferences
		s.filled["metadata"] = edit.Fields{"ownerReferences": old.OwnerReferences}
	}
	if !namesClass(ingress) && old.Spec.IngressClassName != nil {
		s.fillClass(*old.Spec.IngressClassName)
	}
}

func namesClass(ingress *kube.Ingress) bool {
	_, annotated := ingress.Annotations[kube.ClassAnnotation]
	return annotated || ingress.Spec.IngressClassName != nil
}

// fillClass sets a class that no field manager owns, which is how the engine
// tells it from a user's choice.
func (s *subject) fillClass(class string) {
	ingress := s.request.Ingress
	ingress.Spec.IngressClassName = &class
	ingress.ManagedFields = []kube.FieldManager{{Operation: "Apply", Fields: jsontext.Value("{}")}}
	if s.filled == nil {
		s.filled = edit.Fields{}
	}
	s.filled["spec"] = edit.Fields{"ingressClassName": class}
}

// prepare does what the API server does apart from calling the webhook: it
// checks the manifest, fills in the default class and skips namespaces.
func (r *Run) prepare(s *subject, defaultClass string) (err error) {
	var refusals []finding.Finding
	switch create := s.request.Operation == engine.Create; s.kind {
	case kube.Ingresses:
		refusals, err = apiserver.CheckIngress(s.object, s.namespace, create)
		if create && defaultClass != "" && !namesClass(s.request.Ingress) {
			s.fillClass(defaultClass)
		}
	case policy.Kind:
		refusals, err = apiserver.CheckPolicy(s.object)
	}
	s.findings = append(s.findings, refusals...)
	if s.kind == kube.Ingresses && s.item != nil {
		s.item = kube.RouteOf(s.request.Ingress).Summary()
	}
	if r.skips(s.namespace) {
		s.request, s.skipped = nil, true
	}
	return err
}

func (r *Run) skips(namespace string) bool {
	return namespace != "" && slices.Contains(r.options.SkipNamespaces, namespace)
}
