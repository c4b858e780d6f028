package controller

import "ingress-usher.io/usher/api/v1alpha1"

var traefik = &Controller{Type: v1alpha1.ControllerTraefik, word: "traefik"}
