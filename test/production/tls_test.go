package production

import (
	"crypto/tls"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ingress-usher.io/usher/certs"
)

func keyPair(t *testing.T, pair certs.Pair) tls.Certificate {
	t.Helper()
	parsed, err := tls.X509KeyPair(pair.Certificate, pair.Key)
	must(t, err)
	return parsed
}

func TestHalfWrittenPairKeepsTheLastGoodOne(t *testing.T) {
	replica := serve(t, newReplica(t))
	good, err := servedCertificate(replica, replica.CA)
	must(t, err)
	next, err := bed.Authority.Server(serviceName)
	must(t, err)
	writes := newTenant(t).writeSteadily()
	failedReads := func() int { return strings.Count(replica.Log(), `"error":"tls: `) }

	for _, step := range []struct {
		state, file string
		content     []byte
	}{
		{"a truncated certificate", "tls.crt", next.Certificate[:len(next.Certificate)/2]},
		{"a new certificate beside the old key", "tls.crt", next.Certificate},
		{"an empty key", "tls.key", nil},
	} {
		before := failedReads()
		must(t, os.WriteFile(filepath.Join(replica.CertDir, step.file), step.content, 0o600))
		eventually(t, func() error {
			if failedReads() == before {
				return errors.New("the replica has not read " + step.state)
			}
			return nil
		})
		writes.advance()
		if served, err := servedCertificate(replica, replica.CA); err != nil || !served.Equal(good) {
			t.Fatalf("with %s, the last good certificate is not served (%v)", step.state, err)
		}
		must(t, replica.Ready())
	}

	must(t, next.Write(replica.CertDir))
	waitUntilServed(t, replica, replica.CA, keyPair(t, next))
	writes.stop()
}

func TestOnlyTheAPIServerIsAnswered(t *testing.T) {
	caFile := filepath.Join(t.TempDir(), "ca.crt")
	must(t, os.WriteFile(caFile, clientAuthority.PEM, 0o600))
	replica := serve(t, newReplica(t), "--client-ca-file", caFile, "--client-name", apiServerName)
	tenant := newTenant(t)
	must(t, tenant.admitted("web"))

	other, err := certs.NewAuthority()
	must(t, err)
	callAs := func(authority *certs.Authority, name string) error {
		pair, err := authority.Client(name)
		must(t, err)
		_, err = review(replica, tenant.ingressTo("web"), keyPair(t, pair))
		return err
	}
	must(t, callAs(clientAuthority, apiServerName))
	if _, err := review(replica, tenant.ingressTo("web")); err == nil {
		t.Error("a client without a certificate is answered")
	}
	if callAs(clientAuthority, "someone-else") == nil {
		t.Error("a client of another name is answered")
	}
	if callAs(other, apiServerName) == nil {
		t.Error("a client of another CA is answered")
	}

	must(t, os.WriteFile(caFile, other.PEM, 0o600))
	eventually(t, func() error { return callAs(other, apiServerName) })
	if callAs(clientAuthority, apiServerName) == nil {
		t.Error("a client of the replaced CA is still answered")
	}
}
