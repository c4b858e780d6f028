// Package engine is the one way from a write to its patch and its verdict, for
// the webhook and the CLI alike.
package engine

import (
	"errors"
	"slices"
	"time"

	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/mutate"
	"ingress-usher.io/usher/internal/owner"
	"ingress-usher.io/usher/internal/policy"
)

// Operation is the kind of write.
type Operation string

// The operations, spelt as in an AdmissionReview.
const (
	Create Operation = "CREATE"
	Update Operation = "UPDATE"
	Delete Operation = "DELETE"
)

// ErrNoObject is returned for a request that lacks an object its operation needs.
var ErrNoObject = errors.New("the request has no object")

// ErrDeadline is returned when the rules could not finish in time.
var ErrDeadline = errors.New("the checks did not finish before the request timed out")

// Request is one write.
type Request struct {
	Kind         *kube.Kind
	Operation    Operation
	Namespace    string
	Name         string
	User         string
	Groups       []string
	FieldManager string
	DryRun       bool
	// Deadline ends the work, unless it is zero.
	Deadline time.Time
	// MaxFindings bounds the denials and the warnings of a verdict, unless it is zero.
	MaxFindings int

	// Ingress and OldIngress hold the objects of an Ingress write.
	Ingress, OldIngress *kube.Ingress
	// Object and OldObject hold those of any other kind, as JSON.
	Object, OldObject []byte
}

// Engine is safe for concurrent use.
type Engine struct {
	operators owner.Set
	kinds     []*kube.Kind
}

// New returns an engine that knows the given operators.
func New(operators owner.Set) *Engine {
	kinds := []*kube.Kind{
		kube.Ingresses, kube.Services, kube.Namespaces, kube.IngressClasses, kube.Deployments,
		kube.Issuers, kube.ClusterIssuers, policy.Kind,
	}
	return &Engine{operators: operators, kinds: append(kinds, operators.Kinds()...)}
}

// Kinds returns the kinds that a lookup may be asked for, CRDs aside. The slice is shared.
func (e *Engine) Kinds() []*kube.Kind { return e.kinds }

// Admits reports whether the engine has anything to say about writes to a kind.
func (e *Engine) Admits(kind *kube.Kind) bool {
	return slices.Contains([]*kube.Kind{kube.Ingresses, kube.Services, policy.Kind}, kind) || e.operators.Of(kind) != nil
}

// Mutate returns the changes to a write. An error means that the object could not be read.
func (e *Engine) Mutate(req *Request, lookup kube.Lookup) (mutate.Result, error) {
	if skip, err := req.passes(); skip || err != nil || req.Operation == Delete {
		return mutate.Result{Ingress: req.Ingress}, err
	}
	if req.Kind == kube.Ingresses {
		return mutate.Ingress(req.Ingress, req.OldIngress, req.FieldManager, e.operators, lookup), nil
	}
	operator := e.operators.Of(req.Kind)
	if operator == nil || operator.Defaulter == nil {
		return mutate.Result{}, nil
	}
	write := mutate.ResourceWrite{Kind: req.Kind, Object: req.Object, Old: req.OldObject, FieldManager: req.FieldManager}
	return mutate.Resource(write, operator.Defaulter, lookup)
}
