package traffic

import (
	"cmp"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/controller"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/hostname"
	"ingress-usher.io/usher/internal/policy"
	"ingress-usher.io/usher/internal/route"
)

// NoClass is the entry of the Ingresses that name no class, where no controller is known to take them.
const NoClass = "IngressClass/(none)"

func orderOf(serving controller.Instance) *order {
	if serving.Readers() == controller.ByOpenShift {
		return openShiftOrder
	}
	switch serving.Type {
	case v1alpha1.ControllerNginx:
		return nginxOrder
	case v1alpha1.ControllerTraefik:
		return traefikOrder
	case v1alpha1.ControllerTraefikNginx:
		return traefikNginxOrder
	case v1alpha1.ControllerALB:
		return albOrder
	default:
		return apiOrder
	}
}

// addByClass gives each Ingress to its class. One without goes to each controller that takes such.
func (b *builder) addByClass(sources []*Source) {
	// takers has, for each world, a member of each table that takes Ingresses without a class.
	takers := map[string][]*member{}
	var classless []*member
	var ingressRoutes []*Source
	for _, source := range sources {
		r := source.Route
		// On an error, the policies that are known and the name of the class have to do.
		scope, _ := policy.ScopeOf(source.View, r.Namespace)
		serving, _ := scope.For(r.Class()).ControllerOfRoute(source.View, r)
		m := &member{Source: source, controller: serving}
		switch {
		case m.isIngressRoute():
			ingressRoutes = append(ingressRoutes, source)
		case r.ServedBy == controller.ByOpenShift:
			b.addMember(m, OpenShiftRouter)
		case r.Class() == "":
			classless = append(classless, m)
		case b.addMember(m, "IngressClass/"+r.Class()) && serving.ServesClassless:
			takers[source.World] = append(takers[source.World], m)
		}
	}
	for _, m := range b.addIngressRoutes(ingressRoutes) {
		takers[m.World] = append(takers[m.World], m)
	}
	for _, m := range classless {
		if len(takers[m.World]) == 0 {
			b.addMember(m, NoClass)
		}
		for _, taker := range takers[m.World] {
			b.addMember(&member{Source: m.Source, controller: taker.controller}, taker.via)
		}
	}
}

// addMember reports whether it is the first of its table.
func (b *builder) addMember(m *member, via string) bool {
	m.via, m.protection = via, m.controller.Safeguards(m.Route.Annotations)
	m.skip = m.controller.Skips(m.Route)
	m.readNginxValues()
	key := tableKey{world: m.World, via: via, part: m.controller.LoadBalancerOf(m.Route)}
	t, isNew := b.tableAt(key, orderOf(m.controller), m.controller.Name)
	b.members[t] = append(b.members[t], m)
	return isNew
}

// tableAt is table for a class. The classes that one kind of controller serves at one address are ranked as one.
func (b *builder) tableAt(key tableKey, by *order, controller string) (*table, bool) {
	atAddress := tableKey{world: key.world, via: b.addressOf(key.world, key.via, key.part), order: by}
	t, isNew := cmp.Or(b.byKey[key], b.byKey[atAddress]), false
	if t == nil {
		t, isNew = b.table(key, by, controller)
	}
	if atAddress.via != "" && t.order == by {
		b.byKey[atAddress] = t
	}
	if !slices.Contains(t.vias, key.via) {
		t.vias = append(t.vias, key.via)
		slices.Sort(t.vias)
	}
	return t, isNew
}

// rules returns one for each match of the route.
func (m *member) rules() []*Rule {
	rules := make([]*Rule, len(m.Route.Matches))
	for i := range rules {
		rules[i] = newRule(m, &m.Route.Matches[i])
	}
	return rules
}

// defaultRule returns one for the route's default backend, which it must have.
func (m *member) defaultRule(host string) *Rule {
	rule := newRule(m, m.Route.Default)
	rule.Host = host
	return rule
}

// aliases returns the hosts that the annotations of the member's controller add.
func (m *member) aliases() []route.Host {
	return slices.DeleteFunc(slices.Clone(m.Route.Hosts), func(host route.Host) bool {
		return host.Claim != route.Alias || !m.controller.Known() || !host.Includes(m.controller.Readers())
	})
}

// forHost returns a copy of the rule for another host. One that starts with "~" is a pattern.
func (r *Rule) forHost(host string) *Rule {
	copied := *r
	copied.Host = host
	if text, isPattern := strings.CutPrefix(host, "~"); isPattern {
		copied.hostPattern = newPattern(text)
	}
	return &copied
}

// certificates are the hosts that some Ingresses list under spec.tls.
type certificates map[string]bool

func certificatesOf(members ...*member) certificates {
	hosts := certificates{}
	for _, m := range members {
		for _, entry := range m.Route.TLS {
			for _, host := range entry.Hosts {
				hosts[host] = true
			}
			// An entry without hosts is for those of the rules.
			for i := 0; len(entry.Hosts) == 0 && i < len(m.Route.Rules); i++ {
				hosts[m.Route.Rules[i].Host] = true
			}
		}
	}
	return hosts
}

func (c certificates) cover(host string) bool { return c[host] || c[hostname.WildcardOver(host)] }

// apiOrder is what the Ingress API says, for a controller of which Usher knows no more.
var apiOrder = &order{
	read: readByAPI,
	steps: []string{
		"a default backend gets only what no rule takes",
		"the winner's host is more specific",
		"the winner's path is longer",
		"an Exact path comes before a Prefix",
	},
	tie: func(_, _ *Rule) (int, string) {
		return 0, "the two rank alike, and the Ingress API gives them no order"
	},
	open: func(winner, loser *Rule) string {
		isSpecific := winner.path.kind == byController || loser.path.kind == byController
		if isSpecific && winner.Host == loser.Host && !loser.IsDefault() {
			return "the Ingress API gives an ImplementationSpecific path no rank"
		}
		return ""
	},
	oneLabel: true, mayStopAtHost: true,
}

func readByAPI(t *table, members []*member) {
	certified := certificatesOf(members...)
	for _, m := range members {
		rules, aliases := m.rules(), m.aliases()
		for _, rule := range rules {
			rule.path = apiPath(rule.Match)
			rule.rank = rank{1, 0, len(rule.Match.Path), boolRank(rule.path.kind == equals)}
		}
		if m.Route.Default != nil {
			rules = append(rules, m.defaultRule(""))
		}
		unread := m.controller.RoutingAnnotations(m.Route.Annotations)
		for _, rule := range rules {
			rule.doubtAnnotations(unread)
			hosts := []string{rule.Host}
			for _, alias := range aliases {
				hosts = append(hosts, alias.Name)
			}
			for _, host := range hosts[:min(len(hosts), maxAliases)] {
				added := rule.forHost(host)
				added.rank[1], added.TLS = HostRank(host), certified.cover(host)
				t.add(added)
			}
		}
	}
}

// maxAliases bounds the names under which each rule is repeated.
const maxAliases = 64

func apiPath(match *route.Match) pathTest {
	switch match.Type {
	case networkingv1.PathTypeExact:
		return plainPath(equals, match.Path)
	case networkingv1.PathTypePrefix:
		return plainPath(bySegments, match.Path)
	}
	test := plainPath(byController, match.Path)
	if start := literalStart(match.Path); start != match.Path && test.unset == "" {
		// "/shop/*" and "/~/shop" are patterns on some controllers.
		test.start, test.pattern = strings.TrimSuffix(start, "/"), newPattern(match.Path)
	}
	if strings.HasPrefix(match.Path, "/~") {
		test.start = ""
	}
	return test
}

// doubtAnnotations takes those that Usher knows to change routing, but not how.
func (r *Rule) doubtAnnotations(keys []string) {
	if len(keys) == 0 {
		return
	}
	for _, key := range keys {
		r.unread += r.Route.Annotations[key]
	}
	doubt := r.Ref().String() + " has " + finding.QuoteAll(keys) + ", which may change where it goes"
	r.doubt = func(*Request) string { return doubt }
}

// HostRank puts a name before a wildcard, a longer wildcard before a shorter one, and all before no host.
func HostRank(host string) int {
	if host == "" || hostname.IsWildcard(host) {
		return len(host)
	}
	return hostname.MaxLength + 1
}

func boolRank(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
