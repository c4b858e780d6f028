package profiles

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ingress-usher.io/usher/test/driver"
	"ingress-usher.io/usher/test/fixture"
	"ingress-usher.io/usher/test/testbed"
)

func (c *profileCase) manifests(ns *driver.Namespace, backend string) string {
	return c.resource() + "\n---\n" + string(fixture.JSON(ns.Object(`{ingress: web, routes: [$NS.test/ %s]}`, backend)))
}

func helmInstall(ns *driver.Namespace, manifests string) testbed.Result {
	chart := ns.T.TempDir()
	driver.Must(ns.T, errors.Join(
		os.Mkdir(filepath.Join(chart, "templates"), 0o700),
		os.WriteFile(filepath.Join(chart, "Chart.yaml"), []byte("{apiVersion: v2, name: app, version: 1.0.0}"), 0o600),
		os.WriteFile(filepath.Join(chart, "templates", "all.yaml"), []byte("{{ .Files.Get `all.yaml` }}"), 0o600),
		os.WriteFile(filepath.Join(chart, "all.yaml"), []byte(manifests), 0o600)))
	return helm(ns.T, "install", "app", chart, "--namespace", ns.Name, "--disable-openapi-validation")
}

// mistyped spoils both ends of the name, since a profile may fix either.
func mistyped(backend string) string {
	name, _, _ := strings.Cut(backend, ":")
	return "x" + name[2:len(name)-1] + "x:80"
}

func TestEmbeddedProfiles(t *testing.T) {
	all, ns := cases(t), cluster.NewNamespace(t, "")
	var definitions []string
	for _, c := range all {
		definitions = append(definitions, definition(c.Profile, c.kind))
		if !c.Late {
			ns.Expect(verdict(ns, routeTo(ns, c.Backend)), missing+"install the operator with CRD")
		}
	}
	if result := helmInstall(ns, all[0].manifests(ns, all[0].Backend)); result.ExitCode == 0 {
		t.Error("Helm installed a chart without its CRD")
	}
	install(t, definitions...)

	ns.Given(`{service: web}`)
	for _, typo := range []string{
		"wbe:80", "wbe:8080", "wbe:443", "wbe:http", "shop-wbe:80", "shop-wbe:http", "wbe-service:9999",
		"shop-redis:80", "shop-nodes:80", "shop-agent:80", "shop-connect:80", "shop-0:80", "envoy-shop:80",
	} {
		ns.Expect(verdict(ns, routeTo(ns, typo)), missing)
	}
	ns.Expect(verdict(ns, routeTo(ns, "web-kb-http:5602")),
		expected+`for the Kibana named "web", once that is applied [`)
	t.Run("Usher may read every kind", func(t *testing.T) { withEveryKindReadable(t, all) })

	for i, c := range all {
		t.Run(c.Profile, func(t *testing.T) {
			t.Parallel()
			ns := cluster.NewNamespace(t, "")
			c.checkBothVerdicts(ns)
			// A few of them are enough for Helm, which takes long.
			if c.Late || i%6 != 1 {
				return
			}
			if result := helmInstall(cluster.NewNamespace(t, ""),
				strings.ReplaceAll(c.manifests(ns, mistyped(c.Backend)), `"namespace":"`+ns.Name+`"`,
					`"labels":{}`)); !strings.Contains(result.Stderr, "[backend-service-missing]") {
				t.Errorf("with a mistyped backend: %v", result.Err())
			}
			driver.Must(t, helmInstall(ns, c.manifests(ns, c.Backend)).Err())
		})
	}
}

// Dozens of kinds could give any name, and a request has too few live reads for them all.
func withEveryKindReadable(t *testing.T, all []profileCase) {
	ns, other := cluster.NewNamespace(t, ""), cluster.NewNamespace(t, "")
	var names []string
	for _, c := range all {
		names = append(names, c.Profile)
	}
	role := readRole(t, strings.Join(names, ","))
	install(t, role)
	for _, c := range all {
		if c.kind == "EnvoyProxy" || c.kind == "VTCluster" {
			driver.Must(t, other.Kubectl(c.resource(), "create", "--namespace", other.Name, "--filename", "-").Err())
		}
	}
	soon(other, "reads:10471")
	// Only an EnvoyProxy declares a Service outside its own namespace.
	soon(ns, "inner-proxy:80")
	soon(ns, "reads:10471", missing)
	soon(ns, "inner-porxy:80", missing)
	soon(ns, "shop-wbe-additional-service:81", missing)

	input := string(fixture.JSON(ns.Object(`{ingress: web, routes: [$NS.test/ inner-proxy:80]}`)))
	driver.Must(t, usher(t, input, "check", "--cluster", "--warnings-as-errors", "-").Err())

	driver.Must(t, ns.Kubectl(role, "delete", "--filename", "-").Err())
	soon(ns, "inner-proxy:80", missing)
}

func (c *profileCase) checkBothVerdicts(ns *driver.Namespace) {
	inWebhook, inCLI := expected, "no problems"
	if c.Late {
		inWebhook, inCLI = missing, "which must be applied first"
	}
	ns.Expect(verdict(ns, routeTo(ns, c.Backend)), inWebhook)
	if result := usher(ns.T, c.manifests(ns, c.Backend), "check", "--namespace", ns.Name, "-"); result.ExitCode != 0 ||
		!strings.Contains(result.Stdout, inCLI) {
		ns.T.Errorf("usher check: %s%s", result.Stdout, result.Stderr)
	}
	if result := usher(ns.T, c.manifests(ns, mistyped(c.Backend)), "check", "--namespace", ns.Name,
		"-"); result.ExitCode != 1 {
		ns.T.Errorf("usher check with a mistyped backend: %s%s", result.Stdout, result.Stderr)
	}
}

func TestEmbeddedProfilesPassTheirOwnChecks(t *testing.T) {
	manifests := usher(t, "", "operators", "--output", "yaml").Stdout
	driver.Must(t, cluster.Kubectl(manifests, "create", "--dry-run=server", "--warnings-as-errors", "--filename",
		"-").Err())
	list := usher(t, "", "operators").Stdout
	if !strings.Contains(list, "{.metadata.name}-kb-http") || !strings.Contains(list, "flagger") {
		t.Errorf("usher operators printed %s", list)
	}
}

func TestOwnersThatAreNoControllerStillWriteTheirIngress(t *testing.T) {
	ns := cluster.NewNamespace(t, `{class: {name: nginx}, tls: {secretName: shared}, allowedHosts: ["*.test"]}`)
	const web = `{ingress: x, routes: [%s/ gone:80], metadata: {name: "", generateName: web-, ` +
		`ownerReferences: [{apiVersion: %s/v1, kind: %s, name: a, uid: a}]}}`
	for kind, group := range map[string]string{
		"Keycloak": "k8s.keycloak.org", "Kafka": "kafka.strimzi.io", "KafkaNodePool": "kafka.strimzi.io",
		"AWX": "awx.ansible.com",
	} {
		got := ns.Write("create --dry-run=server", ns.Object(web, "$NS.test", group, kind))
		ns.Has(ns.Expect(got, "Warn backend-service-missing "+backendName),
			`{/spec/tls: null, /spec/ingressClassName: null, /metadata/annotations: null}`)
		ns.Expect(ns.Create(ns.Object(web, "bank.example", group, kind)), "Deny host-not-allowed spec.rules[0].host: ",
			"Warn backend-service-missing "+backendName)
	}
	ns.Expect(ns.Create(ns.Object(web, "$NS.test", "example.com", "Keycloak")), missing)
}
