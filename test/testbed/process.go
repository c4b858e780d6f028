package testbed

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// leash starts a shell script whose next line is an exec. The program is then
// killed when its parent goes without stopping it, as after a test's timeout.
func leash() string {
	return fmt.Sprintf(`#!/bin/sh
(
	while kill -0 %[1]d && kill -0 $$; do sleep 1; done
	kill -0 %[1]d || kill -9 $$
) >/dev/null 2>&1 &
`, os.Getpid())
}

// Process is a running program. It cannot outlive this process by more than a second.
type Process struct {
	cmd     *exec.Cmd
	logFile string
	exited  chan struct{}
	exitErr error // valid once exited is closed
}

// StartProcess starts a program with the admin's KUBECONFIG. Bed.Stop ends it if it still runs.
func (b *Bed) StartProcess(program string, args ...string) (*Process, error) {
	log, err := os.CreateTemp(b.Dir, filepath.Base(program)+"-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command("sh", append([]string{"-c", leash() + `exec "$0" "$@"`, program}, args...)...)
	cmd.Env = b.environment()
	cmd.Stdout, cmd.Stderr = log, log
	// Ctrl-C reaches only the parent, which stops its children in order.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, logFile: log.Name(), exited: make(chan struct{})}
	go func() {
		p.exitErr = cmd.Wait()
		close(p.exited)
	}()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.processes = append(b.processes, p)
	return p, nil
}

// PID is the program's process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Running reports whether the program has yet to exit.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Log returns all that the program has printed.
func (p *Process) Log() string { return readLog(p.logFile) }

// Stop sends SIGTERM and waits. It fails unless the program exits 0.
func (p *Process) Stop() error {
	if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.Kill()
	}
	if p.exitErr != nil {
		return fmt.Errorf("%w; its log ends:\n%s", p.exitErr, tail(p.Log()))
	}
	return nil
}

// Kill ends the program at once.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // fails only if it has exited
	<-p.exited
}

// leashed wraps a tool for envtest, which starts it by path.
func (b *Bed) leashed(name string) (string, error) {
	tool, err := Tool(name)
	if err != nil {
		return "", err
	}
	script := filepath.Join(b.Dir, name)
	quoted := "'" + strings.ReplaceAll(tool, "'", `'\''`) + "'"
	return script, os.WriteFile(script, []byte(leash()+"exec "+quoted+` "$@"`+"\n"), 0o700)
}

func readLog(file string) string {
	log, err := os.ReadFile(file)
	if err != nil {
		return err.Error()
	}
	return string(log)
}

func tail(log string) string { return log[max(0, len(log)-6000):] }
