package validate

import (
	"slices"
	"sync"

	"ingress-usher.io/usher/internal/controller"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
	"ingress-usher.io/usher/internal/operator"
	"ingress-usher.io/usher/internal/route"
	"ingress-usher.io/usher/internal/route/gateway"
)

// routeCheck is what the rules read of a route of any kind.
type routeCheck struct {
	check
	// written is the route as it was read. route is the same as it will be served: without the hosts
	// that its controller does not read, and with those that it gets from its listeners.
	written, route *route.Route
	// old is nil on CREATE. Few writes need the old route, so it is read on demand.
	old func() *route.Route
	// readOld is the same as it was read.
	readOld func() *route.Route
	// stored is what can be had of the old route without reading it.
	stored Old
	// writer is nil unless an operator wrote the route.
	writer *operator.Writer

	// controller is the unknown one for a route without classes.
	controller controller.Instance
	// controllerErr is set when the controller is a guess from the class name.
	controllerErr error
	// guarded is the controller for which the route's hosts are read.
	guarded controller.Instance

	// attachments has one entry for each parent.
	attachments []gateway.Attachment
	// inherited says where a route without hostnames gets each host from.
	inherited map[string]origin

	// Each of these is nil until a rule asks for it.
	earlierClaims *claims
	granted       map[kube.Ref]bool
	competitors   []kube.Kind
	around        *neighbourhood

	// undecided is set when the route can be neither admitted nor refused.
	undecided error
}

// Old is the stored version of a route. The zero value is that of a CREATE.
type Old struct {
	Annotations map[string]string
	Class       string
	Read        func() *route.Route
}

// Route checks a route as mutation has left it. An error means that it can be neither admitted nor refused.
func Route(env Env, written *route.Route, old Old, writer *operator.Writer) error {
	c := newRouteCheck(env, written, old.Read)
	c.writer, c.stored = writer, old
	for _, each := range routeRules {
		if written.Uses(each.needs) && !c.Done() {
			each.check(c)
		}
	}
	return c.undecided
}

func newRouteCheck(env Env, written *route.Route, readOld func() *route.Route) *routeCheck {
	c := &routeCheck{
		check: check{Env: env}, written: written, readOld: readOld,
		controller: controller.Unknown(), guarded: controller.Unknown(),
	}
	asServed := c.serveByClass
	if written.Uses(route.Parents) {
		asServed = c.attach()
	} else {
		c.findController()
		c.route = asServed(written)
	}
	if readOld != nil {
		c.old = sync.OnceValue(func() *route.Route { return asServed(readOld()) })
	}
	return c
}

func (c *routeCheck) findController() {
	c.controller, c.controllerErr = c.Settings.ControllerOfRoute(c.Lookup, c.written)
	// With two classes, a guard cannot count on either.
	if len(c.written.Attachments) <= 1 {
		c.guarded = c.trusted(c.controller)
	}
}

// serveByClass returns a version of the route as its controller will serve it.
func (c *routeCheck) serveByClass(version *route.Route) *route.Route {
	served := version.For(c.guarded.Readers())
	served.Canary = served.Uses(route.Annotations) && c.controller.IsCanary(served.Annotations)
	return served
}

// controllerUnder returns the controller that would serve the route under a class.
func (c *routeCheck) controllerUnder(class string) controller.Instance {
	if class == c.route.Class() {
		return c.controller
	}
	return c.controllerOf(class)
}

// guardClasses returns those whose policies bind the route. With none, all do.
func (c *routeCheck) guardClasses() []string {
	switch {
	case c.route.ServedBy != 0:
		return c.classesOfController()
	case c.route.Uses(route.Classes):
		return c.route.Classes()
	default:
		return []string{""} // the policies that name no class
	}
}

// classesOfController is for a controller's own kind, which is served beside the Ingresses of its classes.
func (c *routeCheck) classesOfController() []string {
	classes := c.Scope.Classes()
	if own := c.route.Class(); own != "" && slices.Contains(classes, own) {
		return []string{own}
	}
	return slices.DeleteFunc(classes, func(class string) bool {
		return class != "" && !c.trusted(c.controllerOf(class)).MayServe(c.route.Family)
	})
}

// changesClass reports whether an update moves the route to another class.
func (c *routeCheck) changesClass() bool {
	return c.old != nil && c.route.Uses(route.Classes) && c.stored.Class != c.route.Class()
}

// isCopy reports whether Usher's annotations on the route are inherited, and mean nothing.
func (c *routeCheck) isCopy() bool { return c.writer != nil && c.writer.Copy }

// checkForOperators asks each operator what the Ingress would do to it.
func checkForOperators(c *routeCheck) {
	switching := sync.OnceValue(func() bool { return c.old != nil && c.awaitsService() })
	for _, each := range c.Operators {
		if each.CheckIngress != nil {
			c.relate("metadata.name", "the operators' resources", func(view lookup.Lookup) ([]finding.Finding, error) {
				return each.CheckIngress(c.route, switching,
					operator.View{Lookup: view, ControllerOf: c.controllerUnder})
			})
		}
	}
}
