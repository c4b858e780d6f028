// Package controller knows what each ingress controller makes of an Ingress.
// Each is a value in one table, and all that is known of it is in the files that start with its name.
package controller

import (
	"iter"
	"slices"
	"strconv"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/route"
)

// Each controller's bit. Those with aliases come first, as a summary keeps eight bits of an alias's readers.
const (
	byNginx route.Readers = 1 << iota
	byTraefikNginx
	byHAProxyIngress
	byALB
	byKong
	byAppGateway
	byTraefik
	bySkipper
	byGCE
	byF5
	byHAProxyTech
	byAppGatewayForContainers
	byTailscale
	// ByOpenShift serves OpenShift's Routes.
	ByOpenShift

	byNginxFamily = byNginx | byTraefikNginx
	// ByTraefikCRD are those that may be the Traefik which serves an IngressRoute.
	ByTraefikCRD = byTraefik | byTraefikNginx
)

// Controller is one ingress controller. The zero value of each field is what the Ingress API says.
type Controller struct {
	Type v1alpha1.ControllerType
	// Name is what messages call it.
	Name string
	is   route.Readers

	// names are its values of IngressClass.spec.controller.
	names []string
	// renamed, if set, recognises the names that users give it with a flag.
	renamed func(name string) bool
	// classes are the class names that it comes with, and word how it shows in others.
	classes []string
	word    string
	// wordIsShared is set where controllers that are not in the table use that word too.
	wordIsShared bool
	// alsoServedBy are the controllers that can take over its controller name.
	alsoServedBy route.Readers
	// prefixIsFlag is set where a flag can give it any other annotation prefix.
	prefixIsFlag bool
	// withPrefixReads are the controllers whose annotations it also reads where a policy gives a prefix.
	withPrefixReads route.Readers
	dialect

	// read adds to a route what the controller's annotations say, apart from aliases.
	read func(*route.Route)
	// faults finds the annotations that are wrong together, or for this route.
	faults func(Instance, *route.Route) iter.Seq[Fault]
	// pathFaults finds the paths that it refuses or cannot rewrite.
	pathFaults func(Instance, *route.Route) iter.Seq2[*route.Match, string]
	// skips, if set, returns what makes it skip a whole route, and the flag that would stop that.
	skips func(Instance, *route.Route) Skip
	// pathInjects is set where it pastes text into its configuration. It returns the fix for
	// a path that would end its place there, or "".
	pathInjects func(path string) string
	// splitsPathAtSpace is set where it takes what follows a space in a path for the name of a backend.
	splitsPathAtSpace bool

	// ServesClassless is set where it also takes the Ingresses that name no class.
	ServesClassless bool
	// mayServeClassless is set where that depends on how it was installed.
	mayServeClassless bool
	// NeedsClassAnnotation is set where it ignores spec.ingressClassName.
	NeedsClassAnnotation bool
	// WholeHosts is set where it gives a host to one Ingress, whatever the paths.
	WholeHosts bool
	// SharesHostAs says how several can have that host all the same, and sharesHost whether two do.
	SharesHostAs string
	sharesHost   func(a, b *route.Traits) bool
	// ownAddress is set where each Ingress has a load balancer of its own.
	ownAddress bool
	// sharesAddress, if set, can settle ShareAddress. It is asked for an instance of any controller.
	sharesAddress func(c Instance, a, b *route.Traits) (shares, settled bool)
	// PathDetails are those that set a path apart from an equal one.
	PathDetails route.Detail
	// KeepsTypesApart is set where an exact path is no duplicate of a prefix, nor a route with TLS of one without.
	KeepsTypesApart bool
	// Apart says how two Ingresses can share a host and a path, other than as a canary.
	Apart string

	// ownCertificates says where certificates come from, if not from the Secrets in spec.tls.
	ownCertificates string
	// TLSNeedsSecret is set where an entry without secretName stalls it.
	TLSNeedsSecret bool
	// TLSNeedsRule is set where a certificate serves only the hosts that rules name.
	TLSNeedsRule bool
	// TLSNamesDevice is set where the TLS host names a machine, and need not be in any rule.
	TLSNamesDevice bool
	// rejectsTLS, if set, says why a route gets its TLS from another and must have none of its own, or returns "".
	rejectsTLS func(*route.Traits) string
	// redirectExample are the annotations that its redirect needs beside it.
	redirectExample map[string]string
	// redirect returns what Instance.Redirect does.
	redirect func(c Instance, on bool, annotations map[string]string) (set map[string]string, instead string)
	// redirectsByDefault is set where a host with TLS is redirected unless an annotation says otherwise.
	redirectsByDefault bool

	// routesTargetPort is set where a backend may name the Service's targetPort.
	routesTargetPort bool
	// ListedPortsOnly is set where even an ExternalName Service must list the backend's port.
	ListedPortsOnly bool
	// ExternalNameFlag is the flag without which it skips a path that leads to an ExternalName Service, or "".
	ExternalNameFlag string
	// ServicesOnly is set where it skips a path of an Ingress that has a resource backend.
	ServicesOnly bool
	// doubtsPlaceholder, if set, says why a backend may or may not be used.
	// It is asked for an instance of any controller.
	doubtsPlaceholder func(Instance, *route.Backend) string
	// marks, if set, reads the annotations of a Service.
	marks func(annotations map[string]string) kube.Marks
	// needsNodePort, if set, says why the Service must have a node port, or returns "".
	needsNodePort func(annotations map[string]string, service kube.Marks) string

	// canaries is nil where annotations cannot make a canary.
	canaries *canaries
	// ReadsNginxCanaries is set where ingress-nginx's own canary annotations may have effect.
	ReadsNginxCanaries bool
	// MergesCanaries is set where a canary is merged into its primary's upstream, which needs
	// paths in every rule and a backend of its own.
	MergesCanaries bool
}

// other stands for any controller that is not in the table. Some read ingress-nginx's annotations.
var other = &Controller{
	Type: v1alpha1.ControllerOther, Name: "the controller", is: route.AnyReader, ReadsNginxCanaries: true,
	PathDetails: route.SomeRequests,
	redirect: noRedirect("Usher does not know this controller; set controller.type in the IngressPolicy, " +
		"or its own annotation as a default"),
}

var table = []*Controller{
	nginx, traefikNginx, haproxyIngress, alb, kong, appGateway, traefik, skipper, gce, f5, haproxyTech,
	appGatewayForContainers, tailscale,
}

// Types returns the values of a policy's controller.type.
func Types() []v1alpha1.ControllerType {
	types := make([]v1alpha1.ControllerType, 0, len(table)+1)
	for _, controller := range table {
		types = append(types, controller.Type)
	}
	return append(types, other.Type)
}

// Known is false for a controller that is not in the table.
func (c *Controller) Known() bool { return c.is != route.AnyReader }

// IgnoresClassless reports whether, with its defaults, it is known to ignore an Ingress that names no class.
func (c *Controller) IgnoresClassless() bool {
	return c.Known() && !c.ServesClassless && !c.mayServeClassless
}

// Among reports whether the controller is one of these, or may be.
func (c *Controller) Among(readers route.Readers) bool { return c.is&readers != 0 }

// switches returns a redirect that is turned on and off with these annotations.
func switches(keys ...string) func(Instance, bool, map[string]string) (map[string]string, string) {
	return func(_ Instance, on bool, _ map[string]string) (map[string]string, string) {
		set := make(map[string]string, len(keys))
		for _, key := range keys {
			set[key] = strconv.FormatBool(on)
		}
		return set, ""
	}
}

// noRedirect is for a controller on which no annotation alone makes one. unless
// are the annotations with which an Ingress sees to it in the controller's own way.
func noRedirect(instead string, unless ...string) func(Instance, bool, map[string]string) (map[string]string, string) {
	return func(_ Instance, on bool, annotations map[string]string) (map[string]string, string) {
		if !on || slices.ContainsFunc(unless, func(key string) bool { return annotations[key] != "" }) {
			return nil, ""
		}
		return nil, instead
	}
}
