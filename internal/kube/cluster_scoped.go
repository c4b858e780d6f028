package kube

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
)

// Namespace is what policies select on.
type Namespace struct {
	Header
	Labels map[string]string
}

func readNamespace(object []byte) (Item, error) {
	var parsed struct {
		Metadata struct {
			Name   string            `json:"name"`
			Labels map[string]string `json:"labels"`
		} `json:"metadata"`
	}
	err := Decode(object, &parsed)
	return NewNamespace(parsed.Metadata.Name, parsed.Metadata.Labels), err
}

// NewNamespace takes over labels and adds the name label, as the API server does.
func NewNamespace(name string, labels map[string]string) *Namespace {
	if labels == nil {
		labels = map[string]string{}
	}
	labels["kubernetes.io/metadata.name"] = name
	return &Namespace{Header: Header{Name: name}, Labels: labels}
}

// Class is an IngressClass.
type Class struct {
	Header
	Controller string
	Default    bool
}

func readClass(object []byte) (Item, error) {
	var parsed struct {
		Metadata struct {
			Name        string            `json:"name"`
			Annotations map[string]string `json:"annotations"`
		} `json:"metadata"`
		Spec struct {
			Controller string `json:"controller"`
		} `json:"spec"`
	}
	err := Decode(object, &parsed)
	return &Class{
		Header:     Header{Name: parsed.Metadata.Name},
		Controller: parsed.Spec.Controller,
		Default:    parsed.Metadata.Annotations[networkingv1.AnnotationIsDefaultIngressClass] == "true",
	}, err
}

// Definition is a CustomResourceDefinition.
type Definition struct {
	Header
	// Versions are those that are served. The storage version comes first, as reading it needs no conversion webhook.
	Versions []string
}

func readDefinition(object []byte) (Item, error) {
	var parsed struct {
		Metadata Meta `json:"metadata"`
		Spec     struct {
			Versions []struct {
				Name    string `json:"name"`
				Served  bool   `json:"served"`
				Storage bool   `json:"storage"`
			} `json:"versions"`
		} `json:"spec"`
	}
	err := Decode(object, &parsed)
	definition := &Definition{Header: parsed.Metadata.Header()}
	for _, version := range parsed.Spec.Versions {
		switch {
		case version.Served && version.Storage:
			definition.Versions = slices.Insert(definition.Versions, 0, version.Name)
		case version.Served:
			definition.Versions = append(definition.Versions, version.Name)
		}
	}
	return definition, err
}
