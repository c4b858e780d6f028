package check

import (
	"slices"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/edit"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/mutate"
	"ingress-usher.io/usher/internal/owner"
	"ingress-usher.io/usher/internal/parallel"
)

// admit mutates every object before it validates any. Each round of mutations
// sees only the results of earlier rounds, so the input's order has no effect.
func (r *Run) admit() {
	r.each(func(s *subject) bool { return s.kind != nil }, r.overlay)
	r.index()
	// Cluster.Failures reports the error.
	defaultClass, _ := r.lookup.DefaultClass()
	r.each(requested, func(s *subject) error { return r.prepare(s, defaultClass) })

	isResource := func(s *subject) bool { return requested(s) && s.kind != kube.Ingresses && s.kind != kube.Services }
	isCanary := func(s *subject) bool {
		return requested(s) && s.kind == kube.Ingresses && s.request.Ingress.HasShortCanary()
	}
	isPrimary := func(s *subject) bool { return requested(s) && s.kind == kube.Ingresses && !isCanary(s) }
	if r.each(isResource, r.mutate) {
		r.publish(slices.DeleteFunc(slices.Clone(r.kinds), func(kind *kube.Kind) bool { return !kind.Custom })...)
	}
	r.each(isPrimary, r.mutate)
	r.publish(kube.Ingresses)
	// A short-form canary takes the class that its primary has after mutation.
	if r.each(isCanary, r.mutate) {
		r.publish(kube.Ingresses)
	}
	r.each(requested, r.validate)
}

func requested(s *subject) bool { return s.request != nil }

// each takes the chosen subjects that have not failed through a step, and
// reports whether there were any.
func (r *Run) each(chosen func(*subject) bool, step func(*subject) error) bool {
	var subjects []*subject
	for _, s := range r.subjects {
		if s.err == nil && chosen(s) {
			subjects = append(subjects, s)
		}
	}
	parallel.Each(subjects, func(s *subject) { s.err = step(s) })
	return len(subjects) > 0
}

func (r *Run) mutate(s *subject) error {
	result, err := r.options.Engine.Mutate(s.request, r.lookup)
	if err != nil {
		return err
	}
	for _, warning := range result.Warnings {
		s.notes = append(s.notes, note{text: warning})
	}
	s.patch = result.Patch
	return s.accept(result)
}

// accept moves the request and the item on to the mutated object.
func (s *subject) accept(result mutate.Result) (err error) {
	if len(result.Patch) == 0 {
		return nil
	}
	if s.kind == kube.Ingresses {
		if s.request.Ingress = result.Ingress; s.item != nil {
			s.item = kube.RouteOf(result.Ingress).Summary()
		}
		return nil
	}
	if s.request.Object, err = edit.Mutated(s.request.Object, result.Patch); err != nil {
		return err
	}
	before, ok := s.item.(*owner.CR)
	if !ok {
		return nil
	}
	item, err := s.kind.Read(s.request.Object)
	if after, ok := item.(*owner.CR); ok && err == nil {
		after.Header, after.Unapplied = before.Header, before.Unapplied
		s.item = after
	}
	return err
}

func (r *Run) validate(s *subject) error {
	verdict, err := r.options.Engine.Validate(s.request, r.lookup)
	if err != nil {
		return err
	}
	s.findings = append(s.findings, verdict.Findings...)
	if ingress := s.request.Ingress; ingress != nil && s.source != nil && !verdict.Denied() {
		if name := ingress.Annotations[v1alpha1.AnnotationOwner]; name != "" && len(ingress.OwnerReferences) == 0 && s.request.OldIngress == nil {
			s.notes = append(s.notes, note{
				finding.AnnotationField(v1alpha1.AnnotationOwner),
				"files hold no UID for " + finding.Quote(name) + ", so the owner reference is added only in the cluster",
			})
		}
	}
	return nil
}
