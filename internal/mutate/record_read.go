package mutate

import (
	cmmeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/kube"
)

// read takes token by token the parts that most records have.
func (r *record) read(in *kube.Reader) {
	in.Members(func(key []byte) {
		switch string(key) {
		case "v":
			r.Version = in.Int32()
		case "for":
			r.For = in.Text()
		case "class":
			r.Class = kube.ReadOptional(in, (*classRecord).read)
		case "tls":
			r.TLS = kube.ReadOptional(in, (*tlsRecord).read)
		case "applied":
			r.Applied = kube.ReadOptional(in, (*appliedKeys).read)
		case "annotations":
			r.Annotations = in.TextMap()
		case "labels":
			r.Labels = in.TextMap()
		case "canary":
			r.Canary = in.TextMap()
		case "fields":
			r.Fields = in.TextMap()
		case "pairs":
			r.Pairs = in.TextMap()
		case "owner":
			kube.DecodeNext(in, &r.Owner)
		case "parent":
			kube.DecodeNext(in, &r.Parent)
		default:
			in.Skip()
		}
	})
}

func (c *classRecord) read(in *kube.Reader, key []byte) {
	switch string(key) {
	case "name":
		c.Name = in.Text()
	case "as":
		c.As = v1alpha1.ClassForm(in.Text())
	case "overridden":
		c.Overridden = in.Bool()
	default:
		in.Skip()
	}
}

func (t *tlsRecord) read(in *kube.Reader, key []byte) {
	switch string(key) {
	case "issuerRef":
		t.IssuerRef = kube.ReadOptional(in, readIssuer)
	case "secretName":
		t.SecretName = in.Text()
	case "redirect":
		if !in.Null() {
			t.Redirect = new(in.Bool())
		}
	case "base":
		t.Base = in.Text()
	case "sum":
		t.Sum = in.Text()
	case "annotations":
		t.Annotations = in.TextMap()
	default:
		in.Skip()
	}
}

func readIssuer(issuer *cmmeta.IssuerReference, in *kube.Reader, key []byte) {
	switch string(key) {
	case "name":
		issuer.Name = in.Text()
	case "kind":
		issuer.Kind = in.Text()
	case "group":
		issuer.Group = in.Text()
	default:
		in.Skip()
	}
}

func (a *appliedKeys) read(in *kube.Reader, key []byte) {
	switch string(key) {
	case "fields":
		a.Fields = in.Texts()
	case "annotations":
		a.Annotations = in.Texts()
	case "labels":
		a.Labels = in.Texts()
	case "finalizers":
		a.Finalizers = in.Texts()
	case "owners":
		a.Owners = in.Texts()
	default:
		in.Skip()
	}
}
