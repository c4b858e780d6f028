package controller

import (
	"fmt"
	"iter"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/route"
)

func nginxPathFaults(c Instance, r *route.Route) iter.Seq2[*route.Match, string] {
	return func(yield func(*route.Match, string) bool) {
		target := r.Annotations[c.Nginx("rewrite-target")]
		first, last := groupsUsed(target)
		// One target can serve paths with fewer groups, as long as each fills in some of it.
		servesOne := false
		for i := 0; i < len(r.Matches) && last > 0 && !servesOne; i++ {
			servesOne = countGroups(r.Matches[i].Path) >= last
		}
		for i := range r.Matches {
			path, problem := &r.Matches[i], ""
			if isPatternOfPlainType(path) {
				problem = fmt.Sprintf("%s refuses %s as a %s path, which takes only letters, digits and / - _ . ; "+
					"set pathType: ImplementationSpecific",
					c.Name, finding.Quote(path.Path), finding.Plain(string(path.Type)))
			} else if last > 0 && !r.Canary && !strings.HasPrefix(path.Path, "/.well-known/acme-challenge/") {
				if groups := countGroups(path.Path); groups < first || groups < last && !servesOne {
					problem = fmt.Sprintf(`rewrite-target %s uses group %d, but path %s has %s, `+
						`so requests reach the wrong path; capture it, as in "/app(/|$)(.*)" for "/$2"`,
						finding.Quote(target), last, finding.Quote(path.Path), finding.Count(groups, "group"))
				}
			}
			if problem != "" && !yield(path, problem) {
				return
			}
		}
	}
}

// isPatternOfPlainType reports whether an Exact or Prefix path has a character that only a pattern may have.
func isPatternOfPlainType(path *route.Match) bool {
	return path.Type != networkingv1.PathTypeImplementationSpecific && path.Type != "" &&
		strings.ContainsFunc(path.Path, isSpecialInPath)
}

func isSpecialInPath(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '/' && r != '-' && r != '_' &&
		r != '.'
}

// groupsUsed returns the lowest and the highest of $1 to $9 in a target, or zeros.
func groupsUsed(target string) (first, last int) {
	for i := 1; i < len(target); i++ {
		if group := int(target[i]) - '0'; target[i-1] == '$' && group >= 1 && group <= 9 {
			last = max(last, group)
			if first == 0 || group < first {
				first = group
			}
		}
	}
	return first, last
}

// countGroups counts the captures of a PCRE pattern, which Go's regexp cannot always parse.
func countGroups(pattern string) (groups int) {
	inClass := false
	for i := 0; i < len(pattern); i++ {
		rest := pattern[i+1:]
		switch pattern[i] {
		case '\\':
			i++
		case '[', ']':
			inClass = pattern[i] == '['
		case '(':
			named := strings.HasPrefix(rest, "?P<") ||
				strings.HasPrefix(rest, "?<") && !strings.HasPrefix(rest, "?<=") && !strings.HasPrefix(rest, "?<!")
			if !inClass && (named || !strings.HasPrefix(rest, "?")) {
				groups++
			}
		}
	}
	return groups
}
