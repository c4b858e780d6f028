package traffic

import (
	"cmp"
	"slices"
	"strings"

	"ingress-usher.io/usher/internal/hostname"
	"ingress-usher.io/usher/internal/kube"
)

// This file gives the locations of a server to each of its names, with the TLS that the name has.

const contestedNginxAlias = "ingress-nginx takes a host's aliases from the oldest Ingress that has any, " +
	"and the files do not tell which that is"

// addLocations adds the rules of the server under its host and its aliases.
func (s *server) addLocations(t *table, servers map[string]*server) {
	locations, doubt := s.locations(), s.doubt()
	add := func(name string, tls nameTLS) {
		// A name without a certificate gets that of the wildcard host above it.
		if wider := servers[hostname.WildcardOver(name)]; wider != nil && !tls.isRedirected {
			tls = wider.tls
		}
		for _, location := range locations {
			for _, rule := range location.forName(t, name).readNameTLS(tls) {
				t.add(rule)
			}
		}
	}
	t.host(s.host).doubt = doubt
	add(s.host, s.tls)

	aliases, isCertain := s.aliases()
	for _, alias := range aliases {
		if t.byHost[alias] != nil {
			continue
		}
		if !strings.HasPrefix(alias, "~") {
			own := t.host(alias)
			own.doubt, own.coversAnyDepth = doubt, true
			if !isCertain[alias] {
				own.doubt = cmp.Or(doubt, contestedNginxAlias)
			}
		}
		// An alias can use only the certificate of its host.
		isCertified := s.tls.isCertified && s.certifies(alias)
		add(alias, nameTLS{isCertified: isCertified, isRedirected: isCertified})
	}
}

// readTLS follows the oldest member that has spec.tls. A rule without a host gets no certificate.
func (s *server) readTLS() {
	if s.host == "" {
		return
	}
	s.tlsOwners = s.oldestWith(func(m *member) bool { return len(m.Route.TLS) > 0 })
	s.tls = nameTLS{isCertified: s.certifies(s.host), isRedirected: len(s.tlsOwners) > 0}
}

// certifies reports whether the server's certificate is for a name.
func (s *server) certifies(name string) bool {
	for _, m := range s.tlsOwners {
		if m.certified == nil {
			m.certified = certificatesOf(m)
		}
		if m.certified.cover(name) {
			return true
		}
	}
	return false
}

// oldestWith returns the oldest member that passes a test, or all that do where the files tell no ages.
func (s *server) oldestWith(passes func(*member) bool) []*member {
	return mayBeOldest(slices.DeleteFunc(slices.Clone(s.members), func(m *member) bool { return !passes(m) }))
}

// aliases returns those that the host may have, and which of them it has whichever Ingress is the oldest.
func (s *server) aliases() (aliases []string, isCertain map[string]bool) {
	owners := s.oldestWith(func(m *member) bool { return len(m.nginxAliasList) > 0 && len(m.Route.Rules) > 0 })
	named := map[string]int{}
	isCertain = map[string]bool{}
	for _, m := range owners {
		own := m.nginxAliases(nil)
		slices.Sort(own)
		for _, alias := range slices.Compact(own) {
			if named[alias] == 0 && len(aliases) < maxAliases {
				aliases = append(aliases, alias)
			}
			named[alias]++
			isCertain[alias] = named[alias] == len(owners)
		}
	}
	return aliases, isCertain
}

// forName returns a copy of the rule for the host or an alias.
func (r *Rule) forName(t *table, name string) *Rule {
	copied := r.forHost(name)
	if copied.hostPattern != nil {
		// nginx tries a pattern only on a host that no server has by name.
		copied.addTest(func(request *Request) fit { return fit{possible: t.byHost[request.Host] == nil} })
	}
	return copied
}

// nameTLS is what TLS means for one name of a server.
type nameTLS struct {
	// isCertified is set where spec.tls lists the name.
	isCertified bool
	// isRedirected is set where plain HTTP is sent on to HTTPS, unless an annotation says otherwise.
	isRedirected bool
}

// readNameTLS adds the redirect to HTTPS, and returns the one or two rules that the rule then is.
func (r *Rule) readNameTLS(tls nameTLS) []*Rule {
	r.TLS = tls.isCertified
	if !r.isSolver() && !r.isCatchAll() && r.upgrades(tls.isRedirected) {
		upgrade := toHTTPS(nginxRedirectStatus, 0)
		if !kube.IsTrue(r.nginx("preserve-trailing-slash")) {
			upgrade = withoutTrailingSlash(upgrade)
		}
		r.redirects = append(slices.Clip(r.redirects), upgrade)
		return []*Rule{r}
	}
	return r.apartByScheme()
}

// withoutTrailingSlash drops a slash at the very end of the URL, as ingress-nginx does in its own redirects.
func withoutTrailingSlash(original redirect) redirect {
	return func(request Request) (Request, int) {
		to, status := original(request)
		if to.Query == "" {
			to.Path = cmp.Or(strings.TrimSuffix(to.Path, "/"), "/")
		}
		return to, status
	}
}

// addWWW adds the rule of from-to-www-redirect, if a path of the host asks for it.
func (s *server) addWWW(t *table) {
	for _, rule := range s.kept {
		if www := rule.wwwRule(); www != nil && t.byHost[www.Host] == nil {
			www.TLS = s.certifies(www.Host)
			www.redirects[0] = withoutTrailingSlash(www.redirects[0])
			t.add(www)
		}
	}
}
