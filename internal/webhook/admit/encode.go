package admit

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"gomodules.xyz/jsonpatch/v2"

	"ingress-usher.io/usher/internal/kube"
)

var encodeOptions = json.JoinOptions(kube.JSONOptions, json.Deterministic(true))

// encode replaces the buffer's content with the AdmissionReview.
func (r *response) encode(buffer *bytes.Buffer) error {
	buffer.Reset()
	if r.Allowed = r.Status == nil; len(r.operations) > 0 {
		patch, err := appendPatch(buffer.AvailableBuffer(), r.operations)
		if err != nil {
			return err
		}
		// The patch stays in the buffer's memory, before the answer.
		r.PatchType, r.Patch = "JSONPatch", patch
		buffer.Write(patch)
		defer buffer.Next(len(patch))
	}
	return json.MarshalWrite(buffer, &struct {
		APIVersion string    `json:"apiVersion"`
		Kind       string    `json:"kind"`
		Response   *response `json:"response"`
	}{reviewAPIVersion, reviewKind, r}, encodeOptions)
}

// appendPatch takes a third of the time that reflection does, and unlike Operation's own method escapes no HTML.
func appendPatch(out []byte, patch []jsonpatch.Operation) ([]byte, error) {
	separator := byte('[')
	for _, operation := range patch {
		out = appendString(append(append(out, separator), `{"op":`...), operation.Operation)
		out = appendString(append(out, `,"path":`...), operation.Path)
		if text, isString := operation.Value.(string); isString {
			out = appendString(append(out, `,"value":`...), text)
		} else if operation.Operation != "remove" {
			value, err := json.Marshal(operation.Value, encodeOptions)
			if err != nil {
				return nil, err
			}
			out = append(append(out, `,"value":`...), value...)
		}
		out, separator = append(out, '}'), ','
	}
	return append(out, ']'), nil
}

func appendString(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // its only error is invalid UTF-8, which it replaces
	return out
}
