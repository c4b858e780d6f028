package validate

import (
	"cmp"
	"fmt"
	"slices"

	cmacme "github.com/cert-manager/cert-manager/pkg/apis/acme/v1"
	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/controller"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/hostname"
	"ingress-usher.io/usher/internal/issuer"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
	"ingress-usher.io/usher/internal/route"
	"ingress-usher.io/usher/internal/route/gateway"
	"ingress-usher.io/usher/internal/secret"
)

var tlsSecretNotPermitted = &finding.Rule{
	ID: "tls-secret-not-permitted", Default: v1alpha1.ActionWarn,
	Summary: "A listener's certificate is in another namespace, and no ReferenceGrant there permits its " +
		"Gateway or ListenerSet to read it, so the listener is not served.",
	Remedy: "Have the owners of that namespace apply the ReferenceGrant that the message gives.",
}

// listenerCheck holds the rules on certificates against the listeners of a Gateway or ListenerSet.
type listenerCheck struct {
	*check
	parent *gateway.Parent
	// issued has the hosts of each Secret that cert-manager writes for the parent.
	issued map[string][]string
	// firstSecrets has, for each hostname, the first of those that it goes into.
	firstSecrets map[string]string
	// askers has the other parents of the namespace, under each Secret that cert-manager writes for them.
	askers map[string][]asker
}

// asker is a parent that has a certificate issued for some hosts.
type asker struct {
	ref   kube.Ref
	hosts []string
}

func (c *check) checkListenerCertificates(parent *gateway.Parent) {
	l := &listenerCheck{
		check: c, parent: parent, issued: parent.IssuedHosts(c.Lookup), firstSecrets: map[string]string{},
	}
	conflicts := issuerConflicts(parent.ForIssuer)
	for _, found := range conflicts {
		c.Report(found.UncertainIf(true))
	}
	if len(conflicts) == 0 && parent.NamesIssuer() {
		c.checkIssuerExists(parent.ForIssuer, parent.Namespace)
		l.checkIssuerHasListener()
	}
	for i := 0; i < len(parent.Listeners) && !c.Done(); i++ {
		l.checkListener(parent.Listeners[i], fmt.Sprintf("spec.listeners[%d]", i))
	}
}

// checkIssuerHasListener leaves alone a Gateway whose ListenerSets can inherit its issuer.
func (l *listenerCheck) checkIssuerHasListener() {
	_, key := issuer.Named(l.parent.ForIssuer, l.parent.Namespace)
	endsTLS := slices.ContainsFunc(l.parent.Listeners, func(each *gateway.Listener) bool {
		return len(each.Certificates) > 0
	})
	if key != "" && !endsTLS && l.parent.Sets.From == gatewayv1.NamespacesFromNone {
		l.Report(tlsEntrySkipped.At(finding.AnnotationField(key),
			"cert-manager issues nothing, as no listener has certificateRefs; add an HTTPS listener, "+
				"or remove the annotation"))
	}
}

func (l *listenerCheck) checkListener(listener *gateway.Listener, field string) {
	refs, skip := l.parent.CertificatesOf(listener), l.parent.WhySkipped(listener)
	if l.parent.NamesIssuer() && !l.areThere(refs) {
		l.reportSkip(skip, field)
	}
	isIssued := skip == 0 && l.issued != nil
	if isIssued {
		l.checkIssued(listener, field)
	}
	for i, ref := range refs {
		refField := fmt.Sprintf("%s.tls.certificateRefs[%d]", field, i)
		if ref.Namespace != l.parent.Namespace {
			l.checkPermitted(ref, refField+".namespace")
		}
		if ref.Kind != kube.Secrets || ref.Namespace == l.parent.Namespace && l.issued[ref.Name] != nil {
			continue
		}
		wanted := route.SecretRef{
			Namespace: ref.Namespace, Name: ref.Name, Keys: controller.TLSKeys,
			Field: route.Literal(refField + ".name"),
		}
		sources := l.checkSecret(wanted)
		if len(refs) == 1 && len(sources) == 1 && sources[0].Certificate != nil {
			l.checkCertificateCovers(sources[0], listener.Hostname, field+".hostname")
		}
	}
}

// areThere reports whether each certificate is known to be made in another way than for its own listener.
func (l *listenerCheck) areThere(refs []kube.Ref) bool {
	return !slices.ContainsFunc(refs, func(ref kube.Ref) bool {
		isIssued := ref.Namespace == l.parent.Namespace && l.issued[ref.Name] != nil
		return !isIssued && (l.Files == nil || len(l.Files.Secrets().Find(ref.Namespace, ref.Name)) == 0)
	})
}

func (l *listenerCheck) reportSkip(skip gateway.Skip, field string) {
	const orIgnore = ", or list the listener in the annotation " + cmapi.CertificateIgnoreTLSListeners
	switch skip {
	case gateway.WithoutHostname:
		l.Report(tlsEntrySkipped.At(field, "cert-manager skips a listener without a hostname; give it one"+orIgnore).
			RestsOnlyOn())
	case gateway.SecretElsewhere:
		l.Report(tlsEntrySkipped.At(field+".tls.certificateRefs",
			"cert-manager skips a listener whose Secret is in another namespace; remove that namespace"+orIgnore))
	case gateway.NotASecret:
		l.Report(tlsEntrySkipped.At(field+".tls.certificateRefs",
			"cert-manager skips a listener whose certificate is no Secret; name a Secret"+orIgnore))
	}
}

func (l *listenerCheck) checkIssued(listener *gateway.Listener, field string) {
	parent, host, name := l.parent, listener.Hostname, listener.Certificates[0].Name
	if ref, key := issuer.Named(parent.IssuerAnnotations(l.Lookup), parent.Namespace); key != "" {
		added := parent.Ref()
		if kube.IsTrue(parent.ForIssuer[cmacme.ACMECertificateHTTP01ParentRefFallback]) {
			added = parent.Gateway()
		}
		asked := order{issuer: ref, namespace: parent.Namespace, labels: parent.Labels, parent: &added}
		l.checkSolver(asked, host, func() string { return field + ".hostname" })
	}
	nameField := field + ".tls.certificateRefs[0].name"
	if first := l.firstSecrets[host]; first != "" && first != name {
		l.Report(tlsCertificateDuplicate.At(nameField,
			"host %s already has a certificate in Secret %s, and a second uses up the issuer's rate limits; "+
				"name that one", finding.Quote(host), finding.Quote(first)))
	}
	l.firstSecrets[host] = cmp.Or(l.firstSecrets[host], name)
	if other := l.otherAsker(name, host); other != "" {
		l.Report(tlsSecretShared.At(nameField,
			"%s asks cert-manager for Secret %s too, without %s, and only one of the two gets its hosts in; "+
				"use another Secret", other, finding.Quote(name), finding.Quote(host)).Keyed(name + " " + host).
			RestsOn(host).Related())
	}
}

// otherAsker names another object that has a Secret issued without a host, or returns "".
func (l *listenerCheck) otherAsker(name, host string) string {
	for _, other := range l.askersOf(name) {
		if !hostname.Certifies(other.hosts, host) {
			return other.ref.String()
		}
	}
	lacksHost := func(other *route.Summary) bool {
		has := func(name string) bool { return other.Has(route.Key{Index: route.ByCertificate, Scope: name}.Hash()) }
		return !has(host) && !has(hostname.WildcardOver(host))
	}
	key := route.Key{Index: route.BySecret, Scope: l.parent.Namespace, Value: name}
	// Without an answer there is just no warning.
	if ingresses, _ := l.routesWhere(kube.Ingresses, key, 1, false, lacksHost); len(ingresses) > 0 {
		return competitor{Summary: ingresses[0]}.String()
	}
	return ""
}

// askersOf reads the namespace's other parents once, however many listeners ask.
func (l *listenerCheck) askersOf(secretName string) []asker {
	if l.askers != nil {
		return l.askers[secretName]
	}
	l.askers = map[string][]asker{}
	for _, other := range l.parentsIn(l.parent.Namespace) {
		if other.Ref() == l.parent.Ref() {
			continue
		}
		for name, hosts := range other.IssuedHosts(l.Lookup) {
			l.askers[name] = append(l.askers[name], asker{other.Ref(), hosts})
		}
	}
	return l.askers[secretName]
}

// parentsIn returns the Gateways and ListenerSets of a namespace, as far as they can be read.
func (c *check) parentsIn(namespace string) []*gateway.Parent {
	gateways, _ := lookup.List[*gateway.Parent](c.Lookup, kube.Gateways, namespace)
	sets, _ := lookup.List[*gateway.Parent](c.Lookup, kube.ListenerSets, namespace)
	return append(gateways, sets...)
}

// checkCertificateCovers lets a listener for many hosts have a certificate for only some of them.
func (l *listenerCheck) checkCertificateCovers(source *secret.Source, host, field string) {
	names := source.Certificate.Hosts
	isBelow := func(name string) bool { return hostname.Covers(host, name) }
	if len(names) > 0 && !hostname.Certifies(names, host) && !slices.ContainsFunc(names, isBelow) {
		l.Report(tlsHostMismatch.At(field, "%s is for %s, and not valid for %s; add that to its dnsNames",
			source.By, finding.QuoteAll(names), finding.Quote(host)).RestsOn(names...).Related())
	}
}

func (l *listenerCheck) checkPermitted(certificate kube.Ref, field string) {
	from := l.parent.Ref()
	granted, err := l.isGranted(from, certificate)
	if !granted && !l.failed(field, "the ReferenceGrants of namespace "+finding.Quote(certificate.Namespace), err) {
		l.Report(tlsSecretNotPermitted.At(field,
			"no ReferenceGrant lets this %s read %s, so the listener is not served; its owners can apply %s",
			from.Kind.Name, certificate, grantFor(from, certificate)).
			RestsOn(certificate.Name, from.Namespace).Related())
	}
}
