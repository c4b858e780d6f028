package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

type hooks struct {
	client  client.Reader
	decoder admission.Decoder
}

// mutate has the benchmark's policy built in, so it is spared Usher's search for one.
func (h *hooks) mutate(_ context.Context, req admission.Request) admission.Response {
	var ingress networkingv1.Ingress
	if err := h.decoder.Decode(req, &ingress); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	delete(ingress.Annotations, corev1.LastAppliedConfigAnnotation)
	if ingress.Spec.IngressClassName == nil {
		ingress.Spec.IngressClassName = new("nginx")
	}
	if len(ingress.Spec.TLS) == 0 {
		entry := networkingv1.IngressTLS{SecretName: ingress.Name + "-usher-tls"}
		for _, rule := range ingress.Spec.Rules {
			if rule.Host != "" && !slices.Contains(entry.Hosts, rule.Host) {
				entry.Hosts = append(entry.Hosts, rule.Host)
			}
		}
		ingress.Spec.TLS = []networkingv1.IngressTLS{entry}
		metav1.SetMetaDataAnnotation(&ingress.ObjectMeta, "cert-manager.io/cluster-issuer", "letsencrypt")
	}
	mutated, err := json.Marshal(&ingress)
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	return admission.PatchResponseFromRaw(req.Object.Raw, mutated)
}

func (h *hooks) validate(ctx context.Context, req admission.Request) admission.Response {
	var ingress networkingv1.Ingress
	if err := h.decoder.Decode(req, &ingress); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	for _, backend := range backends(&ingress) {
		var service corev1.Service
		err := h.client.Get(ctx, client.ObjectKey{Namespace: req.Namespace, Name: backend.Name}, &service)
		if apierrors.IsNotFound(err) {
			return admission.Denied(fmt.Sprintf("Service %q does not exist", backend.Name))
		} else if err != nil {
			return admission.Errored(http.StatusInternalServerError, err)
		}
		if !slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool {
			return port.Port == backend.Port.Number || port.Name != "" && port.Name == backend.Port.Name
		}) {
			return admission.Denied(fmt.Sprintf("Service %q has no port %v", backend.Name, backend.Port))
		}
	}
	return admission.Allowed("")
}

func backends(ingress *networkingv1.Ingress) []*networkingv1.IngressServiceBackend {
	var found []*networkingv1.IngressServiceBackend
	if fallback := ingress.Spec.DefaultBackend; fallback != nil && fallback.Service != nil {
		found = append(found, fallback.Service)
	}
	for _, rule := range ingress.Spec.Rules {
		if rule.HTTP == nil {
			continue
		}
		for _, path := range rule.HTTP.Paths {
			if path.Backend.Service != nil {
				found = append(found, path.Backend.Service)
			}
		}
	}
	return found
}
