package engine

import (
	"fmt"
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
	// Unfinished is set when checking stopped at Request.MaxFindings denials.
	Unfinished bool
	// OmittedWarnings counts those past Request.MaxFindings.
	OmittedWarnings int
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
		return e.judge(req, now, old, lookup, nil, nil)
	}
	scope, scopeErr := policy.ScopeOf(lookup, req.Namespace)
	verdict, err := e.judge(req, now, old, lookup, scope, scopeErr)
	if verdict.Denied() || scopeErr != nil {
		// The policy or the namespace's labels may have changed a moment ago to let this in.
		if live, liveErr := policy.ScopeOf(lookup.Live(), req.Namespace); liveErr == nil && (scopeErr != nil || !reflect.DeepEqual(live, scope)) {
			return e.judge(req, now, old, lookup, live, nil)
		}
	}
	if scopeErr != nil && now.guarded && !guardsAreSettled(lookup, verdict) {
		return Verdict{}, fmt.Errorf("cannot tell which hosts namespace %q may use, as its policies are not known: %w", req.Namespace, scopeErr)
	}
	return verdict, err
}

// judge runs the rules under a scope. With scopeErr set, that may lack some policies.
func (e *Engine) judge(req *Request, now, old *version, lookup kube.Lookup, scope policy.Scope, scopeErr error) (Verdict, error) {
	env := validate.Env{Lookup: lookup, Operators: e.operators, Scope: scope}
	j := &judge{actions: newActions(req, scope, now.class(scope)), policiesUnknown: scopeErr != nil}
	if old != nil {
		j.checkOld = func() *oldProblems {
			problems := newOldProblems(newActions(req, scope, old.class(scope)))
			env.Settings, env.Judge = problems.settings, problems
			// What the old object's check could not decide just does not count as old.
			_ = old.check(env)
			return problems
		}
	}
	if scopeErr != nil {
		j.Report(validate.Failure("metadata.namespace", "the policies", scopeErr))
	}
	env.Settings, env.Judge = j.settings, j
	if err := now.check(env); err != nil {
		return Verdict{}, err
	}
	if j.late || j.old != nil && j.old.late {
		return Verdict{}, ErrDeadline
	}
	j.verdict.Exempt = j.settings.Exempts(req.User, req.Groups)
	finding.Sort(j.verdict.Findings)
	return j.verdict, nil
}
