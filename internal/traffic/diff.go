package traffic

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// ChangeKind is what has happened to some requests.
type ChangeKind string

// The kinds of change.
const (
	Opened    ChangeKind = "opened"
	Plaintext ChangeKind = "plaintext"
	Removed   ChangeKind = "removed"
	Moved     ChangeKind = "moved"
	Added     ChangeKind = "added"
	// Entered is for requests that get the same answer at another entry. It is no change of traffic.
	Entered ChangeKind = "entered"
)

// ChangeKinds returns those of traffic, the gravest first.
func ChangeKinds() []ChangeKind { return []ChangeKind{Opened, Plaintext, Removed, Moved, Added} }

// Change stands for all requests that went to one match, and now go to one match. Either may be none.
type Change struct {
	Kind ChangeKind
	// Before and After answer a sample of them.
	Before, After Answer
	// Lost is the protection that an opened request had.
	Lost Protection
}

// entryKey is the same for an entry in both networks.
type entryKey struct{ world, name, part string }

func (e *Entry) key() entryKey { return entryKey{e.World, e.Name, e.Part} }

// side is one of the two networks.
type side struct {
	*Network
	entries map[entryKey]*Entry
	worlds  map[string]bool
}

func newSide(n *Network) side {
	s := side{n, map[entryKey]*Entry{}, map[string]bool{}}
	for _, entry := range n.Entries {
		// Files may define a Gateway twice. Its variants are then paired in order.
		for s.entries[entry.key()] != nil {
			entry.Part += "'"
		}
		s.entries[entry.key()], s.worlds[entry.World] = entry, true
	}
	return s
}

// entry returns one without rules where the side has none.
func (s side) entry(key entryKey) *Entry {
	return cmp.Or(s.entries[key], &Entry{World: key.world, Name: key.name, Part: key.part})
}

type differ struct {
	before, after side
	changes       []Change
	// seen has the index in changes of each kind and pair of matches.
	seen    map[[3]string]int
	crowded map[string]bool
}

// Diff returns the changes from one network to another, the gravest first. It also returns
// the hosts on which more rules compete than it compares.
func Diff(before, after *Network) (changes []Change, crowded []string) {
	d := &differ{before: newSide(before), after: newSide(after), seen: map[[3]string]int{}, crowded: map[string]bool{}}
	done := map[entryKey]bool{}
	for _, entry := range slices.Concat(after.Entries, before.Entries) {
		if key := entry.key(); !done[key] {
			done[key] = true
			d.compare(d.before.entry(key), d.after.entry(key))
		}
	}
	gravity := append(ChangeKinds(), Entered)
	slices.SortStableFunc(d.changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(slices.Index(gravity, a.Kind), slices.Index(gravity, b.Kind)),
			cmp.Compare(a.After.Request.Host, b.After.Request.Host),
			cmp.Compare(a.After.Request.Path, b.After.Request.Path))
	})
	return d.changes, slices.Sorted(maps.Keys(d.crowded))
}

func (d *differ) compare(before, after *Entry) {
	for _, host := range sampleHosts(before, after) {
		oldRules, newRules := before.allRulesOver(host), after.allRulesOver(host)
		rules := slices.Concat(newRules, oldRules)
		switch {
		case len(newRules) == 0:
			rules = append(rules, counterpartRules(after, host, d.after, d.before)...)
		case len(oldRules) == 0:
			rules = append(rules, counterpartRules(before, host, d.before, d.after)...)
		}
		for _, request := range samplesOf(rules, host, max(before.limit, after.limit)) {
			was, now := before.Ask(request), after.Ask(request)
			if !was.usesDefaultCertificate() && !now.usesDefaultCertificate() {
				was, now = withTLS(was), withTLS(now)
			}
			d.compareAnswers(was, now)
		}
	}
}

// withTLS counts an HTTPS request as unanswered where plain HTTP works and the host has no certificate.
func withTLS(a Answer) Answer {
	if rule := a.Rule; rule != nil && a.Request.Scheme == HTTPS && !rule.TLS && rule.table.doubt == "" {
		return Answer{Request: a.Request, Entry: a.Entry, Likely: None}
	}
	return a
}

// usesDefaultCertificate reports whether the winner asks for a client's certificate, though its
// host names none of its own. That means that people do come under HTTPS.
func (a *Answer) usesDefaultCertificate() bool {
	return a.Rule != nil && !a.Rule.TLS && slices.ContainsFunc(a.Rule.Protection, isClientCertificate)
}

// possibilities is equal for two answers that allow the same destinations.
func (a *Answer) possibilities() string {
	all := []string{a.destination()}
	for i := range a.rivals {
		all = append(all, a.rivals[i].destination())
	}
	if a.mayBeNone {
		all = append(all, string(None))
	}
	slices.Sort(all)
	if a.Doubt != "" {
		all = append(all, a.Rule.unread)
	}
	return strings.TrimSuffix(strings.Join(slices.Compact(all), "|"), "|")
}

func (d *differ) compareAnswers(was, now Answer) {
	switch {
	case was.crowded || now.crowded:
		d.crowded[now.Request.Host] = true
	case was.Rule == nil && now.Rule == nil, isPlainlySame(&was, &now):
	case now.Rule == nil, now.isCatchAllBeside(&was):
		d.classify(was, d.counterpart(now, d.after, d.before))
	case was.Rule == nil, was.isCatchAllBeside(&now):
		d.classify(d.counterpart(was, d.before, d.after), now)
	default:
		d.classify(was, now)
	}
}

// isPlainlySame settles the many requests for which nothing has changed, without wording their answers.
func isPlainlySame(was, now *Answer) bool {
	if was.Rule == nil || now.Rule == nil || was.Doubt+now.Doubt != "" || was.Rule.Via() != now.Rule.Via() {
		return false
	}
	sameURL := func(a, b *Request) bool {
		return a.Scheme == b.Scheme && a.Host == b.Host && a.Port == b.Port && a.Path == b.Path && a.Query == b.Query
	}
	// The same port name may stand for another number now, but then it is still the port that the route means.
	sameBackend := func(a, b Backend) bool {
		a.Written = b.Written
		return a == b
	}
	return was.Status == now.Status && sameURL(&was.Location, &now.Location) &&
		sameURL(&was.Forwarded, &now.Forwarded) &&
		slices.EqualFunc(was.Backends, now.Backends, sameBackend) &&
		slices.Equal(was.Rule.Protection, now.Rule.Protection)
}

func (d *differ) classify(was, now Answer) {
	change := Change{Before: was, After: now}
	report := func(kind ChangeKind) {
		change.Kind = kind
		d.add(change)
	}
	switch {
	case was.Rule == nil:
		d.classifyNew(was, now)
		return
	case now.Rule == nil && d.isOnlyPlain(now):
		change.After = d.plainAnswer(now)
		report(Plaintext)
		return
	case now.Rule == nil:
		report(Removed)
		return
	}
	lost := lostBetween(was, now)
	if len(lost) > 0 {
		d.add(Change{Opened, was, now, lost})
	}
	switch {
	case was.Request.Scheme == HTTP && was.redirectsToHTTPS() && now.Likely == Served && !now.redirectsToHTTPS():
		report(Plaintext)
	case now.needsFlagAlone() && !was.needsFlag:
		report(Removed)
	case was.needsFlagAlone() && !now.needsFlag:
		report(Added)
	case was.possibilities() != now.possibilities():
		report(Moved)
	case was.Rule.Via() != now.Rule.Via() && len(lost) == 0:
		report(Entered)
	}
}

// classifyNew is for a request that this entry did not answer. Another may have, or this one under HTTPS.
func (d *differ) classifyNew(was, now Answer) {
	request, world := now.Request, now.Entry.World
	secure := request.withScheme(HTTPS)
	var earlier []Answer
	for _, each := range slices.Concat(d.before.answering(request), d.before.answering(secure)) {
		if mayBeOneWorld(each.Entry.World, d.after, world, d.after) {
			earlier = append(earlier, each)
		}
	}
	kind := Added
	if opening, found := openingOf(earlier, now); found {
		d.add(Change{Opened, opening.Before, now, opening.Lost})
		return
	}
	wasPlain := slices.ContainsFunc(earlier, func(a Answer) bool {
		return a.Request.Scheme == HTTP && !a.redirectsToHTTPS()
	})
	if request.Scheme == HTTP && now.Likely == Served && !now.redirectsToHTTPS() && !wasPlain && !now.Rule.isSolver() {
		for _, each := range earlier {
			if each.Rule.TLS && each.Rule.Host == now.Rule.Host && sharesBackend(each, now) {
				kind, was = Plaintext, each
			}
		}
	}
	d.add(Change{Kind: kind, Before: was, After: now})
}

// plainAnswer returns the answer to the same URL under HTTP, of the same entry or of one that has taken its place.
func (d *differ) plainAnswer(secure Answer) Answer {
	plain := secure.Entry.Ask(secure.Request.withScheme(HTTP))
	if plain.Rule == nil {
		return d.counterpart(plain, d.after, d.before)
	}
	return plain
}

// isOnlyPlain takes an empty answer to an HTTPS request, and reports whether HTTP serves that URL by the same host.
func (d *differ) isOnlyPlain(empty Answer) bool {
	if empty.Request.Scheme != HTTPS {
		return false
	}
	plain := d.plainAnswer(empty)
	return plain.Likely == Served && (plain.Rule.Host != "" || empty.Request.Host == anyHost)
}

// add keeps one change of each kind for each pair of matches, with the plainest sample.
func (d *differ) add(change Change) {
	key := [3]string{string(change.Kind), change.Before.id(), change.After.id()}
	at, isKnown := d.seen[key]
	switch {
	case !isKnown:
		d.seen[key] = len(d.changes)
		d.changes = append(d.changes, change)
	case isPlainer(&change.After.Request, &d.changes[at].After.Request):
		d.changes[at] = change
	}
}

// isPlainer reports whether a request is like another but for a path of fewer segments. A long one,
// which is made for another rule, would suggest that only a few odd requests have changed.
func isPlainer(a, b *Request) bool {
	return a.Scheme == b.Scheme && a.Host == b.Host && len(a.Header) <= len(b.Header) && a.Query == b.Query &&
		a.Method == b.Method && strings.Count(a.Path, "/") < strings.Count(b.Path, "/")
}
