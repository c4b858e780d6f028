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
	cache     *Cache
	namespace string
	deadline  time.Time
	answers   map[question]answer
	gets      map[shelf]int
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
func (v *liveView) Routes(key kube.RouteKey) ([]*kube.Route, error) {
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
		got.items, got.err = v.read(asked)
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

func (v *liveView) read(asked question) ([]kube.Item, error) {
	// Not the request's context: the server cancels that as soon as it starts to drain.
	ctx, cancel := context.WithDeadline(context.Background(), v.deadline)
	defer cancel()
	release, err := v.cache.limiter.acquire(ctx, v.namespace)
	if err != nil {
		return nil, err
	}
	defer release()

	resource := Resource{Kind: asked.kind}
	if served := v.cache.kinds[asked.kind].served.Load(); served != nil {
		resource.Version = *served
	}
	var items []kube.Item
	keep := func(object []byte) error {
		item, err := asked.kind.Read(object)
		items = append(items, item)
		return err
	}
	if asked.name == "" {
		_, err = v.cache.client.List(ctx, resource, asked.namespace, keep)
	} else if object, getErr := v.cache.client.Get(ctx, resource, asked.namespace, asked.name); object != nil && getErr == nil {
		err = keep(object)
	} else {
		err = getErr
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	slices.SortFunc(items, func(a, b kube.Item) int { return strings.Compare(a.Head().Name, b.Head().Name) })
	return items, nil
}
