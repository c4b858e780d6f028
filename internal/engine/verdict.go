package engine

import (
	"cmp"
	"reflect"
	"slices"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/policy"
	"ingress-usher.io/usher/internal/validate"
)

// Verdict is the result of validation.
type Verdict struct {
	// Findings are sorted, and each has the action Deny or Warn.
	Findings []finding.Finding
	// Exempt is set when the policy lets this user skip validation.
	Exempt bool
}

// Denied reports whether the write is refused.
func (v Verdict) Denied() bool { return slices.ContainsFunc(v.Findings, isDenial) }

func isDenial(found finding.Finding) bool { return found.Action == v1alpha1.ActionDeny }

// Validate judges a write whose object has been mutated. An error means that no
// decision was reached.
func (e *Engine) Validate(req *Request, lookup kube.Lookup) (Verdict, error) {
	if skip, err := req.passes(); skip || err != nil {
		return Verdict{}, err
	}
	now, old, err := e.versions(req)
	if now == nil || err != nil {
		return Verdict{}, err
	}
	if req.Kind.ClusterScoped {
		return e.judge(req, now, old, lookup, nil)
	}
	scope, scopeErr := policy.ScopeOf(lookup, req.Namespace)
	verdict, err := e.judge(req, now, old, lookup, scope)
	if verdict.Denied() {
		// The policy or the namespace's labels may have changed a moment ago to let this in.
		if live, liveErr := policy.ScopeOf(lookup.Live(), req.Namespace); liveErr == nil && !reflect.DeepEqual(live, scope) {
			scopeErr = nil
			verdict, err = e.judge(req, now, old, lookup, live)
		}
	}
	if scopeErr != nil {
		verdict.withoutPolicy(scopeErr)
	}
	return verdict, err
}

// withoutPolicy admits a write that a policy which could not be read might allow.
func (v *Verdict) withoutPolicy(err error) {
	v.Findings = append(v.Findings, validate.Failure("metadata.namespace", "the policies", err))
	for i := range v.Findings {
		if !v.Findings[i].Mandatory {
			v.Findings[i].Action = v1alpha1.ActionWarn
		}
	}
	finding.Sort(v.Findings)
}

func (e *Engine) judge(req *Request, now, old *version, lookup kube.Lookup, scope policy.Scope) (Verdict, error) {
	env := validate.Env{Lookup: lookup, Operators: e.operators, Scope: scope, Settings: scope.For(now.class(scope))}
	findings, err := now.check(env)
	if err != nil {
		return Verdict{}, err
	}
	settings := env.Settings
	verdict := Verdict{Exempt: settings.Exempts(req.User, req.Groups)}
	for _, found := range findings {
		if found.Action = actionOf(found, settings, verdict.Exempt); found.Action != v1alpha1.ActionIgnore {
			verdict.Findings = append(verdict.Findings, found)
		}
	}
	if verdict.Denied() && old != nil {
		env.Settings = scope.For(old.class(scope))
		// What the old object's check could not decide just does not count as old.
		earlier, _ := old.check(env)
		verdict.forgive(earlier)
	}
	if req.DryRun && settings.ServerDryRun != v1alpha1.DryRunDeny {
		verdict.soften(func(f finding.Finding) bool { return f.Relational },
			" (dry run: a real apply would be refused, unless it is preceded by the objects that resolve this)")
	}
	finding.Sort(verdict.Findings)
	return verdict, nil
}

func actionOf(found finding.Finding, settings *policy.Settings, exempt bool) v1alpha1.Action {
	action := cmp.Or(found.Action, settings.Action(found.Rule))
	switch {
	case found.Mandatory:
		return v1alpha1.ActionDeny
	case exempt:
		return v1alpha1.ActionIgnore
	case found.Advisory && action == v1alpha1.ActionDeny:
		return v1alpha1.ActionWarn
	default:
		return action
	}
}

// forgive lets an update keep the problems that the object already had, so that
// a broken object can always be repaired, relabelled or rolled back.
func (v *Verdict) forgive(earlier []finding.Finding) {
	type problem struct {
		rule *finding.Rule
		key  string
	}
	known := make(map[problem]bool, len(earlier))
	for _, found := range earlier {
		known[problem{found.Rule, found.Key}] = true
	}
	v.soften(func(f finding.Finding) bool { return known[problem{f.Rule, f.Key}] }, " (already so before this change)")
}

func (v *Verdict) soften(applies func(finding.Finding) bool, note string) {
	for i, found := range v.Findings {
		if isDenial(found) && applies(found) {
			v.Findings[i].Action = v1alpha1.ActionWarn
			v.Findings[i].Message += note
		}
	}
}
