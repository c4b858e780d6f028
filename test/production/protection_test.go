package production

import (
	"fmt"
	"testing"

	"ingress-usher.io/usher/certs"
)

func TestPlainHTTPNeedsNoClientCertificateOnTraefik(t *testing.T) {
	usher, err := bed.Build("cmd/usher")
	must(t, err)
	run := fleetRun{oracle: startOracle(t), usher: usher}
	authority, err := certs.NewAuthority()
	must(t, err)
	apply(t, fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: clients, namespace: oracle},
  stringData: {ca.crt: %q}}`, authority.PEM))
	t.Cleanup(func() { kubectl(t, "delete", "secret", "clients", "--namespace", oracleNamespace) })
	const asks = byNginx + `auth-tls-secret: oracle/clients`
	run.write(`{ingress: open, class: compatible, routes: [open.test/ web:80], annotations: {` + asks + `}}`)
	run.write(`{ingress: closed, class: compatible, routes: [closed.test/ web:80], annotations: {` + asks + `, ` +
		byNginx + `force-ssl-redirect: "true"}}`)

	run.answers(run.web, "open.test", "web")
	run.answers(run.web, "closed.test", "308")
	for url, want := range map[string]string{
		"http://open.test": "backend 0", "https://open.test": "backend 1",
		"http://closed.test": "redirect 1", "https://closed.test": "backend 1",
	} {
		got := run.traceCluster("IngressClass/compatible", url)
		if fmt.Sprint(got.Outcome, " ", len(got.Protection)) != want {
			t.Errorf("trace says %+v of %s, want the outcome and number of safeguards %q", got, url, want)
		}
	}
}
