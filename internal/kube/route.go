package kube

import (
	"slices"
	"strings"
	"unicode"

	networkingv1 "k8s.io/api/networking/v1"
)

// Annotations that decide whether two Ingresses compete for a route.
const (
	SkipperPredicateAnnotation = "zalando.org/skipper-predicate"
	albGroupAnnotation         = "alb.ingress.kubernetes.io/group.name"
)

// Route is what an Ingress serves and what it points at.
type Route struct {
	Header
	Owners Owners
	Traits

	// Hosts are those of the rules, in order.
	Hosts            []string
	Aliases          []Alias
	Paths            []Path
	Backends         []Backend
	ResourceBackends []Place
	// RulesWithoutHTTP are the indexes of the rules that have only a host.
	RulesWithoutHTTP []int
	// IssuedSecrets are the TLS Secrets that the Ingress asks cert-manager for.
	IssuedSecrets []IssuedSecret

	// actions are the ALB actions that have been read.
	actions map[string]bool
}

// Traits decide whether two Ingresses on one host and path compete.
type Traits struct {
	Class string
	// OtherClass is the annotation's class where it differs from the field's.
	// Controllers disagree on which of the two counts.
	OtherClass string
	// ClassAsAnnotation is set when only the annotation gives the class.
	ClassAsAnnotation bool
	Canary            bool
	// Conditional routes take only the requests that match a Skipper predicate.
	Conditional bool
	// CheProbe is set for what looks like Che's short-lived "test" Ingress.
	CheProbe bool
	ALBGroup string
}

// Classes returns those under which a controller may serve the Ingress. None means any.
func (t *Traits) Classes() []string {
	return slices.DeleteFunc([]string{t.Class, t.OtherClass}, func(class string) bool { return class == "" })
}

// IssuedSecret is the Secret of an entry of spec.tls.
type IssuedSecret struct {
	Name  string
	Entry int
}

// Path is one host and path that an Ingress serves.
type Path struct {
	Place
	Host string
	// Path is normalised: never empty, and a prefix has no trailing slash.
	Path string
	Type networkingv1.PathType
}

// RouteOf reads an Ingress's routes.
func RouteOf(ingress *Ingress) *Route {
	route := &Route{Header: ingress.Header(), Owners: ingress.OwnerReferences, Aliases: Aliases(ingress.Annotations), Traits: Traits{
		Class:       ingress.Class(),
		Canary:      ingress.IsCanary(""),
		Conditional: ingress.Annotations[SkipperPredicateAnnotation] != "",
		ALBGroup:    ingress.Annotations[albGroupAnnotation],
		CheProbe:    ingress.LooksLikeCheProbe(),
	}}
	route.ClassAsAnnotation = route.Class != "" && ingress.Spec.IngressClassName == nil
	if annotated := ingress.Annotations[ClassAnnotation]; annotated != route.Class {
		route.OtherClass = annotated
	}
	route.addPaths(ingress)
	if NamesIssuer(ingress.Annotations) {
		for i, tls := range ingress.Spec.TLS {
			if tls.SecretName != "" && len(tls.Hosts) > 0 {
				route.IssuedSecrets = append(route.IssuedSecrets, IssuedSecret{tls.SecretName, i})
			}
		}
	}
	return route
}

// Alias is a host that an annotation claims, with all its paths.
type Alias struct{ Annotation, Name string }

// Aliases returns each host of ingress-nginx's server-alias once, under any prefix.
func Aliases(annotations map[string]string) []Alias {
	var keys []string
	for key := range annotations {
		if strings.HasSuffix(key, "/server-alias") {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	var aliases []Alias
	seen := map[string]bool{}
	for _, key := range keys {
		for name := range strings.FieldsFuncSeq(annotations[key], func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
			if name = strings.ToLower(name); !seen[name] {
				seen[name], aliases = true, append(aliases, Alias{key, name})
			}
		}
	}
	return aliases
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
	r.Hosts = make([]string, 0, len(ingress.Spec.Rules))
	if backend := ingress.Spec.DefaultBackend; backend != nil {
		r.addBackend(ingress, Place{Rule: -1}, "", backend)
	}
	for i, rule := range ingress.Spec.Rules {
		r.Hosts = append(r.Hosts, rule.Host)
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
