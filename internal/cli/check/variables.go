package check

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"ingress-usher.io/usher/internal/cli/edit"
	"ingress-usher.io/usher/internal/cli/manifest"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/validate"
)

// maxBlanked bounds the fields of one object that are left out for their variables.
const maxBlanked = 64

var fieldStep = regexp.MustCompile(`\[[^\]]*\]|[^.\[]+`)

// blankVariable takes out of the object a variable that stands where text cannot, as for a port. It reports whether that was the error.
func (s *subject) blankVariable(err error) bool {
	shape, misshapen := errors.AsType[*kube.ShapeError](err)
	if !misshapen || s.blanked == maxBlanked || !s.source.HasVariables() || !hasVariable(manifest.FieldsOf(s.object), shape.Field) {
		return false
	}
	var pointer jsontext.Pointer
	for _, step := range fieldStep.FindAllString(shape.Field, -1) {
		pointer = pointer.AppendToken(strings.Trim(step, "[]"))
	}
	var patch edit.Patch
	patch.Remove(string(pointer))
	object, err := patch.Apply(s.object)
	if err == nil {
		s.object = object
		s.blanked++
	}
	return err == nil
}

func hasVariable(fields manifest.Fields, field string) bool {
	return slices.ContainsFunc(fields.Leaves(field), func(leaf manifest.Leaf) bool { return manifest.HasVariable(leaf.Value) })
}

// dropUnexpanded drops the findings on values that are not yet what will be applied.
func (s *subject) dropUnexpanded() {
	var fields manifest.Fields
	if s.source == nil || len(s.findings) == 0 {
		return
	}
	hasAny := s.source.HasVariables()
	if hasAny {
		fields = manifest.FieldsOf(s.source.JSON)
	}
	s.findings = slices.DeleteFunc(s.findings, func(f finding.Finding) bool {
		if f.Rule == validate.AnnotationForbidden {
			return false // whatever the value
		}
		// With a variable in a Service's name, nothing is known of its ports.
		backend, isPort := strings.CutSuffix(f.Field, ".port")
		return manifest.HasVariable(f.Message) && !strings.Contains(f.Message, "did you mean") || hasAny && (hasVariable(fields, f.Field) || isPort && hasVariable(fields, backend))
	})
}
