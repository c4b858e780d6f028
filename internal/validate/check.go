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
}

// check collects the findings on one object.
type check struct {
	Env
	findings []finding.Finding
}

func (c *check) report(found finding.Finding) { c.findings = append(c.findings, found) }

// failed reports whether a lookup gave no answer. One warning covers all
// failures, and there is none where files just cannot tell.
func (c *check) failed(field, what string, err error) bool {
	if err != nil && !errors.Is(err, kube.ErrUnknowable) &&
		!slices.ContainsFunc(c.findings, func(f finding.Finding) bool { return f.Rule == LookupFailed }) {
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
	return c.Settings.Action(rule) == v1alpha1.ActionDeny
}

func (c *check) ignores(rule *finding.Rule) bool {
	return c.Settings.Action(rule) == v1alpha1.ActionIgnore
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
func (c *check) routesWhere(key kube.RouteKey, limit int, live bool, match func(*kube.Route) bool) ([]*kube.Route, error) {
	routes, err := c.Lookup.Routes(key)
	var found []*kube.Route
	for _, route := range routes {
		if len(found) == limit || err != nil {
			break
		}
		if route.Terminating || !match(route) {
			continue
		}
		if live {
			route, err = kube.Get[*kube.Route](c.Lookup.Live(), kube.Ingresses, route.Namespace, route.Name)
			if route == nil || route.Terminating || !route.Has(key) || !match(route) {
				continue
			}
		}
		found = append(found, route)
	}
	return found, err
}
