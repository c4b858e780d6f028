package engine

import (
	"maps"
	"reflect"

	"ingress-usher.io/usher/internal/kube"
)

// passes reports whether a write is admitted unchanged and unchecked: one that
// only tidies a terminating object, as removing a finalizer does. The webhook
// configuration skips the same writes to Ingresses, so they pass while Usher is down.
func (r *Request) passes() (bool, error) {
	if r.Kind == kube.Ingresses {
		now, old := r.Ingress, r.OldIngress
		if r.Operation == Delete {
			return true, nil
		}
		if now == nil {
			return false, ErrNoObject
		}
		return old != nil && old.DeletionTimestamp != "" &&
			maps.Equal(now.Annotations, old.Annotations) && reflect.DeepEqual(now.Spec, old.Spec), nil
	}
	if r.Operation != Delete && len(r.Object) == 0 {
		return false, ErrNoObject
	}
	if len(r.OldObject) == 0 {
		return r.Operation == Delete, nil
	}
	var old struct {
		Metadata kube.Meta `json:"metadata"`
	}
	err := kube.Decode(r.OldObject, &old)
	return old.Metadata.DeletionTimestamp != "", err
}
