// Package finding holds the one result type that travels from a rule to the
// webhook's message, the CLI's output and the metrics.
package finding

import (
	"fmt"

	"ingress-usher.io/usher/api/v1alpha1"
)

// Rule is an entry of the catalogue.
type Rule struct {
	ID      string
	Default v1alpha1.Action
	Summary string
	Remedy  string

	// Guard marks a rule that protects other namespaces. Nothing that can be
	// typed into an object, such as an owner reference, softens it.
	Guard bool
	// NeverDeny marks a rule that no policy can raise above Warn.
	NeverDeny bool
}

// Finding is one problem with one object.
type Finding struct {
	Rule *Rule
	// Action is filled in by the engine.
	Action v1alpha1.Action
	// Field is a path such as spec.rules[0].host.
	Field string
	// Message gives the value at fault and the fix.
	Message string
	// Key says what is wrong, without list indexes. An update is refused only for
	// a rule and key that the old object did not have.
	Key string
	// Grown is set when the object claims more than its old version did, which is never forgiven.
	Grown bool
	// Class is the one whose policies judge the finding, if not the object's own.
	Class string

	// ByOperator findings are on an object that an operator wrote.
	ByOperator bool
	// Relational findings depend on other objects, which a dry run may not see.
	Relational bool
	// Advisory findings only warn, as the rule is not certain in this case.
	Advisory bool
	// Mandatory findings deny whatever the policy says.
	Mandatory bool
}

// At returns a finding whose key is its message, which suits any message that
// holds neither a list index nor the state of another object.
func (r *Rule) At(field, format string, args ...any) Finding {
	message := fmt.Sprintf(format, args...)
	return Finding{Rule: r, Field: field, Message: message, Key: message}
}

// Keyed returns f with another key.
func (f Finding) Keyed(key string) Finding {
	f.Key = key
	return f
}

// Related returns f marked as depending on other objects.
func (f Finding) Related() Finding {
	f.Relational = true
	return f
}

// AdvisoryIf returns f limited to a warning when uncertain is true.
func (f Finding) AdvisoryIf(uncertain bool) Finding {
	f.Advisory = f.Advisory || uncertain
	return f
}

// Required returns f marked as mandatory.
func (f Finding) Required() Finding {
	f.Mandatory = true
	return f
}

// AnnotationField is the field path of an annotation.
func AnnotationField(key string) string {
	return "metadata.annotations[" + key + "]"
}
