package controller

import (
	"slices"
	"strings"

	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/route"
)

// maxListeners bounds what is kept of a route's. With more, it counts as being on all.
const maxListeners = 16

// aliasKeys has the names of the annotations that claim hosts. Controllers that share a name read it alike.
var aliasKeys = map[string]key{}

// Read adds to a route what any controller makes of it, each part with its audience.
func Read(r *route.Route) {
	r.Canary = Unknown().IsCanary(r.Annotations)
	r.Hosts = append(r.Hosts, Aliases(r.Annotations, r.Hosts, route.Annotation)...)
	for _, controller := range table {
		if controller.read != nil {
			controller.read(r)
		}
	}
	markIngress(r)
}

// limitDefaultBackend is for controllers on which a default backend beside rules gets no other host.
func limitDefaultBackend(r *route.Route, by route.Readers) {
	if r.Default == nil || len(r.Rules) == 0 {
		return
	}
	for i := range r.Hosts {
		if r.Hosts[i].Claim == route.Fallback {
			r.Hosts[i].Except |= by
		}
	}
}

// keysUnder returns, in order, the annotations that start with a prefix.
func keysUnder(annotations map[string]string, prefix string) (keys []string) {
	for annotation := range annotations {
		if strings.HasPrefix(annotation, prefix) {
			keys = append(keys, annotation)
		}
	}
	slices.Sort(keys)
	return keys
}

// HasAliases reports whether Aliases may return any.
func HasAliases(annotations map[string]string) bool { return len(aliasAnnotations(annotations)) > 0 }

func aliasAnnotations(annotations map[string]string) (keys []string) {
	for annotation := range annotations {
		if _, name, _ := strings.Cut(annotation, "/"); aliasKeys[name].hosts != nil {
			keys = append(keys, annotation)
		}
	}
	return keys
}

// Aliases returns the hosts that annotations add to those of the rules, each once for its readers.
func Aliases(annotations map[string]string, rules []route.Host, fieldOf func(key string) route.Field) []route.Host {
	keys := aliasAnnotations(annotations)
	if len(keys) == 0 {
		return nil
	}
	slices.Sort(keys)
	var aliases []route.Host
	seen := map[string]route.Readers{}
	var repeated route.Readers
	for _, annotation := range keys {
		prefix, name, _ := strings.Cut(annotation, "/")
		readers, field := aliasReaders(prefix, name), fieldOf(annotation)
		if aliasKeys[name].repeatsRules && kube.IsTrue(annotations[annotation]) {
			readers &^= repeated
			repeated |= readers
		}
		if readers == 0 {
			continue
		}
		hosts := aliasKeys[name].hosts(annotations[annotation], rules)
		aliases = slices.Grow(aliases, len(hosts))
		for _, host := range hosts {
			if readers&^seen[host] != 0 {
				aliases = append(aliases,
					route.Host{
						Name: host, Claim: route.Alias, Audience: route.Audience{Only: readers &^ seen[host]},
						Field: field,
					})
				seen[host] |= readers
			}
		}
	}
	return aliases
}

// aliasReaders lets a controller whose prefix is a flag read any that is not another's own.
func aliasReaders(prefix, name string) (readers route.Readers) {
	isFree := prefixReaders[prefix] == 0 || prefix == legacyPrefix
	for _, controller := range table {
		mayRead := controller.Among(prefixReaders[prefix]) || isFree && controller.prefixIsFlag
		if mayRead && controller.keys[name].hosts != nil {
			readers |= controller.is
		}
	}
	return readers
}

// HostList returns the hosts of a list that commas or spaces separate.
func HostList(list string) (hosts []string) {
	for _, name := range kube.SplitList(list) {
		name = strings.TrimSuffix(strings.ToLower(name), ".")
		if name != "" {
			hosts = append(hosts, name)
		}
	}
	return hosts
}

// The two forms of an annotation that claims hosts.
var (
	listsHosts = key{effect: changesRouting, hosts: func(list string, _ []route.Host) []string {
		return HostList(list)
	}}
	matchesHosts = key{effect: changesRouting, hosts: func(pattern string, _ []route.Host) []string {
		if pattern == "" {
			return nil
		}
		return []string{"~" + pattern}
	}}
)

func addListeners(r *route.Route, of route.Readers, names []string) {
	if len(names) > maxListeners || slices.ContainsFunc(names, func(name string) bool { return len(name) > 63 }) {
		return
	}
	for _, name := range names {
		r.Listeners = append(r.Listeners, route.Listener{Of: of, Name: strings.Clone(name)})
	}
}
