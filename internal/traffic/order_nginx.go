package traffic

import (
	"cmp"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
)

// nginxOrder is that of ingress-nginx. nginx picks a server by the host, and then one of its locations.
var nginxOrder = &order{
	read: readNginx,
	steps: []string{
		"a default backend gets only what no rule takes",
		"an Exact path comes first",
		"every path of this host is a pattern, since one Ingress asks for that, and the longest text is tried first",
		"the winner's path is longer",
	},
	tie:      nginxTie,
	advice:   "narrow the pattern that wins, or make the other path's text the longer, as by ending it in (/|$)(.*)",
	oneLabel: true, hostFirst: true,
}

func nginxTie(a, b *Rule) (int, string) {
	byText := cmp.Compare(b.nginxPath(), a.nginxPath())
	switch {
	case a.isCatchAll() != b.isCatchAll():
		return boolRank(b.isCatchAll()) - boolRank(a.isCatchAll()),
			`the default backend of an Ingress without rules takes the place of "/"`
	case byText == 0:
		return byAge(a, b, -1)
	case a.path.isPlain() && b.path.isPlain():
		return 0, "both become the location " + finding.Quote(a.location()) +
			", and nginx refuses a configuration that has one twice"
	default:
		return byText, "the two paths are as long, and the later in the alphabet is tried first"
	}
}

// anyServer is what ingress-nginx calls the server for the rules without a host.
const anyServer = "_"

func readNginx(t *table, members []*member) {
	// Wherever Ingresses disagree, ingress-nginx follows the oldest.
	slices.SortStableFunc(members, olderFirst)
	servers := nginxServers(members)
	upstreams := claimUpstreams(members, servers)
	for _, s := range servers {
		s.settle()
	}
	upstreams.mergeCanaries(servers)

	// A name goes to the first that asks for it: a rule, then from-to-www-redirect, then an alias.
	hosts := slices.SortedFunc(maps.Keys(servers), func(a, b string) int {
		return cmp.Compare(cmp.Or(a, anyServer), cmp.Or(b, anyServer))
	})
	for _, host := range hosts {
		t.host(host)
	}
	for _, host := range hosts {
		servers[host].addWWW(t)
	}
	for _, host := range hosts {
		servers[host].addLocations(t, servers)
	}
}

// isCatchAll reports whether the rule is the default backend of an Ingress without rules.
func (r *Rule) isCatchAll() bool { return r.IsDefault() && len(r.Route.Rules) == 0 }

// isExact is false for ImplementationSpecific too, which ingress-nginx reads as Prefix.
func (r *Rule) isExact() bool { return r.Match.Type == networkingv1.PathTypeExact }

// nginxPath returns the path as it is written, and "/" for a default backend.
func (r *Rule) nginxPath() string { return cmp.Or(r.Match.Written(), "/") }

// location returns the rule's path as nginx gets it. A plain Prefix gets a slash at its end, and
// a second location for the path without that slash.
func (r *Rule) location() string {
	path := r.nginxPath()
	if r.isExact() || strings.HasSuffix(path, "/") || r.usesRegex() || r.rewrites(path) {
		return path
	}
	return path + "/"
}

func (m *member) usesRegex() bool { return kube.IsTrue(m.nginx("use-regex")) }

// asksForPatterns reports whether the rule makes patterns of all paths on its host.
func (r *Rule) asksForPatterns() bool {
	return !r.isCatchAll() && (r.usesRegex() || r.rewrites(r.location()))
}

// readAsPattern sets the path and rank on a host where all paths are patterns.
func (r *Rule) readAsPattern(hasExactTwin bool) {
	text := r.nginxPath()
	r.rank = rank{1, 0, len(text)}
	if hasExactTwin {
		text = r.location()
	}
	r.path = pathPattern("(?i)", "^"+text)
	if r.isExact() && text == "/" {
		r.leftOut = `every path of this host is a pattern, and the host's own location for "/" then hides an Exact "/"`
	}
}

// readAsPlain sets the path and rank on a host without patterns.
func (r *Rule) readAsPlain() {
	// Lengths are doubled, to leave room for the rule of slashRedirect.
	path, length := r.nginxPath(), 2*len(r.location())
	switch {
	case r.isExact():
		r.path, r.rank = plainPath(equals, path), rank{1, 1, 0, math.MaxInt}
	case strings.HasSuffix(path, "/"):
		r.path, r.rank = plainPath(startsWith, path), rank{1, 0, 0, length}
	default:
		r.path, r.rank = plainPath(bySegments, path), rank{1, 0, 0, length}
	}
}

// slashRedirect returns the rule with which nginx sends "/docs" to a plain location "/docs/", or nil.
func (r *Rule) slashRedirect() *Rule {
	path := r.nginxPath()
	bare, endsInSlash := strings.CutSuffix(path, "/")
	if !endsInSlash || bare == "" || r.leftOut != "" {
		return nil
	}
	addSlash := func(request Request) (Request, int) {
		request.Path = path
		return request, http.StatusMovedPermanently
	}
	return &Rule{
		member: r.member, Match: r.Match, Host: r.Host, implied: true,
		path: plainPath(equals, bare), rank: rank{1, 0, 0, 2*len(bare) + 1}, redirects: []redirect{addSlash},
	}
}

// olderFirst puts, of two that were created in one second, the last by name first.
func olderFirst(a, b *member) int {
	order, _ := byAge(&Rule{member: a}, &Rule{member: b}, -1)
	return order
}

// mayBeOldest takes members with the oldest first. It returns that one, or all where the files tell no ages.
func mayBeOldest(members []*member) []*member {
	if len(members) > 0 && members[0].Route.Created != "" {
		return members[:1]
	}
	return members
}
