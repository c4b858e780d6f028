package replay

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/operator"
	"ingress-usher.io/usher/test/driver"
	"ingress-usher.io/usher/test/fixture"
	"ingress-usher.io/usher/test/testbed"
)

func removeDefinition(t *testing.T, kind kube.Kind) {
	t.Helper()
	driver.Must(t, cluster.Kubectl("", "delete", "crd", fixture.KindNamed(kind.Name).DefinitionName(), "--ignore-not-found").Err())
}

func TestDefinitionsComeAndGoWithoutARestart(t *testing.T) {
	ns := cluster.NewNamespace(t, "")
	ns.Given(`{kind: Deployment, name: app}`)
	// This Ingress is admitted exactly while Flagger is installed.
	await := func(installed bool) {
		start := time.Now()
		driver.Must(t, testbed.Eventually(func() error {
			ingress := ns.Object(`{ingress: app, routes: [$NS.test/ app:80]}`)
			got := ns.Create(ingress)
			if !got.Denied() {
				ns.Delete(ingress)
			}
			if got.Denied() == installed {
				return errors.New("not noticed")
			}
			return nil
		}))
		t.Logf("installed=%v noticed within %s", installed, time.Since(start))
	}
	canaryReads := func() string {
		metrics, err := cluster.Webhook.Metrics()
		driver.Must(t, err)
		return strings.Join(regexp.MustCompile(`usher_live_reads_total\{kind="Canary".*`).FindAllString(metrics, -1), "\n")
	}

	removeDefinition(t, operator.Canaries)
	await(false)
	driver.Must(t, cluster.Webhook.Restart()) // it turns ready without the CRD
	if await(false); canaryReads() != "" {
		t.Errorf("an absent CRD was asked for: %s", canaryReads())
	}

	driver.Must(t, cluster.Put(fixture.Definition(fixture.KindNamed("Canary"))))
	ns.Given(`{kind: Canary, name: new, spec: {targetRef: {name: new}, service: {port: 80}}}`)
	ns.Expect(ns.Create(ns.Object(`{ingress: new, routes: [new.$NS.test/ new-primary:80]}`)))
	await(true)
}

// The samples and CRDs are their projects', and live outside this repository.
func TestUpstreamSamplesUnderTheirRealDefinitions(t *testing.T) {
	upstream := testbed.Path("../shared/upstream")
	samples, err := filepath.Glob(filepath.Join(upstream, "*", "sample*.yaml"))
	if driver.Must(t, err); len(samples) == 0 {
		t.Skip("no upstream samples in ", upstream)
	}
	// Anthos's own CRD is of a version that no supported API server takes.
	replaced := []kube.Kind{operator.Canaries, operator.StackSets, operator.Stacks, operator.CheClusters, operator.SpinnakerServices}
	for _, kind := range replaced {
		removeDefinition(t, kind)
		defer func() {
			removeDefinition(t, kind)
			driver.Must(t, cluster.Put(fixture.Definition(fixture.KindNamed(kind.Name))))
		}()
	}
	for _, file := range []string{"flagger/crd.yaml", "stackset/crd-stack.yaml", "stackset/crd-stackset.yaml", "che/crd.yaml", "spinnaker/crd.yaml"} {
		driver.Must(t, cluster.Kubectl("", "apply", "--server-side", "--filename", filepath.Join(upstream, file)).Err())
	}
	driver.Must(t, cluster.Kubectl("", "wait", "--for", "condition=Established", "crd", "--all").Err())

	for _, sample := range samples {
		t.Run(strings.TrimPrefix(sample, upstream+"/"), func(t *testing.T) {
			source, err := os.ReadFile(sample)
			driver.Must(t, err)
			ns := cluster.NewNamespace(t, issuerPolicy)
			manifest := regexp.MustCompile(`(?m)^  namespace: .*\n`).ReplaceAllString(string(source), "")
			for range 2 {
				result := ns.Kubectl(manifest, "apply", "--namespace", ns.Name, "--filename", "-")
				driver.Must(t, result.Err())
				if t.Log(result.Stdout, result.Stderr); strings.Contains(result.Stderr, "Ingress Usher") {
					t.Error("Usher reported a fault of its own")
				}
			}
		})
	}
	if log := cluster.Webhook.Log(); strings.Contains(log, "no decision") {
		t.Errorf("a hook failed open:\n%s", log)
	}
}
