package kube

import (
	"strings"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
)

// Kind describes a resource and how to read it. Kinds are compared by pointer.
type Kind struct {
	Group   string
	Version string // for a custom kind, the one to use while the CRD is not known
	Name    string
	Plural  string

	ClusterScoped bool
	// Custom kinds come from a CRD, which may be absent.
	Custom bool
	// Read reduces an object's JSON to its Item.
	Read func(object []byte) (Item, error)
}

// The kinds that Usher reads, apart from policies and the operators' resources.
var (
	Services = &Kind{Version: "v1", Name: "Service", Plural: "services", Read: readService}

	Namespaces = &Kind{Version: "v1", Name: "Namespace", Plural: "namespaces", ClusterScoped: true, Read: readNamespace}

	Ingresses = &Kind{Group: "networking.k8s.io", Version: "v1", Name: "Ingress", Plural: "ingresses", Read: readSummary}

	IngressClasses = &Kind{
		Group: "networking.k8s.io", Version: "v1", Name: "IngressClass", Plural: "ingressclasses",
		ClusterScoped: true, Read: readClass,
	}

	Deployments = &Kind{Group: "apps", Version: "v1", Name: "Deployment", Plural: "deployments", Read: readHeader}

	Issuers = &Kind{
		Group: cmapi.SchemeGroupVersion.Group, Version: "v1", Name: cmapi.IssuerKind, Plural: "issuers",
		Custom: true, Read: readHeader,
	}

	ClusterIssuers = &Kind{
		Group: cmapi.SchemeGroupVersion.Group, Version: "v1", Name: cmapi.ClusterIssuerKind, Plural: "clusterissuers",
		ClusterScoped: true, Custom: true, Read: readHeader,
	}

	Definitions = &Kind{
		Group: "apiextensions.k8s.io", Version: "v1", Name: "CustomResourceDefinition",
		Plural: "customresourcedefinitions", ClusterScoped: true, Read: readDefinition,
	}
)

// APIVersion is "group/version", or the version alone in the core group.
func (k *Kind) APIVersion() string {
	if k.Group == "" {
		return k.Version
	}
	return k.Group + "/" + k.Version
}

// DefinitionName is the name of a custom kind's CRD.
func (k *Kind) DefinitionName() string { return k.Plural + "." + k.Group }

// Is reports whether an apiVersion and kind, as in a manifest or an owner
// reference, mean this kind in any version.
func (k *Kind) Is(apiVersion, kind string) bool {
	return kind == k.Name && GroupOf(apiVersion) == k.Group
}

// GroupOf returns the group of an apiVersion.
func GroupOf(apiVersion string) string {
	if group, _, ok := strings.Cut(apiVersion, "/"); ok {
		return group
	}
	return ""
}

// Read is Kind.Read for a known item type. It returns nil for no object.
func Read[T Item](kind *Kind, object []byte) (T, error) {
	var typed T
	if len(object) == 0 {
		return typed, nil
	}
	item, err := kind.Read(object)
	typed, _ = item.(T)
	return typed, err
}
