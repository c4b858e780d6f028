package engine

import (
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
	"ingress-usher.io/usher/internal/operator"
	"ingress-usher.io/usher/internal/validate"
)

type profileHandler struct {
	documentHandler
	engine *Engine
}

func (h profileHandler) subjects(req *Request, _ lookup.Lookup) (now, old *subject, err error) {
	written, stored, err := items[*operator.Profile](h.documentHandler, req)
	return h.subject(written), h.subject(stored), err
}

func (h profileHandler) subject(profile *operator.Profile) *subject {
	if profile == nil {
		return nil
	}
	return subjectWith(validate.Profile(profile, h.engine.builtIn(profile.Kind)))
}

func (e *Engine) builtIn(kind kube.Kind) bool {
	t := e.Types().Of(kind)
	return t != nil && !t.ByProfile
}

// UseProfiles lets rules look up the resources of these profiles, and of no
// others. A profile cannot take the place of a built-in kind. Calls must not overlap.
func (e *Engine) UseProfiles(profiles operator.Profiles) {
	wanted := map[kube.Kind]*operator.Profile{}
	for _, profile := range profiles {
		if !e.builtIn(profile.Kind) {
			wanted[profile.Kind] = profile
		}
	}
	for kind := range e.profiles {
		if wanted[kind] == nil {
			e.Remove(kind)
		}
	}
	for kind, profile := range wanted {
		if e.profiles[kind] != profile {
			e.Add(profile.Type(), nil)
		}
	}
	e.profiles = wanted
}
