package validate

import (
	"strings"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
	"ingress-usher.io/usher/internal/route/ingress"
)

var annotationInvalid = &finding.Rule{
	ID: "annotation-invalid", Default: v1alpha1.ActionWarn,
	Summary: "An annotation has a value that the ingress controller or cert-manager drops or fails on, " +
		"or its key is one typo away from a real one.",
	Remedy: "Use the key or the form that the message gives.",
}

// maxMiddlewares bounds the names whose namespace is looked up.
const maxMiddlewares = 20

func checkAnnotationValues(c *routeCheck) {
	if c.isCopy() || c.ignores(annotationInvalid) {
		return
	}
	for fault := range c.controller.Faults(c.route, ingress.AsksForCertificate(c.route.Annotations)) {
		if c.Done() {
			return
		}
		c.Report(annotationInvalid.At(finding.AnnotationField(fault.Key), "%s", fault.Message).
			Keyed(fault.Key + " " + fault.Message))
	}
	key, names := c.controller.MiddlewareNames(c.route.Annotations)
	for _, name := range names[:min(len(names), maxMiddlewares)] {
		if !c.startsWithNamespace(name) {
			c.Report(annotationInvalid.At(finding.AnnotationField(key),
				"Traefik drops the router, as %s does not start with a namespace; did you mean %s?",
				finding.Quote(name), finding.Quote(c.route.Namespace+"-"+name+"@kubernetescrd")).
				RestsOnlyOn(name, c.route.Namespace).Related())
		}
	}
}

// startsWithNamespace is also true where that cannot be told.
func (c *routeCheck) startsWithNamespace(name string) bool {
	if strings.HasPrefix(name, c.route.Namespace+"-") {
		return true
	}
	for i := 1; i < min(len(name), 64); i++ {
		if name[i] != '-' {
			continue
		}
		namespace, err := lookup.Get[*kube.Namespace](c.Lookup, kube.Namespaces, "", name[:i])
		if namespace != nil || err != nil {
			return true
		}
	}
	return c.Lookup.Partial()
}
