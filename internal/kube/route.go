package kube

import (
	"cmp"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
)

// Annotations that decide whether two Ingresses compete for a route.
const (
	SkipperPredicateAnnotation = "zalando.org/skipper-predicate"
	albGroupAnnotation         = "alb.ingress.kubernetes.io/group.name"
)

// Route is what Usher keeps of an Ingress: what it serves and what it points at.
type Route struct {
	Header
	Owners Owners
	Class  string
	// ClassAsAnnotation is set when only the annotation gives the class.
	ClassAsAnnotation bool
	Canary            bool
	// Conditional routes take only the requests that match a Skipper predicate.
	Conditional bool
	// CheProbe is set for what looks like Che's short-lived "test" Ingress.
	CheProbe bool
	ALBGroup string

	Paths            []Path
	Backends         []Backend
	ResourceBackends []Place
	// RulesWithoutHTTP are the indexes of the rules that have only a host.
	RulesWithoutHTTP []int
	// IssuedSecrets are the TLS Secrets that the Ingress asks cert-manager for.
	IssuedSecrets []string
}

// Path is one host and path that an Ingress serves.
type Path struct {
	Place
	Host string
	// Path is normalised: never empty, and a prefix has no trailing slash.
	Path string
	Type networkingv1.PathType
}

func readRoute(object []byte) (Item, error) {
	var ingress Ingress
	err := Decode(object, &ingress)
	return RouteOf(&ingress), err
}

// RouteOf summarises an Ingress.
func RouteOf(ingress *Ingress) *Route {
	route := &Route{
		Header:      ingress.Header(),
		Owners:      ingress.OwnerReferences,
		Class:       ingress.Class(),
		Canary:      ingress.IsCanary(""),
		Conditional: ingress.Annotations[SkipperPredicateAnnotation] != "",
		ALBGroup:    ingress.Annotations[albGroupAnnotation],
		CheProbe:    ingress.LooksLikeCheProbe(),
	}
	route.ClassAsAnnotation = route.Class != "" && ingress.Spec.IngressClassName == nil
	route.addPaths(ingress)
	if NamesIssuer(ingress.Annotations) {
		for _, tls := range ingress.Spec.TLS {
			if tls.SecretName != "" && len(tls.Hosts) > 0 {
				route.IssuedSecrets = append(route.IssuedSecrets, tls.SecretName)
			}
		}
	}
	return route
}

// LooksLikeCheProbe goes by the name and labels that Che v1 and v2 give their probe.
func (i *Ingress) LooksLikeCheProbe() bool {
	return i.Name == "test" &&
		(i.Labels["app.kubernetes.io/part-of"] == "che.eclipse.org" || i.Labels["app"] == "che" || i.Labels["app"] == "codeready")
}

func (r *Route) addPaths(ingress *Ingress) {
	count := 0
	for _, rule := range ingress.Spec.Rules {
		if rule.HTTP != nil {
			count += len(rule.HTTP.Paths)
		}
	}
	r.Paths, r.Backends = make([]Path, 0, count), make([]Backend, 0, count)
	if backend := ingress.Spec.DefaultBackend; backend != nil {
		r.addBackend(ingress, Place{Rule: -1}, "", backend)
	}
	for i, rule := range ingress.Spec.Rules {
		if rule.HTTP == nil {
			r.RulesWithoutHTTP = append(r.RulesWithoutHTTP, i)
			continue
		}
		for j := range rule.HTTP.Paths {
			source := &rule.HTTP.Paths[j]
			path := Path{Place: Place{Rule: int32(i), Path: int32(j)}, Host: rule.Host, Path: source.Path}
			if source.PathType != nil {
				path.Type = *source.PathType
			}
			if path.Type == networkingv1.PathTypePrefix {
				path.Path = strings.TrimSuffix(path.Path, "/")
			}
			if path.Path == "" {
				path.Path = "/"
			}
			r.Paths = append(r.Paths, path)
			r.addBackend(ingress, path.Place, source.Path, &source.Backend)
		}
	}
}

// SameObject reports whether two routes are versions of one Ingress.
func (r *Route) SameObject(other *Route) bool {
	return r.Name == other.Name && r.Namespace == other.Namespace
}

// CompareRoutes is the order of Lookup.Routes: by namespace, then by name.
func CompareRoutes(a, b *Route) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// RouteIndex names a way to find Ingresses.
type RouteIndex uint8

// The indexes of Lookup.Routes.
const (
	ByHostPath RouteIndex = iota // Scope is a host, Value a path
	ByService                    // Scope is a namespace, Value a Service
	BySecret                     // Scope is a namespace, Value an issued Secret
)

// RouteKey is a key of one index.
type RouteKey struct {
	Index        RouteIndex
	Scope, Value string
}

// Key returns the path's key in the ByHostPath index.
func (p *Path) Key() RouteKey { return RouteKey{ByHostPath, p.Host, p.Path} }

// Has reports whether the route is filed under a key.
func (r *Route) Has(key RouteKey) bool {
	switch key.Index {
	case ByHostPath:
		return slices.ContainsFunc(r.Paths, func(p Path) bool { return p.Key() == key })
	case ByService:
		return key.Scope == r.Namespace && slices.ContainsFunc(r.Backends, func(b Backend) bool { return b.Service == key.Value })
	default:
		return key.Scope == r.Namespace && slices.Contains(r.IssuedSecrets, key.Value)
	}
}

// Keys returns every key that the route is filed under, each once.
func (r *Route) Keys() map[RouteKey]bool {
	keys := make(map[RouteKey]bool, 2*len(r.Paths))
	for i := range r.Paths {
		keys[r.Paths[i].Key()] = true
	}
	for i := range r.Backends {
		keys[RouteKey{ByService, r.Namespace, r.Backends[i].Service}] = true
	}
	for _, secret := range r.IssuedSecrets {
		keys[RouteKey{BySecret, r.Namespace, secret}] = true
	}
	return keys
}
