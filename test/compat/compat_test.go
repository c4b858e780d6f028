// Package compat holds Usher to what the last release offered, and to the objects that it stored.
//
// testdata/offered.txt and testdata/stored.json are that release's own output. To
// pin another, copy this folder into its checkout and run the tests with -pin.
package compat

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"testing"

	"ingress-usher.io/usher/test/testbed"
)

var (
	pin = flag.Bool("pin", false, "write testdata from this checkout")
	bed *testbed.Bed
)

func TestMain(m *testing.M) {
	flag.Parse()
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	if bed, err = testbed.Start(testbed.Options{NoWebhook: true}); err != nil {
		return err
	}
	if err = install(); err == nil {
		m.Run()
	}
	return errors.Join(err, bed.Stop())
}

// install puts the release's objects in before Usher, so that they are stored as they were.
func install() error {
	if err := bed.Kubectl("", "create", "--filename", testbed.Path("deploy/crds")).Err(); err != nil {
		return err
	}
	if err := bed.Kubectl("", "wait", "--for", "condition=Established", "--filename", testbed.Path("deploy/crds")).Err(); err != nil {
		return err
	}
	err := bed.Kubectl("", "create", "--filename", "testdata/cluster.yaml").Err()
	if err == nil && !*pin {
		err = restore()
	}
	if err != nil {
		return err
	}
	return bed.Install()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
