package server

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/operator"
)

// Options are the server's flags.
type Options struct {
	Kubeconfig     string
	Host           string
	Port           int
	CertDir        string
	ClientCAFile   string
	ClientName     string
	HealthAddress  string
	MetricsAddress string
	ShutdownDelay  time.Duration
	MaxInFlight    int64
	Operators      operator.Set
	NoGatewayAPI   bool
	Traefik        bool
	OpenShift      bool
}

// BindFlags declares the flags and sets their defaults.
func (o *Options) BindFlags(flags *flag.FlagSet) {
	flags.StringVar(&o.Kubeconfig, "kubeconfig", "",
		"kubeconfig `file`; by default $KUBECONFIG, ~/.kube/config or the pod's service account")
	flags.StringVar(&o.Host, "host", "", "`address` to serve the webhooks on; by default all")
	flags.IntVar(&o.Port, "port", 9443, "port to serve the webhooks on")
	flags.StringVar(&o.CertDir, "cert-dir", filepath.Join(os.TempDir(), "k8s-webhook-server", "serving-certs"),
		"`folder` with tls.crt and tls.key, reloaded when they change")
	flags.StringVar(&o.ClientCAFile, "client-ca-file", "", "require a client certificate from a CA in this PEM `file`")
	flags.StringVar(&o.ClientName, "client-name", "", "require this common `name` of the client certificate")
	flags.StringVar(&o.HealthAddress, "health-probe-bind-address", ":8081",
		"`address` of /healthz and /readyz; 0 turns them off")
	flags.StringVar(&o.MetricsAddress, "metrics-bind-address", ":8080", "`address` of /metrics; 0 turns it off")
	flags.DurationVar(&o.ShutdownDelay, "shutdown-delay", 5*time.Second,
		"how long to keep serving, unready, after SIGTERM")
	flags.Int64Var(&o.MaxInFlight, "max-in-flight", 256, "requests served at once; more get HTTP 503")
	flags.BoolVar(&o.NoGatewayAPI, "disable-gateway-api", false, "ignore Gateway API")
	flags.BoolVar(&o.Traefik, "enable-traefik", false,
		"check Traefik's IngressRoutes and IngressRouteTCPs, and read its Middlewares")
	flags.BoolVar(&o.OpenShift, "enable-openshift", false, "check OpenShift's Routes")
	o.Operators = operator.All()
	flags.Func("disable-operators",
		"comma-separated `names` of operators to ignore: "+strings.Join(o.Operators.Names(), ", "),
		func(names string) (err error) {
			o.Operators, err = operator.All().Without(kube.SplitList(names))
			return err
		})
}

func (o *Options) check() error {
	switch {
	case o.Port < 1 || o.Port > 65535:
		return fmt.Errorf("--port is %d; use 1 to 65535", o.Port)
	case o.MaxInFlight < 1:
		return fmt.Errorf("--max-in-flight is %d; use 1 or more", o.MaxInFlight)
	case o.ShutdownDelay < 0:
		return fmt.Errorf("--shutdown-delay is %s; use 0 or more", o.ShutdownDelay)
	case o.ClientName != "" && o.ClientCAFile == "":
		return errors.New("--client-name needs --client-ca-file")
	default:
		return nil
	}
}
