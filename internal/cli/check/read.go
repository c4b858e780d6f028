package check

import (
	"cmp"
	"errors"
	"slices"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/cli/apiserver"
	"ingress-usher.io/usher/internal/cli/manifest"
	"ingress-usher.io/usher/internal/engine"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/validate"
)

// read decodes a manifest, and words the request that would create it.
func (r *Run) read(source *manifest.Object, extra bool) *subject {
	s := &subject{source: source, extra: extra, name: source.Name, object: source.JSON}
	if source.Kind == "" && source.HasBody {
		s.err = errors.New("kind is missing")
		return s
	}
	if source.APIVersion == "" && !source.HasBody {
		return s
	}
	if s.kind, s.findings = apiserver.Identify(r.types, source.APIVersion, source.Kind); s.kind == nil {
		return s
	}
	if !s.kind.ClusterScoped {
		s.namespace = cmp.Or(source.Namespace, r.options.Namespace)
	}
	s.handler = r.options.Engine.Handler(s.kind.Kind)
	if r.crds[s.kind.Kind] != nil {
		s.err = r.applyCRD(s)
	}
	admitted := s.handler != nil && (!extra || s.kind.Group == v1alpha1.Group)
	if !admitted {
		// The verdict is not about these, though lookups make the best of them.
		for _, f := range s.findings {
			s.notes = append(s.notes, note{f.Field, f.Field + ": " + f.Message})
		}
		s.findings = nil
	}
	request := &engine.Request{Kind: s.kind.Kind, Operation: engine.Create, Horizon: validate.WholeRelease, Namespace: s.namespace, Name: s.name}
	if s.err == nil {
		s.err = stagesOf(s.kind.Kind).decode(s, request)
		// The CRD has refused the wrong type by now, which is a verdict.
		if s.refused = s.err != nil && r.crds[s.kind.Kind] != nil && slices.ContainsFunc(s.findings, isFatal); s.refused {
			s.err, s.item = nil, nil
			return s
		}
	}
	if s.err == nil && admitted {
		s.request = request
	}
	if s.err != nil || s.name == "" {
		s.item = nil
	}
	return s
}

// index makes the subjects' items visible to lookups. Of two definitions of one
// object the later by file name and position counts, as under kubectl apply -f.
func (r *Run) index() {
	type key struct {
		kind            kube.Kind
		namespace, name string
	}
	winners := make(map[key]*subject, len(r.subjects))
	for _, s := range r.subjects {
		if s.kind != nil && (s.err != nil || s.refused) {
			r.lookup.MarkUnreadable(s.kind.Kind, s.namespace, s.name)
		}
		if s.item == nil {
			continue
		}
		id := key{s.kind.Kind, s.namespace, s.name}
		winner, loser := s, winners[id]
		if loser != nil && precedes(winner, loser) {
			winner, loser = loser, winner
		}
		if winners[id] = winner; loser == nil {
			continue
		}
		loser.item = nil
		if !slices.Equal(loser.source.JSON, winner.source.JSON) {
			loser.notes = append(loser.notes, note{"metadata.name", "is defined again in " + winner.source.File() + "; other objects are checked against that"})
		}
	}
	r.publish(func(*kube.Type) bool { return true })
}

// precedes lets --policy override the bundle. Within one file the subjects are already in order.
func precedes(s, earlier *subject) bool {
	if s.extra != earlier.extra {
		return earlier.extra
	}
	return s.source.File() < earlier.source.File()
}

// publish replaces the items of some kinds with the subjects' current ones.
func (r *Run) publish(chosen func(*kube.Type) bool) {
	items := map[kube.Kind][]kube.Item{}
	for _, s := range r.subjects {
		if s.item != nil && chosen(s.kind) {
			items[s.kind.Kind] = append(items[s.kind.Kind], s.item)
		}
	}
	for kind, ofKind := range items {
		r.lookup.Files.Replace(kind, ofKind)
	}
}
