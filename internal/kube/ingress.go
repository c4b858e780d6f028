package kube

import (
	"reflect"
	"strconv"
	"strings"
	"unicode"

	networkingv1 "k8s.io/api/networking/v1"
)

// ClassAnnotation is the older way to give an Ingress its class.
const ClassAnnotation = "kubernetes.io/ingress.class"

// Ingress is an Ingress under admission. It is never encoded: changes go back
// as a patch, so fields that it lacks survive.
type Ingress struct {
	ObjectMeta `json:"metadata"`
	Spec       networkingv1.IngressSpec `json:"spec"`
}

// Class returns the class that controllers go by: the field, else the annotation.
func (i *Ingress) Class() string {
	if i.Spec.IngressClassName != nil {
		return *i.Spec.IngressClassName
	}
	return i.Annotations[ClassAnnotation]
}

// SameSpec implements Routed.
func (i *Ingress) SameSpec(other Routed) bool {
	return reflect.DeepEqual(i.Spec, other.(*Ingress).Spec)
}

// IsTrue reads a boolean annotation as ingress-nginx and cert-manager do.
func IsTrue(value string) bool {
	parsed, err := strconv.ParseBool(value)
	return err == nil && parsed
}

// SplitList returns the entries of a list that commas or spaces separate, as in many annotations.
func SplitList(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}
