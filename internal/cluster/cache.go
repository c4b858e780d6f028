package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-logr/logr"

	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/policy"
	"ingress-usher.io/usher/internal/store"
)

// Cache follows the kinds that the rules read.
type Cache struct {
	client *Client
	store  *store.Store
	kinds  map[*kube.Kind]*kindState
	queue  *queue
	// observe is told of each live read.
	observe func(kind, result string)
}

// kindState says how far the store can be trusted for a kind.
type kindState struct {
	synced atomic.Bool
	// served is, for a custom kind, the version to read: nil while that is not
	// known, and empty when there is no CRD.
	served atomic.Pointer[string]
}

func (s *kindState) absent() bool {
	served := s.served.Load()
	return served != nil && *served == ""
}

// NewCache returns a cache that Run will fill.
func NewCache(client *Client, kinds []*kube.Kind, observe func(kind, result string)) *Cache {
	cache := &Cache{client: client, store: store.New(), kinds: map[*kube.Kind]*kindState{}, queue: &queue{namespaces: map[string]*namespaceQueue{}}, observe: observe}
	for _, kind := range kinds {
		cache.kinds[kind] = &kindState{}
	}
	return cache
}

// Run watches until ctx ends.
func (c *Cache) Run(ctx context.Context) {
	var running sync.WaitGroup
	for kind := range c.kinds {
		switch {
		case kind == kube.Deployments: // seldom asked for and large, so always read live
		case kind.Custom:
			running.Go(func() { c.followDefinition(ctx, kind) })
		default:
			running.Go(func() { c.follow(ctx, Resource{Kind: kind}) })
		}
	}
	running.Wait()
}

// Ready returns nil once the built-in kinds and the policies are in. It does
// not wait for operators' resources or issuers, which are read live meanwhile.
func (c *Cache) Ready() error {
	var waiting []string
	for kind, state := range c.kinds {
		needed := kind != kube.Deployments && (!kind.Custom || kind == policy.Kind)
		if needed && !state.synced.Load() && !state.absent() {
			waiting = append(waiting, kind.Plural)
		}
	}
	if slices.Sort(waiting); len(waiting) > 0 {
		return fmt.Errorf("waiting for the first list of %s", strings.Join(waiting, ", "))
	}
	return nil
}

func (c *Cache) follow(ctx context.Context, resource Resource) {
	kind := resource.Kind
	(&informer{
		client: c.client, resource: resource,
		put:    func(item kube.Item) { c.store.Put(kind, item) },
		remove: func(item kube.Item) { c.store.Delete(kind, item.Head().Namespace, item.Head().Name) },
		replace: func(items []kube.Item) {
			c.store.Replace(kind, items)
			c.kinds[kind].synced.Store(true)
		},
	}).run(ctx)
}

// followDefinition watches one CRD by name, and follows its kind while it is
// there. That takes neither polling nor discovery.
func (c *Cache) followDefinition(ctx context.Context, kind *kube.Kind) {
	state, name := c.kinds[kind], kind.DefinitionName()
	stop := func() {}
	defer func() { stop() }()
	define := func(item kube.Item) {
		version := ""
		if definition, ok := item.(*kube.Definition); ok {
			version = definition.Version
			c.store.Put(kube.Definitions, definition)
		} else {
			c.store.Delete(kube.Definitions, "", name)
		}
		if before := state.served.Swap(&version); before != nil && *before == version {
			return
		}
		stop()
		state.synced.Store(false)
		c.store.Replace(kind, nil)
		logr.FromContextOrDiscard(ctx).Info("custom resource", "crd", name, "installed", version != "", "version", version)
		if stop = func() {}; version != "" {
			stop = c.start(ctx, Resource{Kind: kind, Version: version})
		}
	}
	(&informer{
		client: c.client, resource: Resource{Kind: kube.Definitions, Name: name},
		put:    define,
		remove: func(kube.Item) { define(nil) },
		replace: func(items []kube.Item) {
			if i := slices.IndexFunc(items, func(item kube.Item) bool { return item.Head().Name == name }); i >= 0 {
				define(items[i])
			} else {
				define(nil)
			}
		},
	}).run(ctx)
}

// start follows a resource in the background. stop waits for that to end.
func (c *Cache) start(ctx context.Context, resource Resource) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { c.follow(ctx, resource) })
	return func() {
		cancel()
		running.Wait()
	}
}
