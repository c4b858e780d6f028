package engine

import (
	"ingress-usher.io/usher/internal/lookup"
	"ingress-usher.io/usher/internal/policy"
	"ingress-usher.io/usher/internal/validate"
)

type policyHandler struct{ documentHandler }

func (h policyHandler) subjects(req *Request, _ lookup.Lookup) (now, old *subject, err error) {
	written, stored, err := items[*policy.Policy](h.documentHandler, req)
	return policySubject(written), policySubject(stored), err
}

func policySubject(written *policy.Policy) *subject {
	if written == nil {
		return nil
	}
	return &subject{check: func(env validate.Env) error {
		validate.Policy(env, written)
		return nil
	}}
}
