package traffic

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"ingress-usher.io/usher/internal/controller"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/route"
)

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
