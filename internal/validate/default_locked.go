package validate

import (
	"maps"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/controller"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/policy"
	"ingress-usher.io/usher/internal/route"
	"ingress-usher.io/usher/internal/route/ingress"
)

var defaultLocked = &finding.Rule{
	ID: "default-locked", Default: v1alpha1.ActionDeny, Role: finding.Guard,
	Summary: "An Ingress overrides or lacks a default annotation that a policy locks, or with locked TLS serves a host without the policy's issuer or Secret and its redirect. That holds for an operator's Ingress too, but not for cert-manager's solver.",
	Remedy:  "Leave the annotation and spec.tls out, so that the default applies. In an operator's resource, set the policy's value.",
}

func checkLocks(c *ingressCheck) {
	c.underEach(c.route.Classes(), func(class string, settings *policy.Settings, report func(finding.Finding)) {
		list := settings.LockedAnnotations
		if list == nil || c.isSolver() {
			return
		}
		findOverridden(settings, c.route.Annotations, finding.AnnotationField, report)
		for _, key := range list.Patterns {
			value, isDefault := settings.Annotations[key]
			if _, present := c.route.Annotations[key]; isDefault && !present {
				report(defaultLocked.At(finding.AnnotationField(key), "IngressPolicy %s locks this annotation, and the Ingress lacks it; set it to %s",
					finding.Quote(list.From), finding.Quote(value)).Keyed(key))
			}
		}
		if tls := settings.InjectedTLS(); tls != nil && settings.LockedTLS {
			c.findUnlockedTLS(settings, c.controllerUnder(class), report)
		}
	})
}

// findOverridden also takes a key in another case, which some controllers read as the same.
func findOverridden(settings *policy.Settings, annotations map[string]string, field func(key string) string, report func(finding.Finding)) {
	if settings.LockedAnnotations == nil {
		return
	}
	for _, locked := range settings.LockedAnnotations.Patterns {
		want, isDefault := settings.Annotations[locked]
		for key, value := range annotations {
			if isDefault && value != want && strings.EqualFold(key, locked) {
				report(defaultLocked.At(field(key), "IngressPolicy %s locks this annotation at %s; remove it, so that the default applies",
					finding.Quote(settings.LockedAnnotations.From), finding.Quote(want)).Keyed(key + "=" + value))
			}
		}
	}
}

// isSolver goes by what the Ingress serves, which is only ACME tokens, since anyone can type an owner reference.
func (c *ingressCheck) isSolver() bool {
	return len(c.route.Matches) > 0 && c.ingress.Spec.DefaultBackend == nil && !slices.ContainsFunc(c.route.Matches, func(match route.Match) bool {
		return !controller.IsSolver(match.Path, match.Service) || match.Type == networkingv1.PathTypePrefix || strings.ContainsAny(match.Path, `*?+|()[]{}\^$`)
	})
}

func (c *ingressCheck) findUnlockedTLS(settings *policy.Settings, serving controller.Instance, report func(finding.Finding)) {
	tls, by, trusted := settings.InjectedTLS(), finding.Quote(settings.LockedAnnotations.From), c.trusted(serving)
	if c.route.Canary && trusted.MergesCanaries || c.route.Part == route.Minion && trusted.WholeHosts {
		return // it has the TLS of its primary or master
	}
	if c.route.Annotations[v1alpha1.AnnotationTLS] == "false" {
		report(defaultLocked.At(finding.AnnotationField(v1alpha1.AnnotationTLS), "IngressPolicy %s locks TLS, so it cannot be switched off; remove the annotation", by))
		return
	}
	if !trusted.OwnCertificates() {
		if bare := c.hostsWithout(tls); len(bare) > 0 {
			for _, host := range bare {
				report(defaultLocked.At("spec.tls", "IngressPolicy %s locks TLS, and %s; %s", by, lacksTLS(host), c.fixForTLS(tls)).Keyed("tls " + host))
			}
			return
		}
	}
	if tls.Redirect != nil && *tls.Redirect {
		redirect, _ := serving.Redirect(true, c.route.Annotations)
		for key, want := range redirect {
			if value := c.route.Annotations[key]; value != want {
				report(defaultLocked.At(finding.AnnotationField(key), "IngressPolicy %s locks TLS with its redirect, which needs %s here; leave the annotation out, or set that",
					by, finding.Quote(want)).Keyed(key + "=" + value))
			}
		}
	}
}

func lacksTLS(host string) string {
	if host == "" {
		return "a route for every host can have no certificate"
	}
	return "host " + finding.Quote(host) + " is served without the policy's"
}

func (c *ingressCheck) fixForTLS(tls *v1alpha1.TLS) string {
	switch {
	case c.writer == nil:
		return "give each rule a host, and leave out spec.tls and any annotation that names an issuer or a certificate"
	case tls.IssuerRef != nil:
		return "have the operator set spec.tls with the issuer " + finding.Quote(tls.IssuerRef.Name)
	default:
		return "have the operator set spec.tls with the Secret " + finding.Quote(tls.SecretName)
	}
}

// hostsWithout returns, each once, the served hosts that the policy's TLS does not cover.
func (c *ingressCheck) hostsWithout(tls *v1alpha1.TLS) []string {
	named := map[string]string{}
	for _, key := range ingress.IssuerAnnotations() {
		if value, present := c.route.Annotations[key]; present {
			named[key] = value
		}
	}
	covered := sets.New[string]()
	for _, entry := range c.ingress.Spec.TLS {
		if !c.Done() && c.isLockedSecret(tls, entry.SecretName, named) {
			covered.Insert(entry.Hosts...)
		}
	}
	var bare []string
	for _, host := range c.route.Hosts {
		_, parent, _ := strings.Cut(host.Name, ".")
		if (host.Claim == route.Rule || host.Claim == route.Fallback) && !covered.HasAny(host.Name, "*."+parent) {
			bare, covered[host.Name] = append(bare, host.Name), sets.Empty{}
		}
	}
	return bare
}

// isLockedSecret takes the issuer annotations that the Ingress has.
func (c *ingressCheck) isLockedSecret(tls *v1alpha1.TLS, secret string, named map[string]string) bool {
	switch {
	case tls.IssuerRef == nil:
		return secret == tls.SecretName && len(named) == 0
	case len(named) > 0:
		return secret != "" && maps.Equal(named, maps.Collect(ingress.IssuerOf(tls.IssuerRef)))
	default:
		// A copy, such as Flagger's, shares the certificate of its source.
		others, _ := c.Lookup.Routes(c.route.Kind, route.Key{Index: route.BySecret, Scope: c.route.Namespace, Value: secret})
		return slices.ContainsFunc(others, func(other *route.Summary) bool { return !c.route.Is(other) })
	}
}
