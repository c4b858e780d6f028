package mutate

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	networkingv1 "k8s.io/api/networking/v1"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/kube"
)

// manifest is a last-applied annotation, read for the keys that it has. To
// kubectl a key counts even when its value is null.
type manifest struct {
	Metadata struct {
		Annotations map[string]string      `json:"annotations"`
		Labels      key[map[string]string] `json:"labels"`
		Finalizers  key[[]string]          `json:"finalizers"`
		Owners      key[[]struct {
			UID                string       `json:"uid"`
			Controller         kube.Present `json:"controller"`
			BlockOwnerDeletion kube.Present `json:"blockOwnerDeletion"`
		}] `json:"ownerReferences"`
	} `json:"metadata"`
	Spec struct {
		Class          key[string]                    `json:"ingressClassName"`
		TLS            key[[]networkingv1.IngressTLS] `json:"tls"`
		Rules          kube.Present                   `json:"rules"`
		DefaultBackend key[struct {
			Service key[struct {
				Port struct {
					Name   kube.Present `json:"name"`
					Number kube.Present `json:"number"`
				} `json:"port"`
			}] `json:"service"`
			Resource key[struct {
				APIGroup kube.Present `json:"apiGroup"`
			}] `json:"resource"`
		}] `json:"defaultBackend"`
	} `json:"spec"`
}

// key notes that a key exists, and reads its value.
type key[T any] struct {
	present kube.Present
	value   T
}

func (k *key[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	k.present = true
	return json.UnmarshalDecode(decoder, &k.value)
}

func parseManifest(text string) *manifest {
	var parsed manifest
	if kube.Decode([]byte(text), &parsed) != nil {
		return nil
	}
	return &parsed
}

// appliedKeys are the keys of the manifest that was applied last, without values.
type appliedKeys struct {
	// Fields are the optional fields. Required ones cannot be removed on their own.
	Fields      []string `json:"fields,omitempty"`
	Annotations []string `json:"annotations,omitempty"`
	Labels      []string `json:"labels,omitempty"`
	Finalizers  []string `json:"finalizers,omitempty"`
	// Owners are UIDs, and "UID.flag" for each flag of a reference.
	Owners []string `json:"owners,omitempty"`
}

func (a *appliedKeys) equal(b *appliedKeys) bool {
	return slices.Equal(a.Fields, b.Fields) && slices.Equal(a.Annotations, b.Annotations) && slices.Equal(a.Labels, b.Labels) &&
		slices.Equal(a.Finalizers, b.Finalizers) && slices.Equal(a.Owners, b.Owners)
}

// The names in appliedKeys.Fields, and the flags in appliedKeys.Owners.
const (
	fieldLabels         = "labels"
	fieldFinalizers     = "finalizers"
	fieldOwners         = "ownerReferences"
	fieldClass          = "ingressClassName"
	fieldTLS            = "tls"
	fieldRules          = "rules"
	fieldDefaultBackend = "defaultBackend"
	fieldService        = "defaultBackend.service"
	fieldPortName       = "defaultBackend.service.port.name"
	fieldPortNumber     = "defaultBackend.service.port.number"
	fieldResource       = "defaultBackend.resource"
	fieldAPIGroup       = "defaultBackend.resource.apiGroup"

	flagController = ".controller"
	flagBlock      = ".blockOwnerDeletion"
)

func (m *manifest) keys() *appliedKeys {
	keys := &appliedKeys{
		Annotations: sortedKeys(m.Metadata.Annotations),
		Labels:      sortedKeys(m.Metadata.Labels.value),
		Finalizers:  m.Metadata.Finalizers.value,
	}
	keys.Annotations = slices.DeleteFunc(keys.Annotations, func(key string) bool { return key == v1alpha1.AnnotationInjected })
	backend := &m.Spec.DefaultBackend.value
	for _, field := range [...]struct {
		name    string
		present kube.Present
	}{
		{fieldLabels, m.Metadata.Labels.present},
		{fieldFinalizers, m.Metadata.Finalizers.present},
		{fieldOwners, m.Metadata.Owners.present},
		{fieldClass, m.Spec.Class.present},
		{fieldTLS, m.Spec.TLS.present},
		{fieldRules, m.Spec.Rules},
		{fieldDefaultBackend, m.Spec.DefaultBackend.present},
		{fieldService, backend.Service.present},
		{fieldPortName, backend.Service.value.Port.Name},
		{fieldPortNumber, backend.Service.value.Port.Number},
		{fieldResource, backend.Resource.present},
		{fieldAPIGroup, backend.Resource.value.APIGroup},
	} {
		if field.present {
			keys.Fields = append(keys.Fields, field.name)
		}
	}
	for _, ref := range m.Metadata.Owners.value {
		keys.Owners = append(keys.Owners, ref.UID)
		if ref.Controller {
			keys.Owners = append(keys.Owners, ref.UID+flagController)
		}
		if ref.BlockOwnerDeletion {
			keys.Owners = append(keys.Owners, ref.UID+flagBlock)
		}
	}
	return keys
}

func sortedKeys(values map[string]string) []string {
	keys := slices.AppendSeq(make([]string, 0, len(values)), maps.Keys(values))
	slices.Sort(keys)
	return keys
}
