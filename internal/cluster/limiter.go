package cluster

import (
	"context"
	"fmt"
	"sync"
)

// One namespace gets this many live reads at once, and this many in all,
// waiting ones included. The rest of the server's capacity stays with the others.
const (
	namespaceReads   = 8
	namespaceBacklog = 64
)

type limiter struct {
	mu     sync.Mutex
	queues map[string]*queue
}

type queue struct {
	slots chan struct{}
	users int
}

func newLimiter() *limiter { return &limiter{queues: map[string]*queue{}} }

func (l *limiter) acquire(ctx context.Context, namespace string) (release func(), err error) {
	q := l.join(namespace)
	if q == nil {
		return nil, fmt.Errorf("%w for this namespace at once (%d)", errLimited, namespaceBacklog)
	}
	select {
	case q.slots <- struct{}{}:
		return func() {
			<-q.slots
			l.leave(namespace, q)
		}, nil
	case <-ctx.Done():
		l.leave(namespace, q)
		return nil, ctx.Err()
	}
}

func (l *limiter) join(namespace string) *queue {
	l.mu.Lock()
	defer l.mu.Unlock()
	q := l.queues[namespace]
	if q == nil {
		q = &queue{slots: make(chan struct{}, namespaceReads)}
		l.queues[namespace] = q
	}
	if q.users == namespaceBacklog {
		return nil
	}
	q.users++
	return q
}

func (l *limiter) leave(namespace string, q *queue) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if q.users--; q.users == 0 {
		delete(l.queues, namespace)
	}
}
