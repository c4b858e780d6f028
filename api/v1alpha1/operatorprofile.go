package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// OperatorProfile tells Ingress Usher which Services an operator creates for its
// custom resources, so that a route to one of them is not refused before it
// exists. It is named after the CRD that it describes, and replaces the profile
// of that name that Usher embeds. "usher operators" lists those.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=opprof
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[^.]+[.][^.]+[.].+$')",message="name the profile after its CRD, as in widgets.example.com"
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=`.spec.kind`
// +kubebuilder:printcolumn:name="First-Service",type=string,JSONPath=`.spec.services[0].name`
// +kubebuilder:printcolumn:name="Writes-Routes",type=boolean,JSONPath=`.spec.writesRoutes`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type OperatorProfile struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec describes what the operator makes of one resource.
	// +required
	Spec OperatorProfileSpec `json:"spec"`
}

// OperatorProfileList is a list of OperatorProfile objects.
//
// +kubebuilder:object:root=true
type OperatorProfileList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []OperatorProfile `json:"items"`
}

// OperatorProfileSpec is the body of an OperatorProfile.
type OperatorProfileSpec struct {
	// Kind is the kind of the CRD's resources, such as Kibana.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z][-A-Za-z0-9]*$`
	// +required
	Kind string `json:"kind"`

	// Services are those that the operator may create, in the resource's namespace.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Services []ProfileService `json:"services,omitempty"`

	// WritesRoutes says that a route which such a resource owns is the operator's,
	// even where the owner reference lacks "controller: true". Usher then adds
	// nothing to it, and only its guards can refuse it.
	// +optional
	WritesRoutes bool `json:"writesRoutes,omitempty"`
}

// ProfileService is a Service that an operator creates.
type ProfileService struct {
	// Name is a JSONPath template over the resource, as kubectl takes it, such as
	// "{.metadata.name}-kb-http". A [*] gives one Service for each item, and a
	// field that the resource lacks gives none.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +required
	Name string `json:"name"`

	// Ports are the Service's usual ports. A backend on another one only warns, as
	// operators take ports from their own settings. Left out, any port passes.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Ports []ProfilePort `json:"ports,omitempty"`

	// BeforeResource says what happens to a route that comes before its resource,
	// as in a first helm install. Expect, the default, admits it with a warning if
	// the CRD is installed and the backend fits the name. Where the name's fixed
	// text says little, the port must be in ports too. Deny refuses it.
	// +optional
	BeforeResource BeforeResource `json:"beforeResource,omitempty"`
}

// ProfilePort is a port of a Service.
//
// +kubebuilder:validation:XValidation:rule="has(self.number) || has(self.name)",message="set number, name or both"
type ProfilePort struct {
	// Number is the Service's port, not its targetPort.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +optional
	Number int32 `json:"number,omitempty"`

	// Name is the port's name.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	Name string `json:"name,omitempty"`
}

// BeforeResource says what happens to a route whose Service no known resource gives yet.
// +kubebuilder:validation:Enum=Expect;Deny
type BeforeResource string

// Values of BeforeResource.
const (
	BeforeResourceExpect BeforeResource = "Expect"
	BeforeResourceDeny   BeforeResource = "Deny"
)
