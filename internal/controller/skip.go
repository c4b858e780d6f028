package controller

import "ingress-usher.io/usher/internal/route"

// Skip says why a controller with its default flags leaves out a route, or a part of one. It is zero if it does not.
type Skip struct {
	// Cause is what the route has, such as "the annotation server-snippet".
	Cause string
	// Flag makes the controller serve it after all.
	Flag string
}

// Skips returns why the controller leaves out all of a route.
func (c Instance) Skips(r *route.Route) Skip {
	if c.skips == nil {
		return Skip{}
	}
	return c.skips(c, r)
}
