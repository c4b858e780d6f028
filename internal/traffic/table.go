package traffic

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"

	"ingress-usher.io/usher/internal/hostname"
	"ingress-usher.io/usher/internal/route"
	"ingress-usher.io/usher/internal/route/gateway"
	"ingress-usher.io/usher/internal/variable"
)

// order is how one kind of controller chooses among the rules that take a request.
type order struct {
	// read adds the rules of all routes that one table serves.
	read func(*table, []*member)
	// steps say, for each number of a rank, why a rule loses there.
	steps []string
	// advice says how to let a rule win that a less specific one outranks.
	advice string
	// tie decides between two rules of one rank. It is negative if a wins, and says why the other loses.
	tie func(a, b *Rule) (int, string)
	// open, if set, says why another controller of this kind might prefer the loser, or returns "".
	open func(winner, loser *Rule) string

	// oneLabel is set where a wildcard covers one label, and not any depth.
	oneLabel bool
	// hostFirst is set where only the most specific host counts, even if none of its paths fits.
	hostFirst bool
	// byPriority is set for Traefik's providers, whose ranks compare with each other.
	byPriority bool
	// dropsBroken is set where a rule whose backend is missing is left out, so that another gets its requests.
	dropsBroken bool
	// mayStopAtHost is set where it is not known whether hostFirst holds.
	mayStopAtHost bool
}

// table is the rules that one controller ranks against each other.
type table struct {
	*order
	entry *Entry
	world string
	// via is "IngressClass/NAME" or "Gateway/NAMESPACE/NAME".
	via string
	// vias has that, and the further classes that the same controller serves at its address.
	vias []string
	// part tells tables of one via apart, as the load balancers of a class that makes several.
	part       string
	controller string
	// listeners are those of a Gateway and its ListenerSets.
	listeners map[listenerKey][]*gateway.Listener
	// conflicts are those of the listeners that are not served.
	conflicts map[*gateway.Listener]gateway.Conflict
	// onlyPorts has the port of each scheme whose listeners all have the same.
	onlyPorts map[string]int32
	// doubt says why no answer of the table is certain, or is empty.
	doubt string

	rules  []*Rule
	byHost map[string]*hostRules
}

// openHosts is the key of the rules whose hosts cannot be found by their name.
const openHosts = "~"

// hostRules are those of one host, indexed by the start of their paths.
type hostRules struct {
	all     []*Rule
	byStart map[string][]*Rule
	// lengths are those of the keys of byStart, in order.
	lengths []int
	// coversAnyDepth is set for a wildcard that does so though the others of its table cover one label.
	coversAnyDepth bool
	// doubt says why none of the host's answers is certain, or is empty.
	doubt string
}

// host returns the rules of a host, which from then on the table knows.
func (t *table) host(name string) *hostRules {
	if t.byHost[name] == nil {
		t.byHost[name] = &hostRules{byStart: map[string][]*Rule{}}
	}
	return t.byHost[name]
}

func (t *table) add(rule *Rule) {
	rule.table, rule.position = t, len(t.rules)
	t.rules = append(t.rules, rule)
	if rule.hostPattern == nil {
		t.host(rule.Host).add(rule)
	}
	if rule.hasOpenHost() {
		t.host(openHosts).add(rule)
	}
}

func (h *hostRules) add(rule *Rule) {
	start := strings.ToLower(rule.path.start)
	h.all = append(h.all, rule)
	h.byStart[start] = append(h.byStart[start], rule)
	if at, known := slices.BinarySearch(h.lengths, len(start)); !known {
		h.lengths = slices.Insert(h.lengths, at, len(start))
	}
}

// startingAs yields the rules of each start that a path has, which must be in lower case.
func (h *hostRules) startingAs(path string) iter.Seq[[]*Rule] {
	return func(yield func([]*Rule) bool) {
		for _, length := range h.lengths {
			if length > len(path) {
				return
			}
			if rules := h.byStart[path[:length]]; rules != nil && !yield(rules) {
				return
			}
		}
	}
}

// hostsOver returns the rules of each host that covers a name, the most specific first.
func (t *table) hostsOver(name string) (hosts []*hostRules) {
	for key := range hostname.Covering(name, "") {
		tooDeep := t.oneLabel && key != name && key != "" && key != hostname.WildcardOver(name)
		if found := t.byHost[key]; found != nil && (!tooDeep || found.coversAnyDepth) {
			hosts = append(hosts, found)
		}
	}
	if t.hostFirst {
		hosts = hosts[:min(len(hosts), 1)]
	}
	// A sample of a host with a variable stands for that host alone.
	if open := t.byHost[openHosts]; open != nil && !variable.Has(name) {
		hosts = append(hosts, open)
	}
	return hosts
}

// contender is a rule that takes a request, or may.
type contender struct {
	*Rule
	fit
}

// contenders returns them with the best first. It gives up, with false, if more than limit rules need a test.
func (t *table) contenders(request *Request, hosts []*hostRules, limit int) ([]contender, bool) {
	var found []contender
	path := strings.ToLower(request.Path)
	listeners := t.listenersFor(request)
	for _, host := range hosts {
		for rules := range host.startingAs(path) {
			limit -= len(rules)
			if limit < 0 {
				return nil, false
			}
			for _, rule := range rules {
				if fits := rule.test(request); fits.possible && reaches(listeners, rule) {
					found = append(found, contender{rule, fits})
				}
			}
		}
	}
	slices.SortFunc(found, func(a, b contender) int { return t.compare(a.Rule, b.Rule) })
	return found, true
}

// compare is negative if a comes first. Where the order is open, it goes by age and name so as to be repeatable.
func (t *table) compare(a, b *Rule) int {
	if byRank := slices.Compare(b.rank[:], a.rank[:]); byRank != 0 {
		return byRank
	}
	byTie, _ := t.tie(a, b)
	return cmp.Or(byTie, cmp.Compare(nameOf(a), nameOf(b)), cmp.Compare(a.position, b.position))
}

// whyLost returns the reason, and whether it is certain.
func (t *table) whyLost(winner, loser *Rule) (why string, certain bool) {
	if t.open != nil {
		if doubt := t.open(winner, loser); doubt != "" {
			return doubt, false
		}
	}
	for step, reason := range t.steps {
		if winner.rank[step] != loser.rank[step] {
			return withRanks(reason, winner.rank[step], loser.rank[step]), true
		}
	}
	decided, why := t.tie(winner, loser)
	return why, decided != 0
}

func nameOf(rule *Rule) string { return rule.Route.Namespace + "/" + rule.Route.Name }

// byAge lets the older route win, and within one route the earlier rule. Of two that were created in one
// second, the first by name wins, or with a nameOrder of -1 the last.
func byAge(a, b *Rule, nameOrder int) (int, string) {
	ageA, ageB := a.Route.Created, b.Route.Created
	switch {
	case a.Source == b.Source:
		return cmp.Compare(a.position, b.position), "an equal match comes earlier in the same route"
	case ageA == "" && ageB == "":
		return 0, "the two rank alike, so the one that is created first wins"
	case ageA == ageB:
		return nameOrder * cmp.Compare(nameOf(a), nameOf(b)), "the two rank alike and are as old, so their names decide"
	default:
		return route.CompareAges(ageA, ageB), "the two rank alike, and the winner is older"
	}
}

// withRanks fills in the two numbers of a step, where its reason has a place for them.
func withRanks(reason string, winner, loser int) string {
	return strings.NewReplacer("{winner}", strconv.Itoa(winner), "{loser}", strconv.Itoa(loser)).Replace(reason)
}
