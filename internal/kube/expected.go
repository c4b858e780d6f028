package kube

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"ingress-usher.io/usher/internal/finding"
)

// Expected is the parsed expected-services annotation, by Service.
type Expected map[string]*ExpectedPorts

// ExpectedPorts are the ports listed for a Service, if any.
type ExpectedPorts struct {
	First            BackendPort
	ports            map[BackendPort]bool
	byName, byNumber bool
}

// Covers reports whether the annotation covers a backend. A name without a port
// covers only a Service that is not there yet.
func (e Expected) Covers(service string, port BackendPort, exists bool) bool {
	listed := e[service]
	if listed == nil {
		return false
	}
	// A listed number says nothing of the port's name, nor the other way round.
	return listed.ports[port] || !exists && (port.Name != "" && !listed.byName || port.Name == "" && !listed.byNumber)
}

func (e *ExpectedPorts) add(port BackendPort) {
	if e.ports == nil {
		e.First, e.ports = port, map[BackendPort]bool{}
	}
	e.ports[port] = true
	e.byName, e.byNumber = e.byName || port.Name != "", e.byNumber || port.Name == ""
}

// ParseExpected reads "podinfo:80,api". It returns the sound entries even when
// another one is malformed.
func ParseExpected(value string) (Expected, error) {
	if value == "" {
		return nil, nil
	}
	expected := Expected{}
	var firstErr error
	for entry := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' || r == '\n' }) {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		name, portText, hasPort := strings.Cut(entry, ":")
		port := ParsePort(portText)
		if !IsName(name) || hasPort && !IsName(port.Name) && !IsPort(port.Number) {
			if firstErr == nil {
				firstErr = fmt.Errorf("%s is not a Service name with an optional port", finding.Quote(entry))
			}
			continue
		}
		if expected[name] == nil {
			expected[name] = &ExpectedPorts{}
		}
		if hasPort {
			expected[name].add(port)
		}
	}
	return expected, firstErr
}

// IsName reports whether text can name a Service or a port. Recent Kubernetes
// versions allow a leading digit, so that passes.
func IsName(text string) bool { return len(validation.IsDNS1123Label(text)) == 0 }

// IsPort reports whether number is a valid port.
func IsPort(number int32) bool { return number >= 1 && number <= 65535 }

// IsObjectName reports whether text can name an Ingress, a Secret or a custom resource.
func IsObjectName(text string) bool { return len(validation.IsDNS1123Subdomain(text)) == 0 }

// IsHost reports whether the API server accepts text as the host of a rule.
func IsHost(text string) bool {
	isAddress := strings.Count(text, ".") == 3 && strings.Trim(text, "0123456789.") == ""
	return !isAddress && len(text) <= validation.DNS1123SubdomainMaxLength && IsObjectName(strings.TrimPrefix(text, "*."))
}
