package controller

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/route"
)

// What a Service's annotations can say.
const (
	albTargetsPods kube.Marks = 1 << iota
	albTargetsNodes
	albSignsIn
	albSignsNobodyIn
	gceWithoutNEG
)

// MarksOf returns what Usher keeps of a Service's annotations.
func MarksOf(annotations map[string]string) kube.Marks {
	var marks kube.Marks
	for _, each := range table {
		if each.marks != nil {
			marks |= each.marks(annotations)
		}
	}
	return marks
}

// NeedsNodePort says why the controller cannot reach a Service that has no node port, or returns "".
func (c *Controller) NeedsNodePort(annotations map[string]string, service *kube.Service) string {
	if c.needsNodePort == nil || service.Type != corev1.ServiceTypeClusterIP {
		return ""
	}
	return c.needsNodePort(annotations, service.Marks)
}

// Placeholder reports whether the controller leaves a backend alone. If it may or
// may not, doubt is what to add to a finding, which then only warns.
func (c Instance) Placeholder(backend *route.Backend) (unused bool, doubt string) {
	if backend.Only != 0 && !c.Among(backend.Only) {
		return true, ""
	}
	if backend.Use == route.OfErrors {
		return false, "until then the controller serves its own error pages"
	}
	for _, each := range table {
		if each.doubtsPlaceholder != nil {
			doubt = cmp.Or(each.doubtsPlaceholder(c, backend), doubt)
		}
	}
	return doubt == "" && c.Among(backend.Except), doubt
}

// markUnused is for a route whose requests these controllers answer themselves.
func markUnused(r *route.Route, by route.Readers) {
	for i := range r.Backends {
		r.Backends[i].Except |= by
	}
}

func backendNames(r *route.Route) map[string]bool {
	names := make(map[string]bool, len(r.Backends))
	for i := range r.Matches {
		names[r.Matches[i].FirstService()] = true
	}
	if r.Default != nil {
		names[r.Default.FirstService()] = true
	}
	return names
}
