package store

import (
	"iter"
	"slices"

	"ingress-usher.io/usher/internal/kube"
)

// routeIndex files each Ingress under the first 16 bits of its keys' hashes. A
// map entry for every key would cost ten times the pointer that this does.
// A bucket is in the order of kube.Header.Compare. Readers keep its slice, so
// only the end of one is ever written.
type routeIndex map[uint16][]*kube.Summary

func bucketOf(hash kube.Hash) uint16 { return uint16(hash >> 48) }

func (x routeIndex) find(key kube.Hash) []*kube.Summary {
	bucket := x[bucketOf(key)]
	lacks := func(route *kube.Summary) bool { return !route.Has(key) }
	if !slices.ContainsFunc(bucket, lacks) {
		return bucket
	}
	var found []*kube.Summary
	for _, route := range bucket {
		if !lacks(route) {
			found = append(found, route)
		}
	}
	return found
}

func (x routeIndex) add(item kube.Item) {
	route, _ := item.(*kube.Summary)
	for id := range buckets(route) {
		bucket := x[id]
		if at := position(bucket, route); at == len(bucket) {
			x[id] = append(bucket, route)
		} else {
			x[id] = slices.Concat(bucket[:at], []*kube.Summary{route}, bucket[at:])
		}
	}
}

func (x routeIndex) remove(item kube.Item) {
	route, _ := item.(*kube.Summary)
	for id := range buckets(route) {
		if bucket := x[id]; len(bucket) > 1 {
			at := position(bucket, route)
			x[id] = slices.Concat(bucket[:at], bucket[at+1:])
		} else {
			delete(x, id)
		}
	}
}

// buckets yields each bucket of a route once, and none for nil.
func buckets(route *kube.Summary) iter.Seq[uint16] {
	return func(yield func(uint16) bool) {
		if route == nil {
			return
		}
		hashes := route.Hashes()
		for i, hash := range hashes {
			if (i == 0 || bucketOf(hash) != bucketOf(hashes[i-1])) && !yield(bucketOf(hash)) {
				return
			}
		}
	}
}

func position(bucket []*kube.Summary, route *kube.Summary) int {
	at, _ := slices.BinarySearchFunc(bucket, route, func(a, b *kube.Summary) int { return a.Compare(&b.Header) })
	return at
}
