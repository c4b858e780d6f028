package check

import (
	"fmt"
	"maps"
	"slices"

	"ingress-usher.io/usher/internal/cli/parallel"
	"ingress-usher.io/usher/internal/cli/report"
	"ingress-usher.io/usher/internal/controller"
	"ingress-usher.io/usher/internal/engine"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/policy"
	"ingress-usher.io/usher/internal/traffic"
)

// Move is the change of all audited Ingresses to one class.
type Move struct {
	Class string
	// Limit is that of traffic.Options.
	Limit int
}

// controllerOf returns the controller of a class in a namespace. Cluster.Failures reports any error.
func (r *Run) controllerOf(class, namespace string) controller.Instance {
	scope, _ := policy.ScopeOf(r.lookup, namespace)
	instance, _ := scope.For(class).ControllerFor(r.lookup, class, true)
	return instance
}

// knowsClass keeps a mistyped or unknown class from passing as a move that loses nothing.
func (r *Run) knowsClass(class string, ingresses []*subject) bool {
	if len(ingresses) == 0 ||
		slices.ContainsFunc(ingresses, func(s *subject) bool { return r.controllerOf(class, s.namespace).Known() }) {
		return true
	}
	r.fail(fmt.Sprintf("--class: cannot tell what the controller of class %q reads; correct the name, "+
		"or give --policy a file with its IngressClass or a policy with controller.type", class))
	return false
}

// moveAll mutates the update that gives each Ingress the class, and lets lookups see
// the results. So each is validated among the others as they will be, and not as they are.
func (r *Run) moveAll(ingresses []*subject, class string) {
	w := r.worlds[0]
	w.subjects = append(w.subjects, ingresses...)
	r.each(isStored, func(s *subject) error { return r.requestMove(s, class) })
	for now := range rounds {
		if r.each(func(s *subject) bool { return isMoved(s) && s.round() == now }, r.mutate) {
			w.publish(func(t *kube.Type) bool { return t.Kind == kube.Ingresses })
		}
	}
	w.networks = r.networksOf(w)
}

// isMoved is false for an Ingress that has the class already, or is in a skipped namespace.
func isMoved(s *subject) bool { return isStored(s) && s.item != nil }

// requestMove makes the subject's request the update that gives it a class.
func (r *Run) requestMove(s *subject, class string) error {
	if s.request == nil {
		return nil
	}
	stored, err := s.decode(s.object)
	if err != nil {
		return err
	}
	old := stored.(*kube.Ingress)
	if old.Class() == class {
		return nil
	}
	moved := *old
	moved.Annotations, moved.Spec.IngressClassName = map[string]string{}, &class
	maps.Copy(moved.Annotations, old.Annotations)
	delete(moved.Annotations, kube.ClassAnnotation)
	if r.controllerOf(class, s.namespace).NeedsClassAnnotation {
		moved.Annotations[kube.ClassAnnotation], moved.Spec.IngressClassName = class, nil
	}
	s.request.Operation, s.request.Object, s.request.Old = engine.Update, &moved, old
	s.item, err = s.handler.Item(&moved)
	return err
}

func (r *Run) validateMove(s *subject) error {
	if !isMoved(s) {
		return nil
	}
	return r.validate(s)
}

// compareTraffic reports the requests that get another answer after the move. only is the audited namespace, or "".
func (r *Run) compareTraffic(only string, limit int) {
	moved := map[kube.Ref]*subject{}
	for _, s := range r.subjects {
		if isMoved(s) {
			moved[s.ref()] = s
		}
	}
	before := r.storedSources(r.clusterAlone(), nil)
	after := parallel.Map(r.storedSources(r.lookup, nil), func(stored traffic.Source) traffic.Source {
		if s := moved[stored.Ref()]; s != nil {
			return r.sourceOf(s)
		}
		return stored
	})
	build := func(sources []traffic.Source) *traffic.Network {
		for i := range sources {
			// The user's role may not allow reading the Services of other namespaces.
			if only == "" || sources[i].Route.Namespace == only {
				trustView(&sources[i])
			}
		}
		return r.buildNetwork(sources, TrafficOptions{Limit: limit})
	}
	found, crowded := traffic.Diff(build(before), build(after))
	r.Report.Traffic = report.ChangesOf(found, Traffic{}.Locate, Traffic{}.Locate)
	for _, host := range crowded {
		gap := finding.HostCrowded.Because(host, fmt.Sprintf("more than %d rules compete for one request", limit))
		r.Report.Unchecked = append(r.Report.Unchecked,
			report.Unchecked{Object: report.Object{Kind: "host", Name: host}, Gap: *gap})
	}
}
