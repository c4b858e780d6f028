package kube

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// JSONOptions make the decoder accept what the API server's does. Names stay case-sensitive.
var JSONOptions = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Present decodes to true for any value, null included, and keeps nothing else of it.
type Present bool

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (p *Present) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	*p = true
	_, err := decoder.ReadValue() // faster than SkipValue, which goes token by token
	return err
}

// ShapeError reports a field of the wrong type.
type ShapeError struct {
	Field   string
	Problem string
}

const wholeDocument = "the document"

func (e *ShapeError) Error() string { return e.Field + ": " + e.Problem }

// Decode reads JSON into a typed value. A wrongly typed field gives a
// *ShapeError, and what came before it has been filled in.
func Decode[T any](data []byte, into *T) error {
	return Explain(json.Unmarshal(data, into, JSONOptions))
}

// DecodeObject is Decode for an Object of any kind.
func DecodeObject(data []byte, into Object) error {
	return Explain(json.Unmarshal(data, into, JSONOptions))
}

// Explain turns the decoder's type errors into a *ShapeError and passes others through.
func Explain(err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*ShapeError](err); ok {
		return inner
	}
	var semantic *json.SemanticError
	if !errors.As(err, &semantic) {
		return err
	}
	var field strings.Builder
	for token := range semantic.JSONPointer.Tokens() {
		field.WriteString(fieldStep(field.String(), token))
	}
	want, got := describeType(semantic.GoType), describeValue(semantic)
	problem := fmt.Sprintf("must be %s, not %s", want, got)
	if want == "a string" && (semantic.JSONKind == '0' || semantic.JSONKind == 't' || semantic.JSONKind == 'f') {
		problem += "; put it in quotes"
	}
	if field.Len() == 0 {
		field.WriteString(wholeDocument)
	}
	return &ShapeError{Field: field.String(), Problem: problem}
}

func fieldStep(parent, token string) string {
	_, notIndex := strconv.Atoi(token)
	switch {
	case parent == "":
		return token
	case notIndex == nil || strings.HasSuffix(parent, ".annotations") || strings.HasSuffix(parent, ".labels"):
		return "[" + token + "]"
	default:
		return "." + token
	}
}

func describeType(t reflect.Type) string {
	if t == nil {
		return "of another type"
	}
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case t.Name() == "IntOrString":
		return "a whole number or a name"
	case t.Kind() == reflect.String:
		return "a string"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Slice:
		return "a list"
	case t.Kind() == reflect.Struct || t.Kind() == reflect.Map:
		return "a map"
	case t.Kind() == reflect.Float64:
		return "a number"
	default:
		return "a whole number"
	}
}

func describeValue(e *json.SemanticError) string {
	switch e.JSONKind {
	case '"':
		return "a string"
	case 't', 'f':
		return "a boolean"
	case '{':
		return "a map"
	case '[':
		return "a list"
	case '0':
		if n := len(e.JSONValue); n > 0 && n < 40 {
			return string(e.JSONValue)
		}
		return "a number"
	default:
		return "this value"
	}
}
