package cluster

// The cache, and each live list, holds a very large object only in an abridged form.
// A request that needs such an object reads it on its own, and drops it when it ends.

import (
	"cmp"
	"fmt"
	"slices"

	"ingress-usher.io/usher/internal/kube"
)

// maxLargeBytes is after how much JSON of large objects a request reads no more of them.
const maxLargeBytes = 2 << 20

var errTooLarge = fmt.Errorf("%w of very large objects in one request", errLimited)

// readAbridged returns the function that reads a type's objects for keeping.
func readAbridged(t *kube.Type) func(object []byte) (kube.Item, error) {
	return func(object []byte) (kube.Item, error) {
		item, err := t.Read(object)
		if err != nil {
			return item, err
		}
		return kube.Abridge(item), nil
	}
}

func isAbridged(item kube.Item) bool { return item != nil && item.Head().Abridged }

// whole returns an item, which may be nil, with nothing left out.
func (v *liveView) whole(kind kube.Kind, item kube.Item) (kube.Item, error) {
	if !isAbridged(item) {
		return item, nil
	}
	state := v.cache.state(kind)
	if state.version() == "" {
		return nil, nil
	}
	wanted := query{collection: collection{state, item.Head().Namespace}, name: item.Head().Name}
	_, known := v.results[wanted]
	if !known && v.largeBytes >= maxLargeBytes {
		v.cache.observe(kind.Name, result{err: errTooLarge}.outcome())
		return nil, errTooLarge
	}
	got := v.ask(wanted)
	if len(got.items) == 0 {
		return nil, got.err
	}
	return got.items[0], nil
}

// complete reads those items of a list of which only the header is kept. On an error it returns the others.
func (v *liveView) complete(kind kube.Kind, items []kube.Item) ([]kube.Item, error) {
	isBare := func(item kube.Item) bool {
		header, ok := item.(*kube.Header)
		return ok && header.Abridged
	}
	if !slices.ContainsFunc(items, isBare) {
		return items, nil
	}
	completed := make([]kube.Item, 0, len(items))
	var firstErr error
	for _, item := range items {
		if isBare(item) {
			var err error
			item, err = v.whole(kind, item)
			firstErr = cmp.Or(firstErr, err)
		}
		if item != nil {
			completed = append(completed, item)
		}
	}
	return completed, firstErr
}

// withinBudget counts a large object that has been read, or drops it if the request has had its share.
func (v *liveView) withinBudget(got result) result {
	if got.largeBytes > 0 && v.largeBytes >= maxLargeBytes {
		return result{err: errTooLarge}
	}
	v.largeBytes += got.largeBytes
	return got
}
