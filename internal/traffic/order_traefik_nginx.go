package traffic

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"ingress-usher.io/usher/internal/route"
)

// traefikNginxOrder is that of Traefik's provider for ingress-nginx's annotations. It reads paths nearly as nginx
// does, and ranks them as Traefik does.
var traefikNginxOrder = newTraefikOrder(readTraefikNginx, false)

func readTraefikNginx(t *table, members []*member) {
	isRuleHost, isPatternHost := ruleHosts(members), patternHosts(members)
	certified, canaries := certificatesOf(members...), canariesOf(members)
	owners := aliasOwners(members, isRuleHost)
	for _, m := range members {
		if m.isNginxCanary() {
			continue
		}
		ownAliases, contestedAliases := m.sortAliases(m.nginxAliases(isRuleHost), owners)
		for _, rule := range append(m.rules(), m.defaultRulesOfHosts()...) {
			rule.TLS, rule.canary = certified.cover(rule.Host), canaries[rule.upstream()]
			var own, contested []string
			if rule.Host != "" {
				own, contested = ownAliases, contestedAliases
			}
			hosts := append([]string{rule.Host}, own...)
			allHosts := traefikHosts(slices.Concat(hosts, contested)...)
			text := traefikRule(allHosts, rule.readTraefikNginxPath(isPatternHost[rule.Host]))
			rule.rank = rank{boolRank(text != ""), len(text)}
			rule.contestedPriority = len(allHosts) - len(traefikHosts(hosts...))
			rule.readTraefikNginxAction()
			for _, router := range rule.traefikNginxRouters(text) {
				for _, host := range hosts {
					t.add(router.forHost(host))
				}
				for _, alias := range contested {
					t.add(router.forContestedAlias(alias))
				}
			}
			if www := rule.wwwRule(); www != nil && !isRuleHost[www.Host] && t.byHost[www.Host] == nil {
				www.rank = rank{1, len(traefikHosts(www.Host))}
				t.add(www)
			}
		}
	}
}

func ruleHosts(members []*member) map[string]bool {
	hosts := map[string]bool{}
	for _, m := range members {
		for _, rule := range m.Route.Rules {
			hosts[rule.Host] = hosts[rule.Host] || !m.isNginxCanary()
		}
	}
	return hosts
}

// patternHosts returns those on which every path is a pattern, since one Ingress asks for that.
func patternHosts(members []*member) map[string]bool {
	hosts := map[string]bool{}
	for _, m := range members {
		for i := range m.Route.Matches {
			match := &m.Route.Matches[i]
			if !m.isNginxCanary() && (m.usesRegex() || m.rewrites(match.Written())) {
				hosts[match.Host] = true
			}
		}
	}
	return hosts
}

// defaultRulesOfHosts returns the default backend for the host of each rule, or without rules for any host.
func (m *member) defaultRulesOfHosts() (rules []*Rule) {
	if m.Route.Default == nil {
		return nil
	}
	if len(m.Route.Rules) == 0 {
		return []*Rule{m.defaultRule("")}
	}
	for _, rule := range m.Route.Rules {
		rules = append(rules, m.defaultRule(rule.Host))
	}
	return rules
}

// readTraefikNginxPath sets the rule's test, and returns its part of Traefik's rule.
func (r *Rule) readTraefikNginxPath(asPattern bool) string {
	written := r.Match.Written()
	switch {
	case r.IsDefault() || r.Match.Detail&route.NoPath != 0:
		return ""
	case r.Match.Type == networkingv1.PathTypeExact:
		r.path = plainPath(equals, written)
		return fmt.Sprintf("Path(%q)", written)
	case asPattern:
		r.path = pathPattern("(?i)", "^"+written)
		return fmt.Sprintf("PathRegexp(%q)", "(?i)^"+written)
	case written == "/":
		return `PathPrefix("/")`
	default:
		bare := strings.TrimSuffix(written, "/")
		r.path = plainPath(bySegments, bare)
		return fmt.Sprintf("(Path(%q) || PathPrefix(%q))", bare, bare+"/")
	}
}

func (r *Rule) readTraefikNginxAction() {
	if r.IsDefault() {
		// Its router gets neither a canary nor a middleware.
		r.canary, r.Protection = nil, nil
		return
	}
	if r.upgrades(len(r.Route.TLS) > 0) {
		r.redirects = []redirect{toHTTPS(nginxRedirectStatus, 0)}
	}
	if root := r.nginx("app-root"); root != "" {
		r.redirects = append(r.redirects, appRoot(root))
	}
	r.readNginxRedirect()
	r.readRewriteTarget(r.Match.Written())
	r.doubtUnread()
	r.doubtSnippet("server-snippet")
	r.doubtSkippedCanary()
}

// traefikNginxRouters returns all that Traefik makes of the rule, whose text it takes.
func (r *Rule) traefikNginxRouters(text string) (routers []*Rule) {
	rules := []*Rule{r}
	if !r.upgrades(len(r.Route.TLS) > 0) {
		rules = r.apartByScheme()
	}
	for _, rule := range rules {
		routers = append(routers, rule.canaryRouters(text)...)
		routers = append(routers, rule)
	}
	return routers
}

// canaryRouters returns those for the requests that pick a side. Their longer text can outrank another path.
func (r *Rule) canaryRouters(text string) (routers []*Rule) {
	c := r.canary
	if c == nil {
		return nil
	}
	add := func(conditions []string, side bool) {
		router := *r
		router.implied = true
		router.rank[1] = len(fmt.Sprintf("(%s) && (%s)", text, strings.Join(conditions, " || ")))
		router.when = func(request *Request) fit {
			picks, canary := c.chooses(request)
			return fit{possible: picks && canary == side}
		}
		routers = append(routers, &router)
	}
	cookieIs := func(value string) string {
		return fmt.Sprintf(`HeaderRegexp("Cookie", %q)`, `(^|;\s*)`+regexp.QuoteMeta(c.cookie)+"="+value+"(;|$)")
	}
	var always, never []string
	switch {
	case c.header == "":
	case c.pattern != nil:
		always = append(always, fmt.Sprintf("HeaderRegexp(%q, %q)", c.header, c.headerPattern))
	default:
		always = append(always, fmt.Sprintf("Header(%q, %q)", c.header, cmp.Or(c.value, "always")))
		if c.value == "" {
			never = append(never, fmt.Sprintf(`Header(%q, "never")`, c.header))
		}
	}
	if c.cookie != "" {
		byCookie := cookieIs("always")
		if len(never) > 0 {
			byCookie = "(" + byCookie + " && !" + never[0] + ")"
		}
		always, never = append(always, byCookie), append(never, cookieIs("never"))
	}
	if len(always) > 0 {
		add(always, true)
	}
	if len(never) > 0 && c.weight > 0 {
		add(never, false)
	}
	return routers
}
