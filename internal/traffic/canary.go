package traffic

import (
	"cmp"
	"slices"
	"strconv"

	"ingress-usher.io/usher/internal/kube"
)

// canary is that of ingress-nginx's annotations.
type canary struct {
	source                *member
	backend               Backend
	header, value, cookie string
	// headerPattern is the text of pattern, which is nil without one.
	headerPattern string
	pattern       *pattern
	weight, total int32
}

// upstream is a Service and its port. A canary is tied to its primary's, and so also gets
// requests of every other path that leads there.
type upstream struct {
	kube.Ref
	port kube.BackendPort
}

func (r *Rule) upstream() upstream {
	if len(r.backends) == 0 {
		return upstream{}
	}
	return upstream{r.backends[0].Ref, r.backends[0].Port}
}

// canariesOf returns the first canary of each upstream, as Traefik's provider pairs them.
func canariesOf(members []*member) map[upstream]*canary {
	type written struct{ host, path, pathType string }
	placeOf := func(r *Rule) written { return written{r.Host, r.Match.Written(), string(r.Match.Type)} }
	byPlace := map[written]*canary{}
	for _, m := range members {
		if !m.isNginxCanary() {
			continue
		}
		for _, rule := range m.rules() {
			if len(rule.backends) > 0 && byPlace[placeOf(rule)] == nil {
				byPlace[placeOf(rule)] = m.readCanary(rule.backends[0])
			}
		}
	}
	canaries := map[upstream]*canary{}
	for _, m := range members {
		if len(byPlace) == 0 || m.isNginxCanary() {
			continue
		}
		for _, rule := range m.rules() {
			canaries[rule.upstream()] = cmp.Or(canaries[rule.upstream()], byPlace[placeOf(rule)])
		}
	}
	return canaries
}

func (m *member) readCanary(backend Backend) *canary {
	// A value that is no number counts as absent.
	weight, _ := strconv.ParseInt(m.nginx("canary-weight"), 10, 32)
	total, _ := strconv.ParseInt(m.nginx("canary-weight-total"), 10, 32)
	c := &canary{
		source:  m,
		backend: backend, header: m.nginx("canary-by-header"), value: m.nginx("canary-by-header-value"),
		cookie: m.nginx("canary-by-cookie"), total: max(int32(total), 100),
	}
	c.weight = min(max(int32(weight), 0), c.total)
	if text := m.nginx("canary-by-header-pattern"); text != "" && c.value == "" {
		c.headerPattern, c.pattern = text, newPattern(text)
	}
	return c
}

// chooses reports whether a request picks a side itself, and whether that is the canary's.
func (c *canary) chooses(request *Request) (picks, canary bool) {
	if sent := request.Header.Get(c.header); sent != "" {
		switch {
		case c.pattern != nil:
			picks, canary = c.pattern.test(sent).possible, true
		case c.value != "":
			picks, canary = sent == c.value, true
		default:
			picks, canary = sent == "always" || sent == "never", sent == "always"
		}
	}
	if picks || c.cookie == "" {
		return picks, canary
	}
	sent := request.cookie(c.cookie)
	return sent == "always" || sent == "never", sent == "always"
}

// split takes the one backend of the primary.
func (c *canary) split(request *Request, primary []Backend) []Backend {
	weight := c.weight
	if picks, canary := c.chooses(request); picks {
		weight = c.total * int32(boolRank(canary))
	}
	backends := []Backend{primary[0], c.backend}
	backends[0].Weight, backends[1].Weight = c.total-weight, weight
	return slices.DeleteFunc(backends, func(backend Backend) bool { return backend.Weight == 0 })
}

// probes returns a request for each way of picking a side.
func (c *canary) probes(request Request) (probes []Request) {
	if c.header != "" {
		value := cmp.Or(c.value, "always")
		if c.pattern != nil && len(c.pattern.examples()) > 0 {
			value = c.pattern.examples()[0]
		}
		probes = append(probes, request.withHeader(c.header, value), request.withHeader(c.header, "never"))
	}
	if c.cookie != "" {
		probes = append(probes,
			request.withHeader("Cookie", c.cookie+"=always"), request.withHeader("Cookie", c.cookie+"=never"))
	}
	return probes
}
