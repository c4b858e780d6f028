package validate

import (
	"cmp"
	"fmt"
	"slices"

	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
	"ingress-usher.io/usher/internal/route"
	"ingress-usher.io/usher/internal/route/gateway"
)

// Gateway API ranks all matches for a request, so that a longer path or a further
// header shares a host by design. Only a tie hides a route.

// place is where requests arrive: a host on a port of a Gateway, or on a Service of a mesh.
type place struct {
	owner kube.Ref
	// port is 0 for all of a Service's.
	port int32
	host string
}

// seat is a route's listener at a place. In a mesh that has only the name of the Service's port.
type seat struct {
	place
	listener gateway.Listener
}

// seatsOf returns where a route with one hostname, which may be empty, gets requests.
func seatsOf(attachments []gateway.Attachment, hostname string) []seat {
	var seats []seat
	for i := range attachments {
		got := &attachments[i]
		if got.Ref.Kind == kube.Services && hostname == "" {
			seats = append(seats, seat{place: place{owner: got.Ref.Ref, port: got.Ref.Port}, listener: gateway.Listener{Name: got.Ref.Section}})
		}
		for _, listener := range got.Listeners {
			if host, meets := gateway.Meet(listener.Hostname, hostname); meets && got.Outcome == gateway.Taken {
				seats = append(seats, seat{place{got.Parent.Gateway(), listener.Port, host}, *listener})
			}
		}
	}
	return seats
}

func (s *seat) shares(other *seat) bool {
	if s.owner.Kind != kube.Services {
		return s.place == other.place
	}
	return s.owner == other.owner && overlap(s.port, other.port) && overlap(s.listener.Name, other.listener.Name)
}

// overlap takes the zero value for all.
func overlap[T comparable](a, b T) bool {
	var all T
	return a == all || b == all || a == b
}

type tieCheck struct {
	*gatewayCheck
	// reported holds each rule, host and match once, however many ports and rivals it has.
	reported map[tie]bool
	// seats are those of other routes, under the hostname that they are filed with.
	seats map[filed][]seat
}

type tie struct {
	rule  *finding.Rule
	host  string
	match route.Field
}

type filed struct {
	*route.Summary
	hostname string
}

func checkTies(c *gatewayCheck) {
	t := &tieCheck{gatewayCheck: c}
	for i := 0; i < len(c.written) && c.written[i].Claim == route.Rule; i++ {
		host := &c.written[i]
		seats := append(seatsOf(c.attachments, host.Name), t.defaultSeats(host)...)
		for j := 0; j < len(seats) && !c.Done(); j++ {
			// Under a narrower listener, a wider hostname comes to the same.
			for _, hostname := range gateway.Covering(seats[j].host) {
				if len(t.filedUnder(route.Key{Index: route.ByHost, Scope: hostname}, host.Field)) > 0 {
					t.checkMatches(host, &seats[j], hostname)
				}
			}
		}
	}
}

// defaultSeats returns those on the default Gateways that other routes of the host name.
func (t *tieCheck) defaultSeats(host *route.Host) []seat {
	if !t.route.Binding.DefaultGateways {
		return nil
	}
	var gateways []kube.Ref
	for _, other := range t.filedUnder(route.Key{Index: route.ByHost, Scope: host.Name}, host.Field) {
		for _, parent := range other.Binding.Parents {
			if !slices.Contains(gateways, parent.Ref) {
				gateways = append(gateways, parent.Ref)
			}
		}
	}
	return seatsOf(t.attachToDefaults(applicant(t.route), gateways...), host.Name)
}

func (t *tieCheck) attachToDefaults(who gateway.Applicant, gateways ...kube.Ref) []gateway.Attachment {
	var attachments []gateway.Attachment
	for _, ref := range gateways {
		if got := who.Attach(t.Lookup, &route.ParentRef{Ref: ref}); got.Parent != nil && got.Parent.Default {
			attachments = append(attachments, got)
		}
	}
	return attachments
}

// filedUnder returns none where the route itself is the only one.
func (t *tieCheck) filedUnder(key route.Key, field route.Field) []*route.Summary {
	routes, err := t.Lookup.Rivals(t.route.Kind, key, t.route.Namespace)
	if err != nil {
		if t.denies(routeConflict) {
			t.undecided = fmt.Errorf("cannot check %s without the other routes: %w", routeConflict.ID, err)
		}
		t.failed(field.String(), "the other routes", err)
	}
	if len(routes) == 1 && t.route.Is(routes[0]) {
		return nil
	}
	return routes
}

func (t *tieCheck) checkMatches(host *route.Host, own *seat, hostname string) {
	for i := 0; i < len(host.Matches) && !t.Done(); i++ {
		match := host.Matches[i]
		match.Host = hostname
		for _, other := range t.filedUnder(match.Key(), match.Field) {
			found := tie{routeConflict, own.host, match.Field}
			if other.Namespace == t.route.Namespace {
				found.rule = routeDuplicate
			}
			if t.reported[found] || t.Done() || t.ignores(found.rule) {
				continue
			}
			theirs := t.tiedSeat(other, &match, own)
			if theirs == nil || t.denies(found.rule) && !t.stillTies(other, &match, own) {
				continue
			}
			if t.reported == nil {
				t.reported = map[tie]bool{}
			}
			t.reported[found] = true
			t.reportTie(found.rule, &host.Matches[i], own, theirs, other)
		}
	}
}

// tiedSeat returns the other route's seat, if it has this very match at the same place.
func (t *tieCheck) tiedSeat(other *route.Summary, match *route.Match, own *seat) *seat {
	// In a mesh, a route of another namespace is for other clients.
	if other.Terminating || t.route.Is(other) || !other.HasPath(match.Hash(), route.PathType) || own.owner.Kind == kube.Services && other.Namespace != t.route.Namespace {
		return nil
	}
	binding := other.Binding
	if !binding.DefaultGateways && !slices.ContainsFunc(binding.Parents, func(p route.ParentRef) bool { return p.Ref == own.owner || p.Kind == kube.ListenerSets }) {
		return nil
	}
	who := gateway.Applicant{Kind: other.Kind, Namespace: other.Namespace}
	seats, known := t.seats[filed{other, match.Host}]
	if !known {
		if seats = seatsOf(who.AttachAll(t.Lookup, binding.Parents), match.Host); t.seats == nil {
			t.seats = map[filed][]seat{}
		}
		t.seats[filed{other, match.Host}] = seats
	}
	if binding.DefaultGateways {
		seats = slices.Concat(seats, seatsOf(t.attachToDefaults(who, own.owner), match.Host))
	}
	for i := range seats {
		if own.shares(&seats[i]) {
			return &seats[i]
		}
	}
	return nil
}

// stillTies reads a rival live, as it may just have given the match up. A tenant can make that fail, so then the cache stands.
func (t *tieCheck) stillTies(cached *route.Summary, match *route.Match, own *seat) bool {
	live, err := lookup.Get[*route.Summary](t.Lookup.Live(), cached.Kind, cached.Namespace, cached.Name)
	return err != nil || live != nil && t.tiedSeat(live, match, own) != nil
}

func (t *tieCheck) reportTie(rule *finding.Rule, match *route.Match, own, theirs *seat, other *route.Summary) {
	what := gateway.Describe(t.route.Kind, own.host, match)
	fix := "use another host or match, or remove it from one of the two"
	if rule == routeDuplicate {
		fix = "remove it from one of the two, or to split traffic give one rule several backendRefs with weights"
	}
	found := rule.At(match.Field.String(), "%s is also routed by %s %s/%s on %s; %s; %s",
		what, other.Kind.Name, other.Namespace, other.Name, own.owner, t.winner(own, theirs, other), fix).Keyed(what).Related().Paired(other.Namespace, other.Name)
	found.Grown = !t.claimed().coverPath(match)
	t.Report(found)
}

func (t *tieCheck) winner(own, theirs *seat, other *route.Summary) string {
	// Timestamps are in UTC, so they sort as text, and this sorts after them all.
	const notYetCreated = "~"
	created, header := t.route.Binding.Created, t.route.Header()
	if t.old == nil && t.Horizon != Stored {
		created = ""
	}
	order, why := cmp.Compare(len(theirs.listener.Hostname), len(own.listener.Hostname)), "its listener is the more specific"
	if order == 0 {
		order, why = cmp.Compare(cmp.Or(created, notYetCreated), cmp.Or(other.Binding.Created, notYetCreated)), "it is the older"
	}
	if order == 0 {
		order, why = cmp.Compare(header.Namespace+"/"+header.Name, other.Namespace+"/"+other.Name), "it comes first by name"
		if created == "" {
			why += ", unless the other is created before it"
		}
	}
	if order < 0 {
		return "this route wins, as " + why
	}
	return "that route wins, as " + why
}
