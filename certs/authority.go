// Package certs makes throwaway certificates for development and tests. In a
// cluster, cert-manager issues them from issuer-chain.yaml.
package certs

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const lifetime = 30 * 24 * time.Hour

// Authority is a certificate authority whose key exists only in memory.
type Authority struct {
	// PEM is the authority's certificate, as a caBundle holds it.
	PEM []byte

	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

// Pair is a certificate and its key, in PEM.
type Pair struct {
	Certificate, Key []byte
}

// NewAuthority makes a self-signed authority.
func NewAuthority() (*Authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	certificate, err := certutil.NewSelfSignedCACert(certutil.Config{CommonName: "ingress-usher-development"}, key)
	if err != nil {
		return nil, err
	}
	encoded, err := certutil.EncodeCertificates(certificate)
	return &Authority{PEM: encoded, certificate: certificate, key: key}, err
}

// Server issues a serving certificate for the loopback address and the given DNS names.
func (a *Authority) Server(names ...string) (Pair, error) {
	return a.issue(&x509.Certificate{
		DNSNames:    append([]string{"localhost"}, names...),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	})
}

// Client issues a client certificate.
func (a *Authority) Client(commonName string) (Pair, error) {
	return a.issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: commonName},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
}

func (a *Authority) issue(template *x509.Certificate) (Pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Pair{}, err
	}
	template.KeyUsage = x509.KeyUsageDigitalSignature
	template.NotBefore = time.Now().Add(-time.Minute)
	template.NotAfter = time.Now().Add(lifetime)
	der, err := x509.CreateCertificate(rand.Reader, template, a.certificate, key.Public(), a.key)
	if err != nil {
		return Pair{}, err
	}
	certificate, certificateErr := certutil.EncodeCertificates(&x509.Certificate{Raw: der})
	encodedKey, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	return Pair{Certificate: certificate, Key: encodedKey}, errors.Join(certificateErr, keyErr)
}

// Write stores the pair in dir as tls.crt and tls.key, the layout of --cert-dir.
func (p Pair) Write(dir string) error {
	return errors.Join(
		os.MkdirAll(dir, 0o700),
		os.WriteFile(filepath.Join(dir, "tls.crt"), p.Certificate, 0o600),
		os.WriteFile(filepath.Join(dir, "tls.key"), p.Key, 0o600),
	)
}
