package traffic

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"ingress-usher.io/usher/internal/hostname"
	"ingress-usher.io/usher/internal/route"
)

// sampleHosts returns a name for each set of hosts that the entries treat alike.
func sampleHosts(entries ...*Entry) []string {
	const madeUp, named, deep = 0, 1, 2
	hosts := map[string]int{}
	for _, entry := range entries {
		for _, t := range entry.tables {
			for _, rule := range t.rules {
				hosts[rule.sampleHost()] = madeUp
				if rule.sampleHost() == rule.Host {
					hosts[rule.Host] = named
				}
				for _, each := range rule.conditions {
					if each.On == route.HostName && !each.IsPattern {
						hosts[sampleHost(each.Value)] = named
					}
				}
				// Controllers differ in how deep a wildcard goes.
				if hostname.IsWildcard(rule.Host) {
					hosts["any."+rule.sampleHost()] = deep
				}
			}
			for key := range t.listeners {
				if _, known := hosts[sampleHost(key.hostname)]; !known {
					hosts[sampleHost(key.hostname)] = named
				}
			}
		}
	}
	// A change is shown on the first host that has it, and a made-up name shows one to a wide rule best.
	sorted := slices.Sorted(maps.Keys(hosts))
	slices.SortStableFunc(sorted, func(a, b string) int { return cmp.Compare(hosts[a], hosts[b]) })
	return sorted
}

func (e *Entry) allRulesOver(host string) []*Rule {
	unlimited := Entry{tables: e.tables, limit: math.MaxInt}
	return unlimited.rulesOver(host)
}

// samplesOf crosses each socket of some rules with each of their paths and conditions, up to limit of the last two.
// It also has requests that two rules compete for, though neither's own samples reach the other.
func samplesOf(rules []*Rule, host string, limit int) []Request {
	var origins, plain, own []Request
	seen := sets.New[string]()
	for _, rule := range rules {
		for _, origin := range rule.origins(host) {
			if isNew(seen, origin.URL()) {
				origins = append(origins, origin)
			}
			// Past the limit, each rule is still asked for its own requests.
			if len(rule.conditions) > 0 {
				own = append(own, rule.samplesFrom(origin)...)
			}
		}
	}
	tests := pathTestsOf(rules)
	paths := samplePaths(tests)
	room := max(limit/max(len(paths), 1), minVariations)
	overlaps := overlappingPaths(tests, paths, limit)
	// A third rule may take what two share, apart from its own exception.
	deeper := overlappingPaths(tests, overlaps, limit-len(overlaps))
	paths = slices.Concat(paths, overlaps, deeper)
	for _, request := range origins {
		for _, path := range paths {
			request.Path = path
			plain = append(plain, request)
		}
	}
	var varied []Request
	for _, vary := range withPairs(variationsOf(rules), room) {
		for _, request := range plain {
			varied = append(varied, vary(request)...)
		}
	}
	return slices.Concat(plain, own, varied)
}

// pathTestsOf also has those of the rules' conditions, as a rule may gain or lose an exception.
func pathTestsOf(rules []*Rule) (tests []*pathTest) {
	for _, rule := range rules {
		tests = append(tests, &rule.path)
		for _, each := range rule.conditions {
			switch {
			case each.On != route.RequestPath:
			case each.pattern != nil:
				tests = append(tests, &pathTest{kind: byPattern, pattern: each.pattern})
			case each.IsPrefix:
				tests = append(tests, &pathTest{kind: startsWith, start: tidy(each.Value)})
			default:
				tests = append(tests, &pathTest{kind: equals, start: tidy(each.Value)})
			}
		}
	}
	return tests
}

func samplePaths(tests []*pathTest) (paths []string) {
	seen := sets.New[string]()
	for _, test := range tests {
		for _, path := range test.samples() {
			if isNew(seen, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// variation makes requests from one, by adding what some rule asks for beside the path.
type variation func(Request) []Request

// minVariations are tried however many paths a host has.
const minVariations = 8

// variationsOf returns one for each canary, each set of conditions and each exception.
func variationsOf(rules []*Rule) (variations []variation) {
	seen := sets.New[string]()
	for _, rule := range rules {
		if len(rule.conditions) > 0 && isNew(seen, rule.Conditions().String()) {
			variations = append(variations, func(request Request) []Request { return []Request{rule.meet(request)} })
		}
		for _, each := range rule.conditions {
			// A rule that gains or loses an exception changes only for the requests that it excepts.
			if each.Negated && each.On != route.RequestPath && isNew(seen, "given "+each.String()) {
				variations = append(variations, func(request Request) []Request {
					return []Request{each.give(rule.meet(request))}
				})
			}
		}
		c := rule.canary
		if c != nil && isNew(seen, fmt.Sprintf("%q", []string{c.header, c.value, c.headerPattern, c.cookie})) {
			variations = append(variations, c.probes)
		}
	}
	return variations
}

// isNew also adds the key to the set.
func isNew(seen sets.Set[string], key string) bool {
	had := seen.Has(key)
	seen.Insert(key)
	return !had
}
