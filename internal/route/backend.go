package route

import "ingress-usher.io/usher/internal/kube"

// Use says which requests a backend gets.
type Use uint8

const (
	// OfMatch is the backend of a rule's path.
	OfMatch Use = iota
	// OfFallback gets what no rule matches.
	OfFallback
	// OfAnnotation is named inside an annotation.
	OfAnnotation
	// OfErrors serves error pages. The route works without it.
	OfErrors
	// OfMirror gets copies of requests, whose answers are dropped.
	OfMirror
	// OfNoWeight gets none for now.
	OfNoWeight
)

// Backend is a reference to a Service that has to exist.
type Backend struct {
	Namespace, Service string
	Port               kube.BackendPort
	Use                Use
	Audience
	// Managed is set where a program wrote the reference, and may create the Service later.
	Managed bool

	Field Field
	// Leaves is nil where the name and the port have no fields of their own.
	Leaves *Leaves
}

// OtherBackend is a reference to a kind that only an implementation can know.
type OtherBackend struct {
	kube.Ref
	Field Field
}

// Leaves are the steps from a backend's field to its Service's name and port.
type Leaves struct{ Name, Port string }

// NameField is the path of the Service's name.
func (b *Backend) NameField() string {
	if b.Leaves == nil {
		return b.Field.String()
	}
	return b.Field.String() + b.Leaves.Name
}

// PortField is the path of the Service's port.
func (b *Backend) PortField() string {
	if b.Leaves == nil {
		return b.Field.String()
	}
	return b.Field.String() + b.Leaves.Port
}
