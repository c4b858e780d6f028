package traffic

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"ingress-usher.io/usher/internal/controller"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
	"ingress-usher.io/usher/internal/route"
	"ingress-usher.io/usher/internal/route/gateway"
	"ingress-usher.io/usher/internal/variable"
)

// Source is a route, with the view in which to look up what it refers to.
type Source struct {
	Route *route.Route
	View  lookup.Lookup
	// World keeps the routes of different clusters and environments apart.
	World string
	// Lacks reports whether a Service that the view does not have is truly missing.
	// Where it is nil, every backend is taken to work.
	Lacks func(*route.Backend) bool
	// LacksExtension is the same for a Middleware.
	LacksExtension func(route.Extension) bool
}

// Ref names the route.
func (s *Source) Ref() kube.Ref {
	return kube.Ref{Kind: s.Route.Kind, Namespace: s.Route.Namespace, Name: s.Route.Name}
}

// member is a route as one controller reads it.
type member struct {
	*Source
	controller controller.Instance
	// via is the class of an Ingress.
	via string
	// protection is what its annotations give.
	protection Protection
	// skip is set where the controller leaves out the whole route, unless it has a flag.
	skip controller.Skip
	// idle says why the route may have come to no rule, where the controller's order knows.
	idle string
	// nginxValues are its annotations under the prefix of ingress-nginx, by their names.
	nginxValues map[string]string
	// nginxAliasList has the names of server-alias, and routingSnippets those of its snippets that may decide.
	nginxAliasList, routingSnippets []string
	// certified is filled in by certifies.
	certified certificates
	// ruleOfHost is filled in by rootRule. It has a rule with paths for each host, or else a bare one.
	ruleOfHost map[string]route.HostRule
	// faults keeps the result of faultOf for each *route.Backend, as many requests ask.
	faults sync.Map
}

// socket is where a rule listens. Port 0 stands for any.
type socket struct {
	scheme string
	port   int32
}

// rank has one number for each step of an order. The higher wins, and an earlier step beats all later ones.
type rank [7]int

// Rule is one way in which a controller may answer: a match of a route, for one host.
type Rule struct {
	*member
	Match *route.Match
	// Host is that of the match, or an alias, or what a listener leaves of it. It is empty for every host.
	Host string
	// Listener is nil for an Ingress, and so is the Parent that has it.
	Listener *gateway.Listener
	Parent   *gateway.Parent
	// TLS is set where there is a certificate for the host.
	TLS        bool
	Protection Protection

	table *table
	// hostPattern is set where Host is neither a name nor a wildcard.
	hostPattern *pattern
	path        pathTest
	conditions  []condition
	// when, if set, is a further test.
	when func(*Request) fit
	// sockets is empty for a rule that listens on all.
	sockets []socket

	rank rank
	// contestedPriority is the part of a priority on Traefik that comes from aliases which the route may not get.
	contestedPriority int
	// position is the rule's place among those of its table, which keeps that within a route.
	position int
	// implied is set for a rule that the controller adds to those that are written.
	implied bool
	// leftOut says why the controller gives the rule no requests, or is empty.
	leftOut string

	backends []Backend
	canary   *canary
	// absent are the extensions that lead to a Middleware which the view lacks.
	absent []route.Extension
	// redirects are tried in order, before the backends.
	redirects []redirect
	// unread is the text of what Usher cannot read, so that a change to it shows.
	unread string
	// mayRedirectToHTTPS is set where a plug-in is named as if it did.
	mayRedirectToHTTPS bool
	// rewrite, if set, returns the request as the backends get it.
	rewrite func(Request) Request
	// doubt, if set, says why something that Usher cannot read may answer in the backends' place.
	doubt func(*Request) string
}

// redirect returns the status 0 for a request that it lets pass.
type redirect func(Request) (to Request, status int)

func newRule(m *member, match *route.Match) *Rule {
	return &Rule{
		member: m, Match: match, Host: match.Host, Protection: m.protection, backends: backendsOf(match.Action),
	}
}

// Backend is a Service or another object that gets requests.
type Backend struct {
	kube.Ref
	Port   kube.BackendPort
	Weight int32
	// Fault says why its share of the requests fails, or is empty.
	Fault string
	// Written is nil unless it is a Service.
	Written *route.Backend
}

func backendsOf(action *route.Action) (backends []Backend) {
	serves := func(use route.Use) bool { return use != route.OfMirror && use != route.OfAuth }
	for _, each := range action.Backends {
		if serves(each.Use) {
			backends = append(backends, Backend{Ref: each.Ref(), Port: each.Port, Weight: each.Weight, Written: each})
		}
	}
	for _, each := range action.OtherBackends {
		if serves(each.Use) {
			backends = append(backends, Backend{Ref: each.Ref, Weight: each.Weight})
		}
	}
	return backends
}

// String renders "Service shop/web:80".
func (b Backend) String() string {
	if b.Port == (kube.BackendPort{}) {
		return b.Ref.String()
	}
	return b.Ref.String() + ":" + strings.Trim(kube.PortText(b.Port), `"`)
}

// Via names the rule's entry.
func (r *Rule) Via() string { return cmp.Or(r.via, r.table.via) }

// Controller is what messages call the one that serves the rule.
func (r *Rule) Controller() string { return r.table.controller }

// IsDefault reports whether the rule is a default backend.
func (r *Rule) IsDefault() bool { return r.Match == r.Route.Default }

// String renders `Ingress shop/web, Prefix "/cart"`.
func (r *Rule) String() string { return r.Ref().String() + ", " + r.Describe() }

// Describe words the rule's match, without its host.
func (r *Rule) Describe() string {
	switch {
	case r.IsDefault():
		return "default backend"
	case r.isRaw() && r.Listener != nil:
		return fmt.Sprintf("%s port %d", r.Listener.Protocol, r.Listener.Port)
	case r.Match.Path == "" && r.Route.ServedBy != 0:
		return "any connection" + r.Conditions().String()
	case r.Match.Path == "":
		return "any request" + r.Conditions().String()
	default:
		return r.PathType() + " " + finding.Quote(r.Match.Written()) + r.Conditions().String()
	}
}

// PathType returns it in the words of the route's own API.
func (r *Rule) PathType() string { return r.Route.NameOf(r.Match.Type) }

// Conditions returns what a request needs beside its host and path.
func (r *Rule) Conditions() route.Conditions {
	conditions := make(route.Conditions, len(r.conditions))
	for i := range r.conditions {
		conditions[i] = r.conditions[i].Condition
	}
	return conditions
}

// isSolver reports whether the rule answers an ACME challenge, which must be open to all and on plain HTTP.
func (r *Rule) isSolver() bool { return strings.HasPrefix(r.Match.Path, "/.well-known/acme-challenge") }

// isRaw reports whether the rule takes connections, and not requests.
func (r *Rule) isRaw() bool { return len(r.sockets) > 0 && usualPort(r.sockets[0].scheme) == 0 }

// hasOpenHost reports whether the rule's hosts cannot be found by their name.
func (r *Rule) hasOpenHost() bool { return r.hostPattern != nil || variable.Has(r.Host) }

// test expects a request that the table has found the rule for.
func (r *Rule) test(request *Request) fit {
	if !r.listensFor(request) {
		return fit{}
	}
	found := r.testHost(request.Host).and(r.path.test(request.Path))
	for i := 0; i < len(r.conditions) && found.possible; i++ {
		found = found.and(r.conditions[i].test(request))
	}
	if r.when != nil && found.possible {
		found = found.and(r.when(request))
	}
	return found
}

// addTest makes the rule take only the requests that pass a further test.
func (r *Rule) addTest(test func(*Request) fit) {
	earlier := r.when
	r.when = test
	if earlier != nil {
		r.when = func(request *Request) fit { return earlier(request).and(test(request)) }
	}
}

func (r *Rule) testHost(host string) fit {
	switch unset := variable.First(r.Host); {
	case r.hostPattern != nil:
		return r.hostPattern.test(host)
	case unset == "" || variable.Has(host):
		return fit{possible: true}
	case len(variable.DecidingHosts(host, r.Host)) > 0:
		return maybe(unsetDoubt("its host "+finding.Quote(r.Host), unset))
	default:
		return fit{}
	}
}

func (r *Rule) listensFor(request *Request) bool {
	if len(r.sockets) == 0 {
		return request.Scheme == HTTP || request.Scheme == HTTPS
	}
	port := r.table.portOf(request)
	return slices.ContainsFunc(r.sockets, func(s socket) bool {
		return s.scheme == request.Scheme && (s.port == 0 || s.port == port)
	})
}

// toHTTPS sends plain requests to a port, which is 0 for the usual one.
func toHTTPS(status int, port int32) redirect {
	return func(request Request) (Request, int) {
		if request.Scheme != HTTP {
			return request, 0
		}
		return request.withScheme(HTTPS).onPort(port), status
	}
}
