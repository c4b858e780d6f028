package admit

import (
	"encoding/base64"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"gomodules.xyz/jsonpatch/v2"

	"ingress-usher.io/usher/internal/kube"
)

var encodeOptions = json.JoinOptions(kube.JSONOptions, json.Deterministic(true))

// encode returns the AdmissionReview, in the memory of scratch where that is
// large enough. The frame around the values is the same every time, and writing
// it out costs a fraction of what reflection does.
func (r *response) encode(scratch []byte) ([]byte, error) {
	patch, err := appendPatch(scratch[:0], r.patch)
	if err != nil {
		return nil, err
	}
	out := patch[len(patch):]
	out = append(out, `{"apiVersion":"`+reviewAPIVersion+`","kind":"`+reviewKind+`","response":{"uid":`...)
	out = append(appendString(out, r.uid), `,"allowed":`...)
	out = strconv.AppendBool(out, r.Status == nil)
	if len(r.patch) > 0 {
		out = append(out, `,"patchType":"JSONPatch","patch":"`...)
		out = append(base64.StdEncoding.AppendEncode(out, patch), '"')
	}
	if r.Status != nil || len(r.Warnings) > 0 || len(r.Audit) > 0 {
		members, err := json.Marshal(&r.remarks, encodeOptions)
		if err != nil {
			return nil, err
		}
		out = append(append(out, ','), members[1:len(members)-1]...)
	}
	return append(out, "}}"...), nil
}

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
