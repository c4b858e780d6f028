package traffic

import (
	"encoding/json"
	"slices"
	"strings"

	"ingress-usher.io/usher/internal/controller"
	"ingress-usher.io/usher/internal/route"
)

// maxALBValues bounds the hosts, and the paths, of one rule. AWS allows as many values in all.
const maxALBValues = 5

type albValues struct{ Values, RegexValues []string }

func (v *albValues) add(more albValues) {
	v.Values = append(v.Values, more.Values...)
	v.RegexValues = append(v.RegexValues, more.RegexValues...)
}

// patterns returns a regular expression for each value.
func (v *albValues) patterns() []string {
	patterns := slices.Clone(v.RegexValues)
	for _, glob := range v.Values {
		patterns = append(patterns, globPattern(glob))
	}
	return patterns
}

func anyOf(on route.Subject, name string, patterns []string) route.Condition {
	return route.Condition{On: on, Name: name, Value: "(?i)^(?:" + strings.Join(patterns, "|") + ")$", IsPattern: true}
}

type albCondition struct {
	Field                                                        string
	HostHeaderConfig, PathPatternConfig, HTTPRequestMethodConfig albValues
	HTTPHeaderConfig                                             struct {
		HTTPHeaderName string
		albValues
	}
	QueryStringConfig struct{ Values []struct{ Key, Value string } }
}

// withALBConditions returns the rule for each host and path that its conditions give it.
func (r *Rule) withALBConditions() (rules []*Rule) {
	if r.IsDefault() {
		return []*Rule{r}
	}
	key := "conditions." + r.Match.FirstService()
	var written []albCondition
	// The controller changes nothing while it cannot read them, and annotation-invalid says so.
	_ = json.Unmarshal([]byte(r.alb(key)), &written)
	var hosts, paths albValues
	var conditions route.Conditions
	for _, each := range written {
		switch each.Field {
		case "host-header":
			hosts.add(each.HostHeaderConfig)
		case "path-pattern":
			paths.add(each.PathPatternConfig)
		case "source-ip":
			r.Protection = append(r.Protection,
				controller.Safeguard{Kind: controller.SourceRanges, By: albPrefix + key})
		default:
			conditions = append(conditions, r.albRequestCondition(each)...)
		}
	}
	r.conditions = newConditions(conditions)
	for _, host := range albHosts(r.Host, hosts) {
		for _, path := range r.albPaths(paths) {
			rule := r.forHost(host)
			rule.path = path
			rules = append(rules, rule)
		}
	}
	return rules
}

func (r *Rule) albRequestCondition(c albCondition) route.Conditions {
	pairs := c.QueryStringConfig.Values
	switch {
	case c.Field == "http-header":
		name := strings.ToLower(c.HTTPHeaderConfig.HTTPHeaderName)
		return route.Conditions{anyOf(route.Header, name, c.HTTPHeaderConfig.patterns())}
	case c.Field == "http-request-method":
		return route.Conditions{anyOf(route.Method, "", c.HTTPRequestMethodConfig.patterns())}
	case len(pairs) == 1 && pairs[0].Key != "" && !strings.ContainsAny(pairs[0].Key, "*?"):
		return route.Conditions{anyOf(route.Parameter, pairs[0].Key, []string{globPattern(pairs[0].Value)})}
	}
	r.when = func(request *Request) fit {
		return fit{request.Query != "", "Usher does not work out its condition on the query"}
	}
	return nil
}

// albHosts returns a rule's own host, unless it has none, and those of its condition.
func albHosts(own string, condition albValues) (hosts []string) {
	for _, glob := range condition.Values {
		glob = strings.ToLower(glob)
		if strings.ContainsAny(strings.TrimPrefix(glob, "*."), "*?") {
			glob = "~^" + globPattern(glob) + "$"
		}
		hosts = append(hosts, glob)
	}
	for _, text := range condition.RegexValues {
		hosts = append(hosts, "~"+text)
	}
	if own != "" || len(hosts) == 0 {
		hosts = slices.Insert(hosts, 0, own)
	}
	return hosts[:min(len(hosts), maxALBValues)]
}

// albPaths returns a rule's own path, unless it has none, and those of its condition.
func (r *Rule) albPaths(condition albValues) (paths []pathTest) {
	for _, glob := range condition.Values {
		paths = append(paths, globPath(glob))
	}
	for _, text := range condition.RegexValues {
		paths = append(paths, pathPattern("", text))
	}
	if r.Match.Detail&route.NoPath == 0 || len(paths) == 0 {
		paths = slices.Insert(paths, 0, r.path)
	}
	return paths[:min(len(paths), maxALBValues)]
}
