package check

import (
	"errors"
	"slices"
	"sync/atomic"

	"ingress-usher.io/usher/internal/cli/manifest"
	"ingress-usher.io/usher/internal/cli/report"
	"ingress-usher.io/usher/internal/cli/repository"
	"ingress-usher.io/usher/internal/engine"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
	"ingress-usher.io/usher/internal/lookup/files"
	"ingress-usher.io/usher/internal/validate"
)

// Audit judges the cluster's stored objects as if each were created today, and
// finds what admission would change in it. options.Cluster must be Wide unless
// options.Namespace is set. If the move has a class, it previews that instead.
// progress is called concurrently, after each object.
func Audit(options Options, move Move, progress func(done, total int)) *Run {
	only := options.Namespace
	if only == "" {
		options.Namespace = "default"
	}
	run := start(options, repository.Contents{Bundles: []*repository.Bundle{{}}})
	run.Report.Audit = true
	// Under half of a previewed policy, the audit would mislead.
	if len(run.Report.Errors) > 0 || !run.connect() {
		return run
	}
	run.admit()
	run.worlds[0].networks.Before = nil // nothing is being written
	stored, step := run.listStored(only), run.audit
	if move.Class != "" {
		stored = slices.DeleteFunc(stored, func(s *subject) bool { return s.kind.Kind != kube.Ingresses })
		if !run.knowsClass(move.Class, stored) {
			return run
		}
	}
	run.subjects = append(run.subjects, stored...)
	if move.Class != "" {
		run.moveAll(stored, move.Class)
		run.compareTraffic(only, move.Limit)
		step = run.validateMove
	}
	var done atomic.Int64
	run.each(isStored, func(s *subject) error {
		defer func() { progress(int(done.Add(1)), len(stored)) }()
		return step(s)
	})
	run.finish()
	if !slices.ContainsFunc(stored, requested) && len(run.Report.Errors) == 0 && !options.AllowEmpty {
		run.fail("nothing to check: the cluster has no Ingress or other route, Gateway, " +
			"IngressPolicy or operator's resource in the audited namespaces")
	}
	return run
}

func isStored(s *subject) bool { return s.source == nil }

// listStored leaves out the objects that --policy replaces.
func (r *Run) listStored(namespace string) []*subject {
	var subjects []*subject
	for _, kind := range r.types {
		if r.options.Engine.Handler(kind.Kind) == nil || kind.Kind == kube.Services ||
			kind.ClusterScoped && namespace != "" {
			continue
		}
		// Cluster.Failures reports any other error.
		objects, err := r.options.Cluster.Objects(kind.Kind, namespace)
		switch {
		case !errors.Is(err, lookup.ErrForbidden):
		case kind.OfController:
			r.noteUnreadKind(kind)
		case kind.Attached:
			r.noteForbidden(kind)
		case r.options.EveryKind:
			flag := "--disable-operators"
			if kind.Group == kube.GatewayGroup {
				flag = "--disable-gateway-api"
			}
			r.fail("your role does not allow reading " + kind.Plural +
				" or their CRD, so the Reports would lose their findings; " +
				"allow it, or leave them out with " + flag)
		case kind.Group == kube.GatewayGroup:
			r.noteForbidden(kind)
		}
		for _, object := range objects {
			if r.lookup.Files.Get(kind.Kind, object.Namespace, object.Name) == nil {
				subjects = append(subjects, r.storedSubject(object))
			}
		}
	}
	return subjects
}

func (r *Run) noteForbidden(kind *kube.Type) {
	r.Report.Notes = append(r.Report.Notes, manifest.Problem{
		Message: "left out " + kind.Plural + ", as your role does not allow reading them or their CRD",
	})
}

func (r *Run) storedSubject(object files.Stored) *subject {
	s := &subject{
		bundle: r.worlds[0].bundles[0], world: r.worlds[0], kind: r.types.Of(object.Kind),
		handler:   r.options.Engine.Handler(object.Kind),
		namespace: object.Namespace, name: object.Name, object: object.JSON,
	}
	s.skipped = r.skips(s.namespace)
	if !s.skipped {
		s.request = &engine.Request{
			Kind: object.Kind, Operation: engine.Create, Horizon: validate.Stored, Namespace: s.namespace, Name: s.name,
		}
	}
	return s
}

func (r *Run) audit(s *subject) error {
	if s.request == nil {
		return nil
	}
	// Keeping every decoded object would double the memory of a large audit.
	defer func() { s.request.Object = nil }()
	if err := r.foresee(s); err != nil {
		return err
	}
	created, err := r.options.Engine.Mutate(s.request, r.lookup)
	if err != nil {
		return err
	}
	s.stored.IfCreated, s.stored.IfCreatedEdits = created.VisibleChanges(), report.EditsOf(created.Patch)
	if err := s.accept(created); err != nil {
		return err
	}
	return r.validate(s)
}

// foresee decodes a stored object, and finds what its next write would change.
func (r *Run) foresee(s *subject) (err error) {
	if s.request.Object, err = s.decode(s.object); err != nil {
		return err
	}
	s.stored.APIVersion = s.kind.At(r.lookup.Versions(s.kind.Kind)[0])
	s.stored.UID = s.request.Object.Metadata().UID
	update := *s.request
	update.Operation, update.Old = engine.Update, s.request.Object
	next, err := r.options.Engine.Mutate(&update, r.lookup)
	s.stored.NextWrite, s.stored.NextWriteEdits = next.VisibleChanges(), report.EditsOf(next.Patch)
	return err
}
