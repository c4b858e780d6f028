package traffic

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/controller"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
)

// ingress-nginx and Traefik's provider for it read these annotations alike.

// nginxRedirectStatus is that of the redirects to HTTPS and to the other name of a host.
const nginxRedirectStatus = http.StatusPermanentRedirect

func (m *member) nginx(name string) string { return m.nginxValues[name] }

func (m *member) readNginxValues() {
	m.nginxValues = map[string]string{}
	for key, value := range m.Route.Annotations {
		if prefix, name, _ := strings.Cut(key, "/"); prefix == m.controller.Prefix {
			m.nginxValues[name] = value
		}
	}
	// These can be long, and each host or path of the Ingress asks for them.
	m.nginxAliasList = controller.HostList(m.nginx("server-alias"))
	for _, name := range []string{"server-snippet", "configuration-snippet"} {
		if text := m.nginx(name); text != "" && controller.SnippetRoutes(text) {
			m.routingSnippets = append(m.routingSnippets, name)
		}
	}
}

func (m *member) isNginxCanary() bool { return kube.IsTrue(m.nginx("canary")) }

// rewrites reports whether rewrite-target changes the requests of a path.
func (m *member) rewrites(path string) bool {
	target := m.nginx("rewrite-target")
	return target != "" && target != path
}

// nginxAliases returns the names of server-alias, without those that are the host of some rule.
func (m *member) nginxAliases(isRuleHost map[string]bool) (aliases []string) {
	for i := 0; i < len(m.nginxAliasList) && len(aliases) < maxAliases; i++ {
		if alias := m.nginxAliasList[i]; !isRuleHost[alias] {
			aliases = append(aliases, alias)
		}
	}
	return aliases
}

// wwwRule returns the rule with which from-to-www-redirect sends a host's other name to it, or nil.
func (r *Rule) wwwRule() *Rule {
	host := r.Host
	other, hadWWW := strings.CutPrefix(host, "www.")
	if !hadWWW {
		other = "www." + host
	}
	if !kube.IsTrue(r.nginx("from-to-www-redirect")) || host == "" {
		return nil
	}
	return &Rule{
		member: r.member, Match: r.Match, Host: other, TLS: r.TLS,
		redirects: []redirect{func(request Request) (Request, int) {
			request.Host = host
			return request, nginxRedirectStatus
		}},
	}
}

// appRoot redirects "/" to a path.
func appRoot(path string) redirect {
	return func(request Request) (Request, int) {
		if request.Path != "/" {
			return request, 0
		}
		request.Path, request.Query = path, ""
		return request, http.StatusFound
	}
}

// upgrades reports whether plain requests are redirected to HTTPS.
func (m *member) upgrades(hasTLS bool) bool {
	switchedOff := m.nginx("ssl-redirect") != "" && !kube.IsTrue(m.nginx("ssl-redirect"))
	return hasTLS && !switchedOff || kube.IsTrue(m.nginx("force-ssl-redirect"))
}

// redirectsAll reports whether the annotations send every request to another URL.
func (m *member) redirectsAll() bool {
	return strings.Contains(m.nginx("temporal-redirect")+m.nginx("permanent-redirect")+m.nginx("rewrite-target"), "://")
}

// readNginxRedirect adds that of temporal-redirect or permanent-redirect.
func (r *Rule) readNginxRedirect() {
	name, status := "temporal-redirect", http.StatusFound
	if r.nginx(name) == "" {
		name, status = "permanent-redirect", http.StatusMovedPermanently
	}
	if chosen, err := strconv.Atoi(r.nginx(name + "-code")); err == nil && chosen >= 300 && chosen <= 308 {
		status = chosen
	}
	if target := r.nginx(name); strings.Contains(target, "://") {
		r.redirectTo(name, status, func(Request) string { return target })
	}
}

// redirectTo adds a redirect to a URL that may hold nginx's variables.
func (r *Rule) redirectTo(annotation string, status int, target func(Request) string) {
	fill := func(request Request) string {
		return strings.NewReplacer("$request_uri", request.target(), "$host", request.Host, "$scheme", request.Scheme,
			"$uri", request.Path).Replace(target(request))
	}
	r.redirects = append(r.redirects, func(request Request) (Request, int) {
		to, _ := ParseURL(fill(request)) // the doubt below tells of an error
		return to, status
	})
	r.addDoubt(func(request *Request) string {
		text := fill(*request)
		if _, err := ParseURL(text); err == nil && !strings.Contains(text, "$") {
			return ""
		}
		return "Usher cannot work out the URL " + finding.Quote(text) + " of " + annotation
	})
}

func (r *Rule) addDoubt(doubt func(*Request) string) {
	earlier := r.doubt
	r.doubt = doubt
	if earlier != nil {
		r.doubt = func(request *Request) string { return cmp.Or(earlier(request), doubt(request)) }
	}
}

var nginxGroup = regexp.MustCompile(`\$\d`)

// readRewriteTarget puts the target in the place of the whole path, or on Traefik of each part that matches.
// from is the pattern whose groups the target can use.
func (r *Rule) readRewriteTarget(from string) {
	if !r.rewrites(from) {
		return
	}
	target := r.nginx("rewrite-target")
	written := newPattern("(?i)" + from)
	expand := func(request Request) string {
		if written.compiled() == nil {
			return target
		}
		groups := written.compiled().FindStringSubmatch(request.Path)
		if groups == nil {
			return request.Path
		}
		filled := nginxGroup.ReplaceAllStringFunc(target, func(group string) string {
			if index := int(group[1] - '0'); index < len(groups) {
				return groups[index]
			}
			return ""
		})
		if r.controller.Type == v1alpha1.ControllerTraefikNginx && !strings.Contains(target, "://") {
			return written.compiled().ReplaceAllLiteralString(request.Path, filled)
		}
		return filled
	}
	if strings.Contains(target, "://") {
		r.redirectTo("rewrite-target", http.StatusFound, expand)
		return
	}
	r.rewrite = func(request Request) Request {
		request.Path = expand(request)
		return request
	}
}

// snippetDoubt returns "" unless a snippet of the route may answer a request itself, or send it elsewhere.
func (m *member) snippetDoubt(name string) string {
	if !slices.Contains(m.routingSnippets, name) {
		return ""
	}
	return "the " + name + " of " + m.Ref().String() + " may decide"
}

func (r *Rule) doubtSnippet(name string) {
	if doubt := r.snippetDoubt(name); doubt != "" {
		r.unread += r.nginx(name)
		r.addDoubt(func(*Request) string { return doubt })
	}
}

// doubtUnread is for the annotations that may answer a request in ways that Usher cannot read.
func (r *Rule) doubtUnread() {
	r.doubtSnippet("configuration-snippet")
	if kube.IsTrue(r.nginx("ssl-passthrough")) {
		r.addDoubt(func(request *Request) string {
			if request.Scheme != HTTPS {
				return ""
			}
			return r.Ref().String() + " has ssl-passthrough, which takes the whole host if the controller allows it"
		})
	}
}

func isClientCertificate(safeguard controller.Safeguard) bool {
	return strings.Contains(safeguard.By, "/auth-tls-")
}

// apartByScheme is for a rule that serves plain HTTP. If it asks for a client's certificate, it
// becomes two rules, since nobody is asked for one without TLS.
func (r *Rule) apartByScheme() []*Rule {
	if !slices.ContainsFunc(r.Protection, isClientCertificate) {
		return []*Rule{r}
	}
	secure, plain := *r, *r
	secure.sockets = []socket{{scheme: HTTPS}}
	plain.sockets, plain.TLS = []socket{{scheme: HTTP}}, false
	plain.Protection = slices.DeleteFunc(slices.Clone(r.Protection), isClientCertificate)
	return []*Rule{&secure, &plain}
}
