package controller

import "testing"

func TestTraefikAnnotation(t *testing.T) {
	const prefix = "traefik.ingress.kubernetes.io/"
	for name, each := range map[string]struct {
		annotations map[string]string
		key, value  string
	}{
		"none":       {annotations: map[string]string{prefix + "router.tls": "true"}},
		"lower case": {map[string]string{prefix + "router.priority": "1"}, prefix + "router.priority", "1"},
		"mixed case": {map[string]string{prefix + "Router.Priority": "1"}, prefix + "Router.Priority", "1"},
		"the prefix must be in lower case": {
			annotations: map[string]string{"Traefik.ingress.kubernetes.io/router.priority": "1"},
		},
		"the spelling that sorts last wins": {
			map[string]string{
				prefix + "ROUTER.PRIORITY": "1", prefix + "router.Priority": "2", prefix + "Router.priority": "3",
			},
			prefix + "router.Priority", "2",
		},
	} {
		t.Run(name, func(t *testing.T) {
			key, value := TraefikAnnotation(each.annotations, "router.priority")
			if key != each.key || value != each.value {
				t.Errorf("got %q: %q, want %q: %q", key, value, each.key, each.value)
			}
		})
	}
}
