package check

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"ingress-usher.io/usher/internal/cli/manifest"
	"ingress-usher.io/usher/internal/cli/parallel"
	"ingress-usher.io/usher/internal/cli/report"
	"ingress-usher.io/usher/internal/cli/repository"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
	"ingress-usher.io/usher/internal/route"
	"ingress-usher.io/usher/internal/traffic"
	"ingress-usher.io/usher/internal/validate"
)

// Traffic is the network of a run's routes, with the way back to their files.
type Traffic struct {
	*traffic.Network
	origins map[*route.Route]origin
	run     *Run
}

type origin struct {
	file   string
	locate func(field string) manifest.Position
	*subject
}

// TrafficOptions say how to build it.
type TrafficOptions struct {
	// Limit is that of traffic.Options.
	Limit int
	// Top is the real folder that the names of worlds start at.
	Top string
	// Together are the entries that the user has named as one address.
	Together []string
}

// Traffic returns the network of all worlds. With a cluster, each has the routes that are stored there too.
func (r *Run) Traffic(options TrafficOptions) Traffic {
	t := Traffic{origins: map[*route.Route]origin{}, run: r}
	var sources []traffic.Source
	for _, w := range r.worlds {
		subjects := slices.DeleteFunc(w.routeSubjects(), w.isPlainRepeat())
		if len(subjects) == 0 {
			continue
		}
		name := nameOfWorld(w.World, options.Top)
		for i, source := range parallel.Map(subjects, r.sourceOf) {
			s := subjects[i]
			source.World = name
			t.origins[source.Route] = r.originOf(s, &source)
			// Plain files often define a route once for each environment. None of those is left out.
			if s.replaced {
				source.World = nameOfWorld(repository.World{Name: manifest.RealPath(s.source.File())}, options.Top)
			}
			sources = append(sources, source)
		}
		sources = append(sources, inWorld(r.storedSources(w.lookup, w.lookup.Files), name)...)
	}
	if len(sources) == 0 {
		sources = inWorld(r.storedSources(r.lookup, nil), "")
	}
	t.Network = r.buildNetwork(sources, options)
	r.noteClusterFailures()
	return t
}

// StoredTraffic returns the network of the cluster as it stands, once for each world of another.
func (r *Run) StoredTraffic(like Traffic, options TrafficOptions) Traffic {
	var worlds []string
	for _, entry := range like.Entries {
		worlds = append(worlds, entry.World)
	}
	var sources []traffic.Source
	for _, name := range slices.Compact(worlds) {
		sources = append(sources, inWorld(r.storedSources(r.clusterAlone(), nil), name)...)
	}
	network := r.buildNetwork(sources, options)
	r.noteClusterFailures()
	return Traffic{Network: network}
}

func inWorld(stored []traffic.Source, name string) []traffic.Source {
	for i := range stored {
		stored[i].World = name
		trustView(&stored[i])
	}
	return stored
}

// trustView is for a stored route: what the cluster does not have is truly missing.
func trustView(stored *traffic.Source) {
	stored.Lacks = func(*route.Backend) bool { return true }
	stored.LacksExtension = func(route.Extension) bool { return true }
}

func (r *Run) buildNetwork(sources []traffic.Source, options TrafficOptions) *traffic.Network {
	addresses := r.addresses()
	return traffic.Build(sources, traffic.Options{Limit: options.Limit, Address: func(_, via string) string {
		if slices.Contains(options.Together, via) {
			return "--via"
		}
		return addresses[via]
	}})
}

// noteClusterFailures adds the reads that have failed since the report was finished.
func (r *Run) noteClusterFailures() {
	if r.options.Cluster == nil {
		return
	}
	for _, failure := range r.options.Cluster.Failures() {
		if !slices.Contains(r.Report.Errors, manifest.Problem{Message: failure.Error()}) {
			r.fail(failure.Error())
		}
	}
	for _, t := range r.types {
		if !r.hasRoutes(t.Kind) {
			continue
		}
		_, err := r.options.Cluster.Objects(t.Kind, "")
		switch {
		case !errors.Is(err, lookup.ErrForbidden):
		case t.OfController:
			r.noteUnreadKind(t)
		default:
			r.fail("your role does not allow reading " + t.Plural +
				" or their CRD, so Usher cannot tell where requests go; " +
				"allow it, or leave them out with --disable-gateway-api")
			return
		}
	}
}

// noteUnreadKind is for a controller's own kind that the role leaves out. Most clusters do not have it at all.
func (r *Run) noteUnreadKind(t *kube.Type) {
	if !r.options.Cluster.MayServe(t) {
		return
	}
	gap := finding.KindForbidden.Because(t.DefinitionName(), "your role does not allow reading "+t.DefinitionName())
	unchecked := report.Unchecked{Object: report.Object{Kind: t.Name}, Gap: *gap}
	if !slices.Contains(r.Report.Unchecked, unchecked) {
		r.Report.Unchecked = append(r.Report.Unchecked, unchecked)
	}
}

// isPlainRepeat returns a test for a route that a later definition of the world repeats to the letter.
func (w *world) isPlainRepeat() func(*subject) bool {
	differs := make(map[*subject]bool, len(w.differing))
	for _, s := range w.differing {
		differs[s] = true
	}
	return func(s *subject) bool { return s.replaced && !differs[s] }
}

func nameOfWorld(w repository.World, top string) string {
	w = w.Moved(func(folder string) string {
		relative, err := filepath.Rel(top, folder)
		if err != nil {
			return folder
		}
		return filepath.ToSlash(relative)
	})
	name := cmp.Or(w.Name, w.Cluster.Destination)
	if w.Environment != "" && !strings.Contains(name, w.Environment) {
		name += " (" + w.Environment + ")"
	}
	return name
}

// originOf also lets the rules say whether a source's backends and Middlewares are
// missing, as they know all the ways in which those may not be.
func (r *Run) originOf(s *subject, source *traffic.Source) origin {
	findings := sync.OnceValue(func() []finding.Finding { return r.findingsOf(s) })
	has := func(isOfKind func(finding.Finding) bool, fields ...string) bool {
		return slices.ContainsFunc(findings(), func(found finding.Finding) bool {
			return isOfKind(found) && slices.Contains(fields, found.Field)
		})
	}
	source.Lacks = func(backend *route.Backend) bool {
		return has(validate.IsBrokenBackend, backend.NameField(), backend.PortField())
	}
	source.LacksExtension = func(extension route.Extension) bool {
		// One annotation can list several.
		isThisOne := func(found finding.Finding) bool { return validate.IsBrokenExtension(found, extension) }
		return has(isThisOne, extension.Field.String())
	}
	return origin{s.source.File(), s.locator(), s}
}

// addresses returns, by entry, where the status of the cluster's objects says that it can be reached.
func (r *Run) addresses() map[string]string {
	addresses := map[string]string{}
	if r.options.Cluster == nil {
		return addresses
	}
	for _, stored := range r.storedRoutes() {
		if via := "IngressClass/" + stored.Class(); stored.Uses(route.Classes) && addresses[via] == "" {
			addresses[via] = addressIn(stored.json)
		}
	}
	gateways, _ := r.options.Cluster.Objects(kube.Gateways, "") // Cluster.Failures reports the error
	for _, stored := range gateways {
		ref := kube.Ref{Kind: stored.Kind, Namespace: stored.Namespace, Name: stored.Name}
		addresses[traffic.Path(ref)] = addressIn(stored.JSON)
	}
	return addresses
}

// addressIn returns the first in the status of an Ingress or a Gateway, or "".
func addressIn(object []byte) string {
	type address struct {
		IP       string `json:"ip"`
		Hostname string `json:"hostname"`
		Value    string `json:"value"`
	}
	var parsed struct {
		Status struct {
			Addresses    []address `json:"addresses"`
			LoadBalancer struct {
				Ingress []address `json:"ingress"`
			} `json:"loadBalancer"`
		} `json:"status"`
	}
	_ = kube.Decode(object, &parsed) // a status of another shape has no address
	var all []string
	for _, each := range slices.Concat(parsed.Status.Addresses, parsed.Status.LoadBalancer.Ingress) {
		all = append(all, cmp.Or(each.IP, each.Hostname, each.Value))
	}
	if len(all) == 0 {
		return ""
	}
	return slices.Min(all)
}

// Locate returns the place of a field of a route. That of a stored route is empty.
func (t Traffic) Locate(r *route.Route, field route.Field) manifest.Position {
	if locate := t.origins[r].locate; locate != nil {
		return locate(field.String())
	}
	return manifest.Position{}
}

// File returns that of a route, or "" for a stored one.
func (t Traffic) File(r *route.Route) string { return t.origins[r].file }
