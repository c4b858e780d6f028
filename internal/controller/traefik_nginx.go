package controller

import (
	"maps"
	"slices"
	"strings"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/route"
)

// traefikNginx is Traefik's provider for ingress-nginx's annotations, as of Traefik 3.7.
// It takes over that controller's name, so only a policy can tell the two apart.
var traefikNginx = &Controller{
	Type: v1alpha1.ControllerTraefikNginx, Name: "Traefik's ingress-nginx provider", is: byTraefikNginx,
	dialect: dialect{
		prefixes: []string{NginxPrefix}, keys: traefikNginxKeys(), complete: true, spelling: nginxKeys,
		looksLike: looksLikeNginx,
	},

	pathFaults:         nginxPathFaults,
	skips:              traefikNginxSkips,
	ServicesOnly:       true,
	pathInjects:        traefikArgumentInjects,
	redirect:           nginxRedirect,
	redirectsByDefault: true,

	canaries:           nginxCanaries,
	ReadsNginxCanaries: true,
}

func traefikNginxKeys() map[string]key {
	honoured := strings.Fields(`affinity affinity-canary-behavior allowlist-source-range app-root auth-method ` +
		`auth-realm auth-response-headers
		auth-secret auth-secret-type auth-signin auth-snippet auth-tls-pass-certificate-to-upstream auth-tls-secret ` +
		`auth-tls-verify-client auth-type
		auth-url backend-protocol canary canary-by-cookie canary-by-header canary-by-header-pattern ` +
		`canary-by-header-value canary-weight
		canary-weight-total client-body-buffer-size configuration-snippet cors-allow-credentials cors-allow-headers ` +
		`cors-allow-methods
		cors-allow-origin cors-expose-headers cors-max-age custom-headers custom-http-errors default-backend ` +
		`enable-access-log enable-cors
		enable-global-auth force-ssl-redirect from-to-www-redirect limit-burst-multiplier limit-connections ` +
		`limit-rpm limit-rps permanent-redirect
		permanent-redirect-code proxy-body-size proxy-buffer-size proxy-buffering proxy-buffers-number ` +
		`proxy-connect-timeout proxy-http-version
		proxy-max-temp-file-size proxy-next-upstream proxy-next-upstream-timeout proxy-next-upstream-tries ` +
		`proxy-read-timeout
		proxy-request-buffering proxy-send-timeout proxy-ssl-name proxy-ssl-secret proxy-ssl-server-name ` +
		`proxy-ssl-verify rewrite-target
		server-alias server-snippet service-upstream session-cookie-domain session-cookie-expires ` +
		`session-cookie-max-age session-cookie-name
		session-cookie-path session-cookie-samesite session-cookie-secure ssl-passthrough ssl-redirect ` +
		`temporal-redirect temporal-redirect-code
		upstream-hash-by upstream-vhost use-regex whitelist-source-range x-forwarded-prefix`)
	keys := maps.Clone(nginxKeys)
	maps.DeleteFunc(keys, func(name string, _ key) bool { return !slices.Contains(honoured, name) })
	return pasted(keys, traefikArgumentInjects,
		"canary-by-cookie canary-by-header canary-by-header-pattern canary-by-header-value server-alias")
}

func traefikNginxSkips(c Instance, r *route.Route) Skip {
	for _, name := range []string{"auth-snippet", "configuration-snippet", "server-snippet"} {
		if r.Annotations[c.Nginx(name)] != "" {
			return Skip{"the annotation " + name, "allowSnippetAnnotations=true"}
		}
	}
	for i := range r.Matches {
		if match := &r.Matches[i]; isPatternOfPlainType(match) {
			cause := "the " + finding.Plain(string(match.Type)) + " path " + finding.Quote(match.Path)
			return Skip{cause, "strictValidatePathType=false"}
		}
	}
	return Skip{}
}
