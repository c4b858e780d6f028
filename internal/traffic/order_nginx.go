package traffic

import (
	"cmp"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"ingress-usher.io/usher/internal/controller"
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
	tie: func(a, b *Rule) (int, string) {
		if byText := cmp.Compare(b.Match.Written(), a.Match.Written()); byText != 0 {
			return byText, "the two paths are as long, and the later in the alphabet is tried first"
		}
		return byAge(a, b, -1)
	},
	advice:   "narrow the pattern that wins, or make the other path's text the longer, as by ending it in (/|$)(.*)",
	oneLabel: true, hostFirst: true,
}

// server is what all Ingresses of one host have in common.
type server struct {
	rules   []*Rule
	members []*member
	aliases []string
	// protection and redirects come before those of any location.
	protection Protection
	redirects  []redirect
	// snippet is one that may decide, and doubt says so.
	snippet, doubt string
}

func readNginx(t *table, members []*member) {
	isRuleHost, isPatternHost := ruleHosts(members), patternHosts(members)
	certified, canaries := certificatesOf(members...), canariesOf(members)
	servers := nginxServers(members, isRuleHost)
	for _, host := range slices.Sorted(maps.Keys(servers)) {
		s := servers[host]
		for _, name := range append(s.aliases, host) {
			if !strings.HasPrefix(name, "~") {
				t.host(name).doubt = s.doubt
			}
		}
		for _, rule := range slices.Concat(s.rules, s.defaultRules(host)) {
			rule.TLS, rule.canary = certified.cover(host), canaries[rule.upstream()]
			rule.Protection = s.protectionOf(rule)
			rule.redirects, rule.unread = slices.Clone(s.redirects), s.snippet
			rule.readNginxAction()
			if !rule.isSolver() {
				rule.redirects = append(rule.redirects, rule.nginxToHTTPS(rule.TLS)...)
			}
			for _, location := range rule.locations(isPatternHost[host]) {
				t.add(location)
				for _, alias := range s.aliases {
					t.add(location.forHost(alias))
				}
			}
			if www := rule.wwwRule(isRuleHost); www != nil && t.byHost[www.Host] == nil {
				t.add(www)
			}
		}
	}
}

func nginxServers(members []*member, isRuleHost map[string]bool) map[string]*server {
	servers := map[string]*server{}
	for _, m := range members {
		if m.isNginxCanary() {
			continue
		}
		hosts := []string{""} // that of a default backend without rules
		if len(m.Route.Rules) > 0 {
			hosts = nil
		}
		for _, rule := range m.Route.Rules {
			hosts = append(hosts, rule.Host)
		}
		for _, host := range hosts {
			if servers[host] == nil {
				servers[host] = &server{}
			}
			servers[host].add(m, isRuleHost)
		}
		for _, rule := range m.rules() {
			servers[rule.Host].rules = append(servers[rule.Host].rules, rule)
		}
	}
	return servers
}

func (s *server) add(m *member, isRuleHost map[string]bool) {
	if len(s.members) > 0 && s.members[len(s.members)-1] == m {
		return
	}
	s.members = append(s.members, m)
	if len(s.aliases) == 0 {
		s.aliases = m.nginxAliases(isRuleHost)
	}
	if root := m.nginx("app-root"); root != "" && len(s.redirects) == 0 {
		s.redirects = []redirect{appRoot(root)}
	}
	if doubt := m.snippetDoubt("server-snippet"); s.doubt == "" && doubt != "" {
		s.snippet, s.doubt = m.nginx("server-snippet"), doubt
	}
	for _, each := range m.protection {
		isForServer := strings.Contains(each.By, "/auth-tls-") || strings.HasSuffix(each.By, "/server-snippet")
		if isForServer && !slices.Contains(s.protection, each) {
			s.protection = append(s.protection, each)
		}
	}
}

func (s *server) protectionOf(rule *Rule) Protection {
	shared := slices.DeleteFunc(slices.Clone(s.protection), func(each controller.Safeguard) bool {
		return slices.Contains(rule.protection, each)
	})
	return slices.Concat(rule.protection, shared)
}

// defaultRules returns the default backends that may get what no path of the host takes.
// That of the oldest Ingress does, and files may not tell which that is.
func (s *server) defaultRules(host string) (rules []*Rule) {
	oldest := oldestOf(s.members)
	someLackOne := slices.ContainsFunc(s.members, func(m *member) bool { return m.Route.Default == nil })
	ageIsKnown := oldest.Route.Created != ""
	for _, m := range s.members {
		takesAnyHost := len(m.Route.Rules) == 0
		if m.Route.Default == nil || ageIsKnown && m != oldest && !takesAnyHost {
			continue
		}
		rule := m.defaultRule(host)
		if !ageIsKnown && someLackOne && !takesAnyHost {
			rule.when = func(*Request) fit { return maybe("it counts only if its Ingress is the oldest of the host") }
		}
		rules = append(rules, rule)
	}
	return rules
}

// oldestOf takes, of two that were created in one second, the last by name.
func oldestOf(members []*member) *member {
	return slices.MinFunc(members, func(a, b *member) int {
		order, _ := byAge(&Rule{member: a}, &Rule{member: b}, -1)
		return order
	})
}

// locations returns the rule with its path and rank, and any that nginx adds for it.
func (r *Rule) locations(asPattern bool) []*Rule {
	written := r.Match.Written()
	// Lengths are doubled, to leave room for the redirect below.
	length := 2 * len(written)
	switch {
	case r.IsDefault():
		return []*Rule{r}
	case asPattern:
		r.path, r.rank = pathPattern("(?i)", "^"+written), rank{1, 0, length}
		return []*Rule{r}
	case r.Match.Type == networkingv1.PathTypeExact:
		r.path, r.rank = plainPath(equals, written), rank{1, 1, 0, math.MaxInt}
		return []*Rule{r}
	case r.Match.Type == networkingv1.PathTypePrefix && !strings.HasSuffix(written, "/"):
		// Its location ends in a slash.
		r.path, r.rank = plainPath(bySegments, written), rank{1, 0, 0, length + 2}
		return []*Rule{r}
	}
	r.path, r.rank = plainPath(startsWith, written), rank{1, 0, 0, length}
	bare, endsInSlash := strings.CutSuffix(written, "/")
	if !endsInSlash || bare == "" {
		return []*Rule{r}
	}
	addSlash := func(request Request) (Request, int) {
		request.Path = written
		return request, http.StatusMovedPermanently
	}
	return []*Rule{r, {
		member: r.member, Match: r.Match, Host: r.Host, TLS: r.TLS, implied: true,
		path: plainPath(equals, bare), rank: rank{1, 0, 0, 2*len(bare) - 1}, redirects: []redirect{addSlash},
	}}
}
