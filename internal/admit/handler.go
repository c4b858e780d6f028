// Package admit answers AdmissionReviews over HTTP.
//
// It stands in for controller-runtime's admission handler, which decodes a body
// three times, ignores the API server's timeout, and turns a panic into a denial
// that even a fail-open hook obeys. Here whatever is not a decision is an HTTP
// error, to which the API server applies the hook's failurePolicy.
package admit

import (
	"bytes"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"ingress-usher.io/usher/internal/engine"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/metrics"
)

const (
	// maxBody holds an old and a new object of the API server's largest size.
	maxBody = 7 << 20
	// defaultTimeout is for a caller that sends none.
	defaultTimeout = 5 * time.Second
	maxTimeout     = 30 * time.Second
	// maxPooled keeps one huge request from pinning its buffer.
	maxPooled = 256 << 10
	// minBuffer holds a usual request, and then its answer.
	minBuffer = 8 << 10
)

// Webhook serves both endpoints. It must not be copied once in use.
type Webhook struct {
	Engine *engine.Engine
	// Lookup returns the lookup for one request.
	Lookup  func(namespace string, deadline time.Time) kube.Lookup
	Metrics *metrics.Metrics
	Log     *zap.Logger
	// MaxInFlight bounds the requests that are served at once.
	MaxInFlight int64

	load    load
	buffers sync.Pool
}

// Mutate returns the handler of /mutate.
func (w *Webhook) Mutate() http.Handler { return w.handler("mutate", w.mutate) }

// Validate returns the handler of /validate.
func (w *Webhook) Validate() http.Handler { return w.handler("validate", w.validate) }

// failure is a request that got no decision.
type failure struct {
	code   int
	result string
	err    error
}

func (w *Webhook) handler(name string, decide decider) http.Handler {
	duration := w.Metrics.Duration.WithLabelValues(name)
	return http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		x := exchange{webhook: w, out: out, in: in, start: time.Now(), kind: "unknown"}
		if failed := x.serve(decide); failed != nil {
			x.result = failed.result
			http.Error(out, "Ingress Usher: "+finding.Plain(failed.err.Error()), failed.code)
		}
		w.Metrics.Decisions.WithLabelValues(name, x.kind, x.result).Inc()
		duration.Observe(time.Since(x.start).Seconds())
	})
}

// exchange is one request and its answer.
type exchange struct {
	webhook *Webhook
	out     http.ResponseWriter
	in      *http.Request
	start   time.Time
	// kind and result are metric labels.
	kind, result string
}

func (x *exchange) serve(decide decider) (failed *failure) {
	w := x.webhook
	defer func() {
		if cause := recover(); cause != nil {
			failed = w.internalError(fmt.Errorf("panic: %v", cause))
		}
	}()
	if failed = checkHeaders(x.in); failed != nil {
		return failed
	}
	size := x.in.ContentLength
	if size < 0 {
		size = maxBody / 8 // the API server always sends a length
	}
	defer w.load.leave(size)
	if err := w.load.enter(size, w.MaxInFlight); err != nil {
		return &failure{http.StatusServiceUnavailable, resultOverloaded, err}
	}

	buffer, _ := w.buffers.Get().(*bytes.Buffer)
	if buffer == nil {
		buffer = &bytes.Buffer{}
	}
	defer func() {
		if buffer.Reset(); buffer.Cap() <= maxPooled {
			w.buffers.Put(buffer)
		}
	}()
	deadline := x.start.Add(timeout(x.in) * 8 / 10)
	if failed = x.read(buffer, deadline); failed != nil {
		return failed
	}
	resp, failed := x.decide(buffer.Bytes(), deadline, decide)
	if failed != nil {
		return failed
	}
	buffer.Reset()
	body, err := resp.encode(buffer.AvailableBuffer())
	if err != nil {
		return w.internalError(err)
	}
	x.out.Header()["Content-Type"] = []string{"application/json"}
	_, _ = x.out.Write(body) // a caller that has gone cannot be told
	return nil
}

func checkHeaders(in *http.Request) *failure {
	if in.Method != http.MethodPost {
		return badRequest(http.StatusMethodNotAllowed, errors.New("send an AdmissionReview with POST"))
	}
	if contentType := in.Header.Get("Content-Type"); contentType != "application/json" {
		if media, _, _ := mime.ParseMediaType(contentType); media != "application/json" {
			return badRequest(http.StatusUnsupportedMediaType, fmt.Errorf("the Content-Type is %s; send application/json", finding.Quote(contentType)))
		}
	}
	if in.ContentLength > maxBody {
		return tooLarge()
	}
	return nil
}

// timeout returns how long the API server will wait.
func timeout(in *http.Request) time.Duration {
	for parameter := range strings.SplitSeq(in.URL.RawQuery, "&") {
		if text, ok := strings.CutPrefix(parameter, "timeout="); ok {
			if parsed, err := time.ParseDuration(text); err == nil && parsed > 0 {
				return min(parsed, maxTimeout)
			}
		}
	}
	return defaultTimeout
}

func (x *exchange) read(buffer *bytes.Buffer, deadline time.Time) *failure {
	// Only a test's recorder has no deadlines. The server resets them for the next request.
	_ = http.NewResponseController(x.out).SetReadDeadline(deadline)
	buffer.Grow(max(int(x.in.ContentLength)+bytes.MinRead, minBuffer))
	_, err := buffer.ReadFrom(http.MaxBytesReader(x.out, x.in.Body, maxBody))
	if err == nil {
		return nil
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge()
	}
	return badRequest(http.StatusBadRequest, fmt.Errorf("the body did not arrive whole: %w", err))
}

func (x *exchange) decide(body []byte, deadline time.Time, decide decider) (*response, *failure) {
	w := x.webhook
	incoming, err := decodeReview(body)
	if err != nil {
		return nil, badRequest(http.StatusBadRequest, err)
	}
	resp := &response{uid: incoming.UID}
	req := incoming.forEngine(w.Engine)
	if req == nil {
		x.result = resultAllowed
		resp.Warnings = unhandled(incoming)
		return resp, nil
	}
	x.kind = req.Kind.Name
	x.result, err = decide(req, w.Lookup(req.Namespace, deadline), resp)
	if _, misshapen := errors.AsType[*kube.ShapeError](err); misshapen || errors.Is(err, engine.ErrNoObject) {
		return nil, badRequest(http.StatusBadRequest, fmt.Errorf("%s cannot be read: %w", subject(req), err))
	}
	if err != nil {
		return nil, w.internalError(err)
	}
	return resp, nil
}

func unhandled(req *request) []string {
	what := string(req.Operation) + " of " + strings.TrimPrefix(req.Kind.Group+"/"+req.Kind.Version, "/") + " " + req.Kind.Kind
	if req.SubResource != "" {
		what += "/" + req.SubResource
	}
	return []string{"Ingress Usher does not handle " + finding.Quote(what) + " and admitted it unchecked"}
}

func badRequest(code int, err error) *failure { return &failure{code, resultBadRequest, err} }

func tooLarge() *failure {
	return badRequest(http.StatusRequestEntityTooLarge, fmt.Errorf("the body is larger than the limit of %d MiB", maxBody>>20))
}

func (w *Webhook) internalError(err error) *failure {
	w.Log.Error("no decision", zap.Error(err))
	return &failure{http.StatusInternalServerError, resultError, fmt.Errorf("internal error, not a fault of the object; try again, and see Usher's log: %w", err)}
}
