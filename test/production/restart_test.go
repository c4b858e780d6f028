package production

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"ingress-usher.io/usher/test/testbed"
)

func TestRollingRestartFailsNoWrite(t *testing.T) {
	const delay = "--shutdown-delay=2s"
	replicas := []*testbed.Webhook{newReplica(t), newReplica(t)}
	for _, replica := range replicas {
		must(t, replica.Start(delay))
	}
	route(t, startBalancer(t, replicas...))
	writes := newTenant(t).writeSteadily()

	for range 2 {
		for _, replica := range replicas {
			writes.advance()
			must(t, replica.Restart(delay))
		}
	}
	writes.advance()
	writes.stop()
	// While the second replica was away for the last time, the first had to take over.
	if metric(t, replicas[0], "usher_decisions_total") == 0 {
		t.Error("the restarted replica got no request")
	}
}

// The API server keeps a connection that it has opened and not needed. Were that still open
// once the replica has stopped serving, a write that picked it would get no answer.
func TestAnUnusedConnectionEndsWithTheShutdownDelay(t *testing.T) {
	replica := newReplica(t)
	must(t, replica.Start("--shutdown-delay=0s"))
	unused, err := tls.Dial("tcp", replica.Address, trusting(replica.CA, serviceName))
	must(t, err)
	defer unused.Close()

	var stopping errgroup.Group
	stopping.Go(replica.Stop)
	defer func() { must(t, stopping.Wait()) }()
	awaitNoListener(t, replica)

	must(t, unused.SetReadDeadline(time.Now().Add(time.Second)))
	_, err = unused.Read(make([]byte, 1))
	if err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("the connection is still open: %v", err)
	}
}

func awaitNoListener(t *testing.T, replica *testbed.Webhook) {
	t.Helper()
	eventually(t, func() error {
		if connection, err := net.Dial("tcp", replica.Address); err == nil {
			connection.Close()
			return errors.New("still listening after the shutdown delay")
		}
		return nil
	})
}

func TestSIGTERMDrainsAndExitsZero(t *testing.T) {
	tenant := newTenant(t)
	replica := newReplica(t)
	link := interpose(t, replica)
	must(t, replica.Start("--shutdown-delay=2s"))

	release := link.hang()
	var inFlight, stopping errgroup.Group
	inFlight.Go(func() error {
		verdict, err := review(replica, tenant.ingressTo("absent"))
		if err == nil && (verdict.Allowed || !strings.Contains(verdict.Result.Message, "[backend-service-missing]")) {
			return fmt.Errorf("the request in flight lost its live read: %v", verdict)
		}
		return err
	})
	select {
	case <-link.held:
	case <-time.After(time.Minute):
		t.Fatal("the request made no live read")
	}

	stopping.Go(replica.Stop)
	defer func() { must(t, stopping.Wait()) }()
	eventually(t, func() error {
		if replica.Ready() == nil {
			return errors.New("still ready after SIGTERM")
		}
		return nil
	})
	if verdict, err := review(replica, tenant.ingressTo("web")); err != nil || !verdict.Allowed {
		t.Errorf("during the shutdown delay a new request got %v, %v", verdict, err)
	}
	if _, err := testbed.Get("http://" + replica.HealthAddress + "/healthz"); err != nil {
		t.Errorf("during the shutdown delay the liveness probe fails: %v", err)
	}

	awaitNoListener(t, replica)
	release()
	must(t, inFlight.Wait())
}
