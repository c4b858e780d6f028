package controller

import (
	"cmp"
	"strconv"
	"strings"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/route"
)

const skipperPredicate = "zalando.org/skipper-predicate"

var skipper = &Controller{
	Type: v1alpha1.ControllerSkipper, word: "skipper",
	read:        func(r *route.Route) { r.Conditional = r.Annotations[skipperPredicate] != "" },
	redirectKey: func(Instance) string { return "zalando.org/skipper-ingress-redirect" },
	canaries:    &canaries{translate: skipperCanary},
}

// skipperCanary writes one predicate. Predicates can only be joined with "and",
// while a header, a cookie and a weight each select the canary on their own.
func skipperCanary(_ Instance, canary Canary) ([]Annotation, []Fault) {
	var predicates []string
	if canary.Header != "" {
		predicates = append(predicates, "Header("+eskipString(canary.Header)+", "+eskipString(cmp.Or(canary.HeaderValue, "always"))+")")
	}
	if canary.Cookie != "" {
		predicates = append(predicates, "Cookie("+eskipString(canary.Cookie)+", /^always$/)")
	}
	if canary.Weight > 0 || len(predicates) == 0 {
		predicates = append(predicates, "Traffic("+strconv.FormatFloat(float64(canary.Weight)/100, 'f', -1, 64)+")")
	}
	if len(predicates) > 1 {
		return nil, []Fault{fault(v1alpha1.AnnotationCanaryOf,
			"one Skipper route cannot select a canary by more than one of weight, header and cookie; keep one, or use a canary Ingress for each")}
	}
	return []Annotation{{Key: skipperPredicate, Value: predicates[0]}}, nil
}

// eskipString quotes text for Skipper's route syntax, which has no \u escapes.
func eskipString(text string) string {
	return `"` + strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), `"`, `\"`) + `"`
}
