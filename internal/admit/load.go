package admit

import (
	"fmt"
	"sync/atomic"
)

// maxBytesInFlight bounds the bodies that are held at once.
const maxBytesInFlight = 64 << 20

// load counts the work under way. Past a limit a request fails at once: queued,
// it would only run into the API server's timeout.
type load struct {
	requests, bytes atomic.Int64
}

// enter counts a request even when it refuses it, so leave is always due.
func (l *load) enter(size, maxRequests int64) error {
	requests, bytes := l.requests.Add(1), l.bytes.Add(size)
	switch {
	case requests > maxRequests:
		return fmt.Errorf("overloaded, with more than %d requests at once; try again", maxRequests)
	case bytes > maxBytesInFlight:
		return fmt.Errorf("overloaded, with more than %d MiB of requests at once; try again", maxBytesInFlight>>20)
	default:
		return nil
	}
}

func (l *load) leave(size int64) {
	l.requests.Add(-1)
	l.bytes.Add(-size)
}
