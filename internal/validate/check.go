package validate

import (
	"errors"
	"slices"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/owner"
	"ingress-usher.io/usher/internal/policy"
)

// LookupFailed is Usher's own error, never the user's.
var LookupFailed = &finding.Rule{
	ID: "lookup-failed", Default: v1alpha1.ActionWarn, NeverDeny: true,
	Summary: "Usher could not read an object that a rule needs, so that check was skipped and the write admitted.",
	Remedy:  "Nothing is known to be wrong with the object. If this lasts, check Usher's log, its permissions and the API server.",
}

// Env is what an object is checked against.
type Env struct {
	Lookup    kube.Lookup
	Operators owner.Set
	Scope     policy.Scope
	// Settings are those for the object's class.
	Settings *policy.Settings
	Judge
}

// Judge takes findings as they are made, so that no object can pile them up.
type Judge interface {
	// Action returns what the policies make of a finding.
	Action(finding.Finding) v1alpha1.Action
	Report(finding.Finding)
	// Done reports that no further finding is wanted. Every long loop asks.
	Done() bool
}

// check is the state of the rules on one object.
type check struct {
	Env
	// byOperator is set when an operator wrote the object.
	byOperator   bool
	lookupFailed bool
}

func (c *check) report(found finding.Finding) {
	found.ByOperator = c.byOperator
	c.Report(found)
}

// failed reports whether a lookup gave no answer. One warning covers all
// failures, and there is none where files just cannot tell.
func (c *check) failed(field, what string, err error) bool {
	if err != nil && !errors.Is(err, kube.ErrUnknowable) && !c.lookupFailed {
		c.lookupFailed = true
		c.report(Failure(field, what, err))
	}
	return err != nil
}

// Failure is the finding for a lookup that gave no answer.
func Failure(field, what string, err error) finding.Finding {
	return LookupFailed.At(field, "Ingress Usher could not look up %s and skipped that check; the fault is not in this object: %v", what, err)
}

// partial reports whether the lookup sees only some files and not the cluster.
func (c *check) partial() bool {
	files, ok := c.Lookup.(interface{ Partial() bool })
	return ok && files.Partial()
}

func (c *check) denies(rule *finding.Rule) bool {
	return c.Action(finding.Finding{Rule: rule}) == v1alpha1.ActionDeny
}

func (c *check) ignores(rule *finding.Rule) bool {
	return c.Settings.Action(rule) == v1alpha1.ActionIgnore
}

// strictest returns the class under which a rule's action is the strongest, and that action.
func (c *check) strictest(rule *finding.Rule, classes []string) (class string, action v1alpha1.Action) {
	action = v1alpha1.ActionIgnore
	for _, candidate := range classes {
		if under := c.Action(finding.Finding{Rule: rule, Class: candidate}); action == v1alpha1.ActionIgnore || under == v1alpha1.ActionDeny {
			class, action = candidate, under
		}
		if action == v1alpha1.ActionDeny {
			break
		}
	}
	return class, action
}

// relate runs a check that reads other objects, and runs it again on live data
// before it denies.
func (c *check) relate(field, what string, run func(kube.Lookup) ([]finding.Finding, error)) {
	findings, err := run(c.Lookup)
	if slices.ContainsFunc(findings, func(f finding.Finding) bool { return !f.Advisory && c.denies(f.Rule) }) {
		findings, err = run(c.Lookup.Live())
	}
	c.failed(field, what, err)
	for _, found := range findings {
		c.report(found.Related())
	}
}

// routesWhere returns, by name, at most limit of the Ingresses under a key that
// match. With live set, each is read again and must still match.
func (c *check) routesWhere(key kube.RouteKey, limit int, live bool, match func(*kube.Summary) bool) ([]*kube.Summary, error) {
	routes, err := c.Lookup.Routes(key)
	var found []*kube.Summary
	for _, route := range routes {
		if len(found) == limit || err != nil {
			break
		}
		if route.Terminating || !match(route) {
			continue
		}
		if live {
			route, err = kube.Get[*kube.Summary](c.Lookup.Live(), kube.Ingresses, route.Namespace, route.Name)
			if route == nil || route.Terminating || !route.Has(key.Hash()) || !match(route) {
				continue
			}
		}
		found = append(found, route)
	}
	return found, err
}
