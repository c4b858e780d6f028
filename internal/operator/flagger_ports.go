package operator

import (
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
	"ingress-usher.io/usher/internal/route"
)

// loses reports whether an existing Service, which may be nil, has a port that Flagger will take away.
func loses(service *kube.Service, declared *Declared, port kube.BackendPort) bool {
	return service != nil && !declared.Serves(port) && service.Serves(port)
}

// replacedPorts finds the backends of a route that work only until Flagger has taken their Service over.
func replacedPorts(r *route.Route, canaries Resources, view lookup.Lookup) []finding.Finding {
	var findings []finding.Finding
	declarations, seen := canaries.Declarations(), map[string]bool{}
	for i := range r.Backends {
		backend := &r.Backends[i]
		if len(declarations[backend.Service]) == 0 || seen[backend.Service] {
			continue
		}
		declared := declarations[backend.Service][0]
		// The backend rules report a Service that cannot be read.
		service, _ := lookup.Get[*kube.Service](view, kube.Services, r.Namespace, backend.Service)
		if seen[backend.Service] = !declared.By.Terminating && loses(service, &declared.Declared, backend.Port); seen[backend.Service] {
			findings = append(findings, flaggerReplacesPorts.At(backend.PortField(), "Flagger replaces the ports of Service %s for %s, and port %s goes; %s",
				finding.Quote(backend.Service), declared.By, kube.PortText(backend.Port), kube.PortAdvice(declared.Ports)))
		}
	}
	return findings
}

// portsInUse is replacedPorts from the Canary's side.
func portsInUse(canary *CR, view lookup.Lookup) ([]finding.Finding, error) {
	var findings []finding.Finding
	for i := range canary.Services {
		declared := &canary.Services[i]
		service, err := lookup.Get[*kube.Service](view, kube.Services, canary.Namespace, declared.Name)
		if err != nil {
			return findings, err
		}
		// Once Flagger owns the Service, a change of port is service-in-use's to report.
		if service == nil || service.Owners.Include(Canaries, canary.Name) {
			continue
		}
		users, err := view.Routes(kube.Ingresses, route.Key{Index: route.ByService, Scope: canary.Namespace, Value: declared.Name})
		if err != nil {
			return findings, err
		}
	users:
		for _, user := range users {
			for port := range user.PortsOf(canary.Namespace, declared.Name) {
				if loses(service, declared, port) {
					findings = append(findings, flaggerReplacesPorts.At("spec.service.port",
						"Flagger replaces the ports of Service %s with this one, but Ingress %s uses port %s; use the same in both",
						finding.Quote(declared.Name), finding.Quote(user.Name), kube.PortText(port)))
					break users
				}
			}
		}
	}
	return findings, nil
}
