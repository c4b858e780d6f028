package controller

import (
	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/route"
)

const haproxyIngressPrefix = "haproxy-ingress.github.io"

// haproxyIngress is the community's HAProxy controller.
var haproxyIngress = &Controller{
	Type: v1alpha1.ControllerHAProxyIngress, Name: "haproxy-ingress", is: byHAProxyIngress,
	names: []string{"haproxy-ingress.github.io/controller"}, word: "haproxy",
	withPrefixReads: byNginx,
	dialect: dialect{prefixes: []string{haproxyIngressPrefix, legacyPrefix}, keys: pasted(join(
		key{effect: authenticates}.with("auth-secret auth-tls-secret auth-type auth-url oauth"),
		allowsRanges.with("allowlist-source-range whitelist-source-range"),
		deniesRanges.with("denylist-source-range"),
		key{effect: screens}.with("waf"),
		key{effect: changesRouting}.with(
			"app-root http-header-match http-header-match-regex redirect-to rewrite-target ssl-passthrough"),
		haproxySnippet.with(`config-backend config-backend-early config-backend-late
			config-frontend config-frontend-early config-frontend-late config-tcp-service`),
		listsHosts.with("redirect-from server-alias"),
		matchesHosts.with("redirect-from-regex server-alias-regex"),
	), startsLine, `agent-check-addr agent-check-send app-root auth-realm auth-signin auth-tls-error-page auth-url
		balance-algorithm health-check-addr health-check-uri oauth-uri-prefix redirect-to rewrite-target
		session-cookie-domain session-cookie-keywords session-cookie-name ssl-cipher-suites ssl-cipher-suites-backend
		ssl-ciphers ssl-ciphers-backend ssl-options-backend ssl-options-host tls-alpn`)},

	read: func(r *route.Route) {
		for _, prefix := range [...]string{haproxyIngressPrefix, legacyPrefix} {
			if r.Annotations[prefix+"/redirect-to"] != "" {
				markUnused(r, byHAProxyIngress)
			}
			if r.Annotations[prefix+"/http-header-match"]+r.Annotations[prefix+"/http-header-match-regex"] != "" {
				r.Conditional |= byHAProxyIngress
			}
		}
	},
	pathInjects:       startsLine,
	splitsPathAtSpace: true,

	Apart:              "give one an http-header-match",
	redirect:           switches(haproxyIngressPrefix + "/ssl-redirect"),
	redirectsByDefault: true,
	routesTargetPort:   true,
}
