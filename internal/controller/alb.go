package controller

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/route"
)

const (
	albPrefix     = "alb.ingress.kubernetes.io/"
	albActionPort = "use-annotation"
	// rolloutsActions marks an Ingress whose actions Argo Rollouts writes.
	rolloutsActions = "rollouts.argoproj.io/managed-alb-actions"
)

// alb is the AWS Load Balancer Controller. Its certificates live in AWS.
var alb = &Controller{
	Type: v1alpha1.ControllerALB, word: "alb",
	read:            readALB,
	OwnCertificates: true,
	separate:        func(a, b *route.Traits) bool { return a.AddressGroup == "" || a.AddressGroup != b.AddressGroup },
}

// readALB swaps each backend that stands for an action for the Services inside that.
func readALB(r *route.Route) {
	r.AddressGroup = r.Annotations[albPrefix+"group.name"]
	isAction := func(backend route.Backend) bool { return backend.Port.Name == albActionPort }
	if !slices.ContainsFunc(r.Backends, isAction) {
		return
	}
	backends, seen := make([]route.Backend, 0, len(r.Backends)), map[string]bool{}
	for _, backend := range r.Backends {
		if !isAction(backend) {
			backends = append(backends, backend)
		} else if !seen[backend.Service] {
			seen[backend.Service], backends = true, append(backends, forwarded(r, albPrefix+"actions."+backend.Service)...)
		}
	}
	r.Backends = backends
}

// forwarded returns the Services of a forward action. An absent annotation is
// no error: Argo Rollouts adds it later.
func forwarded(r *route.Route, key string) []route.Backend {
	var action struct {
		Forward struct {
			Groups []struct {
				Service string             `json:"serviceName,case:ignore"`
				Port    intstr.IntOrString `json:"servicePort,case:ignore"`
			} `json:"targetGroups,case:ignore"`
		} `json:"forwardConfig,case:ignore"`
	}
	if kube.Decode([]byte(r.Annotations[key]), &action) != nil {
		return nil
	}
	_, managed := r.Annotations[rolloutsActions]
	var backends []route.Backend
	field := route.Annotation(key)
	for _, group := range action.Forward.Groups {
		if group.Service != "" {
			backends = append(backends, route.Backend{
				Namespace: r.Namespace, Service: group.Service, Port: kube.ParsePort(group.Port.String()),
				Use: route.OfAnnotation, Managed: managed, Field: field,
			})
		}
	}
	return backends
}
