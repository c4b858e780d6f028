package operator

import (
	"cmp"
	"slices"
	"strings"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/kube"
)

// ProfileKind is OperatorProfile.
var ProfileKind = kube.Kind{Group: v1alpha1.Group, Name: "OperatorProfile"}

// ProfileType returns the type of OperatorProfile. A role from before it existed may not read it.
func ProfileType() *kube.Type {
	return &kube.Type{
		Kind: ProfileKind, Version: v1alpha1.Version, Plural: "operatorprofiles", ClusterScoped: true, Custom: true, Optional: true,
		Read: func(object []byte) (kube.Item, error) { return readProfile(object) },
	}
}

// Profile is an OperatorProfile, ready for use. Its name is that of its CRD.
type Profile struct {
	kube.Header
	// Spec is as the user wrote it.
	Spec v1alpha1.OperatorProfileSpec
	// Kind is that of the operator's resources.
	Kind kube.Kind
	// Services are the sound ones. The hook on profiles fails open, so a stored one may have others.
	Services []ProfileService
}

// ProfileService is a Service of a profile.
type ProfileService struct {
	*Template
	Ports []kube.Port
	// Expect is set where a route may come before the resource.
	Expect bool
}

// MaxProfileServices is the CRD's limit.
const MaxProfileServices = 32

func readProfile(object []byte) (*Profile, error) {
	var parsed struct {
		Metadata kube.Meta                    `json:"metadata"`
		Spec     v1alpha1.OperatorProfileSpec `json:"spec"`
	}
	err := kube.Decode(object, &parsed)
	_, group, _ := strings.Cut(parsed.Metadata.Name, ".")
	profile := &Profile{Header: kube.Header{Name: parsed.Metadata.Name}, Spec: parsed.Spec, Kind: kube.Kind{Group: group, Name: parsed.Spec.Kind}}
	for _, source := range parsed.Spec.Services[:min(len(parsed.Spec.Services), MaxProfileServices)] {
		template, invalid := ParseTemplate(source.Name)
		if invalid != nil {
			continue
		}
		service := ProfileService{Template: template, Expect: source.BeforeResource != v1alpha1.BeforeResourceDeny}
		for _, port := range source.Ports {
			service.Ports = append(service.Ports, kube.Port{Name: port.Name, Number: port.Number})
		}
		profile.Services = append(profile.Services, service)
	}
	return profile, err
}

// Type returns that of the operator's resources, which reads them as this profile says.
func (p *Profile) Type() *kube.Type {
	plural, _, _ := strings.Cut(p.Name, ".")
	return &kube.Type{Kind: p.Kind, Version: "v1", Plural: plural, Custom: true, Optional: true, ByProfile: true, Read: p.readResource}
}

// readResource keeps nothing of a resource but the names that it gives, as its spec can hold passwords.
func (p *Profile) readResource(object []byte) (kube.Item, error) {
	var parsed struct {
		Metadata kube.Meta `json:"metadata"`
	}
	var whole map[string]any
	if err := cmp.Or(kube.Decode(object, &parsed), kube.Decode(object, &whole)); err != nil {
		return nil, err
	}
	cr := &CR{Kind: p.Kind, Header: parsed.Metadata.Header()}
	for _, service := range p.Services {
		names, complete := service.expand(whole)
		for _, name := range names {
			cr.Services = append(cr.Services, Declared{Name: name, Ports: service.Ports, OpenPorts: len(service.Ports) == 0, UsualPorts: true})
		}
		if !complete {
			cr.overflowing = append(cr.overflowing, service.Template)
		}
	}
	return cr, nil
}

// commonPortNames say nothing of what is behind them.
var commonPortNames = []string{"http", "https", "http2", "web", "grpc", "metrics"}

// Fits reports whether a backend looks like this Service, with no resource to go by.
func (s *ProfileService) Fits(name string, port kube.BackendPort) bool {
	telling := len(s.words) > 0 || !slices.Contains(commonPortNames, port.Name)
	return s.Matches(name) && (s.Distinctive() || telling && kube.HasPort(s.Ports, port))
}
