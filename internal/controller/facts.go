package controller

import (
	"maps"
	"slices"

	"ingress-usher.io/usher/api/v1alpha1"
)

// Facts is what Usher knows of a controller, for people to read.
type Facts struct {
	Type v1alpha1.ControllerType
	Name string
	// ControllerNames are its values of IngressClass.spec.controller.
	ControllerNames []string
	// HostAnnotations claim hosts, and AccessAnnotations keep someone out, or may.
	HostAnnotations   []string
	AccessAnnotations []string
	// NoTLSWith are the annotations beside which Usher injects no TLS.
	NoTLSWith []string
	// Redirect are the annotations that tls.redirect sets.
	Redirect []string
	// Notes are the ways in which it departs from the Ingress API.
	Notes []string
}

// All returns the facts of each known controller. Annotations are given without their prefix.
func All() []Facts {
	all := make([]Facts, len(table))
	for i, c := range table {
		all[i] = Facts{
			Type: c.Type, Name: c.Name, ControllerNames: c.names,
			HostAnnotations:   c.namesOf(func(k key) bool { return k.hosts != nil || k.claimsHosts || k.ordersHosts }),
			AccessAnnotations: c.namesOf(func(k key) bool { return k.effect&(guards|plugsIn) != 0 }),
			NoTLSWith:         c.namesOf(func(k key) bool { return k.refusesTLS != nil }),
			Notes:             c.notes(),
		}
		set, _ := Instance{Controller: c, Prefix: NginxPrefix}.Redirect(true, c.redirectExample)
		all[i].Redirect = slices.Sorted(maps.Keys(set))
	}
	return all
}

func (c *Controller) namesOf(fits func(key) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.keys)), func(name string) bool { return !fits(c.keys[name]) })
}

func (c *Controller) notes() (notes []string) {
	for _, note := range []struct {
		holds bool
		text  string
	}{
		{c.HasCanaries(), "has canaries"},
		{c.ServesClassless, "serves Ingresses without a class"},
		{c.NeedsClassAnnotation, "needs the class annotation"},
		{c.WholeHosts, "gives a host to one Ingress"},
		{c.ownAddress, "gives an Ingress an address of its own"},
		{c.OwnCertificates(), "gets no TLS from Usher"},
		{c.TLSNeedsSecret, "stalls on a TLS entry without a Secret"},
		{c.TLSNeedsRule, "uses a certificate only for a rule's host"},
		{c.routesTargetPort, "routes a targetPort"},
		{c.ListedPortsOnly, "needs an ExternalName's port listed"},
		{c.ExternalNameFlag != "", "needs a flag for an ExternalName"},
		{c.ServicesOnly, "skips a resource backend"},
		{c.skips != nil, "needs a flag for a snippet"},
		{c.needsNodePort != nil, "may need a node port"},
	} {
		if note.holds {
			notes = append(notes, note.text)
		}
	}
	return notes
}
