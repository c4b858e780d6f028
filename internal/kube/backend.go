package kube

import (
	"fmt"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"ingress-usher.io/usher/internal/finding"
)

const (
	albActionPort   = "use-annotation"
	albActionPrefix = "alb.ingress.kubernetes.io/actions."
	acmePathPrefix  = "/.well-known/acme-challenge/"
	acmeSolver      = "cm-acme-http-solver-"
)

// Place is where a backend stands in an Ingress. Rule is -1 for defaultBackend.
type Place struct {
	Rule, Path int32
}

// Field is the path of the HTTP path, or of defaultBackend.
func (p Place) Field() string {
	if p.Rule < 0 {
		return "spec.defaultBackend"
	}
	return fmt.Sprintf("spec.rules[%d].http.paths[%d]", p.Rule, p.Path)
}

// BackendField is the path of the backend.
func (p Place) BackendField() string {
	if p.Rule < 0 {
		return p.Field()
	}
	return p.Field() + ".backend"
}

// Backend is a reference to a Service that has to exist.
type Backend struct {
	Place
	Service string
	Port    BackendPort
	// Action is the ALB annotation that the reference stands in, if any.
	Action string
}

// NameField is the path of the Service's name.
func (b *Backend) NameField() string { return b.field("name") }

// PortField is the path of the Service's port.
func (b *Backend) PortField() string { return b.field("port") }

func (b *Backend) field(leaf string) string {
	if b.Action != "" {
		return finding.AnnotationField(b.Action)
	}
	return b.BackendField() + ".service." + leaf
}

// addBackend files a backend. cert-manager's solver Service is left out, as it
// comes and goes out of step with its path.
func (r *Route) addBackend(ingress *Ingress, at Place, path string, backend *networkingv1.IngressBackend) {
	service := backend.Service
	switch {
	case backend.Resource != nil:
		r.ResourceBackends = append(r.ResourceBackends, at)
	case service == nil || service.Name == "":
	case strings.HasPrefix(path, acmePathPrefix) && strings.HasPrefix(service.Name, acmeSolver):
	case service.Port.Name == albActionPort:
		r.addAction(at, albActionPrefix+service.Name, ingress.Annotations)
	default:
		r.Backends = append(r.Backends, Backend{Place: at, Service: service.Name, Port: service.Port})
	}
}

// addAction files the Services inside an ALB forward action. An absent
// annotation is no error: Argo Rollouts adds it later.
func (r *Route) addAction(at Place, key string, annotations map[string]string) {
	if r.actions[key] || annotations[key] == "" {
		return
	}
	if r.actions == nil {
		r.actions = map[string]bool{}
	}
	r.actions[key] = true
	var action struct {
		Forward struct {
			Groups []struct {
				Service string             `json:"serviceName,case:ignore"`
				Port    intstr.IntOrString `json:"servicePort,case:ignore"`
			} `json:"targetGroups,case:ignore"`
		} `json:"forwardConfig,case:ignore"`
	}
	if Decode([]byte(annotations[key]), &action) != nil {
		return
	}
	for _, group := range action.Forward.Groups {
		if group.Service != "" {
			r.Backends = append(r.Backends, Backend{Place: at, Service: group.Service, Port: ParsePort(group.Port.String()), Action: key})
		}
	}
}
