package controller

import (
	"cmp"
	"encoding/json"
	"iter"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/hostname"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/route"
	"ingress-usher.io/usher/internal/typo"
)

const (
	albActions    = albPrefix + "actions."
	albConditions = albPrefix + "conditions."
	// ALBActionPort is the port of a backend that stands for an action in an annotation.
	ALBActionPort = "use-annotation"
	// maxTypoSearches bounds the searches for a near name in one route.
	maxTypoSearches = 20
	// maxGlobs and maxGlobLength bound what is kept of a route's host conditions. The second is AWS's own limit.
	maxGlobs      = 32
	maxGlobLength = 128
)

// albAction and albCondition are decoded with encoding/json, as the controller does: a stricter reading could miss
// a host that it serves.
type albAction struct {
	Type    string `json:"type"`
	Forward struct {
		Groups []struct {
			Service string              `json:"serviceName"`
			Port    *intstr.IntOrString `json:"servicePort"`
			Weight  *int32              `json:"weight"`
		} `json:"targetGroups"`
	} `json:"forwardConfig"`
	Redirect struct {
		Protocol string `json:"protocol"`
		Host     string `json:"host"`
		Path     string `json:"path"`
	} `json:"redirectConfig"`
}

type albCondition struct {
	Field string `json:"field"`
	Host  struct {
		Values   []string `json:"values"`
		Patterns []string `json:"regexValues"`
	} `json:"hostHeaderConfig"`
}

func isAction(text string) string {
	var action albAction
	if json.Unmarshal([]byte(text), &action) != nil {
		return "it is not an action in JSON, which stops every change to the load balancer; correct it"
	}
	for _, group := range action.Forward.Groups {
		if group.Service != "" && group.Port == nil {
			return "Service " + finding.Quote(group.Service) + " has no servicePort; add one"
		}
	}
	return unless(oneOf("forward", "redirect", "fixed-response")(action.Type) == "",
		`set its type to "forward", "redirect" or "fixed-response"`)
}

func isConditions(text string) string {
	return unless(json.Unmarshal([]byte(text), &[]albCondition{}) == nil,
		"it is not a list of conditions in JSON, which stops every change to the load balancer; correct it")
}

func conditionsEffect(text string) Effect {
	return changesRouting | when(strings.Contains(text, `"source-ip"`), limitsSources)
}

// readActions adds the Services inside each action that a backend stands for.
// An absent annotation is no error: Argo Rollouts adds it later.
func readActions(r *route.Route) {
	upgrades := map[string]bool{}
	for _, backend := range r.Backends {
		if backend.Port.Name != ALBActionPort {
			continue
		}
		backend.Except |= byALB
		if _, seen := upgrades[backend.Service]; !seen {
			action := albActionOf(r, backend.Service)
			upgrades[backend.Service] = action.isUpgrade()
			r.Backends = append(r.Backends, action.forwards(r, backend.Service)...)
		}
	}
	for i := range r.Matches {
		// The controller leaves such a redirect out under HTTPS, where an equal path then gets the requests.
		if match := &r.Matches[i]; upgrades[match.FirstService()] && match.Backends[0].Port.Name == ALBActionPort {
			match.Detail |= route.SomeRequests
		}
	}
}

// albActionOf returns an empty action for one that is absent or malformed.
func albActionOf(r *route.Route, name string) albAction {
	var action albAction
	if json.Unmarshal([]byte(r.Annotations[albActions+name]), &action) != nil {
		return albAction{}
	}
	return action
}

// isUpgrade reports whether the action redirects to the same URL under HTTPS.
func (a albAction) isUpgrade() bool {
	to := a.Redirect
	return a.Type == "redirect" && to.Protocol == "HTTPS" &&
		cmp.Or(to.Host, "#{host}") == "#{host}" && cmp.Or(to.Path, "/#{path}") == "/#{path}"
}

func doubtAction(c Instance, backend *route.Backend) string {
	if backend.Port.Name != ALBActionPort || c.Among(byALB) {
		return ""
	}
	return "the port " + ALBActionPort + " stands for an action only on AWS's controller, not on " + c.Name
}

// ALBForwards returns the Services to which an action of a route forwards.
func ALBForwards(r *route.Route, name string) []*route.Backend {
	return albActionOf(r, name).forwards(r, name)
}

func (a albAction) forwards(r *route.Route, name string) (backends []*route.Backend) {
	// Argo Rollouts marks an Ingress whose actions it writes. The second is its earlier marker.
	_, managed := r.Annotations["rollouts.argoproj.io/managed-alb-annotations"]
	_, managedOnce := r.Annotations["rollouts.argoproj.io/managed-alb-actions"]
	field := route.Annotation(albActions + name)
	for _, group := range a.Forward.Groups {
		if group.Service == "" {
			continue
		}
		backend := &route.Backend{
			Namespace: r.Namespace, Service: group.Service, Use: route.OfAnnotation,
			Audience: route.Audience{Only: byALB},
			Weight:   ptr.Deref(group.Weight, 1), Managed: managed || managedOnce, Field: field,
		}
		if group.Port != nil {
			backend.Port = kube.ParsePort(group.Port.String())
		}
		backends = append(backends, backend)
	}
	return backends
}

// readConditions marks the paths that conditions limit. Their host-header values
// count beside the rule's host, and in place of every host for a rule without one.
func readConditions(r *route.Route) {
	details := map[string]route.Detail{}
	for key := range r.Annotations {
		if service, ok := strings.CutPrefix(key, albConditions); ok {
			details[service] = 0
		}
	}
	if len(details) == 0 {
		return
	}
	rules, backends := len(r.Hosts), backendNames(r)
	for _, service := range slices.Sorted(maps.Keys(details)) {
		if backends[service] || r.Planned {
			details[service] = claimConditions(r, albConditions+service)
		}
	}
	for _, glob := range globsOf(r.Hosts[rules:]) {
		r.Settings = append(r.Settings, route.Setting{Of: byALB, Name: albConditions, Value: glob})
	}
	for i := range r.Matches {
		path := &r.Matches[i]
		path.Detail |= details[path.FirstService()]
		if path.Host != "" {
			path.Detail &^= route.SomeHosts
		}
	}
	for i := range r.Hosts[:rules] {
		host := &r.Hosts[i]
		if host.Claim == route.Rule && len(host.Matches) > 0 && !slices.ContainsFunc(host.Matches,
			func(path route.Match) bool { return path.Detail&route.SomeHosts == 0 }) {
			host.Except |= byALB
		}
	}
}

func claimConditions(r *route.Route, key string) (detail route.Detail) {
	var conditions []albCondition
	if json.Unmarshal([]byte(r.Annotations[key]), &conditions) != nil {
		return 0
	}
	field := route.Annotation(key)
	claim := func(name, glob string) {
		detail |= route.SomeHosts
		host := route.Host{Name: name, Claim: route.Alias, Audience: route.Audience{Only: byALB}, Field: field}
		if glob != name && len(glob) <= maxGlobLength {
			host.Glob = glob
		}
		r.Hosts = append(r.Hosts, host)
	}
	for _, condition := range conditions {
		switch condition.Field {
		case "host-header":
			for _, glob := range condition.Host.Values {
				glob = strings.ToLower(glob)
				claim(hostOfGlob(glob), glob)
			}
			for _, pattern := range condition.Host.Patterns {
				claim("~"+pattern, "")
			}
		case "path-pattern": // it adds paths, and limits none
		default:
			detail |= route.SomeRequests
		}
	}
	return detail
}

// globsOf returns nil past the bounds, with which each alias counts as its whole wildcard.
func globsOf(aliases []route.Host) (globs []string) {
	for i := range aliases {
		glob := cmp.Or(aliases[i].Glob, aliases[i].Name)
		if !strings.ContainsAny(glob, "*?") || strings.HasPrefix(glob, "~") || slices.Contains(globs, glob) {
			continue
		}
		if len(globs) == maxGlobs || len(glob) > maxGlobLength {
			return nil
		}
		globs = append(globs, glob)
	}
	return globs
}

// MayMeetGlob reports whether an alias of a route may share a host with a glob under the same wildcard.
func MayMeetGlob(r *route.Traits, glob string) bool {
	globs := r.Values(byALB, albConditions)
	return globs == nil || slices.ContainsFunc(globs, func(own string) bool { return hostname.GlobsOverlap(glob, own) })
}

// hostOfGlob returns the narrowest wildcard host that covers a value with * or ?.
func hostOfGlob(glob string) string {
	last := strings.LastIndexAny(glob, "*?")
	if _, domain, found := strings.Cut(glob[last+1:], "."); last >= 0 && found {
		return "*." + domain
	}
	return glob
}

// albFaults finds the actions and conditions that no backend uses, where one has nearly that name.
func albFaults(_ Instance, r *route.Route) iter.Seq[Fault] {
	return func(yield func(Fault) bool) {
		backends, searches := backendNames(r), 0
		for _, key := range slices.Sorted(maps.Keys(r.Annotations)) {
			prefix := albActions
			if !strings.HasPrefix(key, prefix) {
				prefix = albConditions
			}
			name, ok := strings.CutPrefix(key, prefix)
			if !ok || backends[name] || searches == maxTypoSearches {
				continue
			}
			searches++
			near := typo.Nearest(name, func(offer func(string) bool) {
				for _, backend := range r.Backends {
					_, has := r.Annotations[prefix+backend.Service]
					if !has && backend.Only == 0 && (prefix == albConditions || backend.Port.Name == ALBActionPort) &&
						!offer(backend.Service) {
						return
					}
				}
			})
			if near != "" &&
				!yield(fault(key, "no backend is named %s, and backend %s has no such annotation; did you mean %s?",
					finding.Quote(name), finding.Quote(near), finding.Quote(prefix+near))) {
				return
			}
		}
	}
}
