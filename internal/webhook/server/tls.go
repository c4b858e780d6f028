package server

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/cert"
)

// setUpTLS loads the serving certificate and the clients' CA. controller-runtime's
// server and its watcher would link all of Kubernetes' types, which take 13 MiB of memory.
func (s *server) setUpTLS() (*servingCertificate, *tls.Config, error) {
	certificate := &servingCertificate{folder: s.CertDir, expiry: s.metrics.CertificateExpiry}
	if err := certificate.reload(); err != nil {
		return nil, nil, fmt.Errorf("loading tls.crt and tls.key from --cert-dir %s: %w", s.CertDir, err)
	}
	config := &tls.Config{
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return certificate.pair.Load(), nil },
		MinVersion:     tls.VersionTLS12,
		// What the API server speaks to a Service anyway, and free of HTTP/2's stream floods.
		NextProtos: []string{"http/1.1"},
	}
	if s.ClientCAFile != "" {
		clients := &clientVerifier{file: s.ClientCAFile, name: s.ClientName}
		if err := clients.reload(); err != nil {
			return nil, nil, fmt.Errorf("loading --client-ca-file: %w", err)
		}
		config.ClientAuth, config.VerifyConnection = tls.RequireAnyClientCert, clients.verify
	}
	return certificate, config, nil
}

type servingCertificate struct {
	folder string
	expiry prometheus.Gauge
	pair   atomic.Pointer[tls.Certificate]
}

func (c *servingCertificate) reload() error {
	pair, err := tls.LoadX509KeyPair(filepath.Join(c.folder, "tls.crt"), filepath.Join(c.folder, "tls.key"))
	if err == nil {
		c.pair.Store(&pair)
		c.expiry.Set(float64(pair.Leaf.NotAfter.Unix()))
	}
	return err
}

// follow reads the files each second until ctx ends.
func (c *servingCertificate) follow(ctx context.Context, log *zap.Logger) {
	wait.Until(func() {
		if err := c.reload(); err != nil {
			log.Warn("keeping the last good certificate", zap.Error(err))
		}
	}, time.Second, ctx.Done())
}

// clientVerifier checks the API server's certificate. The check of crypto/tls takes one CA for ever, and any name.
type clientVerifier struct {
	file, name string
	roots      atomic.Pointer[x509.CertPool]
}

func (v *clientVerifier) reload() error {
	roots, err := cert.NewPool(v.file)
	if err == nil {
		v.roots.Store(roots)
	}
	return err
}

func (v *clientVerifier) verify(state tls.ConnectionState) error {
	if len(state.PeerCertificates) == 0 {
		return errors.New("the client sent no certificate")
	}
	_ = v.reload() // the last good CA outlasts a half-written file
	leaf, intermediates := state.PeerCertificates[0], x509.NewCertPool()
	for _, intermediate := range state.PeerCertificates[1:] {
		intermediates.AddCert(intermediate)
	}
	_, err := leaf.Verify(x509.VerifyOptions{Roots: v.roots.Load(), Intermediates: intermediates, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
	if err == nil && v.name != "" && leaf.Subject.CommonName != v.name {
		return fmt.Errorf("the client certificate is for %q, not for %q", leaf.Subject.CommonName, v.name)
	}
	return err
}
