package testbed

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
	"time"
)

// patience bounds every wait. It is long because tests share small machines.
const patience = 90 * time.Second

// Eventually calls check until it returns nil. After 90 seconds it returns the last error.
func Eventually(check func() error) error {
	deadline := time.Now().Add(patience)
	for {
		err := check()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
}

var handedOut sync.Map

// FreeAddress returns an unused loopback address. Its port lies below the kernel's
// ephemeral range, so that no outgoing connection takes it while its server restarts.
func FreeAddress() (string, error) {
	for range 100 {
		address := fmt.Sprintf("127.0.0.1:%d", 12000+rand.IntN(20000))
		if _, taken := handedOut.LoadOrStore(address, true); taken {
			continue
		}
		if listener, err := net.Listen("tcp", address); err == nil {
			return address, listener.Close()
		}
	}
	return "", errors.New("found no free port on 127.0.0.1")
}
