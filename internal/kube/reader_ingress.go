package kube

import (
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"
)

func (r *Reader) ingress(into *Ingress) {
	r.Members(func(key []byte) {
		switch string(key) {
		case "metadata":
			r.objectMeta(&into.ObjectMeta)
		case "spec":
			r.ingressSpec(&into.Spec)
		default:
			r.Skip()
		}
	})
}

func (r *Reader) objectMeta(into *ObjectMeta) {
	r.Members(func(key []byte) {
		switch string(key) {
		case "name":
			into.Name = r.Text()
		case "generateName":
			into.GenerateName = r.Text()
		case "namespace":
			into.Namespace = r.Text()
		case "uid":
			into.UID = types.UID(r.Text())
		case "creationTimestamp":
			into.Created = r.Text()
		case "deletionTimestamp":
			into.DeletionTimestamp = r.Text()
		case "labels":
			into.Labels = r.TextMap()
		case "annotations":
			into.Annotations = r.TextMap()
		case "finalizers":
			into.Finalizers = r.Texts()
		case "ownerReferences":
			DecodeNext(r, &into.OwnerReferences)
		case "managedFields":
			into.ManagedFields = ReadList(r, (*Reader).fieldManager)
		default:
			r.Skip()
		}
	})
}

func (r *Reader) fieldManager(into *FieldManager) {
	r.Members(func(key []byte) {
		switch string(key) {
		case "manager":
			into.Manager = r.Text()
		case "operation":
			into.Operation = r.Text()
		case "subresource":
			into.Subresource = r.Text()
		case "fieldsV1":
			into.Fields = r.Raw()
		default:
			r.Skip()
		}
	})
}

func (r *Reader) ingressSpec(into *networkingv1.IngressSpec) {
	r.Members(func(key []byte) {
		switch string(key) {
		case "ingressClassName":
			if !r.Null() {
				into.IngressClassName = new(r.Text())
			}
		case "defaultBackend":
			DecodeNext(r, &into.DefaultBackend)
		case "tls":
			into.TLS = ReadList(r, (*Reader).tls)
		case "rules":
			into.Rules = ReadList(r, (*Reader).rule)
		default:
			r.Skip()
		}
	})
}

func (r *Reader) tls(into *networkingv1.IngressTLS) {
	r.Members(func(key []byte) {
		switch string(key) {
		case "hosts":
			into.Hosts = r.Texts()
		case "secretName":
			into.SecretName = r.Text()
		default:
			r.Skip()
		}
	})
}

func (r *Reader) rule(into *networkingv1.IngressRule) {
	r.Members(func(key []byte) {
		switch string(key) {
		case "host":
			into.Host = r.Text()
		case "http":
			into.HTTP = ReadOptional(r, readHTTP)
		default:
			r.Skip()
		}
	})
}

func readHTTP(into *networkingv1.HTTPIngressRuleValue, r *Reader, key []byte) {
	if string(key) == "paths" {
		into.Paths = ReadList(r, (*Reader).httpPath)
	} else {
		r.Skip()
	}
}

func (r *Reader) httpPath(into *networkingv1.HTTPIngressPath) {
	r.Members(func(key []byte) {
		switch string(key) {
		case "path":
			into.Path = r.Text()
		case "pathType":
			if !r.Null() {
				into.PathType = new(networkingv1.PathType(r.Text()))
			}
		case "backend":
			r.backend(&into.Backend)
		default:
			r.Skip()
		}
	})
}

func (r *Reader) backend(into *networkingv1.IngressBackend) {
	r.Members(func(key []byte) {
		switch string(key) {
		case "service":
			into.Service = ReadOptional(r, readBackendService)
		case "resource":
			DecodeNext(r, &into.Resource)
		default:
			r.Skip()
		}
	})
}

func readBackendService(into *networkingv1.IngressServiceBackend, r *Reader, key []byte) {
	switch string(key) {
	case "name":
		into.Name = r.Text()
	case "port":
		r.port(&into.Port)
	default:
		r.Skip()
	}
}

func (r *Reader) port(into *BackendPort) {
	r.Members(func(key []byte) {
		switch string(key) {
		case "name":
			into.Name = r.Text()
		case "number":
			into.Number = r.Int32()
		default:
			r.Skip()
		}
	})
}
