package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ingress-usher.io/usher/internal/kube"
)

const (
	// maxReads bounds the live reads of one request.
	maxReads = 32
	// After maxGets of one kind, one list of the namespace answers for all its other objects.
	maxGets = 8
)

var errLimited = errors.New("too many live reads")

// liveView reads from the API server, each thing at most once a request.
type liveView struct {
	cache           *Cache
	namespace       string
	began, deadline time.Time
	answers         map[question]answer
	gets            map[shelf]int
}

type shelf struct {
	kind      *kube.Kind
	namespace string
}

// question has no name for a list.
type question struct {
	shelf
	name string
}

// answer holds items by name.
type answer struct {
	items []kube.Item
	err   error
}

func (v *liveView) Live() kube.Lookup { return v }

func (v *liveView) Installed(kind *kube.Kind) bool {
	state := v.cache.kinds[kind]
	return state != nil && !state.absent()
}

// Routes has no live form, as the API server cannot search by host. Callers read the Ingresses that it names.
func (v *liveView) Routes(key kube.RouteKey) ([]*kube.Summary, error) {
	if !v.cache.holds(kube.Ingresses) {
		return nil, errNotSynced
	}
	return v.cache.store.Routes(key), nil
}

func (v *liveView) Get(kind *kube.Kind, namespace, name string) (kube.Item, error) {
	if name == "" || !v.Installed(kind) {
		return nil, nil
	}
	asked := question{shelf{kind, namespace}, name}
	_, known := v.answers[asked]
	_, listed := v.answers[question{shelf: asked.shelf}]
	if !known && (listed || v.gets[asked.shelf] >= maxGets && kind != kube.Deployments) {
		asked.name = ""
	}
	got := v.ask(asked)
	if i, found := slices.BinarySearchFunc(got.items, name, func(item kube.Item, name string) int {
		return strings.Compare(item.Head().Name, name)
	}); found {
		return got.items[i], nil
	}
	return nil, got.err
}

func (v *liveView) List(kind *kube.Kind, namespace string) ([]kube.Item, error) {
	if !v.Installed(kind) {
		return nil, nil
	}
	got := v.ask(question{shelf: shelf{kind, namespace}})
	return got.items, got.err
}

func (v *liveView) ask(asked question) answer {
	if got, known := v.answers[asked]; known {
		return got
	}
	if v.answers == nil {
		v.answers, v.gets = map[question]answer{}, map[shelf]int{}
	}
	got := answer{err: fmt.Errorf("%w in one request (%d)", errLimited, maxReads)}
	if len(v.answers) < maxReads {
		got = v.read(asked)
		v.answers[asked] = got
		v.gets[asked.shelf]++
	}
	v.cache.observe(asked.kind.Name, got.result())
	return got
}

func (a answer) result() string {
	switch {
	case errors.Is(a.err, errLimited):
		return "limited"
	case a.err != nil:
		return "error"
	case len(a.items) == 0:
		return "absent"
	default:
		return "found"
	}
}

func (v *liveView) read(asked question) answer {
	// Not the request's context: the server cancels that as soon as it starts to drain.
	ctx, cancel := context.WithDeadline(context.Background(), v.deadline)
	defer cancel()
	if ctx.Err() != nil {
		return answer{err: ctx.Err()}
	}
	return v.cache.queue.ask(ctx, v.namespace, asked, v.began, func(ctx context.Context) answer { return v.cache.fetch(ctx, asked) })
}

func (c *Cache) fetch(ctx context.Context, asked question) answer {
	resource := Resource{Kind: asked.kind}
	if served := c.kinds[asked.kind].served.Load(); served != nil {
		resource.Version = *served
	}
	if asked.name != "" {
		object, err := c.client.Get(ctx, resource, asked.namespace, asked.name)
		if object == nil || err != nil {
			return answer{err: err}
		}
		item, err := asked.kind.Read(object)
		if err != nil {
			return answer{err: err}
		}
		return answer{items: []kube.Item{item}}
	}
	items, _, err := c.client.List(ctx, resource, asked.namespace, asked.kind.Read)
	if err != nil && !apierrors.IsNotFound(err) {
		return answer{err: err}
	}
	slices.SortFunc(items, func(a, b kube.Item) int { return a.Head().Compare(b.Head()) })
	return answer{items: items}
}
