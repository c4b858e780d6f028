package controller

import (
	"strings"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/route"
)

// kong is the Kong Ingress Controller.
var kong = &Controller{
	Type: v1alpha1.ControllerKong, Name: "Kong", is: byKong,
	names: []string{"ingress-controllers.konghq.com/kong"}, classes: []string{"kong"}, word: "kong",
	dialect: dialect{prefixes: []string{"konghq.com"}, keys: join(
		key{effect: changesRouting}.with("headers.* methods rewrite strip-path"),
		// "protocol" and "path" are for a Service, and no slips for the names here.
		key{}.with("path protocol protocols"),
		map[string]key{
			"plugins":                    {effect: plugsIn},
			"host-aliases":               listsHosts,
			"https-redirect-status-code": {check: oneOf("301", "302", "307", "308", "426")},
		})},

	read: func(r *route.Route) {
		for key, value := range r.Annotations {
			if value != "" && (key == "konghq.com/methods" || key == "konghq.com/snis" || strings.HasPrefix(key, "konghq.com/headers.")) {
				r.Conditional |= byKong
			}
		}
	},

	Apart: "limit one by konghq.com/methods or konghq.com/headers",
	redirect: func(_ Instance, on bool, _ map[string]string) (map[string]string, string) {
		if !on {
			return nil, ""
		}
		return map[string]string{"konghq.com/protocols": "https", "konghq.com/https-redirect-status-code": "308"}, ""
	},
}
