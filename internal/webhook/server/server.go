// Package server wires the cache, the engine and the HTTP endpoints together,
// and starts and stops them in an order that fails no write.
package server

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/zapr"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"ingress-usher.io/usher/internal/engine"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/lookup/cluster"
	"ingress-usher.io/usher/internal/validate"
	"ingress-usher.io/usher/internal/webhook/admit"
	"ingress-usher.io/usher/internal/webhook/metrics"
)

// idleTimeout is that of the API server's client.
const idleTimeout = 90 * time.Second

type server struct {
	Options
	log     *zap.Logger
	metrics *metrics.Metrics
	cache   *cluster.Cache

	hooks  webhook.Server
	unused unusedConnections

	listening, draining atomic.Bool
}

// Run serves until stop ends. It then turns unready, serves on for the shutdown
// delay while the API server learns of that, and finishes what is in flight.
func Run(stop context.Context, options Options, log *zap.Logger) error {
	if err := options.check(); err != nil {
		return err
	}
	s := &server{Options: options, log: log, metrics: metrics.New()}
	// A series that starts at 1 has no increase, and the first would-be denial is the one to see.
	for _, rule := range validate.Rules() {
		if rule.Role != finding.Notice {
			s.metrics.WouldDeny.WithLabelValues(rule.ID)
		}
	}
	certificate, err := s.watchCertificate()
	if err != nil {
		return err
	}
	tlsOptions, err := s.tlsOptions(certificate)
	if err != nil {
		return err
	}
	rules := s.newEngine()
	client, err := s.newClient()
	if err != nil {
		return err
	}
	s.cache = cluster.NewCache(client, rules.Follow, func(kind, result string) {
		s.metrics.LiveReads.WithLabelValues(kind, result).Inc()
	})
	s.metrics.CountStaleKinds(func() int { return len(s.cache.Stale()) })
	profiles := newProfileFollower(rules, s.cache, client, log)
	s.hooks = webhook.NewServer(webhook.Options{
		Host: s.Host, Port: s.Port, TLSOpts: append(tlsOptions, s.unused.follow), WebhookMux: s.routes(rules),
	})

	// All else outlives the webhook server, whose last requests still need it.
	ctx, stopAll := context.WithCancel(logr.NewContext(context.Background(), zapr.NewLogger(log)))
	defer stopAll()
	group, ctx := errgroup.WithContext(ctx)
	serving, stopServing := context.WithCancel(ctx)
	defer stopServing()
	group.Go(func() error {
		defer stopAll()
		return s.hooks.Start(serving)
	})
	group.Go(func() error {
		s.drain(ctx, stop)
		s.unused.closeAll()
		stopServing()
		return nil
	})
	group.Go(func() error {
		s.cache.Run(ctx)
		return nil
	})
	group.Go(func() error {
		profiles.run(ctx)
		return nil
	})
	group.Go(func() error { return certificate.Start(ctx) })
	group.Go(func() error { return servePlain(ctx, s.HealthAddress, s.probes()) })
	group.Go(func() error {
		mux := http.NewServeMux()
		mux.Handle("/metrics", promhttp.HandlerFor(s.metrics.Registry, promhttp.HandlerOpts{}))
		return servePlain(ctx, s.MetricsAddress, mux)
	})
	return group.Wait()
}

func (s *server) newEngine() *engine.Engine {
	rules := engine.New(s.Operators)
	if s.NoGatewayAPI {
		rules.RemoveGatewayAPI()
	}
	if !s.Traefik {
		rules.RemoveGroups(kube.TraefikGroup, kube.OldTraefikGroup)
	}
	if !s.OpenShift {
		rules.RemoveGroups(kube.OpenShiftRoutes.Group)
	}
	return rules
}

func (s *server) newClient() (*cluster.Client, error) {
	config, err := cluster.LoadConfig(s.Kubeconfig, "")
	if err != nil {
		return nil, err
	}
	config.DisableCompression = true // within a cluster, gzip costs more time than it saves
	return cluster.NewClient(config)
}

func (s *server) routes(rules *engine.Engine) *http.ServeMux {
	hook := &admit.Webhook{
		Engine: rules, Lookup: s.cache.Lookup, Metrics: s.metrics, Log: s.log, MaxInFlight: s.MaxInFlight,
	}
	mux := http.NewServeMux()
	for path, handler := range map[string]http.Handler{"/mutate": hook.Mutate(), "/validate": hook.Validate()} {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			s.unused.noteUse(r)
			if s.draining.Load() {
				// Otherwise the API server keeps this connection until it is closed under a request.
				w.Header().Set("Connection", "close")
			}
			handler.ServeHTTP(w, r)
		})
	}
	return mux
}

// drain returns once stop has ended and the shutdown delay has passed, or when ctx ends.
func (s *server) drain(ctx, stop context.Context) {
	select {
	case <-ctx.Done():
		return
	case <-stop.Done():
	}
	s.draining.Store(true)
	s.log.Info("shutting down", zap.Duration("delay", s.ShutdownDelay))
	select {
	case <-ctx.Done():
	case <-time.After(s.ShutdownDelay):
	}
}

func (s *server) ready(r *http.Request) error {
	if s.draining.Load() {
		return errors.New("shutting down")
	}
	// The checker makes a TLS connection, so it runs only until it has passed once.
	if !s.listening.Load() {
		if err := s.hooks.StartedChecker()(r); err != nil {
			return err
		}
		s.listening.Store(true)
	}
	return s.cache.Ready()
}
