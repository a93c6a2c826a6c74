//go:build unix

package audit_test

import (
	"cmp"
	"crypto/rand"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/rbacgen/rbacgen/test/internal/cli"
	"github.com/rbacgen/rbacgen/test/internal/repo"
)

// BenchmarkAudit compares an audit with go vet, both with a warm build cache. It runs on
// the example, or on the project that RBACGEN_BENCH_DIR names.
func BenchmarkAudit(b *testing.B) {
	dir := cmp.Or(os.Getenv("RBACGEN_BENCH_DIR"), repo.Path("examples"))
	b.Run("audit", func(b *testing.B) {
		measure(b, dir, func() *exec.Cmd { return exec.Command(cli.Executable(b), "audit") })
	})
	b.Run("vet", func(b *testing.B) {
		measure(b, dir, func() *exec.Cmd {
			// A flag with a new value keeps vet from reusing its results, and leaves compiled packages cached.
			return exec.Command("go", "vet", "-printf.funcs=F"+rand.Text(), "./...")
		})
	})
}

// measure runs a command once to warm the cache, then reports its CPU time, and the memory of its largest process.
func measure(b *testing.B, dir string, command func() *exec.Cmd) {
	b.Helper()
	run := func() *os.ProcessState {
		cmd := command()
		cmd.Dir = dir
		// Both commands exit with 1 when they have findings.
		if output, err := cmd.CombinedOutput(); err != nil && cmd.ProcessState.ExitCode() != 1 {
			b.Fatalf("%s: %v\n%s", cmd, err, output)
		}
		return cmd.ProcessState
	}
	run()
	var (
		cpu  time.Duration
		peak float64
	)
	for b.Loop() {
		state := run()
		cpu += state.UserTime() + state.SystemTime()
		peak = max(peak, float64(state.SysUsage().(*syscall.Rusage).Maxrss))
	}
	if runtime.GOOS != "darwin" {
		peak *= 1024 // other systems count kilobytes
	}
	b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
	b.ReportMetric(peak/1e6, "peak-MB")
}
