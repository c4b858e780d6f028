package controller

import (
	"ingress-usher.io/usher/internal/route"
)

// ReadDNSNames adds the names for which external-dns makes records.
func ReadDNSNames(r *route.Route) {
	ClaimListed(r, "external-dns.alpha.kubernetes.io/hostname", route.Record)
	ClaimListed(r, "external-dns.kubernetes.io/hostname", route.Record)
}

// ClaimListed adds the hosts that an annotation lists.
func ClaimListed(r *route.Route, key string, claim route.Claim) {
	if list := r.Annotations[key]; list != "" {
		field := route.Annotation(key)
		for _, name := range HostList(list) {
			r.Hosts = append(r.Hosts, route.Host{Name: name, Claim: claim, Field: field})
		}
	}
}
