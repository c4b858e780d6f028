package traffic

import (
	"cmp"
	"slices"
	"strings"

	"ingress-usher.io/usher/internal/route"
)

// Exposure is one host and path of an entry.
type Exposure struct {
	// Answer is what the rule does with a request that it wins.
	Answer
	// Plain is set where it also answers plain HTTP, other than with a redirect to HTTPS.
	Plain bool
	// TLS is set where it has a certificate on any listener.
	TLS bool
	// Listeners are those of a Gateway that it is on.
	Listeners []string
	// TakenBy is the rule that gets all its requests instead, or nil.
	TakenBy *Rule
}

// WrittenRules returns those of the entry, without the ones that its controller adds.
func (e *Entry) WrittenRules() (rules []*Rule) {
	for _, t := range e.tables {
		rules = append(rules, t.rules...)
	}
	return slices.DeleteFunc(rules, func(rule *Rule) bool { return rule.implied })
}

// MergeExposures takes those of one entry's rules, and returns one for each host and match, by host and path.
func MergeExposures(ofRules []*Exposure) []*Exposure {
	type written struct {
		match      *route.Match
		host, path string
	}
	type key struct {
		written
		protection string
	}
	writtenOf := func(rule *Rule) written { return written{rule.Match, rule.Host, rule.path.start} }
	var all []*Exposure
	byKey, winsSomewhere := map[key]*Exposure{}, map[written]bool{}
	for _, found := range ofRules {
		at := key{writtenOf(found.Rule), found.Rule.Protection.kinds()}
		if found.TakenBy == nil {
			winsSomewhere[at.written] = true
		}
		if byKey[at] == nil {
			byKey[at] = found
			all = append(all, found)
		} else {
			byKey[at].merge(found)
		}
	}
	// A listener on which a match gets no requests exposes nothing, whatever its protection would be.
	all = slices.DeleteFunc(all, func(x *Exposure) bool { return x.TakenBy != nil && winsSomewhere[writtenOf(x.Rule)] })
	slices.SortStableFunc(all, func(a, b *Exposure) int {
		return cmp.Or(cmp.Compare(a.Rule.Host, b.Rule.Host), cmp.Compare(a.Rule.Match.Path, b.Rule.Match.Path))
	})
	return all
}

// Exposure returns what the rule exposes on its own listener.
func (r *Rule) Exposure() *Exposure {
	origins := r.origins(r.sampleHost())
	sample := r.meet(origins[0])
	found := &Exposure{TLS: r.TLS, TakenBy: r.takenBy()}
	paths := append(r.path.samples(), "/")
	sample.Path = paths[0]
	found.Answer = r.answer(sample)
	// app-root redirects only the root, so a path below it shows the rule better.
	if found.Likely == Redirected && len(paths) > 1 {
		sample.Path = paths[1]
		if below := r.answer(sample); below.Likely != Redirected {
			found.Answer = below
		}
	}
	found.Entry, found.Doubt = r.table.entry, cmp.Or(found.Doubt, r.table.doubt)
	if r.Listener != nil {
		found.Listeners = []string{r.Listener.Name}
	}
	for _, origin := range origins {
		if origin.Scheme == HTTP && found.TakenBy == nil {
			sample.Scheme, sample.Port = HTTP, origin.Port
			plain := r.answer(sample)
			found.Plain = found.Plain || !plain.redirectsToHTTPS()
		}
	}
	return found
}

// merge adds the same match on another listener.
func (x *Exposure) merge(other *Exposure) {
	x.Plain, x.TLS = x.Plain || other.Plain, x.TLS || other.TLS
	x.Listeners = append(x.Listeners, other.Listeners...)
	if other.TakenBy == nil {
		x.TakenBy = nil
	}
}

func (a *Answer) redirectsToHTTPS() bool {
	if a.Likely == Redirected {
		return a.Location.Scheme == HTTPS
	}
	return a.Rule != nil && a.Rule.mayRedirectToHTTPS
}

// hasRival reports whether a rule that comes before this one may take the start of its path. Few have one.
func (r *Rule) hasRival() bool {
	t := r.table
	if len(t.entry.tables) > 1 || !r.path.isPlain() {
		return true
	}
	start := strings.ToLower(cmp.Or(r.path.start, "/"))
	for _, host := range t.hostsOver(r.sampleHost()) {
		for rules := range host.startingAs(start) {
			if len(rules) > 1 || rules[0] != r && t.compare(rules[0], r) < 0 {
				return true
			}
		}
	}
	return false
}

// takenBy returns the rule that is certain to win the first of this one's samples, if this one wins none.
func (r *Rule) takenBy() (winner *Rule) {
	if !r.hasRival() {
		return nil
	}
	for _, request := range r.samplesFrom(r.origins(r.sampleHost())[0]) {
		answer := r.table.entry.Ask(request)
		if answer.Rule == nil || r.wins(&answer) || !answer.outranks(r) {
			return nil
		}
		winner = cmp.Or(winner, answer.Rule)
	}
	return winner
}

// outranks reports whether the winner is certain to take the request, and to come before a rule that takes it too.
func (a *Answer) outranks(loser *Rule) bool {
	_, certain := whyLost(a.Rule, loser)
	takesIt := slices.ContainsFunc(a.losers, func(each contender) bool { return each.Rule == loser })
	return certain && takesIt && a.Rule.test(&a.Request) == fit{possible: true}
}
