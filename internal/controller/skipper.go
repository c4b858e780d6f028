package controller

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/route"
)

const skipperPredicate = "zalando.org/skipper-predicate"

// skipper reads no IngressClass, so it has no controller name of its own.
var skipper = &Controller{
	Type: v1alpha1.ControllerSkipper, Name: "Skipper", is: bySkipper,
	classes: []string{"skipper"}, word: "skipper",
	renamed: func(name string) bool { return hasWord(name, "skipper") },
	dialect: dialect{prefixes: []string{"zalando.org"}, keys: map[string]key{
		"skipper-filter":    {effect: plugsIn, effectOf: filtersEffect, list: &skipperFilters},
		"skipper-predicate": {effect: guards, effectOf: predicatesEffect, list: &skipperPredicates},
		"skipper-routes":    {effect: guards, effectOf: routesEffect, freeForm: true},
		// These are for the AWS load balancer that Zalando's controller puts in front of Skipper.
		"aws-load-balancer-scheme":         privateScheme,
		"aws-load-balancer-security-group": {effect: limitsSources},
		"aws-waf-web-acl-id":               {effect: screens},
		"backend-weights": {check: func(value string) string {
			return unless(kube.Decode([]byte(value), &map[string]float64{}) == nil,
				`write JSON such as {"web": 80, "web-next": 20}`)
		}},
	}},

	read: func(r *route.Route) {
		if r.Annotations[skipperPredicate] != "" {
			r.Conditional |= bySkipper
		}
	},

	ServesClassless:  true,
	Apart:            "give one a skipper-predicate",
	ListedPortsOnly:  true,
	ExternalNameFlag: "-enable-kubernetes-external-names",
	redirect:         switches("zalando.org/skipper-ingress-redirect"),
	canaries:         &canaries{translate: skipperCanary},
}

var (
	// skipperRefuses matches the filters that keep someone out and lack a word for it in their names.
	skipperRefuses   = regexp.MustCompile(`\b(webhook|blockContent\w*|grantClaimsQuery|opaServe\w+)\(|\bstatus\(\s*4`)
	skipperBySource  = regexp.MustCompile(`\b(Source|SourceFromLast|ClientIP)\(`)
	skipperBySecrets = regexp.MustCompile(`\b(JWTPayload\w+|HeaderSHA256)\(`)
)

func filtersEffect(filters string) Effect {
	return plugIns.effectOf(filters) | when(skipperRefuses.MatchString(filters), guards)
}

func predicatesEffect(predicates string) Effect {
	return changesRouting | when(skipperBySource.MatchString(predicates), limitsSources) |
		when(skipperBySecrets.MatchString(predicates), authenticates)
}

func routesEffect(routes string) Effect {
	return predicatesEffect(routes) | filtersEffect(routes)&guards
}

// skipperCanary writes one predicate. Predicates can only be joined with "and",
// while a header, a cookie and a weight each select the canary on their own.
func skipperCanary(_ Instance, canary Canary) ([]Annotation, []Fault) {
	var predicates []string
	if canary.Header != "" {
		predicates = append(predicates,
			"Header("+eskipString(canary.Header)+", "+eskipString(cmp.Or(canary.HeaderValue, "always"))+")")
	}
	if canary.Cookie != "" {
		predicates = append(predicates, "Cookie("+eskipString(canary.Cookie)+", /^always$/)")
	}
	if canary.Weight > 0 || len(predicates) == 0 {
		predicates = append(predicates, "Traffic("+strconv.FormatFloat(float64(canary.Weight)/100, 'f', -1, 64)+")")
	}
	if len(predicates) > 1 {
		return nil, []Fault{fault(v1alpha1.AnnotationCanaryOf,
			"one Skipper route cannot select a canary by more than one of weight, header and cookie; keep one, "+
				"or use a canary Ingress for each")}
	}
	return []Annotation{{Key: skipperPredicate, Value: predicates[0]}}, nil
}

// eskipString quotes text for Skipper's route syntax, which has no \u escapes.
func eskipString(text string) string {
	return `"` + strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), `"`, `\"`) + `"`
}

var skipperName = regexp.MustCompile(`(\w+)\(`)

// skipperList takes only calls with quoted text and numbers. Skipper serves a route without
// any of its filters or predicates if it cannot parse them, so the grammar here is a safe part of its own.
func skipperList(separator string) list {
	const (
		argument = `("([^"\\\x00]|\\[^\x00])*"|[0-9]{1,15}|0\.[0-9]{1,15})`
		call     = `\s*[A-Za-z][A-Za-z0-9]*\(\s*(` + argument + `(\s*,\s*` + argument + `)*\s*)?\)\s*`
	)
	calls := regexp.MustCompile(`^` + call + `(` + separator + call + `)*$`)
	return list{separator, func(first, rest string) bool {
		// Of two filters that make the same setting, the later one wins.
		locked := settingsOf(first)
		overrides := slices.ContainsFunc(settingsOf(rest), func(name string) bool {
			return slices.Contains(locked, name)
		})
		return !overrides && calls.MatchString(rest)
	}}
}

// settingsOf returns the names of the calls. Those that switch one setting on and off count as one.
func settingsOf(calls string) (names []string) {
	for _, match := range skipperName.FindAllStringSubmatch(calls, -1) {
		name := strings.ToLower(match[1])
		for _, setting := range [...]string{"accesslog", "breaker", "ratelimit"} {
			if strings.Contains(name, setting) {
				name = setting
			}
		}
		names = append(names, name)
	}
	return names
}

var (
	skipperFilters    = skipperList("->")
	skipperPredicates = skipperList("&&")
)

// SplitsEqualPaths reports whether an Ingress repeats a path on purpose, to share its requests between backends.
func SplitsEqualPaths(annotations map[string]string) bool {
	return annotations["zalando.org/backend-weights"] != ""
}
