package traffic

import "slices"

func (a *Answer) isByHost() bool { return a.Rule != nil && a.Rule.Host != "" }

// isCatchAllBeside reports whether a rule for every host gives the answer, while on the other
// side a route for the host gives it with another backend. That route may have changed its entry.
func (a *Answer) isCatchAllBeside(other *Answer) bool {
	return !a.isByHost() && other.isByHost() && !sharesBackend(*a, *other)
}

// counterpart takes the answer of an entry that has no route for the host on one side. It returns that of another
// entry which has one only on that side, as after a migration or a rename, or else the answer that it was given.
func (d *differ) counterpart(given Answer, own, other side) Answer {
	world := given.Entry.World
	found, best := given, 0
	for _, entry := range own.entriesOver(given.Request.Host) {
		if !mayBeOneWorld(world, own, entry.World, other) {
			continue
		}
		answer := withTLS(entry.Ask(given.Request))
		if answer.Rule == nil || !answer.takesPlaceOf(&given, other.entry(entry.key())) {
			continue
		}
		// One of the same world is the best, and then one with a route for the host.
		score := 2*boolRank(entry.World == world) + boolRank(answer.isByHost())
		if score >= best {
			found, best = answer, score
		}
	}
	return found
}

// takesPlaceOf reports whether the answer stands in for that of another entry. twin is its own entry on the other side.
func (a *Answer) takesPlaceOf(given *Answer, twin *Entry) bool {
	onOtherSide := withTLS(twin.Ask(a.Request))
	if a.isByHost() {
		return !onOtherSide.isByHost()
	}
	// Nobody points a host at a load balancer that was made for other hosts.
	hasHost := func(t *table) bool { return t.byHost[a.Request.Host] != nil }
	isReached := a.Entry.Part == "" || a.Request.Host == anyHost || slices.ContainsFunc(a.Entry.tables, hasHost)
	return isReached && given.Rule == nil && onOtherSide.Rule == nil
}

// counterpartRules takes an entry that has no rules for a host on one side. It returns those of the entries that
// have some only on that side, as the samples have to reach the rules that may answer in its place.
func counterpartRules(given *Entry, host string, own, other side) (rules []*Rule) {
	for _, entry := range own.entriesOver(host) {
		twin := other.entry(entry.key())
		if mayBeOneWorld(given.World, own, entry.World, other) && len(twin.allRulesOver(host)) == 0 {
			rules = append(rules, entry.allRulesOver(host)...)
		}
	}
	return rules
}

// mayBeOneWorld takes two worlds, each with the side that has lost it if it has been renamed.
// The world of plain files may be any.
func mayBeOneWorld(a string, lostA side, b string, lostB side) bool {
	return a == b || a == "" || b == "" || !lostA.worlds[a] || !lostB.worlds[b]
}
