package validate

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/controller"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
	"ingress-usher.io/usher/internal/route"
)

var (
	canaryPrimaryMissing = &finding.Rule{
		ID: "canary-primary-missing", Default: v1alpha1.ActionWarn,
		Summary: "The canary-of annotation names an Ingress that does not exist in this namespace.",
		Remedy:  "Correct the name, or apply the primary.",
	}
	canaryUnpaired = &finding.Rule{
		ID: "canary-unpaired", Default: v1alpha1.ActionWarn,
		Summary: "No primary has the class, host, path and pathType of a canary's path, so the controller drops that " +
			"path. On ingress-nginx a trailing slash makes a difference, ImplementationSpecific is the same as " +
			"Prefix, and the canary's other paths to the same Service are dropped too.",
		Remedy: "Make the path equal to the primary's.",
	}
)

func checkCanaryPairing(c *routeCheck) {
	if !c.route.Canary || c.isCopy() {
		return
	}
	const field = "metadata.annotations[" + v1alpha1.AnnotationCanaryOf + "]"
	name := c.route.Annotations[v1alpha1.AnnotationCanaryOf]
	if controller.HasShortCanary(c.route.Annotations) && (!kube.IsObjectName(name) || name == c.route.Name) {
		return // canary-invalid says so
	}
	if name != "" {
		primary, err := lookup.Find[*route.Summary](c.Lookup, kube.Ingresses, c.route.Namespace, name)
		if c.failed(field, "Ingress "+finding.Quote(name), err) {
			return
		}
		if primary == nil {
			c.Report(canaryPrimaryMissing.At(field,
				"there is no Ingress %s in namespace %s; correct the name, or apply the primary",
				finding.Quote(name), finding.Quote(c.route.Namespace)).RestsOn(c.route.Namespace).Related())
			return
		}
	}
	if !c.ignores(canaryUnpaired) {
		c.checkCanaryPaths()
	}
	if c.controller.MergesCanaries && !c.ignores(canaryBackendShared) {
		c.checkCanaryBackends()
	}
}

// pairing returns the details in which a canary's path must equal its primary's.
func pairing(serving controller.Instance) route.Detail {
	if serving.Known() && serving.ReadsNginxCanaries {
		return route.PathType | route.TrailingSlash
	}
	return route.PathType
}

// spellings returns the paths of a primary that a canary's path pairs with.
// ingress-nginx reads ImplementationSpecific as Prefix, so there either will do.
func (c *routeCheck) spellings(path *route.Match) []route.Match {
	if !c.controller.Known() || !c.controller.MergesCanaries || path.Type == networkingv1.PathTypeExact {
		return []route.Match{*path}
	}
	specific := route.Match{Host: path.Host, Path: path.Written(), Type: networkingv1.PathTypeImplementationSpecific}
	prefix := specific
	prefix.SetPrefix(path.Written())
	return []route.Match{prefix, specific}
}

func (c *routeCheck) checkCanaryPaths() {
	paired, first := make(map[route.Hash]bool, len(c.route.Matches)), -1
	details := pairing(c.controller)
	isPaired := func(path *route.Match) bool {
		return slices.ContainsFunc(c.spellings(path), func(spelling route.Match) bool {
			return paired[spelling.Hash().With(details)]
		})
	}
	for i := 0; i < len(c.route.Matches) && !c.Done(); i++ {
		path := &c.route.Matches[i]
		for _, spelling := range c.spellings(path) {
			hash := spelling.Hash().With(details)
			if _, seen := paired[hash]; seen {
				continue
			}
			// Without the index, the live list below has the answer.
			candidates, _ := lookup.SampleRoutes(c.Lookup, c.route.Kind, spelling.Key(), c.route.Namespace)
			paired[hash] = slices.ContainsFunc(candidates, func(other *route.Summary) bool {
				return other.HasPath(hash, details) && c.canBePrimary(other)
			})
		}
		if first < 0 && !isPaired(path) {
			first = i
		}
	}
	if first < 0 {
		return
	}
	live, err := lookup.List[*route.Summary](c.Lookup.Live(), kube.Ingresses, c.route.Namespace)
	if c.failed(c.route.Matches[first].Field.String(), "the primary Ingress", err) {
		return
	}
	for _, other := range slices.DeleteFunc(live, func(other *route.Summary) bool { return !c.canBePrimary(other) }) {
		for _, hash := range other.Hashes() {
			if _, wanted := paired[hash.With(details)]; wanted {
				paired[hash.With(details)] = true
			}
		}
	}
	for i := first; i < len(c.route.Matches) && !c.Done(); i++ {
		if path := &c.route.Matches[i]; !isPaired(path) {
			c.Report(canaryUnpaired.At(path.Field.String(),
				"no primary Ingress of class %s has host %s with %s path %s, so this path gets no canary traffic; "+
					"make it equal to the primary's",
				finding.Quote(c.route.Class()), finding.Quote(path.Host), finding.Plain(string(path.Type)),
				finding.Quote(path.Written())).RestsOnlyOn(c.route.Class(), path.Host, path.Path).Related())
		}
	}
}

func (c *routeCheck) canBePrimary(other *route.Summary) bool {
	// In files, an Ingress without a class may get any from the cluster.
	sameClass := other.Class() == c.route.Class() ||
		c.Lookup.Partial() && (other.Class() == "" || c.route.Class() == "")
	return !other.Canary && !c.route.Is(other) && sameClass
}
