package controller

import (
	"slices"
	"strings"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/route"
)

// traefikCRD is the provider for Traefik's own kinds. It reads no annotation but the class.
var traefikCRD = &Controller{
	Type: v1alpha1.ControllerTraefik, Name: "Traefik", is: byTraefik,
	ServesClassless: true, KeepsTypesApart: true, PathDetails: route.SomeRequests,
	Apart: "give them different entryPoints", ExternalNameFlag: traefikExternalNames,
}

// CRDProvider ends the name by which Traefik knows one of its own resources.
const CRDProvider = "@kubernetescrd"

// ReadIngressRoute adds what Traefik makes of an IngressRoute or an IngressRouteTCP, beside its rules.
func ReadIngressRoute(r *route.Route, entryPoints []string) {
	addListeners(r, byTraefik, entryPoints)
	// The length of a rule's text is its priority, whatever its path.
	r.Marks |= route.Reordered
	if r.Delegated {
		r.Conditional |= ByTraefikCRD
	}
	for i := range r.Matches {
		if LimitsClients(&r.Matches[i]) {
			r.Marks |= route.Protected
		}
	}
}

// LimitsClients reports whether a match is only for the clients at some addresses.
func LimitsClients(match *route.Match) bool {
	return slices.ContainsFunc(match.Conditions, func(c route.Condition) bool {
		return c.On == route.ClientIP && !c.Negated && c.Value != "0.0.0.0/0"
	})
}

// MiddlewareName returns "<namespace>-<name>", as Traefik calls one of its Middlewares. It returns "" for all else.
func MiddlewareName(ref kube.Ref) string {
	isMiddleware := ref.Kind.Name == "Middleware" &&
		(ref.Kind.Group == kube.TraefikGroup || ref.Kind.Group == kube.OldTraefikGroup)
	name, isOfCRD := strings.CutSuffix(ref.Name, CRDProvider)
	switch {
	case !isMiddleware || ref.Namespace == "" && !isOfCRD:
		return ""
	case ref.Namespace == "":
		return name
	default:
		// Traefik makes one dash of each run of dots and dashes.
		isBreak := func(r rune) bool { return r == '.' || r == '-' }
		return strings.Join(strings.FieldsFunc(ref.Namespace+"-"+name, isBreak), "-")
	}
}
