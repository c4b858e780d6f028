package traffic

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"ingress-usher.io/usher/internal/controller"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
	"ingress-usher.io/usher/internal/route"
	"ingress-usher.io/usher/internal/route/gateway"
)

// Outcome is what comes of a request.
type Outcome string

// The outcomes.
const (
	Served     Outcome = "backend"
	Redirected Outcome = "redirect"
	// Failed says that a route wins, but cannot work.
	Failed  Outcome = "error"
	None    Outcome = "none"
	Unknown Outcome = "unknown"
)

// Answer is what one entry does with a request.
type Answer struct {
	Request Request
	Entry   *Entry
	// Likely is the outcome, unless Doubt is set.
	Likely Outcome
	// Doubt says why Usher cannot tell, or is empty.
	Doubt string
	// Rule wins, or is likely to. It is nil where none does.
	Rule *Rule

	Backends []Backend
	// Forwarded is the request as the backends get it.
	Forwarded Request
	// Location and Status are those of a redirect.
	Location Request
	Status   int
	// Fault says why the winner cannot work.
	Fault string

	// crowded is set where more rules may take the request than the entry compares.
	crowded bool
	// mayBeNone is set where no rule is certain to take the request.
	mayBeNone bool
	// needsFlag is set where the controller skips the winner unless it has a flag, which Doubt names.
	needsFlag bool
	losers    []contender
	// dropped are rules that would have won, but that the controller leaves out as they cannot work.
	dropped []Answer
	// rivals are the answers of the losers that may win all the same.
	rivals []Answer
}

// Outcome returns Unknown where there is any doubt.
func (a *Answer) Outcome() Outcome {
	if a.Doubt != "" {
		return Unknown
	}
	return a.Likely
}

// Loser is a rule that does not get the request.
type Loser struct {
	*Rule
	Why string
}

// Losers returns the rules that take the request too, the best first.
func (a *Answer) Losers() (losers []Loser) {
	for _, each := range a.dropped {
		losers = append(losers, Loser{each.Rule, each.Rule.Controller() + " leaves it out, as " + each.Fault})
	}
	listed := map[*route.Match]bool{}
	for _, each := range a.losers {
		why, _ := whyLost(a.Rule, each.Rule)
		isSameRule := each.Match == a.Rule.Match || each.isIngressRoute() && each.Match.Action == a.Rule.Match.Action
		if !isSameRule && !listed[each.Match] {
			listed[each.Match] = true
			losers = append(losers, Loser{each.Rule, why})
		}
	}
	return losers
}

func whyLost(winner, loser *Rule) (why string, certain bool) {
	if winner.table == loser.table || winner.table.byPriority && loser.table.byPriority {
		return winner.table.whyLost(winner, loser)
	}
	return "the two are served at one address by " + winner.Via() + " and " + loser.Via() +
		", and Usher knows no order between those", false
}

// decide takes the contenders with the best first.
func (a *Answer) decide(contenders []contender) {
	for i, each := range contenders {
		answer := each.answer(a.Request)
		if answer.Likely == Failed && each.isDroppedIfBroken() {
			a.dropped = append(a.dropped, answer)
			continue
		}
		answer.Entry, answer.dropped, answer.losers = a.Entry, a.dropped, contenders[i+1:]
		if each.fit.doubt != "" {
			answer.Doubt = each.String() + " may take it: " + each.fit.doubt
			answer.mayBeNone = !slices.ContainsFunc(answer.losers, func(c contender) bool { return c.fit.doubt == "" })
		}
		*a = answer
		a.findRivals()
		return
	}
	if len(a.dropped) > 0 {
		answer := a.dropped[0]
		answer.Entry, answer.dropped = a.Entry, a.dropped[1:]
		*a = answer
	}
}

func (r *Rule) isDroppedIfBroken() bool {
	if r.isIngressRoute() {
		return len(r.backends) > 0
	}
	return r.table.dropsBroken || r.leftOut != "" || r.hasSkippedResource()
}

func (r *Rule) hasBrokenBackend() bool {
	return slices.ContainsFunc(r.backends, func(backend Backend) bool { return r.keptFaultOf(&backend) != "" })
}

// findRivals leaves out those that would answer alike.
func (a *Answer) findRivals() {
	const maxRivals = 8
	mayPass := a.Doubt != ""
	for _, loser := range a.losers {
		if len(a.rivals) == maxRivals {
			return
		}
		why, certain := whyLost(a.Rule, loser.Rule)
		if certain && !mayPass {
			continue
		}
		mayPass = mayPass && loser.fit.doubt != ""
		rival := loser.answer(a.Request)
		if rival.effect() != a.effect() {
			a.rivals = append(a.rivals, rival)
			a.Doubt = cmp.Or(a.Doubt, a.Rule.String()+" and "+loser.String()+" both take it: "+why)
		}
	}
}

// answer returns what the rule does with a request that it has won.
func (r *Rule) answer(request Request) Answer {
	a := Answer{Request: request, Rule: r, Likely: Redirected, Forwarded: request}
	if r.leftOut != "" {
		a.Likely, a.Fault = Failed, r.leftOut
		return a
	}
	if r.LacksExtension != nil {
		if at := slices.IndexFunc(r.absent, r.LacksExtension); at >= 0 {
			a.Likely, a.Fault = Failed, finding.Quote(r.absent[at].Name)+" leads to a Middleware that does not exist"
			return a
		}
	}
	redirects := r.redirects
	// A rule that the controller leaves out does not redirect either.
	if len(redirects) > 0 && r.isDroppedIfBroken() && r.hasBrokenBackend() {
		redirects = nil
	}
	for _, redirect := range redirects {
		a.Location, a.Status = redirect(request)
		if a.Status != 0 {
			break
		}
	}
	if a.Status == 0 {
		a.Location = Request{}
		a.forward()
	}
	if r.doubt != nil {
		a.Doubt = r.doubt(&request)
	}
	if doubt := r.skipDoubt(); doubt != "" && a.Likely != Failed {
		a.Doubt, a.needsFlag = doubt, true
	}
	return a
}

func (a *Answer) forward() {
	rule := a.Rule
	a.Backends = slices.Clone(rule.backends)
	if rule.canary != nil {
		a.Backends = rule.canary.split(&a.Request, a.Backends)
	}
	if rule.rewrite != nil {
		a.Forwarded = rule.rewrite(a.Request)
	}
	a.Likely, a.Fault = Failed, "it has no backend that gets requests"
	for i := range a.Backends {
		backend := &a.Backends[i]
		backend.Fault = rule.keptFaultOf(backend)
		switch {
		case backend.Weight == 0 || a.Likely == Served:
		case backend.Fault == "":
			a.Likely, a.Fault = Served, ""
		default:
			a.Fault = backend.Fault
		}
	}
	// Traefik makes no router unless it finds all of its services.
	broken := slices.IndexFunc(a.Backends, func(backend Backend) bool { return backend.Fault != "" })
	if broken >= 0 && rule.isIngressRoute() {
		a.Likely, a.Fault = Failed, a.Backends[broken].Fault
	}
}

func (m *member) keptFaultOf(backend *Backend) string {
	if backend.Written == nil {
		return m.faultOf(backend)
	}
	fault, known := m.faults.Load(backend.Written)
	if !known {
		fault, _ = m.faults.LoadOrStore(backend.Written, m.faultOf(backend))
	}
	return fault.(string)
}

// faultOf says why a backend cannot get requests. It returns "" where that is not known.
func (m *member) faultOf(backend *Backend) string {
	if m.Lacks == nil {
		return ""
	}
	if backend.Namespace != m.Route.Namespace && m.Route.Uses(route.Grants) {
		grants, err := lookup.List[*gateway.Grant](m.View, kube.ReferenceGrants, backend.Namespace)
		if err == nil && !gateway.Grants(grants).Permit(m.Route.Kind, m.Route.Namespace, backend.Ref) {
			return "no ReferenceGrant permits " + backend.Ref.String()
		}
	}
	if backend.Written == nil {
		if m.controller.ServicesOnly {
			return m.controller.Name + " takes only a Service as a backend"
		}
		if m.Route.Uses(route.Parents) && !controller.HasBackends(backend.Kind.Group) {
			return "no implementation that Usher knows has backends of the kind " + backend.Kind.Name
		}
		return ""
	}
	service, err := lookup.Get[*kube.Service](m.View, kube.Services, backend.Namespace, backend.Name)
	if service == nil {
		if err == nil && m.Lacks(backend.Written) {
			return backend.Ref.String() + " does not exist"
		}
		return ""
	}
	ports := service.PortsFor(m.Route.Kind)
	_, isTarget := ports.FindTarget(backend.Port)
	if ports.Serves(backend.Port) || isTarget && m.controller.RoutesTargetPort() || !m.Lacks(backend.Written) {
		return ""
	}
	return backend.Ref.String() + " has no port " + kube.PortText(backend.Port)
}

// IsUpgrade reports whether the answer is a redirect to the same URL under HTTPS, a slash at its end aside.
func (a *Answer) IsUpgrade() bool {
	if a.Likely != Redirected || a.Request.Scheme != HTTP {
		return false
	}
	return strings.TrimSuffix(a.Location.URL(), "/") == strings.TrimSuffix(a.Request.withScheme(HTTPS).URL(), "/")
}

// destination is equal for two answers that send a request to the same place.
func (a *Answer) destination() string {
	switch a.Likely {
	case Redirected:
		// Controllers differ in the status with which they send a browser on to HTTPS.
		if a.IsUpgrade() {
			return a.Request.withScheme(HTTPS).URL()
		}
		return fmt.Sprint(a.Status, " ", a.Location.URL())
	case Served, Failed:
		return string(a.Likely) + " " + a.shares() + a.Forwarded.Host + a.Forwarded.target()
	default:
		return ""
	}
}

// shares renders each backend's part of the requests, so that weights of 1:1 and 50:50 come out alike.
func (a *Answer) shares() string {
	var total float64
	weights := map[string]float64{}
	for _, backend := range a.Backends {
		if backend.Weight > 0 {
			weights[backend.Ref.String()+":"+a.Rule.portNumber(backend)+backend.Fault] += float64(backend.Weight)
			total += float64(backend.Weight)
		}
	}
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		fmt.Fprintf(&text, "%s=%.6f ", name, weights[name]/total)
	}
	return text.String()
}

// portNumber lets a port's name and its number come out alike.
func (m *member) portNumber(backend Backend) string {
	if backend.Port.Name != "" {
		// Without the Service, the name has to do.
		service, _ := lookup.Get[*kube.Service](m.View, kube.Services, backend.Namespace, backend.Name)
		if service != nil {
			if port, listed := service.PortsFor(m.Route.Kind).Find(backend.Port); listed {
				return strconv.Itoa(int(port.Number))
			}
		}
	}
	return kube.PortText(backend.Port)
}

// effect is equal for two answers that a client cannot tell apart.
func (a *Answer) effect() string {
	if a.Likely != Served {
		return a.destination()
	}
	return a.destination() + " " + a.Rule.Protection.kinds()
}

// maxRedirects is how many Usher follows. Browsers give up soon after.
const maxRedirects = 10

// Follow returns the answers to each further request that a redirect leads to, as long as they come to the
// same entry. loops is set if they never end.
func (a *Answer) Follow() (hops []Answer, loops bool) {
	for last := *a; last.Outcome() == Redirected; {
		next := last.Location
		next.Method, next.Header = last.Request.Method, last.Request.Header.Clone()
		// A proxy in front sets this anew for each request.
		next.Header.Del("X-Forwarded-Proto")
		hop := a.Entry.Ask(next)
		// Another name may well point elsewhere, unless a rule has that very name.
		if hop.Rule == nil || next.Host != a.Request.Host && hop.Rule.Host != next.Host {
			break
		}
		isRepeat := func(earlier Answer) bool { return earlier.Rule == hop.Rule && earlier.Request.URL() == next.URL() }
		isEndless := isRepeat(*a) || slices.ContainsFunc(hops, isRepeat) || len(hops) == maxRedirects
		if isEndless && hop.Outcome() == Redirected {
			return hops, true
		}
		hops = append(hops, hop)
		last = hop
	}
	return hops, false
}

func tooManyRules(limit int) string {
	return "more than " + finding.Count(limit, "rule") + " may take it, which is more than Usher compares"
}
