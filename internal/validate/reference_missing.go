package validate

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/controller"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
	"ingress-usher.io/usher/internal/route"
	"ingress-usher.io/usher/internal/route/traefik"
	"ingress-usher.io/usher/internal/typo"
)

var (
	referenceMissing = &finding.Rule{
		ID: "reference-missing", Default: v1alpha1.ActionWarn,
		Summary: "A route uses a Traefik Middleware that does not exist. From files, this is reported only when " +
			"they have that name in another namespace, or a name that is a typo away. The same then goes for any " +
			"other ExtensionRef, and for a TLS or authentication Secret.",
		Remedy: "Correct the name or the namespace, or create the object.",
	}
	middlewareInUse = &finding.Rule{
		ID: "middleware-in-use", Default: v1alpha1.ActionWarn, Role: finding.Notice,
		Summary: "A Middleware is deleted while a route or a chain uses it, so Traefik drops that route.",
		Remedy:  "Update or delete the objects that the message names.",
	}
)

func checkExtensions(c *routeCheck) {
	if c.isCopy() || c.ignores(referenceMissing) {
		return
	}
	for _, extension := range c.extensions() {
		if controller.MiddlewareName(extension.Ref) != "" {
			c.checkMiddleware(extension)
		} else if c.filesAlone() && extension.Namespace != "" {
			c.reportNearMiss(extension, extension.Ref, "")
		}
	}
}

// extensions returns the first few that the route uses, each once.
func (c *routeCheck) extensions() (all []route.Extension) {
	if c.route.Uses(route.Annotations) {
		// annotation-invalid is for the names that cannot be right.
		key, names := c.controller.MiddlewareNames(c.route.Annotations)
		for _, name := range names {
			if len(all) < maxMiddlewares && c.startsWithNamespace(name) {
				ref := kube.Ref{Kind: traefik.Middlewares, Name: name + controller.CRDProvider}
				all = append(all, route.Extension{Ref: ref, Field: route.Annotation(key)})
			}
		}
		return all
	}
	for i := range c.route.Matches {
		for _, extension := range c.route.Matches[i].Extensions {
			if len(all) < maxMiddlewares && !slices.Contains(all, extension) {
				all = append(all, extension)
			}
		}
	}
	return all
}

func (c *routeCheck) checkMiddleware(extension route.Extension) {
	isRead := len(c.Lookup.Versions(traefik.Middlewares))+len(c.Lookup.Versions(traefik.OldMiddlewares)) > 0
	if !isRead {
		return
	}
	var steps []traefik.Step
	at := -1
	lookup.CacheThenLive(c.Lookup, func(view lookup.Lookup) bool {
		steps = traefik.Follow(view, extension.Ref)
		at = slices.IndexFunc(steps, func(step traefik.Step) bool { return step.Absent })
		return at < 0
	})
	if at < 0 {
		return
	}
	missing, chain := steps[at].Ref, ""
	if at > 0 {
		chain = ", which is in the chain of " + steps[0].Found.Ref().String() + ","
	}
	if c.Files != nil && c.reportNearMiss(extension, missing, chain) || c.Lookup.Partial() {
		return
	}
	c.Report(referenceMissing.At(extension.Field.String(), "%s%s does not exist, so Traefik does not serve this; %s",
		finding.Plain(missing.String()), chain, c.fixForMiddleware(missing)).Keyed(extension.Ref.String()).Related())
}

// fixForMiddleware looks only in the route's own namespace.
func (c *routeCheck) fixForMiddleware(missing kube.Ref) string {
	// Without the list there is just no suggestion.
	own, _ := lookup.List[*traefik.Middleware](c.Lookup, missing.Kind, c.route.Namespace)
	for _, each := range own {
		for candidate := range traefik.Candidates(missing) {
			if candidate.Name == each.Name || typo.Is(candidate.Name, each.Name) {
				return "did you mean " + howToName(each.Ref(), missing) + "?"
			}
		}
	}
	return "correct the name, or create it"
}

// howToName words an object in the form of a reference that has missed it.
func howToName(meant, written kube.Ref) string {
	switch {
	case written.Namespace == "":
		return finding.Quote(controller.MiddlewareName(meant) + controller.CRDProvider)
	case meant.Namespace != written.Namespace:
		return "the one in namespace " + finding.Quote(meant.Namespace)
	default:
		return finding.Quote(meant.Name)
	}
}

// reportNearMiss reports whether the files have the object, or one that was plainly meant.
func (c *routeCheck) reportNearMiss(extension route.Extension, missing kube.Ref, chain string) bool {
	candidates := slices.Collect(traefik.Candidates(missing))
	if len(candidates) == 0 {
		candidates = []kube.Ref{missing}
	}
	// Many leave the namespace out of a name of Traefik's own.
	if name := controller.MiddlewareName(missing); missing.Namespace == "" {
		candidates = append(candidates, kube.Ref{Kind: missing.Kind, Name: name})
	}
	var meant *kube.Ref
	for _, candidate := range candidates {
		near := c.nearMissOf(candidate)
		if near.exists || near.meant != nil && c.Files.MayDefine(candidate.Name) {
			return true
		}
		meant = cmp.Or(meant, near.meant)
	}
	if meant == nil {
		return false
	}
	fix := "did you mean " + howToName(*meant, missing) + "?"
	if meant.Name == missing.Name && c.route.Uses(route.Parents) && chain == "" {
		fix = "they have it in " + finding.Quote(meant.Namespace) + ", but a filter must be in its route's namespace"
	}
	c.Report(referenceMissing.At(extension.Field.String(), "the files have no %s%s so this is not served; %s",
		finding.Plain(missing.String()), cmp.Or(chain, ","), fix).Keyed(extension.Ref.String()).
		RestsOnlyOn(missing.Namespace, missing.Name, meant.Namespace, meant.Name).Related())
	return true
}

// IsBrokenExtension reports whether a finding says that an extension, or a part of its chain, is missing.
func IsBrokenExtension(found finding.Finding, extension route.Extension) bool {
	return found.Rule == referenceMissing && found.Key == extension.Ref.String()
}

// MiddlewareDeletion warns of what still uses one.
func MiddlewareDeletion(env Env, old *traefik.Middleware) {
	c := &check{Env: env}
	if c.ignores(middlewareInUse) {
		return
	}
	const field = "metadata.name"
	report := func(kind kube.Kind, names string) {
		c.Report(middlewareInUse.At(field, "%s %s still uses it, and Traefik drops a route whose Middleware is gone; "+
			"that is fine if this release changes it next, and otherwise update it", kind.Name, names))
	}
	name := controller.MiddlewareName(old.Ref())
	for _, kind := range c.RouteKinds {
		// Without an answer there is just no warning.
		users, _ := c.routesWhere(kind, route.Key{Index: route.ByMiddleware, Scope: name}, maxStranded+1, true,
			func(*route.Summary) bool { return true })
		if len(users) > 0 {
			report(kind, strandedNames(users, old.Namespace))
		}
	}
	all, _ := lookup.List[*traefik.Middleware](c.Lookup, old.Kind, metav1.NamespaceAll)
	chains := slices.DeleteFunc(all, func(each *traefik.Middleware) bool {
		return !slices.ContainsFunc(each.Chain, func(ref kube.Ref) bool {
			return controller.MiddlewareName(ref) == name
		})
	})
	if len(chains) > 0 {
		report(old.Kind, finding.ListOf(chains, func(each *traefik.Middleware) string {
			return finding.Quote(strings.TrimPrefix(each.Namespace+"/"+each.Name, old.Namespace+"/"))
		}))
	}
}
