package repo

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
)

// A Program is a main package of the checkout. It is built on first use, by
// its own module, so tests run the dependency versions that users get.
//
// The go command can't see that a test depends on a Program's sources: run
// such tests with -count=1.
type Program struct {
	// Package is the package's folder in the checkout, such as "cmd/rbacgen".
	Package string

	once sync.Once
	dir  string
	err  error
}

// Executable returns the path of the built program.
func (p *Program) Executable(t testing.TB) string {
	t.Helper()
	p.once.Do(func() { p.err = p.build() })
	if p.err != nil {
		t.Fatal(p.err)
	}
	return p.executable()
}

// Remove deletes the built program. TestMain should defer it.
func (p *Program) Remove() {
	_ = os.RemoveAll(p.dir) // A leftover temporary file fails no test.
}

func (p *Program) build() (err error) {
	if p.dir, err = os.MkdirTemp("", "rbacgen-test-"); err != nil {
		return err
	}
	cmd := exec.Command("go", "build", "-o", p.executable(), ".")
	cmd.Dir = Path(p.Package)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", p.Package, err, out)
	}
	return nil
}

func (p *Program) executable() string {
	name := filepath.Base(p.Package)
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return filepath.Join(p.dir, name)
}
