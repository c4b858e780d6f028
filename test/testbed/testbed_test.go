package testbed

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

func TestProcessEndsWithItsParent(t *testing.T) {
	if dir := os.Getenv("TESTBED_PARENT_DIR"); dir != "" {
		process, err := (&Bed{Dir: dir}).StartProcess("sleep", "300")
		if err != nil {
			t.Fatal(err)
		}
		t.Logf("child %d", process.PID())
		return
	}
	parent := exec.Command(os.Args[0], "-test.run", t.Name(), "-test.v")
	parent.Env = append(os.Environ(), "TESTBED_PARENT_DIR="+t.TempDir())
	_, rest, _ := strings.Cut(run(parent).Stdout, "child ")
	pid, _, _ := strings.Cut(rest, "\n")
	if _, err := strconv.Atoi(pid); err != nil {
		t.Fatalf("the parent named no child: %v", err)
	}
	err := Eventually(func() error {
		// An orphan stays a zombie where process 1 reaps nothing.
		state := run(exec.Command("ps", "-o", "stat=", "-p", pid))
		if state.ExitCode == 1 || strings.HasPrefix(state.Stdout, "Z") {
			return nil
		}
		return os.ErrExist
	})
	if err != nil {
		t.Fatalf("process %s outlived its parent", pid)
	}
}

func TestStopReportsAWebhookThatWentWrong(t *testing.T) {
	for script, want := range map[string]string{
		"echo 'panic: boom'; exit 2":             "panic: boom",
		"echo 'WARNING: DATA RACE'; echo a read": "data race",
		"exit 0":                                 "exited unasked",
	} {
		bed := &Bed{Dir: t.TempDir()}
		process, err := bed.StartProcess("sh", "-c", script)
		if err != nil {
			t.Fatal(err)
		}
		<-process.exited
		bed.webhooks = []*Webhook{{current: process}}
		if err := bed.Stop(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("after %q, Stop returned %v, want %q in it", script, err, want)
		}
	}
}
