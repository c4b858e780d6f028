package validate

import (
	"errors"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
	"ingress-usher.io/usher/internal/route"
	"ingress-usher.io/usher/internal/route/gateway"
)

var gatewayNotAllowed = &finding.Rule{
	ID: "gateway-not-allowed", Default: v1alpha1.ActionDeny, Role: finding.Guard,
	Summary: "A route names a Gateway outside the policy's allowedGateways, leaves out the sectionName that the " +
		"list asks for, or asks for the default Gateways. A ListenerSet needs its Gateway to be allowed " +
		"without a sectionName.",
	Remedy: "Use a Gateway and listener that the message lists, or ask the platform team to add yours to the " +
		"IngressPolicy.",
}

func checkAllowedGateways(c *routeCheck) {
	list := c.Settings.AllowedGateways
	if list == nil {
		return
	}
	if c.route.Binding.DefaultGateways {
		c.Report(c.wrongGateway("spec.useDefaultGateways", "asking for the default Gateways", "name a parent instead"))
	}
	for i := 0; i < len(c.attachments) && !c.Done(); i++ {
		got := &c.attachments[i]
		switch {
		case got.Outcome == gateway.Indirect:
		case got.Ref.Kind == kube.ListenerSets:
			c.checkSetOfRoute(got)
		case got.Ref.Kind != kube.Gateways && got.Outcome != gateway.Misnamed:
			c.Report(c.wrongGateway(got.Ref.Field.String(), got.Ref.String(), "name such a Gateway"))
		case !list.AllowsGateway(got.Ref.Ref, got.Ref.Section):
			c.reportListener(got.Ref)
		}
	}
}

func (c *routeCheck) reportListener(ref *route.ParentRef) {
	what, fix := ref.String(), "name such a Gateway"
	for _, allowed := range c.Settings.AllowedGateways.Gateways() {
		if allowed.Namespace == ref.Namespace && allowed.Name == ref.Name {
			what, fix = "every listener of "+ref.String(), "set sectionName to "+finding.Quote(allowed.SectionName)
			break
		}
	}
	if ref.Section != "" {
		what = "listener " + finding.Quote(ref.Section) + " of " + ref.String()
	}
	found := c.wrongGateway(ref.Field.String(), what, fix).RestsOnlyOn(ref.Namespace, ref.Name, ref.Section)
	found.Grown = c.claimed().exceeded
	c.Report(found)
}

func (c *routeCheck) checkSetOfRoute(got *gateway.Attachment) {
	field := got.Ref.Field.String()
	switch {
	case got.Parent != nil:
		if !c.Settings.AllowedGateways.AllowsGateway(got.Parent.Gateway(), "") {
			what := got.Ref.String() + ", which is part of " + got.Parent.Gateway().String() + ","
			found := c.wrongGateway(field, what, "name such a Gateway")
			found.Grown = c.claimed().exceeded
			c.Report(found)
		}
	case got.Err != nil:
		if !errors.Is(got.Err, lookup.ErrUnknowable) {
			c.searchFailed(gatewayNotAllowed, field, got.Ref.String(), got.Err)
		}
	// One of the route's own namespace is checked when it is written.
	case got.Ref.Namespace != c.route.Namespace:
		what := got.Ref.String() + ", which does not exist and so may come to be part of any Gateway,"
		c.Report(c.wrongGateway(field, what, "apply the ListenerSet first").Related())
	}
}

// checkGatewayOfSet takes an old version that may be nil.
func (c *check) checkGatewayOfSet(set, old *gateway.Parent) {
	list := c.Settings.AllowedGateways
	if list == nil || set.Kind != kube.ListenerSets || list.AllowsGateway(set.Gateway(), "") {
		return
	}
	found := c.wrongGateway("spec.parentRef", "adding listeners to "+set.Gateway().String(),
		"name a Gateway that is allowed without a sectionName")
	isOld := old != nil && old.Gateway() == set.Gateway()
	if isOld {
		found.Message += " (already so before this change)"
	}
	c.Report(found.UncertainIf(isOld))
}

func (c *check) wrongGateway(field, what, fix string) finding.Finding {
	list := c.Settings.AllowedGateways
	allowed := "allows no Gateway"
	if gateways := list.Gateways(); len(gateways) > 0 {
		allowed = "allows only " + finding.ListOf(gateways, describeAllowed)
	}
	if len(list.Unmet) > 0 {
		allowed += " (the namespace has no label that fits " + finding.QuoteAll(list.Unmet) + ")"
	}
	found := gatewayNotAllowed.At(field,
		"%s is not allowed in this namespace: IngressPolicy %s %s; %s, or have the policy extended",
		what, finding.Quote(list.From), allowed, fix)
	return c.unlessLabelled(found.Keyed(what), list.ByLabel)
}

func describeAllowed(allowed v1alpha1.AllowedGateway) string {
	text := finding.Quote(allowed.Namespace + "/" + allowed.Name)
	if allowed.SectionName != "" {
		text += " with sectionName " + finding.Quote(allowed.SectionName)
	}
	return text
}
