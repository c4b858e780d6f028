package controller

import (
	"slices"
	"strings"
	"unicode"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/route"
)

// NginxPrefix is ingress-nginx's default annotation prefix.
const NginxPrefix = "nginx.ingress.kubernetes.io"

// nginx is ingress-nginx. F5's controller, under nginx.org, shares no annotation with it.
var nginx = &Controller{
	Type: v1alpha1.ControllerNginx, word: "nginx", notUnder: "nginx.org/",
	read: func(r *route.Route) {
		r.Canary = r.Canary || isNginxCanary(r.Annotations, "")
		r.Hosts = append(r.Hosts, Aliases(r.Annotations, route.Annotation)...)
	},
	redirectKey:        func(c Instance) string { return c.Nginx("ssl-redirect") },
	canaries:           &canaries{translate: Instance.nginxCanary, disagreements: Instance.nginxDisagreements},
	ReadsNginxCanaries: true,
}

// Nginx returns the key of an ingress-nginx annotation.
func (c Instance) Nginx(name string) string { return c.Prefix + "/" + name }

// ServesOtherNames reports whether annotations make the controller answer for hosts that no part of the route lists.
func (c Instance) ServesOtherNames(annotations map[string]string) bool {
	return annotations[c.Nginx("from-to-www-redirect")] == "true"
}

// Aliases returns each host of server-alias once, under any prefix.
func Aliases(annotations map[string]string, fieldOf func(key string) route.Field) []route.Host {
	var keys []string
	for key := range annotations {
		if strings.HasSuffix(key, "/server-alias") {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	var aliases []route.Host
	seen := map[string]bool{}
	for _, key := range keys {
		field := fieldOf(key)
		for name := range strings.FieldsFuncSeq(annotations[key], func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
			if name = strings.ToLower(name); !seen[name] {
				seen[name], aliases = true, append(aliases, route.Host{Name: name, Claim: route.Alias, Field: field})
			}
		}
	}
	return aliases
}
