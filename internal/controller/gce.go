package controller

import (
	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/route"
)

// gce gives each Ingress a load balancer of its own.
var gce = &Controller{Type: v1alpha1.ControllerGCE, word: "gce", separate: func(_, _ *route.Traits) bool { return true }}
