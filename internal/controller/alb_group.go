package controller

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/route"
)

// The members of a group have one load balancer. If two of them give it different
// values for one setting, the controller applies no change to any of them.

// albWholeSettings have one value, or one set of values, for the whole load balancer.
var albWholeSettings = strings.Fields(`customer-owned-ipv4-pool ip-address-type load-balancer-name
	manage-backend-security-group-rules scheme security-groups shield-advanced-protection ssl-redirect subnets
	waf-acl-id wafv2-acl-arn`)

// The limits of what is kept of a route's settings.
const (
	maxGroupSettings = 64
	maxSettingBytes  = 200
)

func readGroupSettings(r *route.Route) {
	count := 0
	add := func(name, value string) {
		if value != "" && count < maxGroupSettings && len(name)+len(value) <= maxSettingBytes {
			count++
			r.Settings = append(r.Settings,
				route.Setting{Of: byALB, Name: name, Value: strings.Clone(value), OfGroup: true})
		}
	}
	for _, name := range albWholeSettings {
		add(albPrefix+name, asSet(r.Annotations[albPrefix+name]))
	}
	for _, name := range []string{"load-balancer-attributes", "tags"} {
		for pair := range strings.SplitSeq(r.Annotations[albPrefix+name], ",") {
			key, value, _ := strings.Cut(strings.TrimSpace(pair), "=")
			add(albPrefix+name+" "+key, value)
		}
	}
	listeners := albListeners(r.Annotations)
	for _, listener := range listeners[:min(len(listeners), maxListeners)] {
		for _, protocol := range slices.Sorted(maps.Keys(listener)) {
			onPort := " on port " + strconv.Itoa(listener[protocol])
			add(albListenPorts+onPort, protocol)
			for _, name := range []string{"inbound-cidrs", "security-group-prefix-lists", "ssl-policy"} {
				if name != "ssl-policy" || protocol == "HTTPS" {
					add(albPrefix+name+onPort, asSet(r.Annotations[albPrefix+name]))
				}
			}
		}
	}
}

// asSet returns one text for all ways of writing a list.
func asSet(list string) string {
	entries := kube.SplitList(list)
	slices.Sort(entries)
	return strings.Join(slices.Compact(entries), ",")
}

// albListeners fills in the controller's default.
func albListeners(annotations map[string]string) []map[string]int {
	if annotations[albListenPorts] != "" {
		return ListenPorts(annotations[albListenPorts])
	}
	return DefaultListenPorts(annotations)
}

// DefaultListenPorts returns the listener of an Ingress without listen-ports.
func DefaultListenPorts(annotations map[string]string) []map[string]int {
	if annotations[albPrefix+"certificate-arn"] != "" {
		return []map[string]int{{"HTTPS": 443}}
	}
	return []map[string]int{{"HTTP": 80}}
}

// HasGroups reports whether the controller gives the routes of a group one load balancer.
func (c *Controller) HasGroups() bool { return c.is == byALB }

// Disagreement is a setting for which two members of a group have different values.
type Disagreement struct {
	Annotation string
	// Part is the attribute, the tag or the port that it is for. It is empty for the whole annotation.
	Part       string
	Own, Other string
}

// Disagreements returns those of a route with another of its group.
func Disagreements(own, other *route.Traits) (all []Disagreement) {
	for _, setting := range own.Settings {
		theirs := other.Values(setting.Of, setting.Name)
		if setting.OfGroup && len(theirs) > 0 && !slices.Contains(theirs, setting.Value) {
			annotation, part, _ := strings.Cut(setting.Name, " ")
			all = append(all, Disagreement{annotation, part, setting.Value, theirs[0]})
		}
	}
	return all
}
