package controller

import (
	"fmt"
	"iter"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/route"
)

const (
	albPrefix      = "alb.ingress.kubernetes.io/"
	albListenPorts = albPrefix + "listen-ports"
	albTargetType  = albPrefix + "target-type"
	albGroup       = albPrefix + "group.name"
)

// alb is the AWS Load Balancer Controller. A wrong Ingress stops every change to its group.
var alb = &Controller{
	Type: v1alpha1.ControllerALB, Name: "AWS's controller", is: byALB,
	names: []string{"ingress.k8s.aws/alb", "eks.amazonaws.com/alb"}, classes: []string{"alb"}, word: "alb",
	wordIsShared: true, // with Azure and Alibaba
	dialect: dialect{prefixes: []string{strings.TrimSuffix(albPrefix, "/")}, keys: join(
		key{}.with("certificate-arn group.name ssl-redirect"),
		key{effect: limitsSources}.with("frontend-nlb-security-groups security-group-prefix-lists security-groups"),
		key{effect: screens}.with("waf-acl-id wafv2-acl-arn wafv2-acl-name web-acl-id"),
		key{effect: authenticates}.with("jwt-validation"),
		// With "passthrough" the backend checks the certificate, which it gets in a header.
		effectIf(authenticates, `"(verify|passthrough)"`).with("mutual-authentication"),
		privateScheme.checked(oneOf("internal", "internet-facing")).with("frontend-nlb-scheme scheme"),
		map[string]key{
			"actions.*": {check: isAction},
			"conditions.*": {
				check: isConditions, effect: limitsSources, effectOf: conditionsEffect, claimsHosts: true,
			},
			"transforms.*":  {effect: changesRouting},
			"auth-type":     {check: oneOf("none", "cognito", "oidc"), effect: authenticates},
			"inbound-cidrs": allowsRanges,
			"group.order":   {check: isNumber},
			"target-type":   {check: oneOf("ip", "instance")},
			"listen-ports": {check: func(value string) string {
				return unless(len(ListenPorts(value)) > 0, `write JSON such as [{"HTTP": 80}, {"HTTPS": 443}]`)
			}},
		})},

	read:       readALB,
	faults:     albFaults,
	pathFaults: refusesWildcards("*?"),

	ownAddress:        true,
	sharesAddress:     shareGroup,
	marks:             albMarks,
	doubtsPlaceholder: doubtAction,
	redirectExample:   map[string]string{albPrefix + "certificate-arn": "arn"},
	PathDetails:       route.SomeRequests | route.SomeHosts,
	Apart:             "give one a conditions annotation",
	ownCertificates:   "takes certificates from AWS Certificate Manager, not from Secrets",
	redirect:          albRedirect,
	needsNodePort: func(annotations map[string]string, service kube.Marks) string {
		nodes := service&albTargetsNodes != 0 || service&albTargetsPods == 0 && annotations[albTargetType] == "instance"
		return unless(!nodes, `the target-type is "instance"; set it to "ip"`)
	},
}

func readALB(r *route.Route) {
	if group := r.Annotations[albGroup]; group != "" {
		r.Group = group
		readGroupSettings(r)
	}
	if text := r.Annotations[albListenPorts]; text != "" {
		var names []string
		for _, listener := range ListenPorts(text) {
			for _, port := range listener {
				names = append(names, strconv.Itoa(port))
			}
		}
		addListeners(r, byALB, names)
	}
	readConditions(r)
	readActions(r)
}

// shareGroup settles it for the members of one group, which have one load balancer.
func shareGroup(c Instance, a, b *route.Traits) (shares, settled bool) {
	if c.is != byALB {
		return false, false
	}
	return a.Group != "" && a.Group == b.Group && c.shareListener(a, b), true
}

// albMarks reads the target type and the auth-type of a Service, which count over the Ingress's.
func albMarks(annotations map[string]string) (marks kube.Marks) {
	switch annotations[albTargetType] {
	case "ip":
		marks = albTargetsPods
	case "instance":
		marks = albTargetsNodes
	}
	switch annotations[albPrefix+"auth-type"] {
	case "cognito", "oidc":
		marks |= albSignsIn
	case "none":
		marks |= albSignsNobodyIn
	}
	return marks
}

// ALBSignsIn reports whether a Service's auth-type makes people sign in, and whether it has one at all.
func ALBSignsIn(service kube.Marks) (signsIn, isSet bool) {
	return service&albSignsIn != 0, service&(albSignsIn|albSignsNobodyIn) != 0
}

// ListenPorts reads the annotation listen-ports. It returns nil for one that is malformed.
func ListenPorts(text string) (listeners []map[string]int) {
	if kube.Decode([]byte(text), &listeners) != nil {
		return nil
	}
	return listeners
}

// albRedirect needs a listener of each kind. One Ingress's redirect would take the HTTP rules from all of its group.
func albRedirect(_ Instance, on bool, annotations map[string]string) (map[string]string, string) {
	const key = albPrefix + "ssl-redirect"
	if !on || annotations[key]+annotations[albPrefix+"actions.ssl-redirect"] != "" {
		return nil, ""
	}
	if annotations[albGroup] != "" {
		return nil, "on AWS it would hold for the whole group; set " + key + " on one of its Ingresses"
	}
	text, listed := annotations[albListenPorts]
	if !listed && annotations[albPrefix+"certificate-arn"] != "" {
		return map[string]string{key: "443", albListenPorts: `[{"HTTP":80},{"HTTPS":443}]`}, ""
	}
	for _, listener := range ListenPorts(text) {
		if port := listener["HTTPS"]; port != 0 {
			return map[string]string{key: strconv.Itoa(port)}, ""
		}
	}
	return nil, "the load balancer has no HTTPS listener; set " + albPrefix + "certificate-arn, or an HTTPS port in " +
		albListenPorts
}

// refusesWildcards is for a controller that takes these characters only in an ImplementationSpecific path.
func refusesWildcards(wildcards string) func(Instance, *route.Route) iter.Seq2[*route.Match, string] {
	return func(c Instance, r *route.Route) iter.Seq2[*route.Match, string] {
		return func(yield func(*route.Match, string) bool) {
			for i := range r.Matches {
				path := &r.Matches[i]
				if (path.Type == networkingv1.PathTypePrefix || path.Type == networkingv1.PathTypeExact) &&
					strings.ContainsAny(path.Path, wildcards) &&
					!yield(path,
						fmt.Sprintf("%s refuses the wildcard in %s path %s; remove it, or set pathType: "+
							"ImplementationSpecific", c.Name, path.Type, finding.Quote(path.Path))) {
					return
				}
			}
		}
	}
}
