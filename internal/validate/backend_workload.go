package validate

import (
	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/finding"
)

// The CLI reports these where the files hold the workloads, which the webhook does not read.
var (
	// BackendSelectsNothing is for a selector that misses the workload it is meant for.
	BackendSelectsNothing = &finding.Rule{
		ID: "backend-selects-nothing", Default: v1alpha1.ActionWarn,
		Summary: "CLI only: a backend's Service selects no workload in the files, though one has its name or labels that are a slip away.",
		Remedy:  "Make the Service's selector match the labels of the pod template.",
	}
	// BackendTargetPortMissing is for a named targetPort that no container has.
	BackendTargetPortMissing = &finding.Rule{
		ID: "backend-target-port-missing", Default: v1alpha1.ActionWarn,
		Summary: "CLI only: a backend's port has a named targetPort that no container of the selected workloads has.",
		Remedy:  "Use the name of a container's port, or its number.",
	}
)
