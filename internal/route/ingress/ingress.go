// Package ingress reads an Ingress as a route.
package ingress

import (
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"ingress-usher.io/usher/internal/controller"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/route"
)

// The fields of an Ingress.
var (
	ClassField          = route.NewPattern("spec.ingressClassName")
	PathField           = route.NewPattern("spec.rules[].http.paths[]")
	BackendField        = route.NewPattern("spec.rules[].http.paths[].backend")
	DefaultBackendField = route.NewPattern("spec.defaultBackend")

	classAnnotation = route.Annotation(kube.ClassAnnotation)
	ruleField       = route.NewPattern("spec.rules[]")
	hostField       = route.NewPattern("spec.rules[].host")
	tlsHostField    = route.NewPattern("spec.tls[].hosts[]")
	secretField     = route.NewPattern("spec.tls[].secretName")
	serviceLeaves   = &route.Leaves{Name: ".service.name", Port: ".service.port"}
)

// Read returns the route of an Ingress, which it shares its metadata with.
func Read(ingress *kube.Ingress) *route.Route {
	spec := &ingress.Spec
	r := &route.Route{Kind: kube.Ingresses, ObjectMeta: &ingress.ObjectMeta}
	hosts, paths := len(spec.Rules), 0
	for _, rule := range spec.Rules {
		if rule.HTTP != nil {
			paths += len(rule.HTTP.Paths)
		}
	}
	for _, tls := range spec.TLS {
		hosts += len(tls.Hosts)
	}
	r.Hosts, r.Matches, r.Backends = make([]route.Host, 0, hosts), make([]route.Match, 0, paths), make([]route.Backend, 0, paths)

	readClasses(r, spec.IngressClassName)
	if backend := spec.DefaultBackend; backend != nil {
		r.Hosts = append(r.Hosts, route.Host{Claim: route.Fallback, Field: DefaultBackendField.At()})
		readBackend(r, backend, route.OfFallback, DefaultBackendField.At())
	}
	for i := range spec.Rules {
		readRule(r, i, &spec.Rules[i])
	}
	readTLS(r, spec.TLS)
	controller.ReadDNSNames(r)
	controller.Read(r)
	return r
}

// readClasses keeps both forms where they differ, as controllers disagree on which counts.
func readClasses(r *route.Route, field *string) {
	if field != nil && *field != "" {
		r.Attachments = append(r.Attachments, route.Attachment{Class: *field, Field: ClassField.At()})
	}
	if class := r.Annotations[kube.ClassAnnotation]; class != "" && class != r.Class() {
		r.Attachments = append(r.Attachments, route.Attachment{Class: class, Field: classAnnotation})
	}
}

func readRule(r *route.Route, i int, rule *networkingv1.IngressRule) {
	first := len(r.Matches)
	if rule.HTTP == nil {
		r.BareRules = append(r.BareRules, ruleField.At(i))
	}
	for j := 0; rule.HTTP != nil && j < len(rule.HTTP.Paths); j++ {
		path := &rule.HTTP.Paths[j]
		match := route.Match{Host: rule.Host, Path: path.Path, Field: PathField.At(i, j)}
		if path.PathType != nil {
			match.Type = *path.PathType
		}
		if trimmed, had := strings.CutSuffix(match.Path, "/"); had && trimmed != "" && match.Type == networkingv1.PathTypePrefix {
			match.Path, match.Detail = trimmed, route.TrailingSlash
		}
		if match.Path == "" {
			match.Path = "/"
		}
		if path.Backend.Service != nil {
			match.Service = path.Backend.Service.Name
		}
		r.Matches = append(r.Matches, match)
		switch backend := &path.Backend; {
		case backend.Resource != nil:
			r.ResourceBackends = append(r.ResourceBackends, BackendField.At(i, j))
		case backend.Service != nil && !controller.IsSolver(path.Path, backend.Service.Name):
			readBackend(r, backend, route.OfMatch, BackendField.At(i, j))
		}
	}
	r.Hosts = append(r.Hosts, route.Host{Name: rule.Host, Field: hostField.At(i), Matches: r.Matches[first:]})
}

func readBackend(r *route.Route, backend *networkingv1.IngressBackend, use route.Use, field route.Field) {
	if service := backend.Service; backend.Resource == nil && service != nil && service.Name != "" {
		r.Backends = append(r.Backends, route.Backend{
			Namespace: r.Namespace, Service: service.Name, Port: service.Port, Use: use, Field: field, Leaves: serviceLeaves,
		})
	}
}

func readTLS(r *route.Route, entries []networkingv1.IngressTLS) {
	issued := len(entries) > 0 && AsksForCertificate(r.Annotations)
	for i, tls := range entries {
		for j, host := range tls.Hosts {
			r.Hosts = append(r.Hosts, route.Host{Name: host, Claim: route.Certificate, Field: tlsHostField.At(i, j)})
		}
		if issued && tls.SecretName != "" && len(tls.Hosts) > 0 {
			r.IssuedSecrets = append(r.IssuedSecrets, route.Secret{Name: tls.SecretName, Hosts: tls.Hosts, Field: secretField.At(i)})
		}
	}
	if len(r.IssuedSecrets) > 0 {
		readCertificateNames(r)
	}
}
