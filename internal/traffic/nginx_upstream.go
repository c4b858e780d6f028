package traffic

import (
	"cmp"
	"slices"
)

// ingress-nginx has one upstream for each Service and port, which the oldest Ingress that names it sets up. A canary's
// upstream is no path's own: it is merged into the upstream of the path that has the canary's place.

// upstreams are those of one controller.
type upstreams struct {
	owners map[upstream]*member
	// canaryPaths are those of all canaries, with the oldest first.
	canaryPaths []*Rule
}

// claimUpstreams finds the owners, and corrects the paths of the servers where a canary and a plain Ingress share one.
func claimUpstreams(members []*member, servers map[string]*server) upstreams {
	u := upstreams{owners: map[upstream]*member{}}
	if !slices.ContainsFunc(members, (*member).isNginxCanary) {
		return u
	}
	for _, m := range members {
		u.claim(m)
	}
	holders := map[place]*member{}
	for _, s := range servers {
		for _, rule := range s.paths {
			holders[rule.place()] = cmp.Or(holders[rule.place()], rule.member)
			if owner := u.owners[rule.upstream()]; owner != nil && owner.isNginxCanary() && !rule.IsDefault() {
				rule.leftOut = "the canary " + owner.Ref().String() + " has set up the upstream of its Service"
			}
		}
	}
	for _, rule := range u.canaryPaths {
		// With the upstream of a plain Ingress, a canary's path is served like any other.
		isPlain := !u.owners[rule.upstream()].isNginxCanary() && !rule.IsDefault()
		holder := holders[rule.place()]
		isFirst := holder == nil || olderFirst(rule.member, holder) < 0
		if s := servers[rule.Host]; s != nil && isPlain && isFirst {
			s.paths = append(s.paths, rule)
		}
	}
	return u
}

// claim takes a canary to be younger than a plain Ingress where the files tell no ages, as it needs a primary.
func (u *upstreams) claim(m *member) {
	rules := m.rules()
	if m.Route.Default != nil {
		rules = slices.Insert(rules, 0, m.defaultRule(""))
	}
	for _, rule := range rules {
		if len(rule.backends) == 0 || rule.hasSkippedResource() {
			continue
		}
		owner := u.owners[rule.upstream()]
		mayBeOlder := owner != nil && owner.isNginxCanary() && owner.Route.Created == "" && !m.isNginxCanary()
		// A default backend sets its upstream up anew.
		if owner == nil || mayBeOlder || rule.IsDefault() {
			u.owners[rule.upstream()] = m
		}
		if m.isNginxCanary() {
			u.canaryPaths = append(u.canaryPaths, rule)
		}
	}
}

// mergeCanaries gives each rule the canary of its upstream.
func (u upstreams) mergeCanaries(servers map[string]*server) {
	if len(u.canaryPaths) == 0 {
		return
	}
	merged, dropped := u.pair(servers)
	for _, s := range servers {
		for _, rule := range slices.Concat(s.paths, s.fallbacks) {
			if paths := merged[rule.upstream()]; len(paths) > 0 && !rule.hasBrokenBackend() {
				u.merge(rule, paths, dropped)
			}
		}
	}
}

// pair returns the canaries' paths for each upstream, and why the controller drops some upstreams of canaries.
func (u upstreams) pair(servers map[string]*server) (merged map[upstream][]*Rule, dropped map[upstream]string) {
	byPlace := map[place][]*Rule{}
	for _, s := range servers {
		for _, rule := range slices.Concat(s.kept, s.fallbacks) {
			if len(rule.backends) > 0 {
				byPlace[rule.place()] = append(byPlace[rule.place()], rule)
			}
		}
	}
	merged, dropped = map[upstream][]*Rule{}, map[upstream]string{}
	for _, path := range u.canaryPaths {
		s, own := servers[path.Host], path.upstream()
		if s == nil {
			continue
		}
		primaries := byPlace[path.place()]
		if path.IsDefault() {
			primaries = s.kept
		}
		switch owner := u.owners[own]; {
		case !owner.isNginxCanary():
			dropped[own] = path.backends[0].String() + " is also the backend of " + owner.Ref().String()
		case len(primaries) == 0:
			dropped[own] = "no other Ingress has its " + path.Describe() + ", which drops " +
				path.backends[0].String() + " from all its paths"
		case path.hasBrokenBackend():
			dropped[own] = path.keptFaultOf(&path.backends[0])
		}
		if why := dropped[own]; why != "" {
			path.idle = "it is a canary, but " + why
		}
		for _, primary := range primaries[:min(len(primaries), maxPrimaries)] {
			if primary.upstream() != own {
				merged[primary.upstream()] = append(merged[primary.upstream()], path)
			}
		}
	}
	return merged, dropped
}

// maxPrimaries bounds the paths that one path of a canary is paired with. There are several only by mistake,
// or for a canary's default backend.
const maxPrimaries = 256

// merge takes the paths that are paired with the rule's upstream. Only the first counts, even if it is dropped.
func (u upstreams) merge(rule *Rule, paths []*Rule, dropped map[upstream]string) {
	first, last := paths[0], paths[len(paths)-1]
	if dropped[first.upstream()] == "" {
		rule.canary = u.owners[first.upstream()].readCanary(first.backends[0])
	}
	if first.Route.Created == "" && first.Source != last.Source {
		doubt := first.Ref().String() + " and " + last.Ref().String() + " are both canaries for " +
			rule.backends[0].String() + ", and only the one that is created first counts"
		rule.addDoubt(func(*Request) string { return doubt })
	}
}
