package controller

import "ingress-usher.io/usher/api/v1alpha1"

// haproxyTech is HAProxy Technologies' controller.
var haproxyTech = &Controller{
	Type: v1alpha1.ControllerHAProxyTech, Name: "HAProxy Technologies' controller", is: byHAProxyTech,
	names: []string{"haproxy.org/ingress-controller"}, word: "haproxy",
	dialect: dialect{prefixes: []string{"haproxy.org", "haproxy.com", legacyPrefix}, keys: join(
		key{effect: authenticates}.with("auth-secret auth-type"),
		key{effect: limitsSources}.with("allow-list blacklist deny-list whitelist"),
		key{effect: changesRouting}.with("path-rewrite request-redirect ssl-passthrough"),
		key{freeForm: true}.with("backend-config-snippet"),
	)},
	redirect: switches("haproxy.org/ssl-redirect"),
}
