// Command floor is the least that a webhook in Go can cost: net/http over TLS
// with a handler that drains the body and decides nothing. Below /limit/ it
// gives answers that a real API server accepts.
package main

import (
	"crypto/tls"
	"flag"
	"io"
	"log"
	"net"
	"net/http"
	"path/filepath"
)

func main() {
	host := flag.String("host", "127.0.0.1", "address to serve on")
	port := flag.String("port", "9443", "port to serve on")
	certDir := flag.String("cert-dir", "", "folder with tls.crt and tls.key")
	flag.Parse()

	mux := http.NewServeMux()
	mux.HandleFunc("/", drain)
	mux.HandleFunc("/limit/create", allow(createPatch))
	mux.HandleFunc("/limit/update", allow(updatePatch))
	mux.HandleFunc("/limit/none", allow(""))
	server := &http.Server{
		Addr:      net.JoinHostPort(*host, *port),
		TLSConfig: &tls.Config{NextProtos: []string{"http/1.1"}},
		Handler:   mux,
	}
	log.Fatal(server.ListenAndServeTLS(filepath.Join(*certDir, "tls.crt"), filepath.Join(*certDir, "tls.key")))
}

func drain(w http.ResponseWriter, r *http.Request) {
	if _, err := io.Copy(io.Discard, r.Body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, "{}") // the driver notices a lost answer
}
