package production

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestVerdictsSurviveAnAPIServerRestart(t *testing.T) {
	tenant := newTenant(t)
	tenant.createService("doomed")
	replica := serve(t, newReplica(t))
	must(t, tenant.admitted("doomed"))

	must(t, bed.RestartAPIServer())
	must(t, replica.Ready())
	for i := range 30 {
		service := fmt.Sprint("new-", i)
		tenant.createService(service)
		must(t, tenant.admitted(service))
	}
	tenant.deleteService("doomed")
	eventually(t, func() error { return tenant.refused("doomed") })
}

func TestVerdictsSurviveACutWatch(t *testing.T) {
	tenant := newTenant(t)
	tenant.createService("doomed")
	replica := newReplica(t)
	link := interpose(t, replica)
	serve(t, replica)

	link.cut()
	tenant.createService("unseen")
	tenant.deleteService("doomed")
	must(t, tenant.admitted("unseen"))
	if metric(t, replica, "usher_live_reads_total", `result="found"`) == 0 {
		t.Fatal("the new Service was not read live, so the watch was not cut")
	}
	must(t, tenant.refused("never"))

	link.restoreWatch()
	eventually(t, func() error { return tenant.refused("doomed") })
	eventually(t, func() error {
		before := metric(t, replica, "usher_live_reads_total")
		must(t, tenant.admitted("unseen"))
		if metric(t, replica, "usher_live_reads_total") > before {
			return errors.New("the cache still lacks the Service that was created during the cut")
		}
		return nil
	})
}

func TestHangingLiveReadIsAnsweredInTime(t *testing.T) {
	tenant := newTenant(t)
	replica := newReplica(t)
	link := interpose(t, replica)
	serve(t, replica)
	manifest, err := yaml.Marshal(tenant.ingressTo("absent"))
	must(t, err)

	release := link.hang()
	// The hook fails closed, so the write passes only if the answer beats the API server's timeout.
	result := bed.Kubectl(string(manifest), "create", "-f", "-")
	must(t, result.Err())
	if !strings.HasPrefix(result.Stderr, "Warning:") || strings.Contains(result.Stderr, "is not declared") {
		t.Errorf("want a warning that does not call the Service missing, got %q", result.Stderr)
	}
	if metric(t, replica, "usher_live_reads_total", `result="error"`) == 0 {
		t.Error("the failed read is not counted")
	}

	release()
	must(t, tenant.refused("absent"))
}

func TestAnUnseenNamespaceEscapesNoGuard(t *testing.T) {
	replica := newReplica(t)
	link := interpose(t, replica)
	serve(t, replica)
	const policy = "{apiVersion: ingress-usher.io/v1alpha1, kind: IngressPolicy, metadata: {name: %s}, spec: {%s}}"
	const selector = "namespaceSelector: {matchLabels: {team: a}}, "
	t.Cleanup(func() { kubectl(t, "delete", "ingresspolicy", "everyone", "team") })
	apply(t, fmt.Sprintf(policy, "team", selector+"labels: {team: a}"))

	link.cut()
	tenant := newTenant(t)
	expect := func(want string) {
		t.Helper()
		eventually(t, func() error {
			if got := fmt.Sprint(tenant.admitted("web")); !strings.Contains(got, want) {
				return fmt.Errorf("got %s, want %s", got, want)
			}
			return nil
		})
	}
	expect("<nil>")
	apply(t, fmt.Sprintf(policy, "everyone", "allowedHosts: [a.test]"))
	expect("[host-not-allowed]")
	apply(t, fmt.Sprintf(policy, "team", selector+`priority: 1, allowedHosts: ["*"]`))
	expect("failed calling webhook")
	link.restoreWatch()
	expect("[host-not-allowed]")
}
