package validate

import (
	"fmt"
	"slices"
	"strings"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
	"ingress-usher.io/usher/internal/route"
	"ingress-usher.io/usher/internal/route/gateway"
)

var backendNotPermitted = &finding.Rule{
	ID: "backend-not-permitted", Default: v1alpha1.ActionWarn,
	Summary: "A backend is in another namespace, and no ReferenceGrant there permits the route to use it. Usher " +
		"then says nothing else about that backend. A route of a service mesh needs no grant.",
	Remedy: "Have the owners of that namespace apply the ReferenceGrant that the message gives.",
}

// grants says for each backend in another namespace whether a ReferenceGrant permits it.
// One whose grants cannot be read has no entry.
func (c *routeCheck) grants() map[kube.Ref]bool {
	if c.granted != nil {
		return c.granted
	}
	c.granted = map[kube.Ref]bool{}
	for _, backend := range c.route.Binding.Foreign {
		if c.Done() {
			break
		}
		granted, err := c.isGranted(c.ref(), backend)
		if granted || !c.failed("spec.rules", "the ReferenceGrants of namespace "+finding.Quote(backend.Namespace),
			err) {
			c.granted[backend] = granted
		}
	}
	return c.granted
}

// isGranted reports whether a ReferenceGrant lets one object refer to another.
func (c *check) isGranted(from, to kube.Ref) (granted bool, err error) {
	lookup.CacheThenLive(c.Lookup, func(view lookup.Lookup) bool {
		var grants gateway.Grants
		grants, err = lookup.List[*gateway.Grant](view, kube.ReferenceGrants, to.Namespace)
		granted = grants.Permit(from.Kind, from.Namespace, to)
		return granted
	})
	return granted, err
}

// usableBackends leaves out each Service that the route may not know of, so that no rule tells of one.
func (c *routeCheck) usableBackends() []*route.Backend {
	isHidden := func(backend *route.Backend) bool {
		switch {
		case backend.Namespace == c.route.Namespace:
			return false
		case c.route.Uses(route.Grants):
			return !c.grants()[backend.Ref()]
		default:
			return true
		}
	}
	if !slices.ContainsFunc(c.route.Backends, isHidden) {
		return c.route.Backends
	}
	return slices.DeleteFunc(slices.Clone(c.route.Backends), isHidden)
}

func checkGrants(c *routeCheck) {
	permitted := c.grants()
	report := func(backend kube.Ref, field route.Field, harmless bool) {
		if granted, known := permitted[backend]; known && !granted {
			c.Report(backendNotPermitted.At(field.String()+".namespace",
				"no ReferenceGrant lets this route use %s; its owners can apply %s",
				backend, grantFor(c.ref(), backend)).
				RestsOn(backend.Name, c.route.Namespace).Related().UncertainIf(harmless))
		}
	}
	for _, backend := range c.route.OtherBackends {
		report(backend.Ref, backend.Field, false)
	}
	for _, backend := range c.route.Backends {
		report(backend.Ref(), backend.Field, harmless[backend.Use] != "")
	}
}

// grantFor returns one as YAML. Its name differs for each that Usher suggests, so that applying one replaces no other.
func grantFor(from, to kube.Ref) string {
	name := strings.ToLower(from.Namespace + "-" + from.Kind.Name + "s-to-" + to.Name)
	return fmt.Sprintf("{apiVersion: %s, kind: ReferenceGrant, metadata: {namespace: %q, name: %q}, "+
		"spec: {from: [{group: %s, kind: %s, namespace: %q}], to: [{group: %q, kind: %q, name: %q}]}}",
		kube.ReferenceGrants.At("v1beta1"), to.Namespace, name, from.Kind.Group, from.Kind.Name, from.Namespace,
		to.Kind.Group, to.Kind.Name, to.Name)
}
