package mutate

import "ingress-usher.io/usher/internal/dialect"

// injectCanary translates the short form. Where it cannot, the earlier
// translation stays: without it the Ingress would take production traffic.
// Validation reports the cause.
func (m *mutation) injectCanary(held heldValues) {
	if !m.ingress.HasShortCanary() {
		return
	}
	canary, faults := dialect.ParseCanary(m.ingress)
	if len(faults) == 0 && m.dialect.HasCanaries() {
		if native, faults := m.dialect.Translate(canary); len(faults) == 0 {
			for _, annotation := range native {
				m.add(&m.next.Canary, annotation.Key, annotation.Value)
			}
			return
		}
	}
	for key, earlier := range held {
		m.add(&m.next.Canary, key, earlier.value)
	}
}
