package traffic

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"ingress-usher.io/usher/internal/controller"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
)

// A controller serves some routes only if it runs with a flag. Usher cannot
// see the flags, so it answers with the route, and with a doubt that names the flag.

// skipDoubt returns "" unless the rule is served only with a flag.
func (r *Rule) skipDoubt() string {
	if r.skip != (controller.Skip{}) {
		return r.wordSkip(r.skip)
	}
	if r.controller.ExternalNameFlag == "" || r.Lacks == nil {
		return ""
	}
	for _, backend := range r.backends {
		if r.isExternalName(backend) {
			cause := "the ExternalName " + backend.Ref.String()
			return r.wordSkip(controller.Skip{Cause: cause, Flag: r.controller.ExternalNameFlag})
		}
	}
	return ""
}

func (m *member) isExternalName(backend Backend) bool {
	if backend.Written == nil {
		return false
	}
	// A Service that cannot be read is taken to be an ordinary one.
	service, _ := lookup.Get[*kube.Service](m.View, kube.Services, backend.Namespace, backend.Name)
	return service != nil && service.Type == corev1.ServiceTypeExternalName
}

func (m *member) wordSkip(skip controller.Skip) string {
	return m.controller.Name + " skips " + m.Ref().String() + " because of " + skip.Cause +
		", unless it runs with " + skip.Flag
}

// doubtSkippedCanary is for a canary that may be skipped, which would leave its share to the primary.
func (r *Rule) doubtSkippedCanary() {
	if r.canary == nil || r.canary.source.skip == (controller.Skip{}) {
		return
	}
	doubt := r.canary.source.wordSkip(r.canary.source.skip)
	r.unread += doubt
	r.addDoubt(func(*Request) string { return doubt })
}

// hasSkippedResource reports whether the rule has a resource backend, and its controller takes only Services.
func (r *Rule) hasSkippedResource() bool {
	isResource := func(backend Backend) bool { return backend.Written == nil }
	return r.controller.ServicesOnly && slices.ContainsFunc(r.backends, isResource)
}

// needsFlagAlone reports whether no route takes the request unless the controller has a flag.
func (a *Answer) needsFlagAlone() bool { return a.needsFlag && len(a.losers) == 0 }
