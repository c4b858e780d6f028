package validate

import (
	"slices"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
)

var (
	canaryPrimaryMissing = &finding.Rule{
		ID: "canary-primary-missing", Default: v1alpha1.ActionWarn,
		Summary: "canary-of names no Ingress of this namespace, or none yet.",
		Remedy:  "Correct the name, or apply the primary.",
	}
	canaryUnpaired = &finding.Rule{
		ID: "canary-unpaired", Default: v1alpha1.ActionWarn,
		Summary: "A canary's path has no primary with the same class, host, path and pathType, so the controller drops it.",
		Remedy:  "Make the path equal to the primary's.",
	}
)

func checkCanaryPairing(c *ingressCheck) {
	if !c.route.Canary || c.isCopy() {
		return
	}
	const field = "metadata.annotations[" + v1alpha1.AnnotationCanaryOf + "]"
	name := c.ingress.Annotations[v1alpha1.AnnotationCanaryOf]
	if c.ingress.HasShortCanary() && (!kube.IsObjectName(name) || name == c.route.Name) {
		return // canary-invalid says so
	}
	if name != "" {
		primary, err := kube.Find[*kube.Route](c.Lookup, kube.Ingresses, c.route.Namespace, name)
		if c.failed(field, "Ingress "+finding.Quote(name), err) {
			return
		}
		if primary == nil {
			c.report(canaryPrimaryMissing.At(field, "there is no Ingress %s in namespace %s; correct the name, or apply the primary",
				finding.Quote(name), finding.Quote(c.route.Namespace)).Related())
			return
		}
	}
	var live []*kube.Route
	for i := range c.route.Paths {
		path := &c.route.Paths[i]
		candidates, err := c.Lookup.Routes(path.Key())
		if err == nil && c.hasPrimary(path, candidates) || c.ignores(canaryUnpaired) {
			continue
		}
		if live == nil {
			if live, err = kube.List[*kube.Route](c.Lookup.Live(), kube.Ingresses, c.route.Namespace); c.failed(path.Field(), "the primary Ingress", err) {
				return
			}
		}
		if !c.hasPrimary(path, live) {
			c.report(canaryUnpaired.At(path.Field(), "no primary Ingress of class %s has host %s with %s path %s, so this path gets no canary traffic; make it equal to the primary's",
				finding.Quote(c.route.Class), finding.Quote(path.Host), finding.Plain(string(path.Type)), finding.Quote(path.Path)).Related())
		}
	}
}

func (c *ingressCheck) hasPrimary(path *kube.Path, candidates []*kube.Route) bool {
	return slices.ContainsFunc(candidates, func(other *kube.Route) bool {
		// In files, an Ingress without a class may get any from the cluster.
		sameClass := other.Class == c.route.Class || c.partial() && (other.Class == "" || c.route.Class == "")
		return !other.Canary && !other.SameObject(c.route) && sameClass &&
			slices.ContainsFunc(other.Paths, func(p kube.Path) bool { return p.Key() == path.Key() && p.Type == path.Type })
	})
}
