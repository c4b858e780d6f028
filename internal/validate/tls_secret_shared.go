package validate

import (
	"fmt"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
)

var tlsSecretShared = &finding.Rule{
	ID: "tls-secret-shared", Default: v1alpha1.ActionWarn,
	Summary: "Two Ingresses, or two entries of one, ask cert-manager for the same Secret. It serves only the first Ingress, and skips an Ingress that repeats a Secret.",
	Remedy:  "Give each its own secretName, or keep the issuer annotation on one Ingress that lists all hosts.",
}

func checkTLSSecrets(c *ingressCheck) {
	firstEntry := map[string]int{}
	for _, issued := range c.route.IssuedSecrets {
		if c.Done() {
			return
		}
		secret := issued.Name
		field := func() string { return fmt.Sprintf("spec.tls[%d].secretName", firstEntry[secret]) }
		if _, seen := firstEntry[secret]; seen {
			c.report(tlsSecretShared.At(field(), "Secret %s is named by two entries, so cert-manager skips this Ingress; merge the entries", finding.Quote(secret)))
			continue
		}
		firstEntry[secret] = issued.Entry
		others, err := c.routesWhere(kube.RouteKey{Index: kube.BySecret, Scope: c.route.Namespace, Value: secret}, 1, c.denies(tlsSecretShared),
			func(other *kube.Summary) bool { return !other.Same(&c.route.Header) })
		if !c.failed("spec.tls", "the other Ingresses", err) && len(others) > 0 {
			c.report(tlsSecretShared.At(field(), "Ingress %s asks cert-manager for Secret %s too, and only one of the two gets its hosts in; use another secretName",
				finding.Quote(others[0].Name), finding.Quote(secret)).Keyed(secret).Related())
		}
	}
}
