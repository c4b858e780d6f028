package validate

import (
	"maps"
	"slices"
	"strings"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/owner"
)

var (
	ownerMissing = &finding.Rule{
		ID: "owner-missing", Default: v1alpha1.ActionDeny,
		Summary: "The owner annotation names no object of this namespace.",
		Remedy:  "Correct the name, or apply the owner first.",
	}
	ownerUnsafe = &finding.Rule{
		ID: "owner-unsafe", Default: v1alpha1.ActionDeny,
		Summary: "The owner would cost the Ingress its life: it is being deleted, is a Stack, is the Canary that rolls out through this Ingress, is the Ingress itself, or is of a kind that Usher cannot verify.",
		Remedy:  "Name a Service, a Deployment, another Ingress or an operator's resource, or remove the annotation.",
	}
	backendNotDeclared = &finding.Rule{
		ID: "backend-not-declared", Default: v1alpha1.ActionDeny,
		Summary: "The operator's resource in the owner annotation neither declares nor controls a backend's Service.",
		Remedy:  "Use one of the resource's Services, or move the path to an Ingress without this owner.",
	}
)

const ownerField = "metadata.annotations[" + v1alpha1.AnnotationOwner + "]"

func checkOwner(c *ingressCheck) {
	text, named := c.ingress.Annotations[v1alpha1.AnnotationOwner]
	if !named || c.writer != nil || c.Settings.Owners == v1alpha1.OwnersNever {
		return
	}
	ref, err := c.Operators.ParseReference(text)
	if err != nil {
		return // annotation-unknown says so
	}
	if ref.Kind == nil {
		var kinds []string
		for _, kind := range c.Operators.OwnerKinds() {
			if kind != owner.Stacks {
				kinds = append(kinds, kind.Name)
			}
		}
		c.report(ownerUnsafe.At(ownerField, "%s is not of a kind that can own an Ingress; use one of %s", finding.Quote(text), strings.Join(kinds, ", ")))
		return
	}
	// Once resolved, the owner is free to go: an orphaning delete updates the
	// Ingress while the owner is terminating.
	if c.old == nil || c.old.Annotations[v1alpha1.AnnotationOwner] != text {
		c.checkOwnerIsSafe(ref)
	}
	if c.Operators.Of(ref.Kind) != nil {
		c.relate(ownerField, ref.String(), func(lookup kube.Lookup) ([]finding.Finding, error) { return c.undeclaredBackends(ref, lookup) })
	}
}

func (c *ingressCheck) checkOwnerIsSafe(ref owner.Reference) {
	if reason := c.Operators.Unsafe(ref, nil, c.route.Name); reason != "" {
		c.report(ownerUnsafe.At(ownerField, "%s", reason))
		return
	}
	item, err := c.Lookup.Live().Get(ref.Kind, c.route.Namespace, ref.Name)
	switch {
	case c.failed(ownerField, ref.String(), err) || item == nil && c.partial():
	case item == nil:
		c.report(ownerMissing.At(ownerField, "there is no %s in namespace %s; correct the name, or apply the owner first",
			ref, finding.Quote(c.route.Namespace)).Related())
	default:
		if reason := c.Operators.Unsafe(ref, item, c.route.Name); reason != "" {
			c.report(ownerUnsafe.At(ownerField, "%s", reason).Related())
		}
	}
}

func (c *ingressCheck) undeclaredBackends(ref owner.Reference, lookup kube.Lookup) ([]finding.Finding, error) {
	cr, err := kube.Find[*owner.CR](lookup, ref.Kind, c.route.Namespace, ref.Name)
	if cr == nil {
		return nil, err
	}
	resources, err := owner.Set{c.Operators.Of(ref.Kind)}.Resources(lookup, c.route.Namespace)
	if err != nil {
		return nil, err
	}
	family := resources.Family(owner.Resource{Kind: ref.Kind, CR: cr})
	declared := family.Declarations()
	var findings []finding.Finding
	for i := range c.route.Backends {
		backend := &c.route.Backends[i]
		if len(declared[backend.Service]) > 0 {
			continue
		}
		service, err := kube.Get[*kube.Service](lookup, kube.Services, c.route.Namespace, backend.Service)
		if err != nil {
			return findings, err
		}
		if service != nil && family.Own(service.Owners) {
			continue
		}
		fix := "remove the owner annotation"
		if len(declared) > 0 {
			fix = "use one of " + finding.QuoteAll(slices.Sorted(maps.Keys(declared))) + ", or " + fix
		}
		findings = append(findings, backendNotDeclared.At(backend.NameField(), "the owner, %s, neither declares nor controls Service %s; %s",
			ref, finding.Quote(backend.Service), fix).Keyed(ref.String()+backend.Service))
	}
	return findings, nil
}
