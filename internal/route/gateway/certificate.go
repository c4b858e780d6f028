package gateway

import (
	"cmp"
	"slices"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"

	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
)

// CertificatesOf returns those of one of the parent's listeners, each with its namespace.
func (p *Parent) CertificatesOf(listener *Listener) []kube.Ref {
	refs := slices.Clone(listener.Certificates)
	for i := range refs {
		refs[i].Namespace = cmp.Or(refs[i].Namespace, p.Namespace)
	}
	return refs
}

// NamesIssuer reports whether the parent itself has cert-manager issue its certificates.
func (p *Parent) NamesIssuer() bool {
	_, hasIssuer := p.ForIssuer[cmapi.IngressIssuerNameAnnotationKey]
	_, hasClusterIssuer := p.ForIssuer[cmapi.IngressClusterIssuerNameAnnotationKey]
	return hasIssuer || hasClusterIssuer
}

// IssuerAnnotations returns those that name the parent's issuer, or nil. A ListenerSet without any has its Gateway's.
func (p *Parent) IssuerAnnotations(view lookup.Lookup) map[string]string {
	named := p
	if owner := p.Gateway(); !p.NamesIssuer() && owner != p.Ref() {
		named, _ = lookup.Get[*Parent](view, owner.Kind, owner.Namespace, owner.Name) // without it there is no issuer
	}
	if named == nil || !named.NamesIssuer() {
		return nil
	}
	return named.ForIssuer
}

// Skip is the reason for which cert-manager issues nothing for a listener.
type Skip uint8

// The reasons. The zero value says that it does issue.
const (
	// NotAsked is for a listener that ends no TLS, or that an annotation has cert-manager ignore.
	NotAsked Skip = iota + 1
	WithoutHostname
	SecretElsewhere
	NotASecret
)

// WhySkipped takes one of the parent's listeners.
func (p *Parent) WhySkipped(listener *Listener) Skip {
	ignored := kube.SplitList(p.ForIssuer[cmapi.CertificateIgnoreTLSListeners])
	refs := p.CertificatesOf(listener)
	switch {
	case len(refs) == 0 || slices.Contains(ignored, listener.Name):
		return NotAsked
	case slices.ContainsFunc(refs, func(ref kube.Ref) bool { return ref.Kind != kube.Secrets }):
		return NotASecret
	case slices.ContainsFunc(refs, func(ref kube.Ref) bool { return ref.Namespace != p.Namespace }):
		return SecretElsewhere
	case listener.Hostname == "":
		return WithoutHostname
	default:
		return 0
	}
}

// IssuedHosts returns, for each Secret that cert-manager writes for the parent, the hosts in its certificate.
func (p *Parent) IssuedHosts(view lookup.Lookup) map[string][]string {
	if p.IssuerAnnotations(view) == nil {
		return nil
	}
	hosts := map[string][]string{}
	for _, listener := range p.Listeners {
		if p.WhySkipped(listener) != 0 {
			continue
		}
		for _, ref := range listener.Certificates {
			hosts[ref.Name] = append(hosts[ref.Name], listener.Hostname)
		}
	}
	return hosts
}
