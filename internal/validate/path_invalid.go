package validate

import (
	"fmt"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/finding"
)

var (
	pathInvalid = &finding.Rule{
		ID: "path-invalid", Default: v1alpha1.ActionWarn,
		Summary: "The ingress controller refuses a path of this pathType, or a rewrite uses a group that the path lacks.",
		Remedy:  "Use pathType ImplementationSpecific for a pattern, and capture what the rewrite uses.",
	}
	ruleSplit = &finding.Rule{
		ID: "rule-split", Default: v1alpha1.ActionWarn,
		Summary: "A rule has a host and no paths, and the next has paths and no host. The host then has no paths, and the paths serve every host.",
		Remedy:  "Remove the dash before http.",
	}
)

func checkPaths(c *ingressCheck) {
	if c.isCopy() {
		return
	}
	for path, problem := range c.controller.PathFaults(c.route) {
		if c.Done() {
			return
		}
		c.Report(pathInvalid.At(path.Field.String()+".path", "%s", problem))
	}
	rules := c.ingress.Spec.Rules
	for i := 1; i < len(rules) && !c.Done(); i++ {
		if before, rule := &rules[i-1], &rules[i]; before.Host != "" && before.HTTP == nil && rule.Host == "" && rule.HTTP != nil {
			c.Report(ruleSplit.At(fmt.Sprintf("spec.rules[%d]", i), "these paths serve every host, and host %s in the rule before has none; remove the dash before http to make the two one rule",
				finding.Quote(before.Host)))
		}
	}
}
