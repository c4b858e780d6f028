package mutate

import (
	"slices"

	"ingress-usher.io/usher/internal/kube"
)

// heldValue is a value that Usher added on an earlier write.
type heldValue struct {
	value string
	// removed is set when this request deletes it on purpose.
	removed bool
}

type heldValues map[string]heldValue

func (m *mutation) takeBackAnnotations(recorded sums) heldValues {
	var old map[string]string
	if m.old != nil {
		old = m.old.Annotations
	}
	return takeBack(recorded, m.ingress.Annotations, old, m.claimsAnnotation, m.edits())
}

func (m *mutation) takeBackLabels() heldValues {
	var old map[string]string
	if m.old != nil {
		old = m.old.Labels
	}
	// Server-side apply drops the whole map with the user's last label.
	return takeBack(m.held.Labels, m.ingress.Labels, old, m.claimsLabel, m.edits() && len(m.ingress.Labels) > 0)
}

// takeBack deletes from current the values that are still Usher's, and returns
// them together with those that the request has dropped.
func takeBack(recorded sums, current, old map[string]string, claimed func(key string) bool, edit bool) heldValues {
	if len(recorded) == 0 {
		return nil
	}
	held := make(heldValues, len(recorded))
	for key, sum := range recorded {
		if value, present := current[key]; present {
			if checksum(value) == sum && !claimed(key) {
				held[key] = heldValue{value: value}
				delete(current, key)
			}
		} else if value, had := old[key]; had && checksum(value) == sum {
			held[key] = heldValue{value: value, removed: edit}
		}
	}
	return held
}

// A user who applies the very value that Usher injected has taken it over too,
// which only the applied manifest shows.

func (m *mutation) claimsAnnotation(key string) bool {
	return m.manifest != nil && lists(m.manifest.Metadata.Annotations, key, m.ingress.Annotations[key]) ||
		m.appliedServerSide("metadata", "annotations", key)
}

func (m *mutation) claimsLabel(key string) bool {
	return m.manifest != nil && lists(m.manifest.Metadata.Labels.value, key, m.ingress.Labels[key]) ||
		m.appliedServerSide("metadata", "labels", key)
}

func lists(applied map[string]string, key, value string) bool {
	got, ok := applied[key]
	return ok && got == value
}

func (m *mutation) appliedServerSide(path ...string) bool {
	return slices.ContainsFunc(m.ingress.ManagedFields, func(manager kube.FieldManager) bool {
		return manager.Operation == "Apply" && manager.Owns(path...)
	})
}

// add sets an annotation unless it is set already, and notes it in a part of the record.
func (m *mutation) add(into *sums, key, value string) {
	if _, set := m.ingress.Annotations[key]; !set {
		m.ingress.Annotations[key] = value
		into.add(key, value)
	}
}
