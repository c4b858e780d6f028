package kube

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"ingress-usher.io/usher/internal/finding"
)

// Port is a port of a Service.
type Port struct {
	Name     string             `json:"name"`
	Number   int32              `json:"port"`
	Protocol corev1.Protocol    `json:"protocol"`
	Target   intstr.IntOrString `json:"targetPort"`
}

// BackendPort is a port as an Ingress names it. The zero value stands for any.
type BackendPort = networkingv1.ServiceBackendPort

// IsTCP reports whether the port can carry HTTP.
func (p Port) IsTCP() bool { return p.Protocol == "" || p.Protocol == corev1.ProtocolTCP }

// PortSet is the ports of a Service, as one kind of route can use them. The zero value serves nothing.
type PortSet struct {
	// AnyNumber and AnyName widen the set to the ports that are not listed.
	AnyNumber, AnyName bool
	// udp makes it a set of the UDP ports instead of the TCP ones.
	udp bool
	// ByPod is set where a number is that of the pod's port, as in an OpenShift Route. A name is still the Service's.
	ByPod bool
	// hasAny is set once a port of that protocol is listed.
	hasAny bool

	listed []Port
	// named leads from a number or a name to an index of listed. It is nil while there are few, as there usually are.
	named map[BackendPort]int
	// distinct and targets are filled when first asked for, which only a wrong port leads to.
	distinct []Port
	targets  map[BackendPort]Port
}

// NewPortSet returns the set of some ports for a kind of route.
func NewPortSet(route Kind, ports []Port) *PortSet {
	set := &PortSet{udp: route == UDPRoutes, ByPod: route == OpenShiftRoutes}
	set.Add(ports)
	return set
}

func (s *PortSet) usable(port Port) bool {
	if s.udp {
		return port.Protocol == corev1.ProtocolUDP
	}
	return port.IsTCP()
}

// numberOf returns the one by which a backend names a port. It is 0 where only the pods know it.
func (s *PortSet) numberOf(port Port) int32 {
	if s.ByPod {
		return PortOf(port.Target).Number
	}
	return port.Number
}

// Add puts ports into the set. Of two with one name or number, the first that is usable counts.
func (s *PortSet) Add(ports []Port) {
	const few = 8
	first := len(s.listed)
	s.distinct, s.targets = nil, nil
	s.listed = append(s.listed, ports...)
	for _, port := range ports {
		s.AnyNumber = s.AnyNumber || s.ByPod && s.numberOf(port) == 0
		s.hasAny = s.hasAny || s.usable(port)
	}
	if len(s.listed) <= few {
		return
	}
	if s.named == nil {
		s.named, first = map[BackendPort]int{}, 0
	}
	for i := first; i < len(s.listed); i++ {
		s.index(i)
	}
}

// Usable returns the ports of the set's protocol, each number once.
func (s *PortSet) Usable() []Port {
	if s.distinct != nil || !s.hasAny {
		return s.distinct
	}
	seen := map[int32]bool{}
	for _, port := range s.listed {
		number := s.numberOf(port)
		if s.usable(port) && (number == 0 || !seen[number]) {
			seen[number] = true
			s.distinct = append(s.distinct, port)
		}
	}
	return s.distinct
}

func (s *PortSet) index(i int) {
	for _, key := range []BackendPort{{Number: s.numberOf(s.listed[i])}, {Name: s.listed[i].Name}} {
		if key != (BackendPort{}) && !s.hasUsable(key) {
			s.named[key] = i
		}
	}
}

// search is Find without the index.
func (s *PortSet) search(wanted BackendPort) (found Port, listed bool) {
	for _, port := range s.listed {
		isNamed := wanted == BackendPort{Name: port.Name} || wanted == BackendPort{Number: s.numberOf(port)}
		if isNamed && wanted != (BackendPort{}) && (!listed || !s.usable(found)) {
			found, listed = port, true
		}
	}
	return found, listed
}

func (s *PortSet) hasUsable(port BackendPort) bool {
	found, listed := s.Find(port)
	return listed && s.usable(found)
}

// Find returns the listed port that a backend names, whatever its protocol.
func (s *PortSet) Find(port BackendPort) (Port, bool) {
	if port.Name != "" {
		port.Number = 0
	}
	if s.named == nil {
		return s.search(port)
	}
	i, listed := s.named[port]
	if !listed {
		return Port{}, false
	}
	return s.listed[i], true
}

// FindTarget returns the first usable port that a backend names by mistake: by its targetPort, or with ByPod
// by the number of the Service.
func (s *PortSet) FindTarget(port BackendPort) (Port, bool) {
	if s.targets == nil && s.hasAny {
		s.targets = map[BackendPort]Port{}
		for _, usable := range slices.Backward(s.Usable()) {
			s.targets[PortOf(usable.Target)] = usable
			if s.ByPod {
				s.targets[BackendPort{Number: usable.Number}] = usable
			}
		}
		delete(s.targets, BackendPort{})
	}
	found, listed := s.targets[port]
	return found, listed
}

// Serves reports whether a backend port reaches the Service.
func (s *PortSet) Serves(port BackendPort) bool {
	switch {
	case s.hasUsable(port):
		return true
	case port.Name != "":
		return s.AnyName
	default:
		return s.AnyNumber || port.Number == 0 && s.hasAny
	}
}

// Advice is the fix for a port that the set does not serve.
func (s *PortSet) Advice() string {
	if s.udp && !s.hasAny {
		return "it has no UDP port, so add one"
	}
	if s.ByPod && s.hasAny {
		return "use " + finding.ListOf(s.Usable(), Port.PodText)
	}
	return PortAdvice(s.Usable())
}

// PodText renders the ways in which an OpenShift Route can name the port, as in `8080 or "http"`.
func (p Port) PodText() string {
	number := "the number of the pod's port"
	if target := PortOf(p.Target).Number; target != 0 {
		number = strconv.Itoa(int(target))
	}
	if p.Name == "" {
		return number
	}
	return number + " or " + finding.Quote(p.Name)
}

// String renders "80 (http)", "53/UDP (dns)", or "80" for an unnamed port.
func (p Port) String() string {
	number := strconv.Itoa(int(p.Number))
	if p.Protocol == corev1.ProtocolUDP {
		number += "/UDP"
	}
	if p.Name == "" {
		return number
	}
	if p.Number == 0 {
		return finding.Quote(p.Name)
	}
	return number + " (" + p.Name + ")"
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
	switch len(ports) {
	case 0:
		return "it has no TCP port, so add one"
	case 1:
		return "use " + ports[0].String()
	default:
		return "use one of " + finding.ListOf(ports, Port.String)
	}
}
