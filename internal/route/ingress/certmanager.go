package ingress

import (
	"strings"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"

	"ingress-usher.io/usher/internal/kube"
)

const tlsACMEAnnotation = "kubernetes.io/tls-acme"

// IssuerAnnotations are the keys that tell cert-manager which issuer to use.
func IssuerAnnotations() [5]string {
	return [...]string{
		cmapi.IngressClusterIssuerNameAnnotationKey, cmapi.IngressIssuerNameAnnotationKey,
		cmapi.IssuerKindAnnotationKey, cmapi.IssuerGroupAnnotationKey, tlsACMEAnnotation,
	}
}

// NamesIssuer reports whether any issuer annotation is in effect.
func NamesIssuer(annotations map[string]string) bool {
	for _, key := range IssuerAnnotations() {
		if value, ok := annotations[key]; ok && (key != tlsACMEAnnotation || kube.IsTrue(value)) {
			return true
		}
	}
	return false
}

// isSolver recognises the path to cert-manager's solver, whose Service comes and goes out of step with it.
func isSolver(path, service string) bool {
	return strings.HasPrefix(path, "/.well-known/acme-challenge/") && strings.HasPrefix(service, "cm-acme-http-solver-")
}
