package controller

import (
	corev1 "k8s.io/api/core/v1"

	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/route"
)

// What a Service's annotations can say.
const (
	albTargetsPods kube.Marks = 1 << iota
	albTargetsNodes
	gceWithoutNEG
)

// MarksOf returns what Usher keeps of a Service's annotations.
func MarksOf(annotations map[string]string) kube.Marks {
	return albMarks(annotations) | gceMarks(annotations)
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
	switch action := backend.Port.Name == albActionPort; {
	case backend.Only != 0 && !c.Among(backend.Only):
		return true, ""
	case backend.Use == route.OfErrors:
		return false, "until then the controller serves its own error pages"
	case action && !c.Among(byALB):
		return false, "the port " + albActionPort + " stands for an action only on AWS's controller, not on " + c.Name
	case !c.Among(backend.Except):
		return false, ""
	case !action && c.Among(byNginx&backend.Except) && (c.Basis != Configured || !c.Known()):
		return false, "ingress-nginx answers the redirect without it, but Traefik under the same class has dropped such routes before 3.7.1"
	default:
		return true, ""
	}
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
		names[r.Matches[i].Service] = true
	}
	if len(r.Backends) > 0 && r.Backends[0].Use == route.OfFallback {
		names[r.Backends[0].Service] = true
	}
	return names
}
