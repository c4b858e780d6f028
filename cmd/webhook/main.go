// Command webhook is Ingress Usher's admission server.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/go-logr/zapr"
	"go.uber.org/zap"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	ctrlzap "sigs.k8s.io/controller-runtime/pkg/log/zap"

	"ingress-usher.io/usher/internal/version"
	"ingress-usher.io/usher/internal/webhook/server"
)

// gcPercent trades some memory for a fifth fewer collections. With a higher one, a replica under
// load outgrows the chart's request. GOMEMLIMIT still holds.
const gcPercent = 125

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "webhook:", err)
		os.Exit(1)
	}
}

func run() error {
	var options server.Options
	var logOptions ctrlzap.Options
	flags := flag.NewFlagSet("webhook", flag.ExitOnError)
	options.BindFlags(flags)
	logOptions.BindFlags(flags)
	showVersion := flags.Bool("version", false, "print the version and exit")
	if err := flags.Parse(os.Args[1:]); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q; see --help", flags.Arg(0))
	}
	release, commit := version.Get()
	if *showVersion {
		fmt.Printf("webhook %s (commit %s)\n", release, commit)
		return nil
	}

	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	log := ctrlzap.NewRaw(ctrlzap.UseFlagOptions(&logOptions))
	ctrllog.SetLogger(zapr.NewLogger(log))
	klog.SetLogger(zapr.NewLogger(log))
	defer zap.RedirectStdLog(log)()
	log.Info("starting", zap.String("version", release), zap.String("commit", commit))

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	return server.Run(ctx, options, log)
}
