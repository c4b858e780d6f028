package traffic

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Two rules can share requests that are a sample of neither. The pattern "/cart$" and the prefix "/api"
// share /api/cart, and a rule for POST shares with one for a header the requests that have both.

// triesPerPath bounds the search for overlapping paths, in relation to the number that it may return.
const triesPerPath = 20

// overlappingPaths returns up to limit further paths. Each extends a given one so that a pattern takes it.
func overlappingPaths(tests []*pathTest, paths []string, limit int) (found []string) {
	seen, tries := sets.New(paths...), 0
	patterns := sets.New[string]()
	for _, test := range tests {
		if test.pattern == nil || test.pattern.compiled() == nil || !isNew(patterns, test.pattern.compiled().String()) {
			continue
		}
		for _, path := range paths {
			tries++
			if len(found) == limit || tries/triesPerPath == limit {
				return found
			}
			if longer := test.extend(path); longer != "" && isNew(seen, longer) {
				found = append(found, longer)
			}
		}
	}
	return found
}

// extend returns a longer path that the test's pattern takes. It returns "" if there is none, or none is needed.
func (t *pathTest) extend(path string) string {
	if !strings.HasPrefix(strings.ToLower(path), strings.ToLower(t.start)) || t.pattern.test(path).possible {
		return ""
	}
	for _, example := range t.pattern.examples() {
		// The path has the pattern's plain start already.
		end := example[min(len(strings.TrimSuffix(t.start, "/")), len(example)):]
		longer := strings.TrimSuffix(path, "/") + "/" + strings.TrimPrefix(end, "/")
		if t.pattern.test(longer).possible {
			return longer
		}
	}
	return ""
}

// withPairs returns up to limit variations: first the given ones, and then each two of them together.
func withPairs(singles []variation, limit int) []variation {
	all := singles[:min(len(singles), limit)]
	for i, second := range singles {
		for _, first := range singles[:i] {
			if len(all) == limit {
				return all
			}
			all = append(all, first.then(second))
		}
	}
	return all
}

func (v variation) then(next variation) variation {
	return func(request Request) (requests []Request) {
		for _, each := range v(request) {
			requests = append(requests, next(each)...)
		}
		return requests
	}
}
