package traffic

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"ingress-usher.io/usher/internal/controller"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
	"ingress-usher.io/usher/internal/route"
)

// albOrder is that of the AWS Load Balancer Controller, which numbers the rules of a group. The first that fits wins.
var albOrder = &order{
	read: readALB,
	steps: []string{
		"a default backend gets only what no rule takes",
		"the winner's group.order is lower",
		"a group's Ingresses of one group.order go by name",
		"the winner's host comes earlier in the Ingress",
		"an Exact path comes first, then a Prefix, and then the others",
		"the winner's Prefix is longer",
	},
	advice: "put the wider path last: later in its Ingress, or in one with a higher group.order",
	tie: func(a, b *Rule) (int, string) {
		if a.Source != b.Source {
			return 0, "the controller changes nothing in a group while two Ingresses have a default backend on one port"
		}
		return cmp.Compare(a.position, b.position), "the winner comes earlier in the Ingress"
	},
}

const albPrefix = "alb.ingress.kubernetes.io/"

func (m *member) alb(name string) string {
	return m.Route.Annotations[albPrefix+name]
}

func readALB(t *table, members []*member) {
	slices.SortStableFunc(members, func(a, b *member) int {
		return cmp.Compare(a.Route.Namespace+"/"+a.Route.Name, b.Route.Namespace+"/"+b.Route.Name)
	})
	group := readALBListeners(members)
	for byName, m := range members {
		listeners := group.socketsOf(m)
		for _, written := range m.albRules(byName) {
			redirect := written.readALBAction()
			written.readALBAuthentication()
			rules := written.withALBConditions()
			for _, alike := range listeners {
				// The controller leaves out a redirect that would lead to itself, as one to HTTPS does under HTTPS.
				sockets := slices.DeleteFunc(slices.Clone(alike), func(on socket) bool {
					return redirect != nil && !group.upgrades(on) && redirect.leadsBack(written, on)
				})
				for i := 0; i < len(rules) && len(sockets) > 0; i++ {
					t.add(group.put(rules[i], sockets, listeners[0][0]))
				}
			}
		}
	}
}

// albRules returns those of the member with their paths and ranks. byName is its place in the group.
func (m *member) albRules(byName int) (rules []*Rule) {
	groupOrder, _ := strconv.Atoi(m.alb("group.order")) // without one it is zero
	for byHost, host := range m.Route.Hosts {
		for i := range host.Matches {
			rule := newRule(m, &host.Matches[i])
			rule.rank = rank{1, -groupOrder, -byName, -byHost}
			rule.readALBPath()
			rules = append(rules, rule)
		}
	}
	if m.Route.Default != nil {
		rules = append(rules, m.defaultRule(""))
	}
	return rules
}

// readALBAuthentication leaves the rule the protection that is its own, and not that of a listener.
func (r *Rule) readALBAuthentication() {
	const authType = albPrefix + "auth-type"
	r.Protection = slices.DeleteFunc(slices.Clone(r.protection), func(each controller.Safeguard) bool {
		return each.Kind == controller.SourceRanges || each.By == albPrefix+"mutual-authentication"
	})
	if len(r.backends) != 1 || r.backends[0].Written == nil {
		return
	}
	// The annotation of a rule's only Service counts over that of its Ingress. One that cannot be read has none.
	backend := r.backends[0]
	service, _ := lookup.Get[*kube.Service](r.View, kube.Services, backend.Namespace, backend.Name)
	if service == nil {
		return
	}
	signsIn, isSet := controller.ALBSignsIn(service.Marks)
	if isSet {
		isAuthType := func(each controller.Safeguard) bool { return each.By == authType }
		r.Protection = slices.DeleteFunc(r.Protection, isAuthType)
	}
	if signsIn {
		r.Protection = append(r.Protection,
			controller.Safeguard{Kind: controller.Authentication, By: authType + " of " + backend.Ref.String()})
	}
}

func (r *Rule) readALBPath() {
	switch match := r.Match; {
	case match.Type == networkingv1.PathTypeExact:
		r.path, r.rank[4] = plainPath(equals, match.Path), 2
	case match.Type == networkingv1.PathTypePrefix:
		r.path, r.rank[4], r.rank[5] = plainPath(bySegments, match.Path), 1, len(match.Written())
	case match.Detail&route.NoPath != 0:
	case r.isALBPattern():
		// The slash is there only to satisfy the API server.
		r.path = pathPattern("", strings.TrimPrefix(match.Path, "/"))
	default:
		r.path = globPath(match.Path)
	}
}

// isALBPattern reports whether the rule's path is a regular expression.
func (r *Rule) isALBPattern() bool {
	isPlain := r.Match.Type == networkingv1.PathTypeExact || r.Match.Type == networkingv1.PathTypePrefix
	return !isPlain && kube.IsTrue(r.alb("use-regex-path-match"))
}

func globPath(glob string) pathTest {
	wildcard := strings.IndexAny(glob, "*?")
	switch {
	case wildcard < 0:
		return plainPath(equals, glob)
	case glob[wildcard:] == "*":
		return plainPath(startsWith, glob[:wildcard])
	}
	test := pathPattern("", "^"+globPattern(glob)+"$")
	test.start = glob[:wildcard]
	return test
}
