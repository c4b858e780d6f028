// Package controller knows what each ingress controller makes of an Ingress.
// Each is a value in one table, and all that is known of it is in its own file.
package controller

import (
	"cmp"
	"strconv"
	"strings"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/route"
)

// Controller is one ingress controller. The zero value of each field is what the Ingress API says.
type Controller struct {
	Type v1alpha1.ControllerType
	// word is how its name shows in a class or a controller name.
	word string
	// notUnder is a prefix of controller names that have the word but are not this one.
	notUnder string

	// read adds to a route what the controller's annotations say.
	read func(*route.Route)
	// redirectKey returns the annotation that turns the HTTPS redirect on or off.
	redirectKey func(Instance) string
	// canaries is nil where annotations cannot make a canary.
	canaries *canaries
	// ReadsNginxCanaries is set where ingress-nginx's own canary annotations may have effect.
	ReadsNginxCanaries bool
	// OwnCertificates is set where spec.tls names no Secret that the controller reads.
	OwnCertificates bool
	// separate reports whether two routes of one class have a load balancer each.
	separate func(a, b *route.Traits) bool
}

// other stands for any controller that is not in the table. Some read ingress-nginx's annotations.
var other = &Controller{Type: v1alpha1.ControllerOther, ReadsNginxCanaries: true}

var table = []*Controller{nginx, skipper, traefik, alb, gce, other}

// Types returns the values of a policy's controller.type.
func Types() []v1alpha1.ControllerType {
	types := make([]v1alpha1.ControllerType, len(table))
	for i, controller := range table {
		types[i] = controller.Type
	}
	return types
}

// ReadAnnotations adds to a route what any controller's annotations say. A stored
// route cannot be read for its own controller alone, since that can change under it.
func ReadAnnotations(r *route.Route) {
	r.Canary = HasShortCanary(r.Annotations)
	for _, controller := range table {
		if controller.read != nil {
			controller.read(r)
		}
	}
}

// Instance is a controller as it is set up for one class.
type Instance struct {
	*Controller
	// Prefix is that of ingress-nginx's annotations.
	Prefix string
}

// Detect picks the controller from the policy, else from the IngressClass (which
// may be nil), else from the class name. An IngressClass of an unknown
// controller is believed over its name: other controllers are often installed
// under the class "nginx".
func Detect(configured v1alpha1.Controller, className string, class *kube.Class) Instance {
	instance := Instance{other, cmp.Or(configured.AnnotationPrefix, NginxPrefix)}
	switch {
	case configured.Type != "":
		for _, controller := range table {
			if controller.Type == configured.Type {
				instance.Controller = controller
			}
		}
	case class == nil:
		instance.Controller = named(className)
	default:
		instance.Controller = named(class.Controller)
	}
	return instance
}

func named(name string) *Controller {
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '-' || r == '.' || r == '/' }) {
		for _, controller := range table {
			if controller.word == word && (controller.notUnder == "" || !strings.HasPrefix(name, controller.notUnder)) {
				return controller
			}
		}
	}
	return other
}

// Known is false for a controller that is not in the table.
func (c *Controller) Known() bool { return c != other }

// Redirect returns the annotation that turns the HTTPS redirect on or off. The
// key is empty where a redirect takes more than an annotation.
func (c Instance) Redirect(on bool) (key, value string) {
	if c.redirectKey != nil {
		key = c.redirectKey(c)
	}
	return key, strconv.FormatBool(on)
}

// ShareAddress reports whether two routes of one class sit behind one load balancer.
func (c *Controller) ShareAddress(a, b *route.Traits) bool {
	return c.separate == nil || !c.separate(a, b)
}
