package engine

import (
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
	"ingress-usher.io/usher/internal/validate"
)

type serviceHandler struct{ documentHandler }

func (h serviceHandler) subjects(req *Request, _ lookup.Lookup) (now, old *subject, err error) {
	written, stored, err := items[*kube.Service](h.documentHandler, req)
	if stored == nil || err != nil {
		return nil, nil, err
	}
	return &subject{check: func(env validate.Env) error {
		validate.Service(env, written, stored)
		return nil
	}}, nil, nil
}
