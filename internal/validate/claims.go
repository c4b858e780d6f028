package validate

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"ingress-usher.io/usher/internal/kube"
)

// claims are what the old Ingress took for itself. A guard's finding is forgiven
// on an update only while the new Ingress takes no more.
type claims struct {
	// widened is set when all of it reaches further: another class serves it, or a canary has become a primary.
	widened             bool
	rules, aliases, tls sets.Set[string]
	// paths says for each path whether it covers more than one exact match.
	paths map[kube.RouteKey]bool
}

// claimed returns the old Ingress's claims, which on CREATE are none.
func (c *ingressCheck) claimed() *claims {
	if c.earlier != nil {
		return c.earlier
	}
	if c.earlier = (&claims{}); c.old == nil {
		return c.earlier
	}
	old := kube.RouteOf(c.old)
	was, is := old.Classes(), c.route.Classes()
	moved := len(was) > 0 && (len(is) == 0 || slices.ContainsFunc(is, func(class string) bool { return !slices.Contains(was, class) }))
	*c.earlier = claims{
		widened: moved || old.Canary && !c.route.Canary,
		rules:   sets.New(old.Hosts...), aliases: sets.New[string](), tls: tlsHosts(c.old), paths: map[kube.RouteKey]bool{},
	}
	for _, alias := range old.Aliases {
		c.earlier.aliases.Insert(alias.Name)
	}
	for i := range old.Paths {
		key := old.Paths[i].Key()
		c.earlier.paths[key] = c.earlier.paths[key] || old.Paths[i].Type != networkingv1.PathTypeExact
	}
	return c.earlier
}

func (c *claims) coverPath(path *kube.Path) bool {
	broad, had := c.paths[path.Key()]
	return !c.widened && had && (broad || path.Type == networkingv1.PathTypeExact)
}

func (c *claims) coverAlias(host string) bool { return !c.widened && c.aliases.Has(host) }

func tlsHosts(ingress *kube.Ingress) sets.Set[string] {
	hosts := sets.New[string]()
	for _, tls := range ingress.Spec.TLS {
		hosts.Insert(tls.Hosts...)
	}
	return hosts
}
