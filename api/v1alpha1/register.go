// Package v1alpha1 holds the IngressPolicy and OperatorProfile APIs, and the annotations
// that Usher reads on an Ingress.
//
// +kubebuilder:object:generate=true
// +groupName=ingress-usher.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The API group and version of Usher's kinds.
const (
	Group   = "ingress-usher.io"
	Version = "v1alpha1"
)

// AddToScheme registers Usher's kinds, for programs that use a typed client.
func AddToScheme(scheme *runtime.Scheme) error {
	version := schema.GroupVersion{Group: Group, Version: Version}
	scheme.AddKnownTypes(version, &IngressPolicy{}, &IngressPolicyList{}, &OperatorProfile{}, &OperatorProfileList{})
	metav1.AddToGroupVersion(scheme, version)
	return nil
}
