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

// handlerFor returns nil for a kind, or a version of a built-in one, that Usher does not admit.
func handlerFor(e *engine.Engine, gvk *groupVersionKind) engine.Handler {
	kind := kube.Kind{Group: gvk.Group, Name: gvk.Kind}
	if t := e.Types().Of(kind); t == nil || !t.Custom && t.Version != gvk.Version {
		return nil
	}
	return e.Handler(kind)
}

// object is decoded in the same pass as the review around it. The API server
// sends the kind first, so by then it is known; otherwise the object stays raw.
type object struct {
	engine  *engine.Engine
	kind    *groupVersionKind
	decoded kube.Object
	raw     jsontext.Value
}

func (o *object) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if o.decoded, o.raw = nil, nil; decoder.PeekKind() == 'n' {
		return decoder.SkipValue()
	}
	if handler := handlerFor(o.engine, o.kind); handler != nil {
		o.decoded = handler.New()
		return json.UnmarshalDecode(decoder, o.decoded)
	}
	return json.UnmarshalDecode(decoder, &o.raw)
}

// finish decodes an object that came before its kind.
func (o *object) finish(req *request) error {
	if o.raw != nil {
		if handler := handlerFor(o.engine, o.kind); handler != nil {
			o.decoded = handler.New()
			if err := kube.DecodeObject(o.raw, o.decoded); err != nil {
				return err
			}
		}
	}
	if o.decoded != nil {
		meta := o.decoded.Metadata()
		meta.Namespace = cmp.Or(meta.Namespace, req.Namespace)
	}
	return nil
}

func decodeReview(body []byte, e *engine.Engine) (*request, error) {
	if len(body) == 0 {
		return nil, errors.New("the body is empty")
	}
	parsed := &review{}
	req := &parsed.Request
	req.Object = object{engine: e, kind: &req.Kind}
	req.OldObject = req.Object
	err := kube.Decode(body, parsed)
	if err == nil {
		err = cmp.Or(req.Object.finish(req), req.OldObject.finish(req))
	}
	switch {
	case err != nil:
		return req, fmt.Errorf("the body is not a well-formed %s: %w", reviewKind, err)
	case parsed.APIVersion != reviewAPIVersion || parsed.Kind != reviewKind:
		return nil, fmt.Errorf("the body has apiVersion %s and kind %s; send an %s of %s",
			finding.Quote(parsed.APIVersion), finding.Quote(parsed.Kind), reviewKind, reviewAPIVersion)
	case req.UID == "":
		return nil, fmt.Errorf("the %s has no request.uid", reviewKind)
	}
	return req, nil
}

// awaitsSchema recognises a route with a wrongly typed field. The API server holds a custom
// resource against its schema only after mutation, and then names the fault better.
func awaitsSchema(req *request, err error) bool {
	_, misshapen := errors.AsType[*kube.ShapeError](err)
	return misshapen && req.UID != "" && req.Kind.Group == kube.GatewayGroup && req.Object.decoded != nil
}

// forEngine returns nil for a write that Usher does not handle.
func (r *request) forEngine(e *engine.Engine) *engine.Request {
	handler := handlerFor(e, &r.Kind)
	// A write to a route's status can change its annotations too.
	if handler == nil || r.SubResource != "" && (r.SubResource != "status" || !handler.HasRoutes()) ||
		r.Operation != engine.Create && r.Operation != engine.Update && r.Operation != engine.Delete {
		return nil
	}
	req := &engine.Request{
		Kind: kube.Kind{Group: r.Kind.Group, Name: r.Kind.Kind}, Operation: r.Operation, Namespace: r.Namespace, Name: r.Name, DryRun: r.DryRun,
		User: r.UserInfo.Username, Groups: r.UserInfo.Groups, FieldManager: r.Options.FieldManager,
	}
	if r.Operation != engine.Delete {
		req.Object = r.Object.decoded
	}
	if r.Operation != engine.Create {
		req.Old = r.OldObject.decoded
	}
	if req.Object != nil {
		meta := req.Object.Metadata()
		req.Namespace, req.Name = meta.Namespace, cmp.Or(req.Name, meta.Name, meta.GenerateName)
	}
	if t := e.Types().Of(req.Kind); t != nil && t.ClusterScoped {
		req.Namespace = ""
	}
	return req
}
