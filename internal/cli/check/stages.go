package check

import (
	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/cli/apiserver"
	"ingress-usher.io/usher/internal/cli/edit"
	"ingress-usher.io/usher/internal/engine"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/operator"
	"ingress-usher.io/usher/internal/policy"
)

// stages are what kubectl and the API server do to one kind before the webhook sees it.
type stages interface {
	// decode fills in the subject's item, and the request's object where every write is admitted.
	decode(s *subject, request *engine.Request) error
	// update makes the request one that is applied over request.Old.
	update(s *subject) error
	// prepare returns the API server's own refusals, and fills in its defaults.
	prepare(s *subject, defaultClass string) ([]finding.Finding, error)
	// round says when the object is mutated. It sees the results of earlier rounds only.
	round(s *subject) round
}

type round int

const (
	resourceRound round = iota
	routeRound
	// A short-form canary takes the class that its primary has after mutation.
	canaryRound
	rounds
)

func stagesOf(kind kube.Kind) stages {
	switch kind {
	case kube.Ingresses:
		return ingressStages{}
	case policy.Kind:
		return ownStages{check: apiserver.CheckOwn[v1alpha1.IngressPolicy]}
	case operator.ProfileKind:
		return ownStages{check: apiserver.CheckOwn[v1alpha1.OperatorProfile]}
	case kube.HTTPRoutes, kube.GRPCRoutes, kube.TLSRoutes, kube.TCPRoutes, kube.UDPRoutes:
		return routeStages{}
	default:
		return documentStages{}
	}
}

// asManifest clears what only the API server can set in a route, though an export has it.
func (s *subject) asManifest(meta *kube.ObjectMeta) {
	meta.Namespace, meta.UID, meta.Created, meta.DeletionTimestamp, meta.ManagedFields = s.namespace, "", "", "", nil
}

// keepStored keeps the metadata that an apply leaves in a route although the manifest lacks it.
func (s *subject) keepStored() {
	meta, old := s.request.Object.(kube.Routed).RouteMeta(), s.request.Old.(kube.Routed).RouteMeta()
	meta.UID, meta.Created, meta.DeletionTimestamp = old.UID, old.Created, old.DeletionTimestamp
	s.filled = edit.Fields{}
	if len(meta.OwnerReferences) == 0 && len(old.OwnerReferences) > 0 {
		meta.OwnerReferences = old.OwnerReferences
		s.filled["metadata"] = edit.Fields{"ownerReferences": old.OwnerReferences}
	}
}

// documentStages serve any kind whose schema the CLI does not know.
type documentStages struct{}

func (d documentStages) decode(s *subject, request *engine.Request) (err error) {
	if s.item, err = s.kind.Read(s.object); err != nil {
		return err
	}
	*s.item.Head() = kube.Header{Namespace: s.namespace, Name: s.name}
	if s.handler != nil && !s.extra && !s.kind.ClusterScoped && s.kind.Group != kube.GatewayGroup {
		s.findings = append(s.findings, apiserver.CheckIdentity(s.namespace, s.name)...)
	}
	// A Service reaches the engine only as an update, so update completes those few.
	if s.kind.Custom && s.handler != nil {
		return d.complete(s, request)
	}
	return nil
}

func (d documentStages) update(s *subject) error { return d.complete(s, s.request) }

// complete gives a request the object as the API server would send it.
func (documentStages) complete(s *subject, request *engine.Request) (err error) {
	metadata := edit.Fields{"uid": nil, "deletionTimestamp": nil}
	if s.namespace != "" {
		metadata["namespace"] = s.namespace
	}
	if s.object, err = edit.Merge(s.object, edit.Fields{"metadata": metadata}); err != nil {
		return err
	}
	request.Object, err = s.decode(s.object)
	return err
}

func (documentStages) prepare(*subject, string) ([]finding.Finding, error) { return nil, nil }

func (documentStages) round(*subject) round { return resourceRound }

// ownStages serve Usher's own kinds.
type ownStages struct {
	documentStages
	check func(object []byte) ([]finding.Finding, error)
}

func (o ownStages) prepare(s *subject, _ string) ([]finding.Finding, error) { return o.check(s.object) }
