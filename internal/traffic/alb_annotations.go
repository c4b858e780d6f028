package traffic

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"ingress-usher.io/usher/internal/controller"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup"
	"ingress-usher.io/usher/internal/route"
)

// maxALBValues bounds the hosts, and the paths, of one rule. AWS allows as many values in all.
const maxALBValues = 5

// FixedResponse is the kind of a backend that is the load balancer's own answer. Its name is the status.
var FixedResponse = kube.Kind{Name: "FixedResponse"}

// targetGroup is the kind of a backend that AWS knows, and the cluster does not.
var targetGroup = kube.Kind{Name: "TargetGroup"}

// albRedirect has placeholders such as #{host} for the parts of the request.
type albRedirect struct {
	Protocol, Host, Port, Path, Query, StatusCode string
}

// readALBAction replaces a backend that stands for an annotation. It returns the action if that is a redirect.
func (r *Rule) readALBAction() *albRedirect {
	name := r.Match.FirstService()
	if r.alb("transforms."+name) != "" {
		r.doubtAnnotations([]string{albPrefix + "transforms." + name})
	}
	if name == "" || r.backends[0].Port.Name != controller.ALBActionPort {
		return nil
	}
	var action struct {
		Type                string
		RedirectConfig      albRedirect
		FixedResponseConfig struct{ StatusCode string }
	}
	r.backends = nil
	if json.Unmarshal([]byte(r.alb("actions."+name)), &action) != nil {
		return nil
	}
	switch action.Type {
	case "redirect":
		r.redirects = append(r.redirects, action.RedirectConfig.apply)
		return &action.RedirectConfig
	case "fixed-response":
		r.backends = []Backend{{
			Ref: kube.Ref{Kind: FixedResponse, Name: action.FixedResponseConfig.StatusCode}, Weight: 1,
		}}
	default:
		r.backends = backendsOf(&route.Action{Backends: controller.ALBForwards(r.Route, name)})
		if len(r.backends) == 0 {
			r.backends = []Backend{{Ref: kube.Ref{Kind: targetGroup, Name: name}, Weight: 1}}
		}
	}
	return nil
}

// readALBAuthentication leaves the rule the protection that is its own, and not that of a listener.
func (r *Rule) readALBAuthentication() {
	const authType = albPrefix + "auth-type"
	r.Protection = slices.DeleteFunc(slices.Clone(r.protection), func(each controller.Safeguard) bool {
		return each.Kind == controller.SourceRanges || each.By == albPrefix+"mutual-authentication"
	})
	if len(r.backends) != 1 || r.backends[0].Written == nil {
		return
	}
	// The annotation of a rule's only Service counts over that of its Ingress. One that cannot be read has none.
	backend := r.backends[0]
	service, _ := lookup.Get[*kube.Service](r.View, kube.Services, backend.Namespace, backend.Name)
	if service == nil {
		return
	}
	signsIn, isSet := controller.ALBSignsIn(service.Marks)
	if isSet {
		isAuthType := func(each controller.Safeguard) bool { return each.By == authType }
		r.Protection = slices.DeleteFunc(r.Protection, isAuthType)
	}
	if signsIn {
		r.Protection = append(r.Protection,
			controller.Safeguard{Kind: controller.Authentication, By: authType + " of " + backend.Ref.String()})
	}
}

// leadsBack reports whether the controller takes the redirect of a rule on a listener to lead to that same rule.
func (c albRedirect) leadsBack(rule *Rule, on socket) bool {
	keeps := func(written, placeholder, own string) bool {
		return written == "" || written == placeholder || written == own
	}
	ownPath := rule.Match.Path
	if rule.Match.Type == networkingv1.PathTypePrefix && ownPath == "/" {
		ownPath = "/*"
	}
	return !rule.IsDefault() && !rule.isALBPattern() &&
		keeps(c.Protocol, "#{protocol}", strings.ToUpper(on.scheme)) &&
		keeps(c.Port, "#{port}", strconv.Itoa(int(on.port))) &&
		keeps(c.Host, "#{host}", rule.Host) && keeps(c.Path, "/#{path}", ownPath) && keeps(c.Query, "#{query}", "")
}

func (c albRedirect) apply(request Request) (Request, int) {
	fill := strings.NewReplacer("#{protocol}", request.Scheme, "#{host}", request.Host,
		"#{port}", strconv.Itoa(int(cmp.Or(request.Port, usualPort(request.Scheme)))),
		"#{path}", strings.TrimPrefix(request.Path, "/"), "#{query}", request.Query).Replace
	to := Request{
		Scheme: strings.ToLower(fill(cmp.Or(c.Protocol, "#{protocol}"))), Host: fill(cmp.Or(c.Host, "#{host}")),
		Path: fill(cmp.Or(c.Path, "/#{path}")), Query: fill(cmp.Or(c.Query, "#{query}")),
	}
	port, _ := strconv.ParseInt(fill(cmp.Or(c.Port, "#{port}")), 10, 32)
	status, _ := strconv.Atoi(strings.TrimPrefix(c.StatusCode, "HTTP_"))
	return to.onPort(int32(port)), cmp.Or(status, http.StatusMovedPermanently)
}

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
