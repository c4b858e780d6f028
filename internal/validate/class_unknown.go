package validate

import (
	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
)

var classUnknown = &finding.Rule{
	ID: "class-unknown", Default: v1alpha1.ActionWarn,
	Summary: "spec.ingressClassName names no IngressClass, so most controllers ignore the Ingress.",
	Remedy:  "Use one of the classes that the message lists.",
}

func checkClass(c *ingressCheck) {
	const field = "spec.ingressClassName"
	if c.ingress.Spec.IngressClassName == nil || c.ignores(classUnknown) {
		return
	}
	class, err := lookup.Find[*kube.Class](c.Lookup, kube.IngressClasses, "", c.route.Class())
	if class != nil || c.failed(field, "IngressClass "+finding.Quote(c.route.Class()), err) {
		return
	}
	fix := "create it"
	// Without the list there is just no suggestion.
	if classes, _ := c.Lookup.List(kube.IngressClasses, ""); len(classes) > 0 {
		names := make([]string, len(classes))
		for i, class := range classes {
			names[i] = class.Head().Name
		}
		fix = "use one of " + finding.QuoteAll(names)
	}
	c.Report(classUnknown.At(field, "there is no IngressClass %s; %s", finding.Quote(c.route.Class()), fix).Keyed(c.route.Class()).Related())
}
