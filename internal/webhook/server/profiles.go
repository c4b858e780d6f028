package server

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"ingress-usher.io/usher/internal/engine"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup/cluster"
	"ingress-usher.io/usher/internal/operator"
)

// aggregatedRole gathers the ClusterRoles that let Usher read operators' resources.
const aggregatedRole = "ingress-usher-operators"

var clusterRoles = kube.Kind{Group: "rbac.authorization.k8s.io", Name: "ClusterRole"}

// profileFollower has the cache watch the resources of each profile whose CRD
// exists and that Usher may read. It learns the latter by trying: once for each
// kind, and again when the aggregated role changes. Polling would fill the audit
// log with refusals.
type profileFollower struct {
	engine *engine.Engine
	cache  *cluster.Cache
	client *cluster.Client
	log    *zap.Logger

	wake        chan struct{}
	roleChanged atomic.Bool
	// readable is by CRD.
	readable map[string]bool
}

// newProfileFollower must precede the cache's Run.
func newProfileFollower(rules *engine.Engine, cache *cluster.Cache, client *cluster.Client, log *zap.Logger) *profileFollower {
	f := &profileFollower{engine: rules, cache: cache, client: client, log: log, wake: make(chan struct{}, 1), readable: map[string]bool{}}
	rules.Add(kube.DefinitionNamesType(), nil)
	rules.Add(&kube.Type{
		Kind: clusterRoles, Version: "v1", Plural: "clusterroles", ClusterScoped: true, Optional: true, Only: aggregatedRole,
		Read: func([]byte) (kube.Item, error) { return &kube.Header{Name: aggregatedRole}, nil },
	}, nil)
	cache.Changed = func(kind kube.Kind) {
		switch kind {
		case clusterRoles:
			f.roleChanged.Store(true)
		case kube.Definitions, operator.ProfileKind:
		default:
			return
		}
		select {
		case f.wake <- struct{}{}:
		default:
		}
	}
	return f
}

// run returns when ctx ends.
func (f *profileFollower) run(ctx context.Context) {
	// The API server's authorizer learns of a role from a watch of its own, perhaps after Usher does.
	const secondLook = 2 * time.Second
	var again <-chan time.Time
	for {
		forget := false
		select {
		case <-ctx.Done():
			return
		case <-f.wake:
		case <-again:
			again, forget = nil, true
		}
		changed := f.roleChanged.Swap(false)
		if forget || changed {
			clear(f.readable)
		}
		if err := f.follow(ctx); err != nil || changed {
			again = time.After(secondLook)
			if err != nil && ctx.Err() == nil {
				f.log.Warn("cannot tell which operators' resources are readable", zap.Error(err))
			}
		}
	}
}

// follow changes nothing on an error.
func (f *profileFollower) follow(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	var own operator.Profiles
	for _, item := range f.cache.Stored(operator.ProfileKind) {
		own = append(own, item.(*operator.Profile))
	}
	definitions := f.cache.Stored(kube.Definitions)
	var usable operator.Profiles
	for _, profile := range operator.Embedded().With(own) {
		if !slices.ContainsFunc(definitions, func(item kube.Item) bool { return item.Head().Name == profile.Name }) {
			delete(f.readable, profile.Name)
			continue
		}
		if _, tried := f.readable[profile.Name]; !tried {
			may, err := f.client.MayList(ctx, profile.Type())
			if err != nil {
				return err
			}
			f.readable[profile.Name] = may
		}
		if f.readable[profile.Name] {
			usable = append(usable, profile)
		}
	}
	f.engine.UseProfiles(usable)
	return nil
}
