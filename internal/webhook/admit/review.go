package admit

import (
	"cmp"
	"errors"
	"fmt"

	"ingress-usher.io/usher/internal/engine"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
)

const (
	reviewAPIVersion = "admission.k8s.io/v1"
	reviewKind       = "AdmissionReview"
)

// request is the part of an AdmissionReview that Usher reads.
type request struct {
	UID, SubResource, Name, Namespace string
	Kind                              groupVersionKind
	Operation                         engine.Operation
	DryRun                            bool
	User, FieldManager                string
	Groups                            []string
	Object, OldObject                 object
}

type groupVersionKind struct{ Group, Version, Kind string }

func (req *request) read(r *kube.Reader, e *engine.Engine) {
	r.Members(func(key []byte) {
		switch string(key) {
		case "uid":
			req.UID = r.Text()
		case "kind":
			req.Kind.read(r)
		case "subResource":
			req.SubResource = r.Text()
		case "name":
			req.Name = r.Text()
		case "namespace":
			req.Namespace = r.Text()
		case "operation":
			req.Operation = engine.Operation(r.Text())
		case "dryRun":
			req.DryRun = r.Bool()
		case "userInfo":
			req.readUser(r)
		case "options":
			r.Members(func(key []byte) {
				if string(key) == "fieldManager" {
					req.FieldManager = r.Text()
				} else {
					r.Skip()
				}
			})
		case "object":
			req.Object.read(r, handlerFor(e, &req.Kind))
		case "oldObject":
			req.OldObject.read(r, handlerFor(e, &req.Kind))
		default:
			r.Skip()
		}
	})
}

func (req *request) readUser(r *kube.Reader) {
	r.Members(func(key []byte) {
		switch string(key) {
		case "username":
			req.User = r.Text()
		case "groups":
			req.Groups = r.Texts()
		default:
			r.Skip()
		}
	})
}

func (gvk *groupVersionKind) read(r *kube.Reader) {
	r.Members(func(key []byte) {
		switch string(key) {
		case "group":
			gvk.Group = r.Text()
		case "version":
			gvk.Version = r.Text()
		case "kind":
			gvk.Kind = r.Text()
		default:
			r.Skip()
		}
	})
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
	decoded kube.Object
	raw     []byte
}

func (o *object) read(r *kube.Reader, handler engine.Handler) {
	switch *o = (object{}); {
	case r.Null():
	case handler == nil:
		o.raw = r.Raw()
	default:
		o.decoded = handler.New()
		r.Object(o.decoded)
	}
}

// finish decodes an object that came before its kind.
func (o *object) finish(req *request, e *engine.Engine) (err error) {
	if o.raw != nil {
		err = kube.Scan(o.raw, func(r *kube.Reader) { o.read(r, handlerFor(e, &req.Kind)) })
	}
	if o.decoded != nil {
		meta := o.decoded.Metadata()
		meta.Namespace = cmp.Or(meta.Namespace, req.Namespace)
	}
	return err
}

func decodeReview(body []byte, e *engine.Engine) (*request, error) {
	if len(body) == 0 {
		return nil, errors.New("the body is empty")
	}
	var apiVersion, kind string
	req := &request{}
	err := kube.Scan(body, func(r *kube.Reader) {
		r.Members(func(key []byte) {
			switch string(key) {
			case "apiVersion":
				apiVersion = r.Text()
			case "kind":
				kind = r.Text()
			case "request":
				req.read(r, e)
			default:
				r.Skip()
			}
		})
	})
	if err == nil {
		err = cmp.Or(req.Object.finish(req, e), req.OldObject.finish(req, e))
	}
	switch {
	case err != nil:
		return req, fmt.Errorf("the body is not a well-formed %s: %w", reviewKind, err)
	case apiVersion != reviewAPIVersion || kind != reviewKind:
		return nil, fmt.Errorf("the body has apiVersion %s and kind %s; send an %s of %s",
			finding.Quote(apiVersion), finding.Quote(kind), reviewKind, reviewAPIVersion)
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
func (req *request) forEngine(e *engine.Engine) *engine.Request {
	handler := handlerFor(e, &req.Kind)
	// A write to a route's status can change its annotations too.
	if handler == nil || req.SubResource != "" && (req.SubResource != "status" || !handler.HasRoutes()) ||
		req.Operation != engine.Create && req.Operation != engine.Update && req.Operation != engine.Delete {
		return nil
	}
	write := &engine.Request{
		Kind: kube.Kind{Group: req.Kind.Group, Name: req.Kind.Kind}, Operation: req.Operation, Namespace: req.Namespace, Name: req.Name, DryRun: req.DryRun,
		User: req.User, Groups: req.Groups, FieldManager: req.FieldManager,
	}
	if req.Operation != engine.Delete {
		write.Object = req.Object.decoded
	}
	if req.Operation != engine.Create {
		write.Old = req.OldObject.decoded
	}
	if write.Object != nil {
		meta := write.Object.Metadata()
		write.Namespace, write.Name = meta.Namespace, cmp.Or(write.Name, meta.Name, meta.GenerateName)
	}
	if t := e.Types().Of(write.Kind); t != nil && t.ClusterScoped {
		write.Namespace = ""
	}
	return write
}
