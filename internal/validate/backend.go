package validate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
	"ingress-usher.io/usher/internal/operator"
	"ingress-usher.io/usher/internal/route"
)

var (
	backendServiceMissing = &finding.Rule{
		ID: "backend-service-missing", Default: v1alpha1.ActionDeny,
		Summary: "A backend's Service does not exist, no operator's resource declares it, and expected-services does not list it.",
		Remedy:  "Correct the name, apply the Service first, or list it in the ingress-usher.io/expected-services annotation.",
	}
	backendPortMissing = &finding.Rule{
		ID: "backend-port-missing", Default: v1alpha1.ActionDeny,
		Summary: "A backend's Service has no port of that number or name.",
		Remedy:  "Use one of the ports that the message lists.",
	}
	backendTargetPort = &finding.Rule{
		ID: "backend-target-port", Default: v1alpha1.ActionDeny,
		Summary: "A backend names the Service's targetPort. Only ingress-nginx routes that, and Traefik under the same class does not.",
		Remedy:  "Use the Service's port, which the message names.",
	}
	backendProtocol = &finding.Rule{
		ID: "backend-protocol", Default: v1alpha1.ActionDeny,
		Summary: "A backend's port is not TCP, and the Service has no other port of that number or name.",
		Remedy:  "Use a TCP port, or give the Service one of that number.",
	}
	backendServiceExpected = &finding.Rule{
		ID: "backend-service-expected", Default: v1alpha1.ActionWarn,
		Summary: "A backend's Service is yet to come: only expected-services lists it, or Flagger is installed and a Deployment has that name. In the CLI also: only a resource among the files declares it.",
		Remedy:  "See that the Service gets created. Apply an operator's resource before the Ingress, or list the Service in expected-services.",
	}
)

// maxSuggestions bounds the searches for a near name in one route.
const maxSuggestions = 20

// Searching this many ports is cheaper than indexing them.
const fewPorts = 16

// backendCheck holds what is worked out only once a backend is not simply there.
type backendCheck struct {
	*routeCheck
	expected route.Expected
	views    map[viewOf]*serviceView
	fixes    map[[2]string]string
}

type viewOf struct {
	namespace string
	live      bool
}

func checkBackends(c *routeCheck) {
	if c.writer != nil && c.writer.Probe {
		return
	}
	var b *backendCheck
	for i := 0; i < len(c.route.Backends) && !c.Done(); i++ {
		backend := &c.route.Backends[i]
		service, _ := lookup.Get[*kube.Service](c.Lookup, kube.Services, backend.Namespace, backend.Service)
		if service != nil && len(service.Ports) <= fewPorts && service.Serves(backend.Port) {
			continue
		}
		if b == nil {
			b = &backendCheck{routeCheck: c, views: map[viewOf]*serviceView{}, fixes: map[[2]string]string{}}
			if !c.isCopy() {
				// annotation-unknown reports a malformed entry.
				b.expected, _ = route.ParseExpected(c.route.Annotations[v1alpha1.AnnotationExpectedServices])
			}
		}
		if found, ok := b.explain(backend); ok {
			c.awaitsService = c.awaitsService || found.Rule == backendServiceExpected
			c.Report(found.Related().UncertainIf(backend.Managed))
		}
	}
}

// explain returns the finding, if any, for a backend that the cached Services do not plainly serve.
func (b *backendCheck) explain(backend *route.Backend) (finding.Finding, bool) {
	var service *knownService
	live := false
	lookup.CacheThenLive(b.Lookup, func(view lookup.Lookup) bool {
		of := viewOf{backend.Namespace, live}
		if b.views[of] == nil {
			b.views[of] = &serviceView{view: view, operators: b.Operators, namespace: backend.Namespace, known: map[string]*knownService{}}
		}
		if service, live = b.views[of].service(backend.Service), true; service.existing.Serves(backend.Port) {
			return true
		}
		b.views[of].declare(service)
		return service.all.Serves(backend.Port)
	})
	switch {
	case service.existing.Serves(backend.Port):
		return finding.Finding{}, false
	case service.all.Serves(backend.Port):
		return b.orderMatters(backend, service)
	}
	exists := service.exists || len(service.declarations) > 0
	name := finding.Quote(backend.Service)
	if b.expected.Covers(backend.Service, backend.Port, exists) {
		what := "Service " + name
		if exists {
			what = "port " + kube.PortText(backend.Port) + " of " + what
		}
		return backendServiceExpected.At(backend.NameField(), "%s is expected but does not exist yet; this route fails until it does", what), true
	}
	if b.failed(backend.NameField(), "Service "+name, service.err) {
		return finding.Finding{}, false
	}
	if listed := b.expected[backend.Service]; listed != nil && !exists {
		return portMissing(backend, fmt.Sprintf("%s lists it with port %s, so use that or list this one too",
			v1alpha1.AnnotationExpectedServices, kube.PortText(listed.First))), true
	}
	if !exists {
		return b.serviceMissing(backend)
	}
	return wrongPort(backend, service), true
}

// orderMatters warns in the CLI, where the resource may reach the cluster after the Ingress.
func (b *backendCheck) orderMatters(backend *route.Backend, service *knownService) (finding.Finding, bool) {
	if b.writer != nil || b.expected.Covers(backend.Service, backend.Port, false) || service.applied.Serves(backend.Port) {
		return finding.Finding{}, false
	}
	first := slices.IndexFunc(service.declarations, func(d operator.Declaration) bool { return len(service.declarations) == 1 || d.Serves(backend.Port) })
	return backendServiceExpected.At(backend.NameField(),
		"Service %s is declared only by %s, which must be applied first; or add the annotation %s: %s",
		finding.Quote(backend.Service), service.declarations[first].By, v1alpha1.AnnotationExpectedServices, expectedEntry(backend)), true
}

func expectedEntry(backend *route.Backend) string {
	return finding.Quote(backend.Service + ":" + cmp.Or(backend.Port.Name, strconv.Itoa(int(backend.Port.Number))))
}

func (b *backendCheck) serviceMissing(backend *route.Backend) (finding.Finding, bool) {
	name := finding.Quote(backend.Service)
	when, err := b.Operators.MayCreate(backend.Namespace, backend.Service, b.Lookup)
	if when != "" {
		return backendServiceExpected.At(backend.NameField(), "Service %s does not exist yet; %s", name, when), true
	}
	if !b.Lookup.Partial() && b.failed(backend.NameField(), "what may create Service "+name, err) {
		return finding.Finding{}, false
	}
	return backendServiceMissing.At(backend.NameField(), "Service %s is not declared in namespace %s; %s",
		name, finding.Quote(backend.Namespace), b.fixFor(backend)).Keyed(backend.Service), true
}

func (b *backendCheck) fixFor(backend *route.Backend) string {
	missing := [2]string{backend.Namespace, backend.Service}
	if fix, ok := b.fixes[missing]; ok {
		return fix
	}
	fix := "apply the Service first, or list it in the annotation " + v1alpha1.AnnotationExpectedServices
	if len(b.fixes) < maxSuggestions {
		// Without the list there is just no suggestion.
		services, _ := b.Lookup.List(kube.Services, backend.Namespace)
		nearest := finding.Nearest(backend.Service, func(yield func(string) bool) {
			for _, service := range services {
				if !yield(service.Head().Name) {
					return
				}
			}
			for _, name := range slices.Sorted(maps.Keys(b.views[viewOf{backend.Namespace, true}].declared)) {
				if !yield(name) {
					return
				}
			}
		})
		if nearest != "" {
			fix = "did you mean " + finding.Quote(nearest) + "?"
		}
	}
	b.fixes[missing] = fix
	return fix
}

func wrongPort(backend *route.Backend, service *knownService) finding.Finding {
	name, port := finding.Quote(backend.Service), kube.PortText(backend.Port)
	if listed, found := service.all.Find(backend.Port); found {
		return backendProtocol.At(backend.PortField(), "port %s of Service %s is %s, which cannot carry HTTP; %s",
			port, name, finding.Plain(string(listed.Protocol)), kube.PortAdvice(service.all.TCP)).Keyed(expectedEntry(backend))
	}
	if meant, found := service.all.FindTarget(backend.Port); found {
		return backendTargetPort.At(backend.PortField(), "Service %s has no port %s, which is its targetPort; use %s", name, port, meant).Keyed(expectedEntry(backend))
	}
	advice := kube.PortAdvice(service.all.TCP)
	if len(service.declarations) > 0 {
		advice += fmt.Sprintf(", or change %s first, or list %s in %s", service.declarations[0].By, expectedEntry(backend), v1alpha1.AnnotationExpectedServices)
	}
	return portMissing(backend, advice)
}

func portMissing(backend *route.Backend, advice string) finding.Finding {
	return backendPortMissing.At(backend.PortField(), "Service %s has no port %s; %s",
		finding.Quote(backend.Service), kube.PortText(backend.Port), advice).Keyed(expectedEntry(backend))
}
