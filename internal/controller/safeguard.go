package controller

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"ingress-usher.io/usher/internal/route"
)

// SafeguardKind is the way in which something keeps people out.
type SafeguardKind string

// The kinds, as reports call them.
const (
	Authentication SafeguardKind = "authentication"
	SourceRanges   SafeguardKind = "source ranges"
	// GuardByName is a middleware, filter or plugin whose name says that it keeps someone out.
	GuardByName SafeguardKind = "access control"
	// MayGuard is one whose name tells nothing.
	MayGuard SafeguardKind = "a plug-in"
)

// Safeguard is one piece of a route's protection.
type Safeguard struct {
	Kind SafeguardKind
	// By is the annotation, plug-in, filter or policy that gives it.
	By string
}

// harmlessWords are how people name the plug-ins that keep nobody out.
var harmlessWords = regexp.MustCompile(
	`(?i)redirect|https|strip|prefix|rewrite|replace|compress|gzip|header|cors|hsts|rate-?limit|retry|buffer|error`)

// Safeguards returns, in order, those that some annotations give under the instance.
// It leaves out Traefik's middlewares where Traefik is known to serve, as their specs may tell more than their names.
func (c Instance) Safeguards(annotations map[string]string) (safeguards []Safeguard) {
	// An IngressClass names a controller that Usher does not know, so another's annotations may well do nothing.
	if !c.Known() && c.Basis != Guessed {
		return nil
	}
	for _, annotation := range slices.Sorted(maps.Keys(annotations)) {
		value := annotations[annotation]
		effect := c.EffectOf(annotation, value)
		if c.is == byTraefik && strings.EqualFold(annotation, traefikMiddlewares) {
			continue
		}
		if effect&plugsIn != 0 {
			safeguards = append(safeguards, c.plugInSafeguards(annotation, value)...)
			continue
		}
		if effect&authenticates != 0 {
			safeguards = append(safeguards, Safeguard{Authentication, annotation})
		}
		if effect&limitsSources != 0 {
			safeguards = append(safeguards, Safeguard{SourceRanges, annotation})
		}
	}
	return safeguards
}

func (c Instance) plugInSafeguards(annotation, list string) (safeguards []Safeguard) {
	separator := ","
	if found, _ := c.mayOwn(annotation); found.list != nil {
		separator = found.list.separator
	}
	for entry := range strings.SplitSeq(list, separator) {
		// The arguments of a filter may be secret.
		name, _, _ := strings.Cut(strings.TrimSpace(entry), "(")
		safeguards = append(safeguards, plugInSafeguard(name, c.EffectOf(annotation, entry).Guards())...)
	}
	return safeguards
}

// plugInSafeguard returns none for a plug-in that is named for something else.
func plugInSafeguard(name string, guards bool) []Safeguard {
	switch {
	case guards:
		return []Safeguard{{GuardByName, name}}
	case name == "" || harmlessWords.MatchString(name):
		return nil
	default:
		return []Safeguard{{MayGuard, name}}
	}
}

// SafeguardsOfFilters returns those that the filters of a rule give, apart from its extensions.
func SafeguardsOfFilters(action *route.Action) (safeguards []Safeguard) {
	asksService := slices.ContainsFunc(action.Backends, func(b *route.Backend) bool { return b.Use == route.OfAuth })
	asksOther := slices.ContainsFunc(action.OtherBackends, func(b *route.OtherBackend) bool {
		return b.Use == route.OfAuth
	})
	if asksService || asksOther {
		safeguards = []Safeguard{{Authentication, "the ExternalAuth filter"}}
	}
	return safeguards
}

// SafeguardsByName returns what the name of a middleware or filter suggests, where Usher cannot see what it does.
func SafeguardsByName(name string) []Safeguard {
	return plugInSafeguard(name, guardWords.MatchString(name))
}

// AccessAnnotations returns, in order, those with which some ingress controller keeps people out.
func AccessAnnotations(annotations map[string]string) (keys []string) {
	for annotation, value := range annotations {
		// Kong reads its annotations on the routes of Gateway API too.
		isKongs := strings.HasPrefix(annotation, "konghq.com/")
		if !isKongs && Unknown().EffectOf(annotation, value).Guards() {
			keys = append(keys, annotation)
		}
	}
	slices.Sort(keys)
	return keys
}
