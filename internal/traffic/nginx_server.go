package traffic

import (
	"cmp"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"ingress-usher.io/usher/internal/controller"
	"ingress-usher.io/usher/internal/route"
)

// server is what ingress-nginx makes of all Ingresses of one host.
type server struct {
	host string
	// members have the oldest first.
	members []*member
	paths   []*Rule
	// kept are the paths that become locations. Where two have the same place, only the older is kept,
	// or both if the files tell no ages.
	kept []*Rule
	// addedRoot stands for the location "/" that ingress-nginx adds where no path has that place. It has the
	// annotations of the host's oldest Ingress, and is nil if that has none, or the files do not tell which it is.
	addedRoot *Rule
	// fallbacks may get the requests that no path takes.
	fallbacks []*Rule

	// tlsOwners may give the server its certificate. Whichever hosts their spec.tls lists, the
	// server then has one, if only the controller's default one.
	tlsOwners []*member
	// tls is that of the host itself.
	tls nameTLS
}

// place is what two paths must share for ingress-nginx to take them for the same.
type place struct {
	host, path string
	isExact    bool
}

func (r *Rule) place() place { return place{r.Host, r.nginxPath(), r.isExact()} }

// nginxServers returns one for each host that an Ingress other than a canary has. Their key is the host.
func nginxServers(members []*member) map[string]*server {
	servers := map[string]*server{}
	join := func(host string, m *member) {
		if servers[host] == nil {
			servers[host] = &server{host: host}
		}
		s := servers[host]
		if len(s.members) == 0 || s.members[len(s.members)-1] != m {
			s.members = append(s.members, m)
		}
	}
	for _, m := range members {
		if m.isNginxCanary() {
			continue
		}
		for _, rule := range m.Route.Rules {
			join(rule.Host, m)
		}
		rules := m.rules()
		if len(m.Route.Rules) == 0 && m.Route.Default != nil {
			join("", m)
			rules = append(rules, m.defaultRule(""))
		}
		for _, rule := range rules {
			servers[rule.Host].paths = append(servers[rule.Host].paths, rule)
		}
	}
	return servers
}

// settle fills in all that follows from the members and the paths.
func (s *server) settle() {
	s.readTLS()
	firsts := map[place]*Rule{}
	// The default backend of an Ingress without rules has its place before any path does.
	slices.SortStableFunc(s.paths, func(a, b *Rule) int {
		return cmp.Or(boolRank(b.isCatchAll())-boolRank(a.isCatchAll()), olderFirst(a.member, b.member))
	})
	for _, rule := range s.paths {
		if rule.leftOut != "" {
			continue
		}
		first := cmp.Or(firsts[rule.place()], rule)
		firsts[rule.place()] = first
		mayBeOlder := first.Route.Created == "" && first.Source != rule.Source
		if first == rule || mayBeOlder {
			s.kept = append(s.kept, rule)
		}
	}
	if s.host == "" || firsts[place{host: s.host, path: "/"}] != nil {
		return
	}
	oldest := mayBeOldest(s.members)
	if len(oldest) == 1 && len(oldest[0].nginxValues) > 0 {
		s.addedRoot = oldest[0].rootRule(s.host)
	}
	s.fallbacks = s.findFallbacks(oldest)
}

// findFallbacks returns what the added root does with requests, for each Ingress that may be the oldest.
func (s *server) findFallbacks(candidates []*member) (rules []*Rule) {
	for _, m := range candidates {
		switch {
		case m.Route.Default != nil:
			rules = append(rules, m.defaultRule(s.host))
		case m.redirectsAll():
			rules = append(rules, m.rootRule(s.host))
		}
	}
	if len(rules) < len(candidates) {
		for _, rule := range rules {
			rule.when = func(*Request) fit { return maybe("it counts only if its Ingress is the oldest of the host") }
		}
	}
	return rules
}

// rootRule returns one without backends for all paths of a host. It is implied, unless the Ingress has no path there.
func (m *member) rootRule(host string) *Rule {
	if m.ruleOfHost == nil {
		m.ruleOfHost = map[string]route.HostRule{}
		for _, written := range m.Route.Rules {
			if _, isKnown := m.ruleOfHost[written.Host]; !isKnown || !written.Bare {
				m.ruleOfHost[written.Host] = written
			}
		}
	}
	written := m.ruleOfHost[host]
	rule := newRule(m, &route.Match{
		Host: host, Path: "/", Type: networkingv1.PathTypePrefix, Action: &route.Action{}, Field: written.Field,
	})
	rule.implied = !written.Bare
	return rule
}

// hasPatterns reports whether all paths of the host are patterns.
func (s *server) hasPatterns() bool {
	return slices.ContainsFunc(s.kept, (*Rule).asksForPatterns) || s.addedRoot != nil && s.addedRoot.asksForPatterns()
}

// doubt says why none of the server's answers is certain, or is empty.
func (s *server) doubt() string {
	if owner := s.snippetOwner(); owner != nil {
		return owner.snippetDoubt("server-snippet")
	}
	if !slices.ContainsFunc(s.kept, (*Rule).asksForPatterns) {
		return ""
	}
	// The patterns are certain if some place has only paths that ask for them.
	hasPlainPath := map[place]bool{}
	for _, rule := range s.kept {
		if !rule.asksForPatterns() {
			hasPlainPath[rule.place()] = true
		}
	}
	if slices.ContainsFunc(s.kept, func(rule *Rule) bool { return !hasPlainPath[rule.place()] }) {
		return ""
	}
	return "two Ingresses have the same path on this host, and all its paths are patterns " +
		"only if the one that asks for that is created first"
}

// locations returns the server's rules with their paths, ranks and actions, but without what depends on TLS.
func (s *server) locations() (rules []*Rule) {
	hasPatterns := s.hasPatterns()
	isExact := map[string]bool{}
	for _, rule := range s.kept {
		if rule.isExact() {
			isExact[rule.nginxPath()] = true
		}
	}
	var slashRedirects []*Rule
	for _, rule := range s.paths {
		if hasPatterns {
			rule.readAsPattern(isExact[rule.nginxPath()])
			continue
		}
		rule.readAsPlain()
		if redirect := rule.slashRedirect(); redirect != nil {
			slashRedirects = append(slashRedirects, redirect)
		}
	}
	rules = slices.Concat(s.paths, s.fallbacks)
	shared, snippet := s.sharedProtection(), s.snippetOwner()
	for _, rule := range rules {
		rule.Protection = rule.nginxProtection(shared)
		if snippet != nil {
			rule.unread = snippet.nginx("server-snippet")
		}
		rule.readNginxLocation()
	}
	return s.withAppRoot(append(rules, slashRedirects...))
}

// readNginxLocation adds what the annotations do with the rule's requests.
func (r *Rule) readNginxLocation() {
	if !r.isCatchAll() {
		r.readNginxRedirect()
		r.readRewriteTarget(r.location())
	}
	r.doubtUnread()
}

// withAppRoot puts the redirect of app-root before all else. It holds for the whole host, whichever path has it.
func (s *server) withAppRoot(rules []*Rule) []*Rule {
	asking := slices.DeleteFunc(append(slices.Clone(s.kept), s.addedRoot), func(rule *Rule) bool {
		return rule == nil || rule.nginx("app-root") == "" || rule.isCatchAll()
	})
	if len(asking) == 0 {
		return rules
	}
	// nginx goes through them with the longest path first.
	first := slices.MaxFunc(asking, func(a, b *Rule) int {
		return cmp.Or(cmp.Compare(len(a.nginxPath()), len(b.nginxPath())), cmp.Compare(a.nginxPath(), b.nginxPath()))
	})
	toRoot := appRoot(first.nginx("app-root"))
	for _, rule := range rules {
		rule.redirects = slices.Insert(rule.redirects, 0, toRoot)
	}
	// No path needs to take "/" for that.
	root := first.rootRule(s.host)
	root.Match.Type, root.path = networkingv1.PathTypeExact, plainPath(equals, "/")
	root.Match.Field = route.Annotation(first.controller.Nginx("app-root"))
	root.redirects = []redirect{toRoot}
	root.rank[3] = 1 // before a fallback that is not certain to count
	return append(rules, root)
}

// snippetOwner returns an Ingress whose server-snippet may decide, or nil.
func (s *server) snippetOwner() *member {
	at := slices.IndexFunc(s.members, func(m *member) bool { return m.snippetDoubt("server-snippet") != "" })
	if at < 0 {
		return nil
	}
	return s.members[at]
}

// sharedProtection returns what one Ingress sets for the whole host.
func (s *server) sharedProtection() (shared Protection) {
	for _, m := range s.members {
		for _, each := range m.protection {
			isForServer := isClientCertificate(each) || strings.HasSuffix(each.By, "/server-snippet")
			if isForServer && !slices.Contains(shared, each) {
				shared = append(shared, each)
			}
		}
	}
	return shared
}

// nginxProtection returns the rule's own, and that of its host.
func (r *Rule) nginxProtection(shared Protection) Protection {
	all := slices.DeleteFunc(slices.Clone(r.protection), func(each controller.Safeguard) bool {
		// ingress-nginx asks nobody to sign in for an ACME challenge.
		return r.isSolver() && each.Kind == controller.Authentication && !slices.Contains(shared, each)
	})
	for _, each := range shared {
		if !slices.Contains(all, each) {
			all = append(all, each)
		}
	}
	return all
}
