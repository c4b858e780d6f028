package policy

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"ingress-usher.io/usher/internal/kube"
)

// HostList is one policy's allowedHosts.
type HostList struct {
	// From names the policy.
	From     string
	Patterns []string

	set sets.Set[string]
}

// Allows checks a host. The empty one stands for a rule that takes every host.
func (l *HostList) Allows(host string) bool {
	if l.set.Has("*") {
		return true
	}
	listed := l.set.Has(host)
	for i := 0; i < len(host) && i < maxHost && !listed; i++ {
		listed = host[i] == '.' && l.set.Has("*"+host[i:])
	}
	// An alias can be a regular expression, which ends in an allowed domain yet matches anything.
	return listed && kube.IsHost(host)
}

const maxHost = 253

// HostLimit is a list that binds an Ingress, and the classes under which it does.
type HostLimit struct {
	*HostList
	Classes []string
}

// HostLimits returns the lists that bind an Ingress with these classes. Any
// controller may pick up an Ingress that has none, so it is bound by the list of every class.
func (s Scope) HostLimits(classes []string) []HostLimit {
	if !slices.ContainsFunc(s, func(p *Policy) bool { return p.allowedHosts != nil }) {
		return nil
	}
	if len(classes) == 0 {
		classes = s.Classes()
	}
	var limits []HostLimit
	for _, class := range classes {
		list := s.For(class).AllowedHosts
		if i := slices.IndexFunc(limits, func(limit HostLimit) bool { return limit.HostList == list }); i >= 0 {
			limits[i].Classes = append(limits[i].Classes, class)
		} else if list != nil {
			limits = append(limits, HostLimit{list, []string{class}})
		}
	}
	return limits
}
