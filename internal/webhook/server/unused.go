package server

import (
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"time"
)

// unusedFor is longer than net/http's shutdown leaves a new connection open.
const unusedFor = 10 * time.Second

// unusedConnections are the new ones that have carried no request yet. The API server has such
// a connection when it opens one for a write, and an older one comes free first.
//
// At shutdown, net/http closes idle connections at once. But it leaves an unused one open for
// some seconds, and drops a request that then comes on it. So Usher closes those itself.
type unusedConnections struct {
	// byAddress leads from a client's address to its net.Conn.
	byAddress sync.Map
}

// follow is a TLS option. controller-runtime's server has no other hook that sees a connection.
func (u *unusedConnections) follow(config *tls.Config) {
	config.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		connection := hello.Conn
		address := connection.RemoteAddr().String()
		u.byAddress.Store(address, connection)
		time.AfterFunc(unusedFor, func() { u.byAddress.CompareAndDelete(address, connection) })
		return nil, nil
	}
}

// noteUse takes a request's connection off the list.
func (u *unusedConnections) noteUse(r *http.Request) { u.byAddress.Delete(r.RemoteAddr) }

func (u *unusedConnections) closeAll() {
	for _, connection := range u.byAddress.Range {
		_ = connection.(net.Conn).Close() // the client may have closed it already
	}
}
