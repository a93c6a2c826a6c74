// Package cli runs the rbacgen command as a user does.
//
// The command is built once per test binary. To delete it afterwards:
//
//	func TestMain(m *testing.M) {
//		defer cli.Cleanup()
//		m.Run()
//	}
package cli

import (
	"errors"
	"os/exec"
	"strings"
	"testing"

	"github.com/rbacgen/rbacgen/test/internal/repo"
)

var rbacgen = repo.Program{Package: "cmd/rbacgen"}

// A Result is what one run of rbacgen printed, and how it ended.
type Result struct {
	Stdout   string
	Stderr   string
	ExitCode int
}

// Run runs rbacgen in dir. Any exit code is a result, not a failure.
func Run(t testing.TB, dir string, args ...string) Result {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.Command(Executable(t), args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	var exit *exec.ExitError
	if err := cmd.Run(); err != nil && !errors.As(err, &exit) {
		t.Fatalf("starting rbacgen: %v", err)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: cmd.ProcessState.ExitCode()}
}

// MustRun is like Run, but ends the test unless rbacgen exits with 0.
func MustRun(t testing.TB, dir string, args ...string) Result {
	t.Helper()
	result := Run(t, dir, args...)
	if result.ExitCode != 0 {
		t.Fatalf("rbacgen %s: exit %d\n%s%s", strings.Join(args, " "), result.ExitCode, result.Stdout, result.Stderr)
	}
	return result
}

// Executable returns the path of rbacgen, built from this checkout.
func Executable(t testing.TB) string {
	t.Helper()
	return rbacgen.Executable(t)
}

// Cleanup deletes the built command.
func Cleanup() { rbacgen.Remove() }
