package kube

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"ingress-usher.io/usher/internal/finding"
)

// Service is a live or declared Service.
type Service struct {
	Header
	Type   corev1.ServiceType
	Ports  []Port
	Owners Owners
	// Annotations are kept only for Spinnaker's Services, whose operator compares
	// them. Those of all Services would be most of the cache.
	Annotations map[string]string
}

// Port is a port of a Service.
type Port struct {
	Name   string             `json:"name"`
	Number int32              `json:"port"`
	Target intstr.IntOrString `json:"targetPort"`
}

// BackendPort is a port as an Ingress names it.
type BackendPort = networkingv1.ServiceBackendPort

func readService(object []byte) (Item, error) {
	var parsed struct {
		Metadata struct {
			Meta
			Annotations map[string]string `json:"annotations"`
		} `json:"metadata"`
		Spec struct {
			Type  corev1.ServiceType `json:"type"`
			Ports []Port             `json:"ports"`
		} `json:"spec"`
	}
	err := Decode(object, &parsed)
	service := &Service{
		Header: parsed.Metadata.Header(),
		Type:   parsed.Spec.Type,
		Ports:  parsed.Spec.Ports,
		Owners: parsed.Metadata.OwnerReferences,
	}
	if service.Type == "" {
		service.Type = corev1.ServiceTypeClusterIP
	}
	if strings.HasPrefix(service.Name, "spin-") {
		service.Annotations = parsed.Metadata.Annotations
		delete(service.Annotations, corev1.LastAppliedConfigAnnotation)
	}
	return service, err
}

// Serves reports whether a backend port reaches the Service. An ExternalName
// Service passes on any port number, listed or not.
func (s *Service) Serves(port BackendPort) bool {
	return port.Name == "" && s.Type == corev1.ServiceTypeExternalName || HasPort(s.Ports, port)
}

// HasPort reports whether a backend port is among ports, by name or by number.
func HasPort(ports []Port, port BackendPort) bool {
	return slices.ContainsFunc(ports, func(p Port) bool {
		if port.Name != "" {
			return p.Name == port.Name
		}
		return p.Number == port.Number
	})
}

// String renders "80 (http)", or "80" for an unnamed port.
func (p Port) String() string {
	if p.Name == "" {
		return strconv.Itoa(int(p.Number))
	}
	return strconv.Itoa(int(p.Number)) + " (" + p.Name + ")"
}

// PortOf converts a number-or-name to a backend port.
func PortOf(value intstr.IntOrString) BackendPort {
	if value.Type == intstr.String {
		return BackendPort{Name: value.StrVal}
	}
	return BackendPort{Number: value.IntVal}
}

// ParsePort reads text as a port number if it is one, else as a port name.
func ParsePort(text string) BackendPort {
	if number, err := strconv.ParseInt(text, 10, 32); err == nil {
		return BackendPort{Number: int32(number)}
	}
	return BackendPort{Name: text}
}

// PortText renders a backend port: 80, or "http" in quotes.
func PortText(port BackendPort) string {
	if port.Name != "" {
		return finding.Quote(port.Name)
	}
	return strconv.Itoa(int(port.Number))
}

// PortAdvice is the fix for a port that is not among ports.
func PortAdvice(ports []Port) string {
	texts := make([]string, len(ports))
	for i, port := range ports {
		texts[i] = port.String()
	}
	switch len(ports) {
	case 0:
		return "it has no ports, so add one"
	case 1:
		return "use " + texts[0]
	default:
		return "use one of " + finding.List(texts)
	}
}
