package admit

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ingress-usher.io/usher/internal/engine"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
)

const (
	reviewAPIVersion = "admission.k8s.io/v1"
	reviewKind       = "AdmissionReview"
)

// review is the part of an AdmissionReview that Usher reads.
type review struct {
	APIVersion string  `json:"apiVersion"`
	Kind       string  `json:"kind"`
	Request    request `json:"request"`
}

type request struct {
	UID         string           `json:"uid"`
	Kind        groupVersionKind `json:"kind"`
	SubResource string           `json:"subResource"`
	Name        string           `json:"name"`
	Namespace   string           `json:"namespace"`
	Operation   engine.Operation `json:"operation"`
	DryRun      bool             `json:"dryRun"`
	UserInfo    struct {
		Username string   `json:"username"`
		Groups   []string `json:"groups"`
	} `json:"userInfo"`
	Options struct {
		FieldManager string `json:"fieldManager"`
	} `json:"options"`
	Object    object `json:"object"`
	OldObject object `json:"oldObject"`
}

type groupVersionKind struct {
	Group   string `json:"group"`
	Version string `json:"version"`
	Kind    string `json:"kind"`
}

func (k *groupVersionKind) isIngress() bool {
	return *k == groupVersionKind{kube.Ingresses.Group, kube.Ingresses.Version, kube.Ingresses.Name}
}

// object decodes an Ingress in the same pass as the review around it. The API
// server sends the kind first, so by then it is known; anything else stays raw.
type object struct {
	kind    *groupVersionKind
	ingress *kube.Ingress
	raw     jsontext.Value
}

func (o *object) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	o.ingress, o.raw = nil, nil
	switch {
	case decoder.PeekKind() == 'n':
		return decoder.SkipValue()
	case o.kind != nil && o.kind.isIngress():
		return json.UnmarshalDecode(decoder, &o.ingress)
	default:
		return json.UnmarshalDecode(decoder, &o.raw)
	}
}

// finish decodes an Ingress that came before its kind.
func (o *object) finish(req *request) error {
	if o.raw != nil && req.Kind.isIngress() {
		if err := kube.Decode(o.raw, &o.ingress); err != nil {
			return err
		}
	}
	if o.ingress != nil {
		o.ingress.Namespace = cmp.Or(o.ingress.Namespace, req.Namespace)
	}
	return nil
}

func decodeReview(body []byte) (*request, error) {
	if len(body) == 0 {
		return nil, errors.New("the body is empty")
	}
	parsed := &review{}
	req := &parsed.Request
	req.Object.kind, req.OldObject.kind = &req.Kind, &req.Kind
	err := kube.Decode(body, parsed)
	if err == nil {
		err = cmp.Or(req.Object.finish(req), req.OldObject.finish(req))
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("the body is not a well-formed %s: %w", reviewKind, err)
	case parsed.APIVersion != reviewAPIVersion || parsed.Kind != reviewKind:
		return nil, fmt.Errorf("the body has apiVersion %s and kind %s; send an %s of %s",
			finding.Quote(parsed.APIVersion), finding.Quote(parsed.Kind), reviewKind, reviewAPIVersion)
	case req.UID == "":
		return nil, fmt.Errorf("the %s has no request.uid", reviewKind)
	}
	return req, nil
}

// forEngine returns nil for a write that Usher does not handle.
func (r *request) forEngine(e *engine.Engine) *engine.Request {
	// A write to an Ingress's status can change its annotations too.
	if r.SubResource != "" && (r.SubResource != "status" || !r.Kind.isIngress()) || r.Operation != engine.Create && r.Operation != engine.Update && r.Operation != engine.Delete {
		return nil
	}
	for _, kind := range e.Kinds() {
		if kind.Name != r.Kind.Kind || kind.Group != r.Kind.Group || !e.Admits(kind) || kind == kube.Ingresses && !r.Kind.isIngress() {
			continue
		}
		req := &engine.Request{
			Kind: kind, Operation: r.Operation, Namespace: r.Namespace, Name: r.Name, DryRun: r.DryRun,
			User: r.UserInfo.Username, Groups: r.UserInfo.Groups, FieldManager: r.Options.FieldManager,
		}
		if r.Operation != engine.Delete {
			req.Ingress, req.Object = r.Object.ingress, r.Object.raw
		}
		if r.Operation != engine.Create {
			req.OldIngress, req.OldObject = r.OldObject.ingress, r.OldObject.raw
		}
		if req.Ingress != nil {
			req.Namespace = req.Ingress.Namespace
			req.Name = cmp.Or(req.Name, req.Ingress.Name, req.Ingress.GenerateName)
		}
		return req
	}
	return nil
}
