package driver

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"ingress-usher.io/usher/test/fixture"
	"ingress-usher.io/usher/test/testbed"
)

// Namespace is one test's namespace. Its methods end the test on any error but a denial.
type Namespace struct {
	*Cluster
	T    *testing.T
	Name string
	// Stderr is that of the last kubectl write.
	Stderr string
}

// NewNamespace makes a namespace, with a policy unless spec is empty.
func (c *Cluster) NewNamespace(t *testing.T, spec string) *Namespace {
	t.Helper()
	n := &Namespace{Cluster: c, T: t, Name: fmt.Sprintf("ns-%d", c.serial.Add(1))}
	Must(t, c.Put(fixture.Namespace(n.Name, n.Name)))
	if spec != "" {
		n.SetPolicy(spec)
	}
	return n
}

// SetPolicy creates or replaces the namespace's policy, and waits until it is in effect.
func (n *Namespace) SetPolicy(spec string) {
	n.T.Helper()
	var fields map[string]any
	Must(n.T, yaml.Unmarshal([]byte(spec), &fields))
	policy := fixture.Policy(n.Name, n.Name, fields)
	if live := n.Live(policy); live == nil {
		Must(n.T, n.Put(policy))
	} else {
		policy.SetResourceVersion(live.GetResourceVersion())
		n.Admitted(n.Update(policy))
	}
	n.Settle(n.T)
}

// Object expands a fixture.Object in this namespace.
func (n *Namespace) Object(format string, args ...any) *unstructured.Unstructured {
	return fixture.Manifest(n.Name, fmt.Sprintf(format, args...))
}

// Given creates objects that must be admitted.
func (n *Namespace) Given(texts ...string) {
	n.T.Helper()
	for _, text := range texts {
		Must(n.T, n.Put(fixture.Manifest(n.Name, text)))
	}
}

// Live returns the stored version of an object, or nil.
func (n *Namespace) Live(object *unstructured.Unstructured) *unstructured.Unstructured {
	n.T.Helper()
	live, err := n.Resource(object).Get(context.Background(), object.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	Must(n.T, err)
	return live
}

func (n *Namespace) call(object *unstructured.Unstructured, request func(
	context.Context, dynamic.ResourceInterface,
) (*unstructured.Unstructured, error)) fixture.Outcome {
	n.T.Helper()
	outcome, err := n.Call(object, request)
	Must(n.T, err)
	return outcome
}

// Create writes as a Go client does.
func (n *Namespace) Create(object *unstructured.Unstructured) fixture.Outcome {
	n.T.Helper()
	return n.call(object, func(ctx context.Context, api dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return api.Create(ctx, object, metav1.CreateOptions{})
	})
}

// Update writes as a Go client does.
func (n *Namespace) Update(object *unstructured.Unstructured) fixture.Outcome {
	n.T.Helper()
	return n.call(object, func(ctx context.Context, api dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return api.Update(ctx, object, metav1.UpdateOptions{})
	})
}

// Delete deletes as a Go client does.
func (n *Namespace) Delete(object *unstructured.Unstructured) fixture.Outcome {
	n.T.Helper()
	return n.call(object, func(ctx context.Context, api dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return nil, api.Delete(ctx, object.GetName(), metav1.DeleteOptions{})
	})
}

// Write pipes an object into a kubectl command such as "apply --server-side".
func (n *Namespace) Write(command string, object *unstructured.Unstructured) fixture.Outcome {
	n.T.Helper()
	return n.outcome(n.Kubectl(string(fixture.JSON(object)),
		append(strings.Fields(command), "--filename", "-", "--output", "json")...))
}

// Edit runs a kubectl command such as "label ingress web a=b" in the namespace.
func (n *Namespace) Edit(args ...string) fixture.Outcome {
	n.T.Helper()
	outcome := n.outcome(n.Kubectl("", append(args, "--namespace", n.Name, "--output", "json")...))
	if outcome.Stored != nil {
		outcome.Stored = n.Live(outcome.Stored) // kubectl label prints its own copy, not the server's
	}
	return outcome
}

func (n *Namespace) outcome(result testbed.Result) fixture.Outcome {
	n.T.Helper()
	n.Stderr = result.Stderr
	outcome := fixture.Outcome{
		Findings: Ordered(slices.Concat(denials(result.Stderr), findingsIn(strings.Split(result.Stderr, "\n")))),
	}
	if !outcome.Denied() {
		Must(n.T, result.Err())
		outcome.Stored = &unstructured.Unstructured{}
		Must(n.T, outcome.Stored.UnmarshalJSON([]byte(result.Stdout)))
	}
	return outcome
}

// Expect checks all findings of an outcome, as fixture.Match does, and returns what was stored.
func (n *Namespace) Expect(got fixture.Outcome, findings ...string) *unstructured.Unstructured {
	n.T.Helper()
	Must(n.T, fixture.Match(got.Findings, findings...))
	return got.Stored
}

// Admitted returns what was stored, whatever the warnings.
func (n *Namespace) Admitted(got fixture.Outcome) *unstructured.Unstructured {
	n.T.Helper()
	if got.Denied() {
		n.T.Fatalf("refused:\n%s", strings.Join(got.Findings, "\n"))
	}
	return got.Stored
}

// Has checks an object against YAML in the form of fixture.Case.Stored.
func (n *Namespace) Has(object *unstructured.Unstructured, want string) {
	n.T.Helper()
	var c fixture.Case
	Must(n.T, yaml.UnmarshalStrict([]byte(want), &c.Stored))
	Must(n.T, c.Check(fixture.Outcome{Stored: object}, n.Name, "cluster"))
}
