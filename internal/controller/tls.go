package controller

import "ingress-usher.io/usher/internal/finding"

// OwnCertificates reports whether the controller takes no certificate from spec.tls, whatever the annotations.
func (c *Controller) OwnCertificates() bool { return c.ownCertificates != "" }

// RefusesTLS says why spec.tls would break an Ingress or replace its certificate, or returns "".
func (c Instance) RefusesTLS(annotations map[string]string) string {
	if c.OwnCertificates() {
		return c.Name + " " + c.ownCertificates
	}
	cause, why := "", ""
	for annotation, value := range annotations {
		if found, _ := c.mayOwn(annotation); found.refusesTLS != nil && value != "" && (cause == "" || annotation < cause) {
			if reason := found.refusesTLS(value); reason != "" {
				cause, why = annotation, finding.Plain(annotation)+" "+reason
			}
		}
	}
	return why
}

// namesCertificate is an annotation that gives the Ingress its certificate.
var namesCertificate = key{refusesTLS: func(string) string { return "gives it a certificate, which spec.tls would replace" }}

// Redirect returns the annotations that turn the HTTPS redirect of an Ingress on or off.
// Where none can, instead says what would.
func (c Instance) Redirect(on bool, annotations map[string]string) (set map[string]string, instead string) {
	if c.redirect == nil {
		return nil, ""
	}
	return c.redirect(c, on, annotations)
}
