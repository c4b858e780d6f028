package engine

import (
	"cmp"

	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/owner"
	"ingress-usher.io/usher/internal/policy"
	"ingress-usher.io/usher/internal/validate"
)

// version is the new or the old object of a write, ready to be checked.
type version struct {
	class func(policy.Scope) string
	check func(validate.Env) error
	// guarded is set where a guard applies.
	guarded bool
}

func classless(policy.Scope) string { return "" }

// versions returns the new object and, on UPDATE, the old one. now is nil when there is nothing to check.
func (e *Engine) versions(req *Request) (now, old *version, err error) {
	switch {
	case req.Kind == kube.Ingresses:
		// The old Ingress is checked as an update of itself: as it stands, not as if it were new.
		return ingressVersion(req.Ingress, req.OldIngress), ingressVersion(req.OldIngress, req.OldIngress), nil
	case req.Kind == kube.Services:
		service, oldService, err := readBoth[*kube.Service](req)
		if err != nil || oldService == nil {
			return nil, nil, err
		}
		return &version{classless, func(env validate.Env) error {
			validate.Service(env, service, oldService)
			return nil
		}, false}, nil, nil
	case req.Kind == policy.Kind:
		written, oldPolicy, err := readBoth[*policy.Policy](req)
		return policyVersion(written), policyVersion(oldPolicy), err
	case e.operators.Of(req.Kind) != nil:
		cr, oldCR, err := readBoth[*owner.CR](req)
		return resourceVersion(req.Kind, cr, oldCR), resourceVersion(req.Kind, oldCR, nil), err
	default:
		return nil, nil, nil
	}
}

func readBoth[T kube.Item](req *Request) (now, old T, err error) {
	now, err = kube.Read[T](req.Kind, req.Object)
	old, oldErr := kube.Read[T](req.Kind, req.OldObject)
	return now, old, cmp.Or(err, oldErr)
}

func ingressVersion(ingress, old *kube.Ingress) *version {
	if ingress == nil {
		return nil
	}
	return &version{
		func(policy.Scope) string { return ingress.Class() },
		func(env validate.Env) error { return validate.Ingress(env, ingress, old) },
		true,
	}
}

func policyVersion(written *policy.Policy) *version {
	if written == nil {
		return nil
	}
	return &version{classless, func(env validate.Env) error {
		for _, found := range validate.Policy(&written.Spec) {
			env.Report(found)
		}
		return nil
	}, false}
}

func resourceVersion(kind *kube.Kind, cr, old *owner.CR) *version {
	if cr == nil && old == nil {
		return nil
	}
	return &version{
		func(scope policy.Scope) string { return validate.ResourceClass(cmp.Or(cr, old), scope) },
		func(env validate.Env) error {
			validate.Resource(env, kind, cr, old)
			return nil
		},
		cr != nil,
	}
}
