// Package dialect knows what each ingress controller means by a canary, a
// redirect and an address.
package dialect

import (
	"cmp"
	"strconv"
	"strings"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/kube"
)

// NginxPrefix is ingress-nginx's default annotation prefix.
const NginxPrefix = "nginx.ingress.kubernetes.io"

// Dialect is one ingress controller's way with annotations.
type Dialect struct {
	Type v1alpha1.ControllerType
	// Prefix is that of the nginx annotations.
	Prefix string
}

// Detect picks the dialect from the policy, else from the IngressClass (which
// may be nil), else from the class name. An IngressClass of an unknown
// controller is believed over its name: other controllers are often installed
// under the class "nginx".
func Detect(configured v1alpha1.Controller, className string, class *kube.Class) Dialect {
	dialect := Dialect{Type: configured.Type, Prefix: cmp.Or(configured.AnnotationPrefix, NginxPrefix)}
	switch {
	case dialect.Type != "":
	case class == nil:
		dialect.Type = byWords(className)
	case strings.HasPrefix(class.Controller, "nginx.org/"):
		dialect.Type = v1alpha1.ControllerOther // F5's controller shares no annotation with ingress-nginx
	default:
		dialect.Type = byWords(class.Controller)
	}
	return dialect
}

func byWords(name string) v1alpha1.ControllerType {
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '-' || r == '.' || r == '/' }) {
		switch word {
		case "nginx":
			return v1alpha1.ControllerNginx
		case "skipper":
			return v1alpha1.ControllerSkipper
		case "traefik":
			return v1alpha1.ControllerTraefik
		case "alb":
			return v1alpha1.ControllerALB
		case "gce":
			return v1alpha1.ControllerGCE
		}
	}
	return v1alpha1.ControllerOther
}

// Nginx returns the key of an nginx annotation.
func (d Dialect) Nginx(name string) string { return d.Prefix + "/" + name }

// Redirect returns the annotation that turns the HTTPS redirect on or off. The
// key is empty where a redirect takes more than an annotation.
func (d Dialect) Redirect(on bool) (key, value string) {
	switch d.Type {
	case v1alpha1.ControllerNginx:
		key = d.Nginx("ssl-redirect")
	case v1alpha1.ControllerSkipper:
		key = "zalando.org/skipper-ingress-redirect"
	}
	return key, strconv.FormatBool(on)
}

// ReadsTLSSecrets is false for ALB, whose certificates live in AWS.
func (d Dialect) ReadsTLSSecrets() bool { return d.Type != v1alpha1.ControllerALB }

// ShareAddress reports whether two Ingresses of this class sit behind one load balancer.
func (d Dialect) ShareAddress(a, b *kube.Traits) bool {
	switch d.Type {
	case v1alpha1.ControllerGCE:
		return false
	case v1alpha1.ControllerALB:
		return a.ALBGroup != "" && a.ALBGroup == b.ALBGroup
	default:
		return true
	}
}
