package validate

import (
	"cmp"
	"slices"

	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
	"ingress-usher.io/usher/internal/operator"
	"ingress-usher.io/usher/internal/variable"
)

// serviceView is one lookup's Services in a namespace, existing and declared.
// It indexes each one's ports once, however many backends name it.
type serviceView struct {
	view lookup.Lookup
	// resources is the view for the kinds that have a profile.
	resources lookup.Lookup
	operators operator.Set
	namespace string
	// route is the kind that uses them.
	route kube.Kind

	known       map[string]*knownService
	declared    map[string][]operator.Declaration
	declaredErr error
}

// maxLiveKinds bounds the kinds of profiles that are read live for one namespace. A request has
// few live reads, and dozens of kinds could give any name.
const maxLiveKinds = 12

// fewLiveKinds is a live view that lists from the cache once it has listed maxLiveKinds.
type fewLiveKinds struct {
	lookup.Lookup
	cache lookup.Lookup
	live  []kube.Kind
}

func (v *fewLiveKinds) List(kind kube.Kind, namespace string) ([]kube.Item, error) {
	// A kind without a version is not read at all, and a list that was read is kept for the request.
	free := len(v.Versions(kind)) == 0 || slices.Contains(v.live, kind)
	if !free {
		if len(v.live) == maxLiveKinds {
			return v.cache.List(kind, namespace)
		}
		v.live = append(v.live, kind)
	}
	return v.Lookup.List(kind, namespace)
}

// knownService is all that a view knows of one name.
type knownService struct {
	name     string
	exists   bool
	existing *kube.PortSet
	err      error

	// These are filled by declare. all holds the existing and the declared ports,
	// and applied those of the resources that are in the cluster. What byProfiles
	// has is among the declarations only until the Service exists.
	declarations []operator.Declaration
	byProfiles   []operator.Declaration
	all, applied *kube.PortSet
	service      *kube.Service

	variableNames []string
}

// nothing serves no port.
var nothing = &kube.PortSet{}

func (v *serviceView) service(name string) *knownService {
	if known := v.known[name]; known != nil {
		return known
	}
	service, err := lookup.Get[*kube.Service](v.view, kube.Services, v.namespace, name)
	known := &knownService{name: name, exists: service != nil, existing: nothing, err: err, service: service}
	v.known[name] = known
	if known.exists {
		known.existing = service.PortsFor(v.route)
	}
	return known
}

// declarationOf returns the first declaration that gives a route its port. There must be one.
func (s *knownService) declarationOf(route kube.Kind, port kube.BackendPort) operator.Declaration {
	last := len(s.declarations) - 1
	for _, declaration := range s.declarations[:last] {
		if declaration.PortsFor(route).Serves(port) {
			return declaration
		}
	}
	return s.declarations[last]
}

// deciding returns the Service's values with a variable that decide whether it has a port.
func (s *knownService) deciding(wanted kube.BackendPort) []string {
	var values []string
	if found, listed := s.all.Find(wanted); listed {
		values = append(values, string(found.Protocol))
	}
	if wanted.Name == "" && s.exists {
		values = append(values, string(s.service.Type)) // an ExternalName has every number
	}
	if wanted.Name != "" {
		values = append(values, variable.Deciding(wanted.Name, s.variablePortNames()...)...)
	}
	return values
}

// variablePortNames searches the ports once, however many backends name the Service.
func (s *knownService) variablePortNames() []string {
	if s.variableNames == nil {
		s.variableNames = []string{}
		for _, port := range s.all.Usable() {
			if variable.Has(port.Name) {
				s.variableNames = append(s.variableNames, port.Name)
			}
		}
	}
	return s.variableNames
}

// declare adds what the operators' resources say of a Service.
func (v *serviceView) declare(known *knownService) {
	if known.all != nil {
		return
	}
	if v.declared == nil {
		resources, err := v.operators.Resources(v.view, v.namespace)
		v.declared, v.declaredErr = resources.Declarations(), err
	}
	profiles, profilesErr := operator.ProfilesOf(v.view)
	byProfiles, err := profiles.Declarations(v.resources, v.namespace, known.name)
	known.err = cmp.Or(known.err, v.declaredErr, profilesErr, err)
	known.declarations, known.byProfiles = v.declared[known.name], byProfiles
	// Once the Service exists, its real ports count, and not those of the profile.
	if !known.exists {
		known.declarations = slices.Concat(known.declarations, byProfiles)
	}
	known.all, known.applied = known.existing, nothing
	if len(known.declarations) == 0 {
		return
	}
	known.all, known.applied = known.service.PortsFor(v.route), kube.NewPortSet(v.route, nil)
	for _, declaration := range known.declarations {
		declaration.AddTo(known.all)
		if !declaration.By.Unapplied {
			declaration.AddTo(known.applied)
		}
	}
}
