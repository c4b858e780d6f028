package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/test/testbed"
)

// lane is one way through a real API server's admission.
type lane struct {
	title, namespace string
	client           rest.Interface
	created          int
	turns            turns
}

// benchAPIServer times stored CREATEs as their client sees them.
func benchAPIServer(ctx context.Context, r *rig, out *report) (err error) {
	bed, err := startPlane()
	if err != nil {
		return err
	}
	defer func() {
		r.stopServers()
		err = errors.Join(err, bed.Stop())
	}()
	if err := r.install(ctx, bed); err != nil {
		return err
	}
	lanes := []*lane{
		{title: "no webhook", namespace: namespacePlain},
		{title: "Usher", namespace: namespaceUsher},
		{title: "MutatingAdmissionPolicy", namespace: namespaceBuiltIn},
	}
	for _, l := range lanes {
		if err := l.open(ctx, bed); err != nil {
			return err
		}
	}
	err = r.roundRobin(len(lanes), func(i int, keep bool) error {
		measured, err := lanes[i].load(ctx, r.turn)
		if keep {
			lanes[i].turns = append(lanes[i].turns, measured)
		}
		return err
	})
	if err != nil {
		return err
	}
	version, err := bed.Client.Discovery().ServerVersion()
	if err != nil {
		return err
	}
	rows := [][]string{{"Admission", "Writes", "p50 ms", "p99 ms", "p50 ÷ no webhook"}}
	for _, l := range lanes {
		writes, _ := l.turns.totals()
		rows = append(rows, []string{
			l.title, strconv.Itoa(writes), fixed(l.turns.median(turn.p50Millis), 2), fixed(l.turns.median(turn.p99Millis), 2),
			fixed(l.turns.ratio(lanes[0].turns, turn.p50Millis), 2),
		})
	}
	out.text("## Through a real API server")
	out.text("kube-apiserver %s.%s and etcd; one CREATE at a time, stored. The built-in policy strips last-applied and adds class and TLS, but validates nothing.",
		version.Major, version.Minor)
	out.table(rows)
	return nil
}

// open returns once the lane's admission is in force.
func (l *lane) open(ctx context.Context, bed *testbed.Bed) error {
	if err := furnish(ctx, bed, l.namespace); err != nil {
		return err
	}
	client, err := kubernetes.NewForConfig(bed.Config)
	if err != nil {
		return err
	}
	l.client = client.NetworkingV1().RESTClient()
	return testbed.Eventually(func() error {
		if ctx.Err() != nil {
			return nil //nolint:nilerr // ends the polling; the first turn reports it
		}
		_, err := l.create(ctx)
		return err
	})
}

// load deletes what it created, so that every turn meets the same cluster.
func (l *lane) load(ctx context.Context, length time.Duration) (turn, error) {
	var latencies []time.Duration
	for began := time.Now(); len(latencies) == 0 || time.Since(began) < length; {
		took, err := l.create(ctx)
		if err != nil {
			return turn{}, err
		}
		latencies = append(latencies, took)
	}
	return turnOf(latencies), l.client.Delete().Namespace(l.namespace).Resource("ingresses").Do(ctx).Error()
}

// create stores one new Ingress, and checks that this lane's admission, and no other, shaped it.
func (l *lane) create(ctx context.Context) (time.Duration, error) {
	l.created++
	sent, err := scenario{edit: func(ingress *networkingv1.Ingress) {
		ingress.Namespace, ingress.ManagedFields = l.namespace, nil
		rename(ingress, fmt.Sprint("shop-", l.created))
	}}.ingress()
	if err != nil {
		return 0, err
	}
	request := l.client.Post().Namespace(l.namespace).Resource("ingresses").Param("fieldManager", "kubectl-client-side-apply").Timeout(callTimeout).Body(sent)
	began := time.Now()
	result := request.Do(ctx)
	took := time.Since(began)

	var got networkingv1.Ingress
	if err := result.Into(&got); err != nil {
		return 0, fmt.Errorf("%s: %w", l.title, err)
	}
	if warnings := result.Warnings(); len(warnings) > 0 {
		return 0, fmt.Errorf("%s: unexpected warning: %s", l.title, warnings[0].Text)
	}
	if _, recorded := got.Annotations[v1alpha1.AnnotationInjected]; recorded != (l.namespace == namespaceUsher) {
		return 0, fmt.Errorf("%s: Usher's record is present: %t", l.title, recorded)
	}
	want := sent
	if l.namespace != namespacePlain {
		want = withPolicy(sent)
	}
	got.TypeMeta = sent.TypeMeta
	got.ObjectMeta = metav1.ObjectMeta{Name: got.Name, Namespace: got.Namespace, Labels: got.Labels, Annotations: got.Annotations}
	if err := checkSame(want, &got); err != nil {
		return 0, fmt.Errorf("%s: %w", l.title, err)
	}
	return took, nil
}
