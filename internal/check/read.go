package check

import (
	"cmp"
	"errors"
	"slices"

	"ingress-usher.io/usher/internal/apiserver"
	"ingress-usher.io/usher/internal/edit"
	"ingress-usher.io/usher/internal/engine"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/manifest"
	"ingress-usher.io/usher/internal/policy"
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
	if s.kind, s.findings = apiserver.Identify(r.kinds, source.APIVersion, source.Kind); s.kind == nil {
		return s
	}
	if !s.kind.ClusterScoped {
		s.namespace = cmp.Or(source.Namespace, r.options.Namespace)
	}
	admitted := r.options.Engine.Admits(s.kind) && (!extra || s.kind == policy.Kind)
	if !admitted {
		// The verdict is not about these, though lookups make the best of them.
		for _, f := range s.findings {
			s.notes = append(s.notes, note{f.Field, f.Field + ": " + f.Message})
		}
		s.findings = nil
	}
	request := &engine.Request{Kind: s.kind, Operation: engine.Create, Namespace: s.namespace, Name: s.name}
	if s.kind == kube.Ingresses {
		s.err = s.readIngress(request)
	} else {
		s.err = s.readOther(request)
		if admitted && !s.kind.ClusterScoped {
			s.findings = append(s.findings, apiserver.CheckIdentity(s.namespace, s.name)...)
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

func (s *subject) readIngress(request *engine.Request) (err error) {
	if s.converted() {
		if s.object, err = apiserver.ConvertIngress(s.object); err != nil {
			return err
		}
	}
	ingress := &kube.Ingress{}
	if err := kube.Decode(s.object, ingress); err != nil {
		return err
	}
	// An export from a cluster has fields that only the API server can set.
	ingress.Namespace, ingress.UID, ingress.DeletionTimestamp, ingress.ManagedFields = s.namespace, "", "", nil
	request.Ingress, s.item = ingress, kube.RouteOf(ingress).Summary()
	return nil
}

func (s *subject) readOther(request *engine.Request) (err error) {
	if s.item, err = s.kind.Read(s.object); err != nil {
		return err
	}
	// A Service reaches the engine only as an update, so prepare completes those few.
	if s.kind.Custom {
		if err := s.complete(request); err != nil {
			return err
		}
	}
	*s.item.Head() = kube.Header{Namespace: s.namespace, Name: s.name}
	return nil
}

// complete gives a request the object's JSON as the API server would send it.
func (s *subject) complete(request *engine.Request) (err error) {
	metadata := edit.Fields{"uid": nil, "deletionTimestamp": nil}
	if s.namespace != "" {
		metadata["namespace"] = s.namespace
	}
	s.object, err = edit.Merge(s.object, edit.Fields{"metadata": metadata})
	request.Object = s.object
	return err
}

// index makes the subjects' items visible to lookups. Of two definitions of one
// object the later by file name and position counts, as under kubectl apply -f.
func (r *Run) index() {
	type key struct {
		kind            *kube.Kind
		namespace, name string
	}
	winners := make(map[key]*subject, len(r.subjects))
	for _, s := range r.subjects {
		if s.kind != nil && s.err != nil {
			r.lookup.MarkUnreadable(s.kind, s.namespace, s.name)
		}
		if s.item == nil {
			continue
		}
		id := key{s.kind, s.namespace, s.name}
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
	r.publish(r.kinds...)
}

// precedes lets --policy override the bundle. Within one file the subjects are already in order.
func precedes(s, earlier *subject) bool {
	if s.extra != earlier.extra {
		return earlier.extra
	}
	return s.source.File() < earlier.source.File()
}

// publish replaces the items of some kinds with the subjects' current ones.
func (r *Run) publish(kinds ...*kube.Kind) {
	items := map[*kube.Kind][]kube.Item{}
	for _, s := range r.subjects {
		if s.item != nil {
			items[s.kind] = append(items[s.kind], s.item)
		}
	}
	for _, kind := range kinds {
		r.lookup.Files.Replace(kind, items[kind])
	}
}
