package traffic

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/hostname"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/route"
	"ingress-usher.io/usher/internal/route/gateway"
	"ingress-usher.io/usher/internal/variable"
)

// Network is all that some routes serve. Once built, it is safe for concurrent use.
type Network struct {
	// Entries are sorted by world and name.
	Entries []*Entry
	// Unserved are the routes, or the parents of routes, that no entry takes.
	Unserved []Unserved

	byHost  map[string][]*Entry
	byRoute map[kube.Ref][]*Rule
	// bySafeguard has the rules that each annotation, plug-in or policy protects.
	bySafeguard map[string][]*Rule
}

// Unserved is a route that an entry does not take.
type Unserved struct {
	*Source
	Via   string
	Field route.Field
	Why   string
	// Unsure is set where Usher could not tell.
	Unsure bool
}

// Entry is an address at which requests come in.
type Entry struct {
	World string
	// Name is "IngressClass/NAME" or "Gateway/NAMESPACE/NAME". Those of one address are joined with " + ".
	Name string
	// Part tells entries of one name apart, as the load balancers of a class that makes several.
	Part string

	tables []*table
	limit  int
}

// Options say how to build a network.
type Options struct {
	// Limit bounds the rules that one request is tested against, unless it is zero. Past it, the answer is unknown.
	Limit int
	// Address, if set, returns a text that is equal for entries at one address, or "".
	Address func(world, via string) string
}

// tableKey has the Gateway itself, as files can define one in several ways.
type tableKey struct {
	world, via, part string
	gateway          *gateway.Parent
	// order is set where the via stands for all classes of one address.
	order *order
}

// builder collects the routes of each table, since a controller reads one route in the light of the others.
type builder struct {
	*Network
	options Options
	tables  []*table
	byKey   map[tableKey]*table
	members map[*table][]*member
	// ingressRoutes are ranked in a table of Traefik's, but not read as its Ingresses are.
	ingressRoutes map[*table][]*member
}

// Build returns the network of some routes.
func Build(sources []Source, options Options) *Network {
	b := &builder{
		Network: &Network{
			byHost: map[string][]*Entry{}, byRoute: map[kube.Ref][]*Rule{}, bySafeguard: map[string][]*Rule{},
		},
		options: options, byKey: map[tableKey]*table{}, members: map[*table][]*member{},
		ingressRoutes: map[*table][]*member{},
	}
	var ingresses []*Source
	for i := range sources {
		if source := &sources[i]; source.Route.Uses(route.Parents) {
			b.addByParents(source)
		} else {
			ingresses = append(ingresses, source)
		}
	}
	b.addByClass(ingresses)
	for _, t := range b.tables {
		if t.read != nil {
			t.read(t, b.members[t])
		}
		for _, m := range b.ingressRoutes[t] {
			readIngressRoute(t, m)
		}
	}
	b.joinEntries()
	b.index()
	b.findIdle(ingresses)
	return b.Network
}

// table returns the one of a key, and whether it is new.
func (b *builder) table(key tableKey, by *order, controller string) (*table, bool) {
	if found := b.byKey[key]; found != nil {
		return found, false
	}
	t := &table{
		order: by, world: key.world, via: key.via, vias: []string{key.via}, part: key.part, controller: controller,
		byHost: map[string]*hostRules{},
	}
	b.byKey[key] = t
	b.tables = append(b.tables, t)
	return t, true
}

func (b *builder) addressOf(world, via, part string) string {
	if b.options.Address == nil || part != "" {
		return ""
	}
	return b.options.Address(world, via)
}

// findIdle notes the routes without parents that have come to no rule.
func (b *builder) findIdle(ingresses []*Source) {
	served, reasons := map[*Source]bool{}, map[*Source]string{}
	for _, t := range b.tables {
		for _, m := range b.members[t] {
			if m.idle != "" {
				reasons[m.Source] = m.idle
			}
		}
		for _, rule := range t.rules {
			served[rule.Source] = true
			if rule.canary != nil {
				served[rule.canary.source.Source] = true
			}
		}
	}
	for _, source := range ingresses {
		if served[source] {
			continue
		}
		r := source.Route
		idle := Unserved{Source: source, Field: route.Literal(r.RulesField), Why: "it has no path"}
		switch {
		case reasons[source] != "":
			idle.Why = reasons[source]
		case r.Canary:
			idle.Why = "it is a canary, but no other Ingress of its class has its host and path, " +
				"or that one has a canary already"
		case r.Delegated:
			idle.Why, idle.Unsure = "it gets only what its parent hands on, which Usher does not follow", true
		case len(r.Unread) > 0:
			idle.Why = "its rule is dropped: " + r.Unread[0].Why
		}
		b.Unserved = append(b.Unserved, idle)
	}
}

func (b *builder) joinEntries() {
	slices.SortStableFunc(b.tables, func(x, y *table) int {
		return cmp.Or(cmp.Compare(x.world, y.world), cmp.Compare(x.via, y.via), cmp.Compare(x.part, y.part))
	})
	atAddress := map[[2]string]*Entry{}
	for _, t := range b.tables {
		address := b.addressOf(t.world, t.via, t.part)
		name := strings.Join(t.vias, " + ")
		if entry := atAddress[[2]string{t.world, address}]; entry != nil && address != "" {
			entry.Name += " + " + name
			entry.tables = append(entry.tables, t)
			continue
		}
		entry := &Entry{
			World: t.world, Name: name, Part: t.part, tables: []*table{t}, limit: cmp.Or(b.options.Limit, math.MaxInt),
		}
		atAddress[[2]string{t.world, address}] = entry
		b.Entries = append(b.Entries, entry)
	}
}

func (n *Network) index() {
	for _, entry := range n.Entries {
		for _, t := range entry.tables {
			t.entry = entry
			for host := range t.byHost {
				n.byHost[host] = append(n.byHost[host], entry)
			}
			for _, rule := range t.rules {
				n.byRoute[rule.Ref()] = append(n.byRoute[rule.Ref()], rule)
				for _, safeguard := range rule.Protection {
					n.bySafeguard[safeguard.By] = append(n.bySafeguard[safeguard.By], rule)
				}
			}
		}
	}
}

// IsEmpty reports whether it has no route at all.
func (n *Network) IsEmpty() bool { return len(n.Entries)+len(n.Unserved) == 0 }

// Named returns the entries that have one of some names, or without any names all.
func (n *Network) Named(vias []string) []*Entry {
	return slices.DeleteFunc(slices.Clone(n.Entries), func(entry *Entry) bool {
		isNamed := func(via string) bool { return slices.Contains(vias, via) }
		return len(vias) > 0 && !slices.ContainsFunc(entry.vias(), isNamed)
	})
}

func (e *Entry) vias() []string { return strings.Split(e.Name, " + ") }

// Idle returns those of some names that are no entry, as they take no route. Without
// any names, it looks among the parents that refuse a route.
func (n *Network) Idle(vias []string) []string {
	names := slices.Clone(vias)
	for _, each := range n.Unserved {
		if len(vias) == 0 && each.Via != "" {
			names = append(names, each.Via)
		}
	}
	isEntry := map[string]bool{}
	for _, entry := range n.Entries {
		for _, via := range entry.vias() {
			isEntry[via] = true
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return isEntry[name] })
}

// entriesOver returns those that have rules for a host.
func (n *Network) entriesOver(host string) (entries []*Entry) {
	keys := slices.Collect(hostname.Covering(host, ""))
	if !variable.Has(host) {
		keys = append(keys, openHosts)
	}
	seen := map[*Entry]bool{}
	for _, key := range keys {
		for _, entry := range n.byHost[key] {
			if !seen[entry] {
				seen[entry] = true
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

// Ask returns the entry's answer.
func (e *Entry) Ask(request Request) Answer {
	answer := Answer{Request: request, Entry: e, Likely: None}
	var contenders []contender
	var hostDoubt string
	for _, t := range e.tables {
		hosts := t.hostsOver(request.Host)
		found, complete := t.contenders(&request, hosts, e.limit)
		if !complete {
			answer.Doubt, answer.crowded = tooManyRules(e.limit), true
			return answer
		}
		contenders = append(contenders, found...)
		hostDoubt = cmp.Or(hostDoubt, t.doubtOfHosts(hosts, found))
	}
	if len(e.tables) > 1 && !slices.ContainsFunc(contenders, func(c contender) bool { return !c.table.byPriority }) {
		slices.SortStableFunc(contenders, func(a, b contender) int { return a.table.compare(a.Rule, b.Rule) })
	}
	answer.decide(contenders)
	answer.Doubt = cmp.Or(answer.Doubt, hostDoubt)
	if answer.Rule != nil {
		answer.Doubt = cmp.Or(answer.Doubt, answer.Rule.table.doubt)
	}
	if request.untidy && answer.Rule != nil {
		answer.Doubt = cmp.Or(answer.Doubt, "the path has a dot segment, a doubled slash or an escaped one, "+
			"and proxies differ in whether they read it as "+finding.Quote(request.Path))
	}
	return answer
}

// doubtOfHosts says why the rules that were found for a request's hosts may not be what decides.
func (t *table) doubtOfHosts(hosts []*hostRules, found []contender) string {
	for _, host := range hosts {
		if host.doubt != "" {
			return host.doubt
		}
	}
	if !t.mayStopAtHost || len(found) == 0 || len(hosts[0].all) == 0 {
		return ""
	}
	winner, nearest := found[0], hosts[0].all[0]
	if winner.Host == nearest.Host || winner.IsDefault() || winner.hasOpenHost() {
		return ""
	}
	return "no path of host " + finding.Quote(nearest.Host) +
		" takes it, and controllers differ in whether they go on to a wider host"
}
