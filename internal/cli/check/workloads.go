package check

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/cli/parallel"
	"ingress-usher.io/usher/internal/cli/workload"
	"ingress-usher.io/usher/internal/engine"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
	"ingress-usher.io/usher/internal/policy"
	"ingress-usher.io/usher/internal/route"
	"ingress-usher.io/usher/internal/route/gateway"
)

// checkWorkloads holds each backend's Service against the pods that any bundle has in its namespace.
func (r *Run) checkWorkloads() {
	namespaces := map[string]*workload.Namespace{}
	for i, found := range parallel.Map(r.subjects, func(s *subject) *workload.Workload {
		return workload.Read(kube.KindOf(s.source.APIVersion, s.source.Kind), s.name, s.source.JSON)
	}) {
		if s := r.subjects[i]; found != nil {
			namespace := cmp.Or(s.source.Namespace, s.bundle.namespace)
			if namespaces[namespace] == nil {
				namespaces[namespace] = &workload.Namespace{}
			}
			namespaces[namespace].Add(found)
		}
	}
	if len(namespaces) > 0 {
		r.each(requested, func(s *subject) error { return r.checkPods(s, namespaces) })
	}
}

func (r *Run) checkPods(s *subject, namespaces map[string]*workload.Namespace) error {
	var read *route.Route
	switch object := s.request.Object.(type) {
	case *kube.Ingress:
		read = r.options.Operators.RouteOf(object)
	case *gateway.Object:
		read = gateway.Read(object)
	default:
		return nil
	}
	view := s.view()
	scope, err := policy.ScopeOf(view, s.namespace)
	type target struct {
		service kube.Ref
		port    kube.BackendPort
	}
	checked := map[target]bool{}
	for _, backend := range read.Targets() {
		key := target{kube.Ref{Kind: kube.Services, Namespace: backend.Namespace, Name: backend.Service}, backend.Port}
		service, _ := lookup.Get[*kube.Service](view, kube.Services, backend.Namespace, backend.Service) // the backend's rules report the error
		manifest, pods := s.bundle.services[service], namespaces[backend.Namespace]
		if manifest == nil || pods == nil || checked[key] || service.Type == corev1.ServiceTypeExternalName {
			continue
		}
		checked[key] = true
		port, _ := service.PortsFor(read.Kind).Find(backend.Port)
		if found, wrong := pods.Check(&backend, port, manifest.source.JSON); wrong {
			if found.Action = engine.ActionOf(found, scope.For(read.Class()), false); found.Action != v1alpha1.ActionIgnore {
				s.findings = append(s.findings, found)
			}
		}
	}
	return err
}
