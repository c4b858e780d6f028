package owner

import (
	"fmt"
	"strings"

	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
)

// Reference names the owner of an Ingress, in the Ingress's namespace.
type Reference struct {
	// Kind is nil when the text is well-formed but names a kind that cannot own an Ingress.
	Kind *kube.Kind
	Name string
}

// String renders `Service "web"`.
func (r Reference) String() string { return r.Kind.Name + " " + finding.Quote(r.Name) }

// OwnerKinds returns the kinds that the owner annotation can name.
func (s Set) OwnerKinds() []*kube.Kind {
	return append([]*kube.Kind{kube.Services, kube.Deployments, kube.Ingresses}, s.Kinds()...)
}

// ParseReference reads "Kind/name" or "Kind.group/name". The kind may be in any
// case, as in kubectl's output.
func (s Set) ParseReference(text string) (Reference, error) {
	qualified, name, _ := strings.Cut(text, "/")
	kindName, group, hasGroup := strings.Cut(qualified, ".")
	if kindName == "" || !kube.IsObjectName(name) {
		return Reference{}, fmt.Errorf("%s does not name an owner", finding.Quote(text))
	}
	for _, kind := range s.OwnerKinds() {
		if strings.EqualFold(kind.Name, kindName) && (!hasGroup || group == kind.Group) {
			return Reference{Kind: kind, Name: name}, nil
		}
	}
	return Reference{Name: name}, nil
}

// Unsafe says why an object must not own the named Ingress, or returns "". The
// item is nil when the object has not been found.
func (s Set) Unsafe(ref Reference, item kube.Item, ingress string) string {
	if ref.Kind == kube.Ingresses && ref.Name == ingress {
		return "an Ingress cannot own itself; name another owner"
	}
	if operator := s.Of(ref.Kind); operator != nil && operator.UnsafeOwner != nil {
		cr, _ := item.(*CR)
		if cr == nil {
			cr = &CR{Header: kube.Header{Name: ref.Name}}
		}
		if reason := operator.UnsafeOwner(Resource{ref.Kind, cr}, ingress); reason != "" {
			return reason
		}
	}
	if item != nil && item.Head().Terminating {
		return ref.String() + " is being deleted and would take this Ingress with it; wait until it is recreated, or name another owner"
	}
	return ""
}
