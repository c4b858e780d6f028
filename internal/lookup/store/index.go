package store

import (
	"iter"
	"slices"

	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/route"
)

// routeIndex files each route under the first 16 bits of its keys' hashes. A
// map entry for every key would cost ten times the pointer that this does.
// A bucket is in the order of kube.Header.Compare. Readers keep its slice, so
// only the end of one is ever written.
type routeIndex map[uint16][]*route.Summary

func bucketOf(hash route.Hash) uint16 { return uint16(hash >> 48) }

func (x routeIndex) find(key route.Hash) []*route.Summary {
	bucket := x[bucketOf(key)]
	lacks := func(summary *route.Summary) bool { return !summary.Has(key) }
	if !slices.ContainsFunc(bucket, lacks) {
		return bucket
	}
	var found []*route.Summary
	for _, summary := range bucket {
		if !lacks(summary) {
			found = append(found, summary)
		}
	}
	return found
}

func (x routeIndex) add(item kube.Item) {
	summary, _ := item.(*route.Summary)
	for id := range buckets(summary) {
		bucket := x[id]
		if at := position(bucket, summary); at == len(bucket) {
			x[id] = append(bucket, summary)
		} else {
			x[id] = slices.Concat(bucket[:at], []*route.Summary{summary}, bucket[at:])
		}
	}
}

func (x routeIndex) remove(item kube.Item) {
	summary, _ := item.(*route.Summary)
	for id := range buckets(summary) {
		if bucket := x[id]; len(bucket) > 1 {
			at := position(bucket, summary)
			x[id] = slices.Concat(bucket[:at], bucket[at+1:])
		} else {
			delete(x, id)
		}
	}
}

// buckets yields each bucket of a route once, and none for nil.
func buckets(summary *route.Summary) iter.Seq[uint16] {
	return func(yield func(uint16) bool) {
		if summary == nil {
			return
		}
		hashes := summary.Hashes()
		for i, hash := range hashes {
			if (i == 0 || bucketOf(hash) != bucketOf(hashes[i-1])) && !yield(bucketOf(hash)) {
				return
			}
		}
	}
}

func position(bucket []*route.Summary, summary *route.Summary) int {
	at, _ := slices.BinarySearchFunc(bucket, summary, func(a, b *route.Summary) int { return a.Compare(&b.Header) })
	return at
}
