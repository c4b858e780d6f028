package e2e

import (
	"regexp"
	"strings"
	"testing"

	"ingress-usher.io/usher/test/driver"
	"ingress-usher.io/usher/test/fixture"
)

// The CLI has no schema, so the engine must refuse the same policies.
func TestSchemaRefusesWrongPolicies(t *testing.T) {
	t.Parallel()
	for spec, want := range map[string]string{
		`{class: {name: nginx}, ingressClasses: [nginx]}`: "class cannot be set together with " +
			"ingressClasses",
		`{tls: {secretName: s, issuerRef: {name: i}}}`:                      "not both",
		`{tls: {issuerRef: {name: ""}}}`:                                    "name must not be empty",
		`{tls: {issuerRef: {name: i, kind: clusterissuer}}}`:                "kind must be Issuer or ClusterIssuer",
		`{tls: {secretName: Not_A_Name}}`:                                   "spec.tls.secretName",
		`{class: {name: Nginx}}`:                                            "spec.class.name",
		`{class: {name: nginx, as: Label}}`:                                 "spec.class.as",
		`{controller: {type: HAProxy}}`:                                     "spec.controller.type",
		`{controller: {annotationPrefix: nginx.io/}}`:                       "spec.controller.annotationPrefix",
		`{lastApplied: strip}`:                                              "spec.lastApplied",
		`{onUpdate: Always}`:                                                "spec.onUpdate",
		`{owners: All}`:                                                     "spec.owners",
		`{enforcement: Audit}`:                                              "spec.enforcement",
		`{serverDryRun: Ignore}`:                                            "spec.serverDryRun",
		`{rules: {route-conflict: Block}}`:                                  "spec.rules.route-conflict",
		`{ingressClasses: [""]}`:                                            "spec.ingressClasses[0]",
		`{namespaceSelector: {matchExpressions: [{key: a, operator: In}]}}`: "each expression needs",
	} {
		policy := fixture.Manifest("", `{kind: IngressPolicy, name: wrong, spec: `+spec+`}`)
		result := cluster.Kubectl(string(fixture.JSON(policy)), "create", "--dry-run=server", "--filename", "-")
		if !strings.Contains(result.Stderr, want) ||
			strings.Contains(result.Stderr, "admission webhook") {
			t.Errorf("%s: kubectl printed %q, want the schema to say %q", spec, result.Stderr, want)
		}
		if got, err := fixture.Admit(fixture.NewMemory(), policy, nil); err != nil || !got.Denied() {
			t.Errorf("%s: the engine admits it (%v)", spec, err)
		}
	}
}

func TestPolicyIsExplainedListedAndStoredAsWritten(t *testing.T) {
	t.Parallel()
	ns := cluster.NewNamespace(t, fullPolicy+"priority: 7\nenforcement: Warn")
	list := ns.Kubectl("", "get", "ingresspolicy", ns.Name).Stdout
	if !regexp.MustCompile(`PRIORITY +CLASS +ISSUER +ENFORCEMENT +AGE\n\S+ +7 +nginx +letsencrypt +Warn`).
		MatchString(list) {
		t.Errorf("kubectl get printed %s", list)
	}
	explained := ns.Kubectl("", "explain", "ingresspolicy.spec")
	driver.Must(t, explained.Err())
	if strings.Contains(explained.Stdout, "<no description>") ||
		!strings.Contains(explained.Stdout, "performs the field removals") {
		t.Errorf("kubectl explain printed %s", explained.Stdout)
	}
	empty := ns.Object(`{kind: IngressPolicy, name: empty, spec: {tls: {}, class: {}, allowedHosts: []}}`)
	ns.Has(ns.Expect(ns.Write("create --dry-run=server", empty)), `/spec: {tls: {}, class: {}, allowedHosts: []}`)
}

func TestAWrongEntryGetsASentence(t *testing.T) {
	for spec, want := range map[string]string{
		`allowedHosts: ["shop.*.test"]`:           `"shop.*.test" is not a host pattern`,
		`allowedHosts: ["https://a.test"]`:        `"https://a.test" is not a host pattern`,
		`reservedHosts: [a.test/cart]`:            `"a.test/cart" is not a host pattern`,
		`reservedHosts: ["{team}.test"]`:          "has a placeholder that Usher does not know",
		`forbiddenAnnotations: ["a b"]`:           `"a b" is not a key`,
		`reservedPaths: [/cart]`:                  "write a host in lower case and a plain path",
		`reservedPaths: ["a.test/cart/*"]`:        "write a host in lower case and a plain path",
		`reservedPaths: [a.test/a/../b]`:          "is not a host in lower case and a plain path",
		`allowedGateways: [{name: infra/gw}]`:     "write one name in lower case",
		`allowedGateways: [{name: "{label}-gw"}]`: "has a placeholder that Usher does not know",
	} {
		policy := fixture.Manifest("", `{kind: IngressPolicy, name: wrong, spec: {`+spec+`}}`)
		got := cluster.Kubectl(string(fixture.JSON(policy)), "create", "--dry-run=server", "-f", "-")
		if got.ExitCode == 0 || !strings.Contains(got.Stderr, want) || strings.Contains(got.Stderr, "[a-z0-9]") {
			t.Errorf("%s gives %s", spec, got.Stderr)
		}
	}
}
