package v1alpha1

// LastApplied says what happens to kubectl's last-applied annotation.
// +kubebuilder:validation:Enum=Strip;Keep
type LastApplied string

// Values of LastApplied.
const (
	LastAppliedStrip LastApplied = "Strip"
	LastAppliedKeep  LastApplied = "Keep"
)

// ClassForm says where the class is written.
// +kubebuilder:validation:Enum=Field;Annotation
type ClassForm string

// Values of ClassForm.
const (
	ClassAsField      ClassForm = "Field"
	ClassAsAnnotation ClassForm = "Annotation"
)

// ControllerType names an ingress controller.
// +kubebuilder:validation:Enum=Nginx;TraefikNginx;HAProxyIngress;ALB;Kong;AppGateway;Traefik;Skipper;GCE;F5Nginx;HAProxyTech;AppGatewayForContainers;Tailscale;Other
type ControllerType string

// Values of ControllerType.
const (
	ControllerNginx   ControllerType = "Nginx"
	ControllerSkipper ControllerType = "Skipper"
	ControllerTraefik ControllerType = "Traefik"
	ControllerALB     ControllerType = "ALB"
	ControllerGCE     ControllerType = "GCE"
	ControllerOther   ControllerType = "Other"

	ControllerTraefikNginx            ControllerType = "TraefikNginx"
	ControllerF5Nginx                 ControllerType = "F5Nginx"
	ControllerHAProxyIngress          ControllerType = "HAProxyIngress"
	ControllerHAProxyTech             ControllerType = "HAProxyTech"
	ControllerKong                    ControllerType = "Kong"
	ControllerAppGateway              ControllerType = "AppGateway"
	ControllerAppGatewayForContainers ControllerType = "AppGatewayForContainers"
	ControllerTailscale               ControllerType = "Tailscale"
)

// OnUpdate says whether existing objects follow today's policy.
// +kubebuilder:validation:Enum=Keep;Sync
type OnUpdate string

// Values of OnUpdate.
const (
	OnUpdateKeep OnUpdate = "Keep"
	OnUpdateSync OnUpdate = "Sync"
)

// Owners says which Ingresses get an owner reference.
// +kubebuilder:validation:Enum=Annotated;Inferred;Never
type Owners string

// Values of Owners.
const (
	OwnersAnnotated Owners = "Annotated"
	OwnersInferred  Owners = "Inferred"
	OwnersNever     Owners = "Never"
)

// Enforcement says whether denials take effect.
// +kubebuilder:validation:Enum=Enforce;Warn
type Enforcement string

// Values of Enforcement.
const (
	EnforcementEnforce Enforcement = "Enforce"
	EnforcementWarn    Enforcement = "Warn"
)

// Action is what a finding leads to.
// +kubebuilder:validation:Enum=Deny;Warn;Ignore
type Action string

// Values of Action.
const (
	ActionDeny   Action = "Deny"
	ActionWarn   Action = "Warn"
	ActionIgnore Action = "Ignore"
)

// DryRunAction is the action for findings that a dry run cannot be sure of.
// +kubebuilder:validation:Enum=Warn;Deny
type DryRunAction string

// Values of DryRunAction.
const (
	DryRunWarn DryRunAction = "Warn"
	DryRunDeny DryRunAction = "Deny"
)
