package validate

import (
	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/route"
)

var tlsCertificateDuplicate = &finding.Rule{
	ID: "tls-certificate-duplicate", Default: v1alpha1.ActionWarn,
	Summary: "A certificate is already issued for this host, for another Ingress at the same address or another " +
		"listener of the same parent. Only one is served, and both count against the issuer's rate limits.",
	Remedy: "Keep the issuer annotation on one Ingress. Give the others a spec.tls of their own that names its " +
		"Secret, or from another namespace only the host.",
}

func checkCertificates(c *routeCheck) {
	if len(c.route.IssuedSecrets) == 0 || c.ignores(tlsCertificateDuplicate) {
		return
	}
	for _, secret := range c.route.IssuedSecrets {
		sameSecret := route.Key{Index: route.BySecret, Scope: c.route.Namespace, Value: secret.Name}.Hash()
		for i := 0; i < len(secret.Hosts) && !c.Done(); i++ {
			others, err := c.routesWhere(c.route.Kind, route.Key{Index: route.ByCertificate, Scope: secret.Hosts[i]}, 1,
				c.denies(tlsCertificateDuplicate), func(other *route.Summary) bool {
					// tls-secret-shared is for two that name one Secret.
					return !other.Has(sameSecret) && !c.route.Is(other) && other.Class() == c.route.Class() &&
						c.controller.ShareAddress(&c.route.Traits, &other.Traits)
				})
			if !c.failed(secret.Field.String(), "the other Ingresses", err) && len(others) > 0 {
				fix := "write spec.tls here with that Ingress's secretName, and no issuer annotation"
				if others[0].Namespace != c.route.Namespace {
					fix = "write spec.tls here with only the host, and no issuer annotation"
				}
				c.Report(tlsCertificateDuplicate.At(secret.Field.String(),
					"host %s already has a certificate from Ingress %s/%s, and a second uses up the issuer's rate "+
						"limits; %s",
					finding.Quote(secret.Hosts[i]), others[0].Namespace, others[0].Name, fix).Keyed(secret.Hosts[i]).
					RestsOn(secret.Hosts[i]).Related().Paired(others[0].Namespace, others[0].Name))
				break
			}
		}
	}
}
