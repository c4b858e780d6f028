package traffic

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"ingress-usher.io/usher/internal/controller"
)

// albListeners is what the Ingresses of a group set for the listeners of their load balancer, and so for each other.
type albListeners struct {
	protection map[socket]Protection
	// upgrade is the redirect of ssl-redirect, or nil. It takes all requests of the plain listeners.
	upgrade redirect
	plain   []socket
}

// maxALBListeners bounds those that Usher reads of one Ingress, and of one group.
const maxALBListeners = 50

func readALBListeners(members []*member) albListeners {
	group := albListeners{protection: map[socket]Protection{}}
	for _, m := range members {
		for _, on := range m.albSockets() {
			if _, isKnown := group.protection[on]; isKnown || len(group.protection) == maxALBListeners {
				continue
			}
			group.protection[on] = nil
			if on.scheme == HTTP {
				group.plain = append(group.plain, on)
			}
		}
		if port, err := strconv.ParseInt(m.alb("ssl-redirect"), 10, 32); err == nil {
			group.upgrade = toHTTPS(http.StatusMovedPermanently, int32(port))
		}
	}
	for _, m := range members {
		for _, safeguard := range m.protection {
			group.protect(m, safeguard)
		}
	}
	return group
}

// protect adds a safeguard of a member to the listeners that it holds for, if any.
func (g albListeners) protect(m *member, safeguard controller.Safeguard) {
	var sockets []socket
	switch strings.TrimPrefix(safeguard.By, albPrefix) {
	case "security-groups", "frontend-nlb-security-groups":
		sockets = slices.Collect(maps.Keys(g.protection))
	case "inbound-cidrs", "security-group-prefix-lists":
		sockets = m.albSockets()
	case "mutual-authentication":
		sockets = m.socketsWithClientCertificates()
	}
	for _, on := range sockets {
		if others, isKnown := g.protection[on]; isKnown && !slices.Contains(others, safeguard) {
			g.protection[on] = append(others, safeguard)
		}
	}
}

func (m *member) socketsWithClientCertificates() (sockets []socket) {
	var entries []struct {
		Port int32
		Mode string
	}
	// The controller changes nothing while it cannot read them.
	_ = json.Unmarshal([]byte(m.alb("mutual-authentication")), &entries)
	own := m.albSockets()
	for _, entry := range entries {
		if on := (socket{HTTPS, entry.Port}); entry.Mode != "off" && slices.Contains(own, on) {
			sockets = append(sockets, on)
		}
	}
	return sockets
}

// socketsOf returns those on which a member's paths are answered, with the secure ones first. Those
// that treat a rule alike are in one list.
func (g albListeners) socketsOf(m *member) (alike [][]socket) {
	sockets := m.albSockets()
	if g.upgrade != nil {
		sockets = slices.DeleteFunc(sockets, func(on socket) bool { return on.scheme == HTTP })
		sockets = append(sockets, g.plain...)
	}
	slices.SortStableFunc(sockets, func(a, b socket) int { return strings.Compare(b.scheme, a.scheme) })
	for _, on := range sockets {
		at := slices.IndexFunc(alike, func(others []socket) bool {
			return others[0].scheme == on.scheme && slices.Equal(g.protection[others[0]], g.protection[on])
		})
		if at < 0 {
			alike = append(alike, []socket{on})
		} else {
			alike[at] = append(alike[at], on)
		}
	}
	return alike
}

// put returns a copy of the rule for some listeners that treat it alike. Where those
// only redirect to HTTPS, the copy has the protection of the secure listener.
func (g albListeners) put(rule *Rule, sockets []socket, secure socket) *Rule {
	copied, on := *rule, sockets[0]
	copied.sockets, copied.TLS = sockets, on.scheme == HTTPS
	if g.upgrades(on) {
		copied.redirects, on = []redirect{g.upgrade}, secure
	}
	// The load balancer signs people in, and checks tokens, only under HTTPS.
	own := slices.DeleteFunc(slices.Clone(rule.Protection), func(each controller.Safeguard) bool {
		return each.Kind == controller.Authentication && on.scheme != HTTPS
	})
	copied.Protection = slices.Concat(own, g.protection[on])
	return &copied
}

func (g albListeners) upgrades(on socket) bool { return on.scheme == HTTP && g.upgrade != nil }

func (m *member) albSockets() []socket {
	if written := socketsOfPorts(controller.ListenPorts(m.alb("listen-ports"))); len(written) > 0 {
		return written
	}
	return socketsOfPorts(controller.DefaultListenPorts(m.Route.Annotations))
}

func socketsOfPorts(listeners []map[string]int) (sockets []socket) {
	for _, listener := range listeners {
		for _, protocol := range slices.Sorted(maps.Keys(listener)) {
			on := socket{strings.ToLower(protocol), int32(listener[protocol])}
			if len(sockets) < maxALBListeners && !slices.Contains(sockets, on) {
				sockets = append(sockets, on)
			}
		}
	}
	return sockets
}
