// Package validate holds the rules. It is pure: an object, the policies and a
// lookup go in, and findings come out. The engine decides what they lead to.
package validate

import (
	"cmp"
	"slices"

	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/owner"
)

// family is one file's rules and the function that checks an Ingress for them.
type family struct {
	check func(*ingressCheck)
	rules []*finding.Rule
}

// ingressFamilies run in this order. The guards come first, so that an Ingress
// cannot use up its live reads before they have had theirs.
var ingressFamilies = []family{
	{checkHosts, []*finding.Rule{hostNotAllowed}},
	{checkRoutes, []*finding.Rule{routeConflict, routeDuplicate}},
	{checkCanary, []*finding.Rule{canaryInvalid, canaryUnsupported}},
	{checkCanaryPairing, []*finding.Rule{canaryPrimaryMissing, canaryUnpaired}},
	{checkBackends, []*finding.Rule{backendServiceMissing, backendPortMissing, backendTargetPort, backendProtocol, backendServiceExpected}},
	{checkOwner, []*finding.Rule{ownerMissing, ownerUnsafe, backendNotDeclared}},
	{checkIssuer, []*finding.Rule{tlsIssuerConflict, tlsIssuerMissing}},
	{checkTLSHosts, []*finding.Rule{tlsHostMismatch}},
	{checkTLSSecrets, []*finding.Rule{tlsSecretShared}},
	{checkClass, []*finding.Rule{classUnknown}},
	{checkAnnotations, []*finding.Rule{annotationUnknown}},
	{checkForOperators, nil},
}

// Rules returns the whole catalogue, by id.
func Rules() []*finding.Rule {
	rules := []*finding.Rule{serviceInUse, policyInvalid, LookupFailed, APIRemoved, ManifestInvalid}
	for _, family := range ingressFamilies {
		rules = append(rules, family.rules...)
	}
	for _, operator := range owner.All() {
		rules = append(rules, operator.Rules...)
	}
	slices.SortFunc(rules, func(a, b *finding.Rule) int { return cmp.Compare(a.ID, b.ID) })
	return rules
}
