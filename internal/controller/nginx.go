package controller

import (
	"maps"
	"regexp"
	"strconv"
	"strings"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/route"
)

// NginxPrefix is ingress-nginx's default annotation prefix.
const NginxPrefix = "nginx.ingress.kubernetes.io"

const nginxWWW = "from-to-www-redirect"

// nginx is ingress-nginx. Its controller name is a flag, which a second installation and
// many distributions set. F5's controller, under nginx.org, shares no annotation with it.
var nginx = &Controller{
	Type: v1alpha1.ControllerNginx, Name: "ingress-nginx", is: byNginx,
	names: []string{"k8s.io/ingress-nginx"}, classes: []string{"nginx"}, word: "nginx",
	renamed: func(name string) bool { return hasWord(name, "nginx") && !strings.HasPrefix(name, "nginx.org/") },
	dialect: dialect{
		prefixes: []string{NginxPrefix}, keys: withPastedValues(nginxKeys), complete: true, looksLike: looksLikeNginx,
	},
	alsoServedBy: byTraefikNginx, prefixIsFlag: true, doubtsPlaceholder: doubtRedirect,

	read:        readNginx,
	pathFaults:  nginxPathFaults,
	pathInjects: nginxPathInjects,

	TLSNeedsRule:       true,
	redirect:           nginxRedirect,
	redirectsByDefault: true,
	routesTargetPort:   true,
	ServicesOnly:       true,

	canaries:           nginxCanaries,
	ReadsNginxCanaries: true,
	MergesCanaries:     true,
}

var nginxKeys = join(
	key{}.with(`affinity-canary-behavior affinity-mode auth-cache-duration auth-cache-key auth-method `+
		`auth-proxy-set-headers auth-realm
		auth-request-redirect auth-response-headers auth-secret-type auth-signin auth-signin-redirect-param `+
		`auth-tls-error-page
		canary canary-by-cookie canary-by-header canary-by-header-pattern canary-by-header-value canary-weight `+
		`canary-weight-total
		connection-proxy-header cors-allow-headers cors-allow-methods cors-allow-origin cors-expose-headers `+
		`custom-headers custom-http-errors
		default-backend fastcgi-index fastcgi-params-configmap load-balance mirror-host mirror-target `+
		`modsecurity-transaction-id
		opentelemetry-operation-name proxy-cookie-domain proxy-cookie-path proxy-next-upstream proxy-redirect-from `+
		`proxy-redirect-to
		proxy-ssl-ciphers proxy-ssl-name proxy-ssl-protocols proxy-ssl-secret session-cookie-domain `+
		`session-cookie-name session-cookie-path
		session-cookie-samesite ssl-ciphers upstream-hash-by upstream-vhost x-forwarded-prefix`),
	// Earlier releases read these, so they are no typos.
	key{}.with(`enable-opentracing opentracing-trust-incoming-span session-cookie-hash global-rate-limit `+
		`global-rate-limit-window
		global-rate-limit-key global-rate-limit-ignored-cidrs mirror-uri`),
	key{check: isBool}.with(`auth-always-set-cookie auth-keepalive-share-vars auth-tls-pass-certificate-to-upstream `+
		`cors-allow-credentials
		disable-proxy-intercept-errors enable-access-log enable-cors enable-global-auth enable-opentelemetry
		enable-rewrite-log force-ssl-redirect http2-push-preload opentelemetry-trust-incoming-span
		preserve-trailing-slash relative-redirects service-upstream session-cookie-change-on-failure `+
		`session-cookie-conditional-samesite-none
		session-cookie-secure ssl-prefer-server-ciphers ssl-redirect upstream-hash-by-subset use-port-in-redirects `+
		`use-regex`),
	key{check: isNumber}.with(`auth-keepalive auth-keepalive-requests auth-tls-verify-depth limit-burst-multiplier `+
		`limit-connections limit-rate
		limit-rate-after limit-rpm limit-rps permanent-redirect-code proxy-buffers-number proxy-next-upstream-tries `+
		`proxy-ssl-verify-depth
		temporal-redirect-code upstream-hash-by-subset-size`),
	key{check: isSeconds}.with(`auth-keepalive-timeout cors-max-age proxy-connect-timeout `+
		`proxy-next-upstream-timeout proxy-read-timeout
		proxy-send-timeout session-cookie-expires session-cookie-max-age`),
	key{check: isSize}.with(
		"client-body-buffer-size proxy-body-size proxy-buffer-size proxy-busy-buffers-size proxy-max-temp-file-size"),
	key{check: oneOfAnyCase("on", "off")}.with(
		"mirror-request-body proxy-buffering proxy-request-buffering proxy-ssl-server-name proxy-ssl-verify"),
	key{check: isRanges}.with("limit-allowlist limit-whitelist"),
	allowsRanges.checked(isRanges).with("allowlist-source-range whitelist-source-range"),
	deniesRanges.checked(isRanges).with("denylist-source-range"),
	key{check: isBool, effect: screens}.with("enable-modsecurity enable-owasp-core-rules"),
	key{effect: authenticates}.with("auth-secret auth-tls-match-cn auth-tls-secret"),
	key{check: isURL, effect: changesRouting}.with("permanent-redirect temporal-redirect"),
	nginxSnippet.with("auth-snippet configuration-snippet server-snippet stream-snippet"),
	key{freeForm: true, effect: screens, effectOf: modSecurityEffect}.with("modsecurity-snippet"),
	map[string]key{
		"affinity":               {check: oneOf("cookie")},
		"app-root":               {check: isPath, effect: changesRouting},
		"auth-tls-verify-client": {check: oneOf("on", "off", "optional", "optional_no_ca")},
		"auth-type":              {check: oneOf("basic", "digest"), effect: authenticates},
		"auth-url":               {check: isURL, effect: authenticates},
		"backend-protocol":       {check: oneOfAnyCase("HTTP", "HTTPS", "AUTO_HTTP", "GRPC", "GRPCS", "FCGI")},
		nginxWWW:                 {check: isBool, effect: changesRouting, hosts: otherWWWNames, repeatsRules: true},
		"proxy-http-version":     {check: oneOf("1.0", "1.1")},
		"rewrite-target":         {effect: changesRouting},
		"satisfy":                {check: oneOf("any", "all")},
		"server-alias":           listsHosts,
		"ssl-passthrough":        {check: isBool, effect: changesRouting},
	})

// withPastedValues marks those that go into nginx.conf as they are, unless the controller validates annotations.
func withPastedValues(keys map[string]key) map[string]key {
	keys = pasted(maps.Clone(keys), nginxValueInjects, `app-root auth-cache-duration auth-method auth-request-redirect
		auth-signin auth-signin-redirect-param auth-tls-error-page auth-tls-match-cn auth-url client-body-buffer-size
		connection-proxy-header mirror-request-body mirror-target permanent-redirect proxy-body-size proxy-buffer-size
		proxy-buffering proxy-busy-buffers-size proxy-cookie-domain proxy-cookie-path proxy-http-version
		proxy-max-temp-file-size proxy-next-upstream proxy-redirect-from proxy-redirect-to proxy-request-buffering
		proxy-ssl-ciphers proxy-ssl-name rewrite-target server-alias ssl-ciphers temporal-redirect`)
	return pasted(keys, nginxQuotedInjects,
		"auth-cache-key mirror-host modsecurity-transaction-id opentelemetry-operation-name")
}

// modSecurityBlocks matches rules that are switched on, or that refuse a request.
var modSecurityBlocks = regexp.MustCompile(`(?im)^\s*(SecRuleEngine\s+On|Include\s)|^[^#\n]*\b(deny|drop|block)\b`)

func modSecurityEffect(snippet string) Effect {
	return when(modSecurityBlocks.MatchString(snippet), screens)
}

// Nginx returns the key of an ingress-nginx annotation.
func (c Instance) Nginx(name string) string { return c.Prefix + "/" + name }

func nginxRedirect(c Instance, on bool, _ map[string]string) (map[string]string, string) {
	return map[string]string{c.Nginx("ssl-redirect"): strconv.FormatBool(on)}, ""
}

// otherWWWNames returns each rule's host with or without "www.", unless a rule has that too.
func otherWWWNames(value string, hosts []route.Host) (names []string) {
	if !kube.IsTrue(value) {
		return nil
	}
	ruled := make(map[string]bool, len(hosts))
	for i := range hosts {
		ruled[hosts[i].Name] = ruled[hosts[i].Name] || hosts[i].Claim == route.Rule
	}
	for i := range hosts {
		name, hadWWW := strings.CutPrefix(hosts[i].Name, "www.")
		if !hadWWW {
			name = "www." + name
		}
		if hosts[i].Claim == route.Rule && !ruled[name] && kube.IsHost(name) {
			names = append(names, name)
		}
	}
	return names
}

// answersItself matches a snippet that ends every request, as one with no block does.
var answersItself = regexp.MustCompile(
	`^([^{]*[;\n])?\s*(return\s+\S|rewrite\s+\^(/?\(?\.\*\)?\$?)?\s[^;{]*\s(permanent|redirect)\s*;)`)

// looksLikeNginx recognises the parts of its prefix in another order.
func looksLikeNginx(prefix string) bool {
	namesKubernetes := strings.Contains(prefix, "kubernetes") || strings.Contains(prefix, "k8s")
	return namesKubernetes && strings.Contains(prefix, "nginx") && !strings.HasSuffix(prefix, "."+NginxPrefix)
}

func doubtRedirect(c Instance, backend *route.Backend) string {
	onlyHere := c.Among(byNginx&backend.Except) && !c.Among(backend.Except&^byNginxFamily)
	return unless(!onlyHere || c.Basis == Configured && c.Known(),
		"ingress-nginx answers the redirect without it, but Traefik under the same class has dropped such routes "+
			"before 3.7.1")
}

func readNginx(r *route.Route) {
	limitDefaultBackend(r, byNginxFamily)
	isRedirect := func(value string) bool { return value != "" && isURL(value) == "" }
	answers := func(snippet string) bool { return snippet != "" && answersItself.MatchString(snippet) }
	a := r.Annotations
	if isRedirect(a[NginxPrefix+"/permanent-redirect"]) || isRedirect(a[NginxPrefix+"/temporal-redirect"]) ||
		answers(a[NginxPrefix+"/server-snippet"]) || answers(a[NginxPrefix+"/configuration-snippet"]) {
		markUnused(r, byNginxFamily)
	}
	const errorPages = NginxPrefix + "/default-backend"
	if name := r.Annotations[errorPages]; name != "" {
		r.Backends = append(r.Backends, &route.Backend{
			Namespace: r.Namespace, Service: name, Use: route.OfErrors, Audience: route.Audience{Only: byNginxFamily},
			Field: route.Annotation(errorPages),
		})
	}
}
