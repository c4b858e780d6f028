package main

import (
	"context"
	_ "embed"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ingress-usher.io/usher/test/bench/stub"
	"ingress-usher.io/usher/test/testbed"
)

//go:embed apiserver.yaml
var builtInPolicy string

// The namespaces of the real cluster, each of which selects one way of admission.
const (
	namespacePlain   = "no-webhook"
	namespaceUsher   = "usher"
	namespaceBuiltIn = "built-in"
)

func startPlane() (*testbed.Bed, error) {
	return testbed.Start(testbed.Options{NoWebhook: true, APIServerFlags: map[string]string{
		"feature-gates":  "MutatingAdmissionPolicy=true",
		"runtime-config": "admissionregistration.k8s.io/v1beta1=true",
	}})
}

// install starts Usher itself, where Bed.Install would not give it the rig's environment.
func (r *rig) install(ctx context.Context, bed *testbed.Bed) error {
	if err := bed.Kubectl("", "apply", "-f", testbed.Path("deploy/install.yaml")).Err(); err != nil {
		return err
	}
	replica, err := bed.NewWebhook()
	if err != nil {
		return err
	}
	s := &server{program: usher}
	if err := r.launch(ctx, s, replica.Kubeconfig); err != nil {
		return err
	}
	if err := bed.Route(s.address, r.bed.Authority.PEM); err != nil {
		return err
	}
	if err := bed.WaitEnforced(); err != nil {
		return err
	}
	for kind, hook := range map[string]string{"mutatingwebhookconfiguration": "mutate", "validatingwebhookconfiguration": "validate"} {
		patch := fmt.Sprintf(`{"webhooks":[{"name":"%s.ingress-usher.io","namespaceSelector":{"matchLabels":{%q:%q}}}]}`, hook, corev1.LabelMetadataName, namespaceUsher)
		if err := bed.Kubectl("", "patch", kind, testbed.Name, "--patch", patch).Err(); err != nil {
			return err
		}
	}
	for _, manifest := range []string{stub.IngressClass + stub.ClusterIssuer + stub.Policy, builtInPolicy} {
		if err := bed.Kubectl(manifest, "apply", "-f", "-").Err(); err != nil {
			return err
		}
	}
	return nil
}

// furnish creates a namespace with the Services that the recorded Ingress names.
func furnish(ctx context.Context, bed *testbed.Bed, namespace string) error {
	core := bed.Client.CoreV1()
	if _, err := core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, metav1.CreateOptions{}); err != nil {
		return err
	}
	for i := 1; i <= 3; i++ {
		service := &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Name: stub.ServiceName(i)},
			Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Name: "http", Port: 80}}},
		}
		if _, err := core.Services(namespace).Create(ctx, service, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	return nil
}
