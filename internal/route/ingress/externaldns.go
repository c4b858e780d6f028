package ingress

import (
	"ingress-usher.io/usher/internal/controller"
	"ingress-usher.io/usher/internal/route"
)

// readDNSNames adds the names for which external-dns makes records.
func readDNSNames(r *route.Route) {
	claimListed(r, "external-dns.alpha.kubernetes.io/hostname", route.Record)
	claimListed(r, "external-dns.kubernetes.io/hostname", route.Record)
}

func claimListed(r *route.Route, key string, claim route.Claim) {
	if list := r.Annotations[key]; list != "" {
		field := route.Annotation(key)
		for _, name := range controller.HostList(list) {
			r.Hosts = append(r.Hosts, route.Host{Name: name, Claim: claim, Field: field})
		}
	}
}
