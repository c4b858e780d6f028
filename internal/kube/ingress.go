package kube

import (
	"strconv"
	"strings"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"github.com/go-json-experiment/json/jsontext"
	networkingv1 "k8s.io/api/networking/v1"

	"ingress-usher.io/usher/api/v1alpha1"
)

// Annotations of Kubernetes and cert-manager that have no constant in a light package.
const (
	ClassAnnotation   = cmapi.IngressClassAnnotationKey
	TLSACMEAnnotation = "kubernetes.io/tls-acme"
)

// Ingress is an Ingress under admission. It is never encoded: changes go back
// as a patch, so fields that it lacks survive.
type Ingress struct {
	IngressMeta `json:"metadata"`
	Spec        networkingv1.IngressSpec `json:"spec"`
}

// IngressMeta is the metadata of an Ingress under admission.
type IngressMeta struct {
	Meta
	Labels        map[string]string `json:"labels"`
	Annotations   map[string]string `json:"annotations"`
	Finalizers    []string          `json:"finalizers"`
	ManagedFields []FieldManager    `json:"managedFields"`
}

// FieldManager is an entry of managedFields. Its fields are decoded only on demand.
type FieldManager struct {
	Manager     string         `json:"manager"`
	Operation   string         `json:"operation"`
	Subresource string         `json:"subresource"`
	Fields      jsontext.Value `json:"fieldsV1"`
}

// Class returns the class that controllers go by: the field, else the annotation.
func (i *Ingress) Class() string {
	if i.Spec.IngressClassName != nil {
		return *i.Spec.IngressClassName
	}
	return i.Annotations[ClassAnnotation]
}

// HasShortCanary reports whether any of Usher's canary annotations is present.
func (i *Ingress) HasShortCanary() bool {
	for _, key := range [...]string{
		v1alpha1.AnnotationCanaryOf, v1alpha1.AnnotationCanaryWeight,
		v1alpha1.AnnotationCanaryHeader, v1alpha1.AnnotationCanaryCookie,
	} {
		if _, ok := i.Annotations[key]; ok {
			return true
		}
	}
	return false
}

// IsCanary reports whether the Ingress is a canary, in the short form or in
// ingress-nginx's. The cache knows no policy, so a prefix other than the given
// one counts when it names nginx or also carries a weight, header or cookie.
func (i *Ingress) IsCanary(prefix string) bool {
	for key, value := range i.Annotations {
		if before, ok := strings.CutSuffix(key, "/canary"); ok && IsTrue(value) && (before == prefix || strings.Contains(before, "nginx") ||
			i.Annotations[key+"-weight"]+i.Annotations[key+"-by-header"]+i.Annotations[key+"-by-cookie"] != "") {
			return true
		}
	}
	return i.HasShortCanary()
}

// IssuerAnnotations are the keys that tell cert-manager which issuer to use.
func IssuerAnnotations() [5]string {
	return [...]string{
		cmapi.IngressClusterIssuerNameAnnotationKey, cmapi.IngressIssuerNameAnnotationKey,
		cmapi.IssuerKindAnnotationKey, cmapi.IssuerGroupAnnotationKey, TLSACMEAnnotation,
	}
}

// NamesIssuer reports whether any issuer annotation is in effect.
func NamesIssuer(annotations map[string]string) bool {
	for _, key := range IssuerAnnotations() {
		if value, ok := annotations[key]; ok && (key != TLSACMEAnnotation || IsTrue(value)) {
			return true
		}
	}
	return false
}

// IsTrue reads a boolean annotation as ingress-nginx and cert-manager do.
func IsTrue(value string) bool {
	parsed, err := strconv.ParseBool(value)
	return err == nil && parsed
}
