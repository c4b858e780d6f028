// Package cluster answers lookups from a Kubernetes API server: from watches
// where it can, and with a bounded live read where it must. It only ever reads.
package cluster

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/version"
)

const pageSize = "1000"

// LoadConfig reads a kubeconfig as kubectl does, and falls back to the pod's
// service account. Both arguments may be empty.
func LoadConfig(kubeconfig, contextName string) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: contextName}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errNoCluster
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	release, _ := version.Get()
	config.UserAgent = "ingress-usher/" + release
	return config, nil
}

var errNoCluster = fmt.Errorf("no cluster is configured; pass --kubeconfig or set %s", clientcmd.RecommendedConfigPathEnvVar)

// Client reads objects as JSON. A list is streamed one object at a time, so
// that memory follows what Usher keeps of the objects and not their full size.
type Client struct {
	http *http.Client
	base *url.URL
}

// Resource is a kind at one version.
type Resource struct {
	Kind *kube.Kind
	// Version overrides the kind's own.
	Version string
	// Name limits a list or a watch to one object.
	Name string
}

// NewClient returns a client with no rate limit of its own.
func NewClient(config *rest.Config) (*Client, error) {
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	base, _, err := rest.DefaultServerUrlFor(config)
	return &Client{http: client, base: base}, err
}

// Get returns an object, or nil when there is none.
func (c *Client) Get(ctx context.Context, resource Resource, namespace, name string) ([]byte, error) {
	// Names come from users' objects. One that no object can have must not steer the request.
	if !kube.IsObjectName(name) || !resource.Kind.ClusterScoped && !kube.IsName(namespace) {
		return nil, nil
	}
	body, err := c.open(ctx, resource, namespace, name, nil)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer closeBody(body)
	return io.ReadAll(body)
}

// List calls each for every object of a namespace, or of all for "". The bytes
// are valid only during the call. It returns the list's resourceVersion.
func (c *Client) List(ctx context.Context, resource Resource, namespace string, each func(object []byte) error) (string, error) {
	if namespace != "" && !kube.IsName(namespace) {
		return "", nil
	}
	query := resource.query()
	query.Set("limit", pageSize)
	for {
		body, err := c.open(ctx, resource, namespace, "", query)
		if err != nil {
			return "", err
		}
		page := struct {
			Metadata metav1.ListMeta `json:"metadata"`
			Items    eachItem        `json:"items"`
		}{Items: eachItem{call: each}}
		err = json.UnmarshalRead(body, &page, kube.JSONOptions)
		closeBody(body)
		if err = cmp.Or(page.Items.err, err); err != nil || page.Metadata.Continue == "" {
			return page.Metadata.ResourceVersion, err
		}
		query.Set("continue", page.Metadata.Continue)
	}
}

// eachItem decodes a JSON array by handing on its elements.
type eachItem struct {
	call func([]byte) error
	err  error
}

func (e *eachItem) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '[' {
		return decoder.SkipValue()
	}
	if _, err := decoder.ReadToken(); err != nil {
		return err
	}
	for decoder.PeekKind() != ']' {
		object, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		if e.err = e.call(object); e.err != nil {
			return e.err
		}
	}
	_, err := decoder.ReadToken()
	return err
}

func (r Resource) query() url.Values {
	query := url.Values{}
	if r.Name != "" {
		query.Set("fieldSelector", "metadata.name="+r.Name)
	}
	return query
}

// open returns the body of a successful GET, or the API server's error.
func (c *Client) open(ctx context.Context, resource Resource, namespace, name string, query url.Values) (io.ReadCloser, error) {
	kind, target := resource.Kind, *c.base
	root, scope := "api", ""
	if kind.Group != "" {
		root = "apis"
	}
	if namespace != "" && !kind.ClusterScoped {
		scope = "namespaces/" + namespace
	}
	target.Path = path.Join("/", target.Path, root, kind.Group, cmp.Or(resource.Version, kind.Version), scope, kind.Plural, name)
	target.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), http.NoBody)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer closeBody(response.Body)
	text, _ := io.ReadAll(io.LimitReader(response.Body, 1<<16)) // the status code says enough without it
	var status metav1.Status
	if kube.Decode(text, &status) == nil && status.Status == metav1.StatusFailure {
		return nil, &apierrors.StatusError{ErrStatus: status}
	}
	return nil, apierrors.NewGenericServerResponse(response.StatusCode, http.MethodGet,
		schema.GroupResource{Group: kind.Group, Resource: kind.Plural}, name, string(text), 0, true)
}

// closeBody drops the error, as nothing was written.
func closeBody(body io.Closer) { _ = body.Close() }
