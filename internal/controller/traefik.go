package controller

import (
	"strings"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/route"
	"ingress-usher.io/usher/internal/typo"
)

const (
	traefikPrefix      = "traefik.ingress.kubernetes.io"
	traefikEntryPoints = traefikPrefix + "/router.entrypoints"
	// traefikMiddlewares lists a router's middlewares.
	traefikMiddlewares = traefikPrefix + "/router.middlewares"
	// traefikExternalNames is an option of the provider for Ingresses, and of that for Traefik's own kinds.
	traefikExternalNames = "allowExternalNameServices=true"
)

// traefik is Traefik's Ingress provider.
var traefik = &Controller{
	Type: v1alpha1.ControllerTraefik, Name: "Traefik", is: byTraefik,
	names: []string{"traefik.io/ingress-controller"}, classes: []string{"traefik"}, word: "traefik",
	dialect: dialect{prefixes: []string{traefikPrefix}, anyCase: true, keys: join(
		key{}.with("router.rulesyntax router.tls"),
		// Only the names tell of a private entry point, or of options that ask for a client certificate.
		effectIf(screens, `(?i)^([^,]*(internal|intranet|private|vpn)[^,]*,?)+$`).with("router.entrypoints"),
		effectIf(authenticates, `(?i)auth|mtls|mutual|client`).with("router.tls.options"),
		map[string]key{
			"router.middlewares": {
				effect: plugsIn, effectOf: plugIns.effectOf, check: isMiddlewares, list: &middlewareChain,
			},
			"router.pathmatcher":      {injects: matcherInjects},
			"router.tls.domains.*":    {ordersHosts: true},
			"router.priority":         {check: isNumber},
			"router.tls.certresolver": namesCertificate,
		})},

	read: func(r *route.Route) {
		limitDefaultBackend(r, byTraefik)
		_, entryPoints := TraefikAnnotation(r.Annotations, "router.entrypoints")
		addListeners(r, byTraefik, kube.SplitList(entryPoints))
		readTLSDomains(r)
		_, middlewares := MiddlewaresOf(r.Annotations)
		r.Middlewares = append(r.Middlewares, resourceNames(middlewares)...)
	},
	pathInjects: traefikArgumentInjects,

	ServesClassless:  true,
	Apart:            "give them different router.entrypoints",
	ListedPortsOnly:  true,
	ExternalNameFlag: traefikExternalNames,
	ServicesOnly:     true,
	redirect: noRedirect("Traefik needs a redirectScheme middleware, or a redirection on its entry point",
		traefikMiddlewares, traefikEntryPoints),
}

// TraefikAnnotation returns the annotation that Traefik takes for a name such as "router.priority", or an empty key.
// It reads what follows its prefix in any case. Of several spellings, it keeps the one that sorts last.
func TraefikAnnotation(annotations map[string]string, name string) (key, value string) {
	for annotation := range annotations {
		written, isTraefiks := strings.CutPrefix(annotation, traefikPrefix+"/")
		if isTraefiks && strings.EqualFold(written, name) {
			key = max(key, annotation)
		}
	}
	if key == "" {
		return "", ""
	}
	return key, annotations[key]
}

// MiddlewaresOf returns the annotation that lists those of an Ingress, and its entries.
func MiddlewaresOf(annotations map[string]string) (key string, entries []string) {
	key, list := TraefikAnnotation(annotations, "router.middlewares")
	return key, kube.SplitList(list)
}

// resourceNames returns "<namespace>-<name>" of each entry that is a Middleware resource.
func resourceNames(entries []string) (names []string) {
	for _, entry := range entries {
		if name, isResource := strings.CutSuffix(entry, CRDProvider); isResource {
			names = append(names, name)
		}
	}
	return names
}

// isMiddlewares checks the names, as Traefik drops a router whose middleware it does not know.
func isMiddlewares(list string) string {
	for entry := range strings.SplitSeq(list, ",") {
		entry = strings.TrimSpace(entry)
		name, provider, _ := strings.Cut(entry, "@")
		nearCRD := typo.Is(provider, "kubernetescrd")
		if provider == "" || provider == "kubernetes" || nearCRD ||
			provider == "kubernetescrd" && (!strings.Contains(name, "-") || strings.Contains(name, "/")) {
			return "it drops a router whose middleware it does not know; write " + finding.Quote(entry) +
				` as "<namespace>-<name>@kubernetescrd"`
		}
	}
	return ""
}

// MiddlewareNames is MiddlewaresOf for the Middleware resources, as "<namespace>-<name>".
// There are none on another controller, or in a list for which Traefik drops the router anyway.
func (c *Controller) MiddlewareNames(annotations map[string]string) (key string, names []string) {
	if c.is != byTraefik {
		return "", nil
	}
	key, entries := MiddlewaresOf(annotations)
	if key == "" || isMiddlewares(annotations[key]) != "" {
		return "", nil
	}
	return key, resourceNames(entries)
}

// middlewareChain takes any further entry: Traefik runs middlewares in order, and drops the whole router if it
// lacks one.
var middlewareChain = list{",", func(_, _ string) bool { return true }}
