package validate

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/policy"
)

// The limits of the CRD.
const (
	maxReservedPaths   = 1000
	maxAllowedGateways = 256
)

func (c *schemaCheck) checkLists(spec *v1alpha1.IngressPolicySpec) {
	const pattern = `a host pattern; use "shop.example.com", "*.example.com" or "*"`
	c.checkList("allowedHosts", spec.AllowedHosts, isHostPattern, pattern)
	c.checkList("reservedHosts", spec.ReservedHosts, isHostPattern, pattern)
	c.checkList("reservedPaths", spec.ReservedPaths, isHostAndPath,
		`a host in lower case and a plain path; write one such as "shop.example.com/cart", `+
			"with no scheme, port or pattern")
	c.refuseIf(len(spec.ReservedPaths) > maxReservedPaths, "spec.reservedPaths",
		"the list has more than %d entries; split it between several policies", maxReservedPaths)
	c.checkList("allowedClasses", spec.AllowedClasses, isClass, "a class; name one, with no wildcard")
	c.checkList("forbiddenAnnotations", spec.ForbiddenAnnotations, isKeyPattern,
		`a key with "*" for any text; write one such as "*-snippet"`)
	if spec.Locked != nil {
		c.checkList("locked.annotations", spec.Locked.Annotations, isKey,
			"an annotation's key; name one of the default annotations")
	}
	c.checkAllowedGateways(spec)
}

func (c *schemaCheck) checkList(name string, entries []string, fits func(string) bool, want string) {
	for i, entry := range entries {
		c.checkEntry(fmt.Sprintf("spec.%s[%d]", name, i), entry, fits, want)
	}
}

func (c *schemaCheck) checkEntry(field, entry string, fits func(string) bool, want string) {
	sample, sound := policy.Sample(entry)
	c.refuseIf(!sound, field, "%s has a placeholder that Usher does not know; write {namespace} or {label:KEY}",
		finding.Quote(entry))
	c.refuseIf(sound && !fits(sample), field, "%s is not %s", finding.Quote(entry), want)
}

func (c *schemaCheck) checkAllowedGateways(spec *v1alpha1.IngressPolicySpec) {
	const list, want = "spec.allowedGateways", "a name; write one in lower case, with no wildcard or slash"
	c.refuseIf(spec.AllowedGateways != nil && spec.IngressClasses != nil, list,
		"allowedGateways cannot be set together with ingressClasses, as a route has no class; use two policies")
	c.refuseIf(len(spec.AllowedGateways) > maxAllowedGateways, list,
		"the list has more than %d entries; use placeholders, or a policy for each team", maxAllowedGateways)
	for i, entry := range spec.AllowedGateways {
		field := fmt.Sprintf("%s[%d]", list, i)
		c.checkEntry(field+".name", entry.Name, kube.IsObjectName, want)
		if entry.Namespace != "" {
			c.checkEntry(field+".namespace", entry.Namespace, kube.IsName, want)
		}
		if entry.SectionName != "" {
			c.checkEntry(field+".sectionName", entry.SectionName, kube.IsObjectName, want)
		}
	}
}

func isHostPattern(host string) bool {
	return host == "*" || kube.IsObjectName(strings.TrimPrefix(host, "*."))
}

var plainPath = regexp.MustCompile(`^[-\w./~@:+]*$`)

func isHostAndPath(entry string) bool {
	host, rest, hasPath := strings.Cut(entry, "/")
	isTidy := rest == "" || path.Clean("/"+rest) == "/"+strings.TrimSuffix(rest, "/")
	fits := len(entry) <= policy.MaxReservedPath
	return hasPath && isHostPattern(host) && plainPath.MatchString(rest) && isTidy && fits
}

func isClass(class string) bool { return class != "" && !strings.Contains(class, "*") }

func isKey(key string) bool { return len(validation.IsQualifiedName(strings.ToLower(key))) == 0 }

func isKeyPattern(key string) bool { return isKey(strings.ReplaceAll(key, "*", "a")) }
