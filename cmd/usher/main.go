// Command usher gives the admission webhook's verdict on files and on a live cluster.
package main

import (
	"context"
	"os"

	"ingress-usher.io/usher/internal/cli"
)

func main() {
	os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
