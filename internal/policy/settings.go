package policy

import (
	"cmp"
	"maps"
	"slices"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/dialect"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
)

// Settings are the layered policies. An empty field means Usher's default. Maps
// and lists are shared with the policies and must not be changed.
type Settings struct {
	LastApplied  v1alpha1.LastApplied
	Controller   v1alpha1.Controller
	TLS          *v1alpha1.TLS
	Annotations  map[string]string
	Labels       map[string]string
	OnUpdate     v1alpha1.OnUpdate
	Owners       v1alpha1.Owners
	Enforcement  v1alpha1.Enforcement
	Rules        map[string]v1alpha1.Action
	ServerDryRun v1alpha1.DryRunAction
	Exempt       v1alpha1.Exempt

	// AllowedHosts is nil where every host is allowed.
	AllowedHosts *HostList
}

// layerUnder fills in what no stronger policy has set.
func (s *Settings) layerUnder(policy *Policy) {
	spec := &policy.Spec
	s.LastApplied = cmp.Or(s.LastApplied, spec.LastApplied)
	s.TLS = cmp.Or(s.TLS, spec.TLS)
	s.OnUpdate = cmp.Or(s.OnUpdate, spec.OnUpdate)
	s.Owners = cmp.Or(s.Owners, spec.Owners)
	s.Enforcement = cmp.Or(s.Enforcement, spec.Enforcement)
	s.ServerDryRun = cmp.Or(s.ServerDryRun, spec.ServerDryRun)
	s.AllowedHosts = cmp.Or(s.AllowedHosts, policy.allowedHosts)
	s.Annotations = merge(s.Annotations, policy.annotations)
	s.Labels = merge(s.Labels, policy.labels)
	s.Rules = merge(s.Rules, spec.Rules)
	if spec.Controller != nil {
		s.Controller.Type = cmp.Or(s.Controller.Type, spec.Controller.Type)
		s.Controller.AnnotationPrefix = cmp.Or(s.Controller.AnnotationPrefix, spec.Controller.AnnotationPrefix)
	}
	if spec.Exempt != nil && s.Exempt.Users == nil {
		s.Exempt.Users = spec.Exempt.Users
	}
	if spec.Exempt != nil && s.Exempt.Groups == nil {
		s.Exempt.Groups = spec.Exempt.Groups
	}
}

func merge[V ~string](strong, weak map[string]V) map[string]V {
	if len(weak) == 0 {
		return strong
	}
	if len(strong) == 0 {
		return weak
	}
	merged := maps.Clone(weak)
	maps.Copy(merged, strong)
	return merged
}

// Action returns what the policy makes of a rule's findings.
func (s *Settings) Action(rule *finding.Rule) v1alpha1.Action {
	action := cmp.Or(s.Rules[rule.ID], rule.Default)
	if action == v1alpha1.ActionDeny && (rule.NeverDeny || s.Enforcement == v1alpha1.EnforcementWarn) {
		return v1alpha1.ActionWarn
	}
	return action
}

// Exempts reports whether a user skips validation.
func (s *Settings) Exempts(user string, groups []string) bool {
	return user != "" && slices.Contains(s.Exempt.Users, user) ||
		slices.ContainsFunc(groups, func(group string) bool { return slices.Contains(s.Exempt.Groups, group) })
}

// InjectedTLS returns the TLS to inject, or nil when there is none.
func (s *Settings) InjectedTLS() *v1alpha1.TLS {
	if s.TLS == nil || s.TLS.IssuerRef == nil && s.TLS.SecretName == "" {
		return nil
	}
	return s.TLS
}

// DialectOf returns the dialect of an Ingress. Mutation and validation must agree on it.
func (s *Settings) DialectOf(lookup kube.Lookup, ingress *kube.Ingress) (dialect.Dialect, error) {
	return s.Dialect(lookup, ingress.Class(), ingress.Spec.IngressClassName != nil || ingress.HasShortCanary())
}

// Dialect returns the dialect of a class. An IngressClass that the cache lacks
// is read live only if expected is true, since a class given as an annotation
// often has none. On an error the dialect is a guess from the name.
func (s *Settings) Dialect(lookup kube.Lookup, className string, expected bool) (dialect.Dialect, error) {
	var class *kube.Class
	var err error
	switch {
	case s.Controller.Type != "" || className == "":
	case expected:
		class, err = kube.Find[*kube.Class](lookup, kube.IngressClasses, "", className)
	default:
		class, err = kube.Get[*kube.Class](lookup, kube.IngressClasses, "", className)
	}
	return dialect.Detect(s.Controller, className, class), err
}
