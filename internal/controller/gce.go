package controller

import (
	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/kube"
)

// gce is GKE's controller. It goes by the class annotation, and reads no IngressClass.
var gce = &Controller{
	Type: v1alpha1.ControllerGCE, Name: "GKE", is: byGCE,
	classes: []string{"gce", "gce-internal"}, word: "gce",
	renamed: func(name string) bool { return hasWord(name, "gce") },
	dialect: dialect{
		prefixes: []string{"networking.gke.io", "ingress.gcp.kubernetes.io"},
		keys:     namesCertificate.with("managed-certificates pre-shared-cert"),
	},
	pathFaults: refusesWildcards("*"),

	NeedsClassAnnotation: true,
	ownAddress:           true,
	TLSNeedsSecret:       true,
	redirect:             noRedirect("GKE needs a FrontendConfig with redirectToHttps", "networking.gke.io/v1beta1.FrontendConfig", "kubernetes.io/ingress.allow-http"),
	needsNodePort: func(_ map[string]string, service kube.Marks) string {
		return unless(service&gceWithoutNEG == 0, `its annotation cloud.google.com/neg lacks "ingress": true; set that`)
	},
}

func gceMarks(annotations map[string]string) kube.Marks {
	text := annotations["cloud.google.com/neg"]
	if text == "" {
		return 0
	}
	var groups struct {
		Ingress bool `json:"ingress,case:ignore"`
	}
	if kube.Decode([]byte(text), &groups) != nil || groups.Ingress {
		return 0
	}
	return gceWithoutNEG
}
