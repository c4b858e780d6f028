package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"ingress-usher.io/usher/internal/cli/report"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/route"
	"ingress-usher.io/usher/internal/route/gateway"
)

// tree builds the chain from host to port, and hangs each finding on the node of its field.
type tree struct {
	*explainer
	// findings are by field.
	findings map[string][]report.Finding
	// backends are the nodes of each rule or path, by its field.
	backends map[string][]*report.Node
	// unplaced are the fields in backends that no path has taken yet, in order.
	unplaced []string
}

func newTree(e *explainer) *tree {
	t := &tree{explainer: e, findings: map[string][]report.Finding{}, backends: map[string][]*report.Node{}}
	for _, f := range e.out.Findings {
		t.findings[f.Field] = append(t.findings[f.Field], f)
	}
	add := func(field route.Field, node *report.Node) {
		rule := t.ruleOf(field)
		if t.backends[rule] == nil {
			t.unplaced = append(t.unplaced, rule)
		}
		t.backends[rule] = append(t.backends[rule], node)
	}
	for i := range e.route.Backends {
		if backend := &e.route.Backends[i]; backend.Only == 0 || e.controller.Among(backend.Only) {
			add(backend.Field, t.service(backend))
		}
	}
	for _, backend := range e.route.OtherBackends {
		add(backend.Field, t.node("backend", backend.String(), "of group "+cmp.Or(backend.Kind.Group, "core"), backend.Field.String(), ".kind", ".namespace"))
	}
	for _, field := range e.route.ResourceBackends {
		add(field, t.node("backend", "a resource", "", field.String()))
	}
	return t
}

// ruleOf returns the field that a match and its backends share.
func (t *tree) ruleOf(field route.Field) string {
	text := field.String()
	if t.ingress != nil {
		return strings.TrimSuffix(text, ".backend")
	}
	rule, _, _ := strings.Cut(text, "]")
	return rule
}

// node takes the findings on a field, and on these steps below it.
func (t *tree) node(kind, name, detail, field string, below ...string) *report.Node {
	node := &report.Node{Type: kind, Name: name, Detail: detail, Findings: slices.Clone(t.findings[field])}
	for _, step := range below {
		node.Findings = append(node.Findings, t.findings[field+step]...)
	}
	return node
}

func (t *tree) roots() []*report.Node {
	var roots []*report.Node
	if t.ingress == nil {
		roots = append(t.parents(), t.hostnames())
	}
	for i := range t.route.Hosts {
		host, field := &t.route.Hosts[i], t.route.Hosts[i].Field.String()
		switch {
		case host.Claim == route.Alias:
			roots = append(roots, &report.Node{Type: "host", Name: host.Name, Detail: "an alias, by " + field})
		case host.Claim == route.Fallback:
			fallback := t.node("host", "any other request", "defaultBackend", field)
			fallback.Children, roots = t.take(field), append(roots, fallback)
		case host.Claim == route.Rule && t.ingress != nil:
			node := t.node("host", cmp.Or(host.Name, "any host"), t.certificateOf(host.Name), field)
			node.Children, roots = t.paths(host.Matches), append(roots, node)
		}
	}
	for _, field := range t.unplaced {
		if nodes := t.backends[field]; nodes != nil && t.ingress != nil {
			roots = append(roots, &report.Node{Type: "path", Name: field, Children: nodes})
		}
	}
	return roots
}

// take returns the backends of an Ingress's path, which no other path has.
func (t *tree) take(rule string) []*report.Node {
	nodes := t.backends[rule]
	if t.ingress != nil {
		delete(t.backends, rule)
	}
	return nodes
}

func (t *tree) certificateOf(host string) string {
	_, parent, _ := strings.Cut(host, ".")
	for _, entry := range t.ingress.Spec.TLS {
		if slices.Contains(entry.Hosts, host) || slices.Contains(entry.Hosts, "*."+parent) {
			return "TLS from " + cmp.Or(entry.SecretName, "the default certificate")
		}
	}
	return "not in spec.tls"
}

func (t *tree) paths(matches []route.Match) []*report.Node {
	nodes := make([]*report.Node, len(matches))
	for i := range matches {
		match := &matches[i]
		name, detail := match.Written(), string(match.Type)
		switch {
		case match.Path == "":
			name, detail = "everything", ""
		case t.ingress == nil && match.Type == networkingv1.PathTypeImplementationSpecific:
			detail = "RegularExpression"
		}
		nodes[i] = t.node("path", name+match.When, detail, match.Field.String(), ".path", ".pathType", ".path.value")
		if nodes[i].Children = t.take(t.ruleOf(match.Field)); len(nodes[i].Children) == 0 {
			nodes[i].Detail = strings.TrimPrefix(detail+", with no backend to check", ", ")
		}
	}
	return nodes
}

// hostnames is one node, as all hostnames of a route have the same rules.
func (t *tree) hostnames() *report.Node {
	node := &report.Node{Type: "host", Name: cmp.Or(strings.Join(t.route.Binding.Hostnames, ", "), "the hosts of its listeners"), Children: t.paths(t.route.Hosts[0].Matches)}
	for _, host := range t.route.Hosts {
		if host.Claim == route.Rule {
			node.Findings = append(node.Findings, t.findings[host.Field.String()]...)
		}
	}
	return node
}

func (t *tree) parents() []*report.Node {
	var nodes []*report.Node
	who := gateway.Applicant{Kind: t.route.Kind, Namespace: t.route.Namespace, Hostnames: t.route.Binding.Hostnames}
	for _, got := range who.AttachAll(t.view, t.route.Binding.Parents) {
		node := t.node("parent", describeParent(*got.Ref), "", got.Ref.Field.String(), ".name", ".kind", ".sectionName", ".port")
		if got.Outcome == gateway.Unknown && got.Ref.Kind.Group == kube.GatewayGroup && t.view.Partial() {
			node.Detail = "not among the files"
		}
		for _, listener := range got.Listeners {
			if got.Outcome == gateway.Taken {
				detail := strings.TrimSuffix(fmt.Sprintf("%s on port %d, %s", listener.Protocol, listener.Port, listener.Hostname), ", ")
				node.Children = append(node.Children, &report.Node{Type: "listener", Name: "listener " + listener.Name, Detail: detail})
			}
		}
		nodes = append(nodes, node)
	}
	return nodes
}
