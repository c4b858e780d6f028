package validate

import (
	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/controller"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/policy"
	"ingress-usher.io/usher/internal/route"
)

var configInjection = &finding.Rule{
	ID: "config-injection", Default: v1alpha1.ActionDeny, Role: finding.Guard,
	Summary: "A path or an annotation holds text that the controller would paste into its configuration as a rule " +
		"or directive of its own, which can take any host. Traefik's router.pathmatcher must be one of its three " +
		"matchers.",
	Remedy: "Write the value as the message says.",
}

func checkInjections(c *routeCheck) {
	classes := c.route.Classes()
	for found := range c.controller.Injections(c.route, c.mayServe(classes)) {
		if c.Done() {
			return
		}
		refusal := c.injected(found, found.Field.String(), classes)
		refusal.Grown = c.claimed().exceeded
		c.Report(refusal)
	}
}

func (c *check) injected(found controller.Injection, field string, classes []string) finding.Finding {
	refusal := configInjection.At(field, "%s pastes %s into its configuration, where it could take any host; %s",
		found.By, finding.Quote(found.Text), found.Fix).Keyed(found.Key + "=" + found.Text)
	refusal.Class, _ = c.strictest(configInjection, c.orAllClasses(classes))
	return refusal
}

// mayServe returns the controllers that may take an Ingress with these classes. A policy's controller.type
// is not enough here: it may hold for every class, while a tenant names that of another controller.
func (c *check) mayServe(classes []string) route.Readers {
	if len(classes) != 1 {
		return route.AnyReader
	}
	serving := c.controllerOf(classes[0])
	if serving.Basis != controller.Configured {
		return c.trusted(serving).Readers()
	}
	// On an error the controller is a guess, which is not trusted.
	named, _ := (&policy.Settings{}).ControllerFor(c.Lookup, classes[0], false)
	return serving.Readers() | c.trusted(named).Readers()
}
