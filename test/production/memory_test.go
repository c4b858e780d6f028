package production

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"ingress-usher.io/usher/test/testbed"
)

// shippedReplica is built without the race detector, which takes ten times the memory.
func shippedReplica(t *testing.T) *testbed.Webhook {
	t.Helper()
	replica := newReplica(t)
	replica.NoRaceDetector = true
	return serve(t, replica)
}

func expectPeakBelow(t *testing.T, replica *testbed.Webhook, mebibytes int) {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", replica.PID()))
	if err != nil {
		testbed.Unavailable(t, "there is no /proc: "+err.Error())
	}
	peak, err := strconv.Atoi(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(string(status))[1])
	must(t, err)
	if t.Logf("peak RSS: %d MiB", peak>>10); peak>>10 >= mebibytes {
		t.Errorf("that is not below %d MiB", mebibytes)
	}
}

func TestAFloodOfFindingsIsRefusedInLittleMemory(t *testing.T) {
	tenant, replica := newTenant(t), shippedReplica(t)
	t.Cleanup(func() { kubectl(t, "delete", "ingresspolicy", "hosts") })
	apply(t, "{apiVersion: ingress-usher.io/v1alpha1, kind: IngressPolicy, metadata: {name: hosts}, spec: {allowedHosts: [a.test]}}")
	eventually(t, func() error {
		if tenant.admitted("web") == nil {
			return errors.New("the policy is not in effect")
		}
		return nil
	})
	var distinct strings.Builder
	for i := 0; distinct.Len() < 254<<10; i++ {
		distinct.WriteString(strconv.FormatInt(int64(i), 36) + ",")
	}
	for _, aliases := range []string{strings.Repeat("a,", 130_000), distinct.String()} {
		var running sync.WaitGroup
		for range 10 {
			running.Go(func() {
				ingress := tenant.ingressTo("web")
				ingress.Annotations = map[string]string{"nginx.ingress.kubernetes.io/server-alias": aliases}
				_, err := bed.Client.NetworkingV1().Ingresses(tenant.namespace).Create(t.Context(), ingress, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
				if !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), `host "a" is not allowed`) && !strings.Contains(err.Error(), "has over 1000 problems") {
					t.Errorf("got %.300v", err)
				}
			})
		}
		running.Wait()
	}
	expectPeakBelow(t, replica, 128)
}

func TestAMillionStoredPathsFitInLittleMemory(t *testing.T) {
	config := rest.CopyConfig(bed.Config)
	config.ContentType = runtime.ContentTypeProtobuf
	client, err := kubernetes.NewForConfig(config)
	must(t, err)
	// Usher skips this namespace's writes, which makes the filling quick, but it watches all.
	const label = "million"
	api := client.NetworkingV1().Ingresses(metav1.NamespaceSystem)
	t.Cleanup(func() {
		must(t, api.DeleteCollection(context.Background(), metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: label}))
	})
	tenant := newTenant(t)
	backend := *tenant.ingressTo("web").Spec.DefaultBackend
	ingressOf := func(i, paths int) *networkingv1.Ingress {
		ingress := &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("long-", i), Labels: map[string]string{label: ""}}}
		// Every other Ingress has a host for each path, which costs the most.
		for j := range paths {
			if j == 0 || i%2 == 1 {
				ingress.Spec.Rules = append(ingress.Spec.Rules, networkingv1.IngressRule{
					Host: fmt.Sprintf("%d.h%d.test", j, i), IngressRuleValue: networkingv1.IngressRuleValue{HTTP: &networkingv1.HTTPIngressRuleValue{}},
				})
			}
			rule := ingress.Spec.Rules[len(ingress.Spec.Rules)-1].HTTP
			rule.Paths = append(rule.Paths, networkingv1.HTTPIngressPath{Path: fmt.Sprint("/page/", j), PathType: new(networkingv1.PathTypeExact), Backend: backend})
		}
		return ingress
	}
	for i := range 50 {
		_, err := api.Create(t.Context(), ingressOf(i, 20_000), metav1.CreateOptions{})
		must(t, err)
	}
	replica := shippedReplica(t)
	rival := ingressOf(49, 1)
	rival.Namespace = tenant.namespace
	verdict, err := review(replica, rival)
	if must(t, err); !strings.Contains(fmt.Sprint(verdict.Warnings), "kube-system/long-49") {
		t.Errorf("the stored paths are not known: %q", verdict.Warnings)
	}
	expectPeakBelow(t, replica, 128)
}

func TestIdleConnectionsShutNoOneOut(t *testing.T) {
	tenant, replica := newTenant(t), serve(t, newReplica(t), "--max-in-flight=4")
	for range 20 {
		connection, err := tls.Dial("tcp", replica.Address, trusting(replica.CA, serviceName))
		must(t, err)
		defer connection.Close()
		// The server says "100 Continue" once its handler reads.
		_, err = fmt.Fprintf(connection, "POST /validate?timeout=30s HTTP/1.1\r\nHost: a\r\nContent-Type: application/json\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", 7<<20)
		must(t, err)
		if line, err := bufio.NewReader(connection).ReadString('\n'); !strings.Contains(line, "100 Continue") {
			t.Fatalf("got %q (%v)", line, err)
		}
	}
	must(t, tenant.admitted("web"))
}
