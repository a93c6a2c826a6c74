package cluster

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Command prepares a program to run as the user. Nothing of the caller's
// environment but PATH reaches it, so it can find no other cluster.
func (u *User) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = []string{"KUBECONFIG=" + u.Kubeconfig, "HOME=" + u.Kubeconfig + ".home", "PATH=" + os.Getenv("PATH")}
	return cmd
}

// Output runs cmd and returns what it wrote to stdout. An error holds what it
// wrote to stderr.
func Output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return stdout.String(), nil
}

// KubectlPath returns the path of kubectl.
func KubectlPath() string {
	return filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kubectl")
}

// Kubectl runs kubectl as the user, and ends the test if it fails.
func (u *User) Kubectl(t testing.TB, stdin string, args ...string) string {
	t.Helper()
	cmd := u.Command(KubectlPath(), args...)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := Output(cmd)
	if err != nil {
		t.Fatal(err)
	}
	return out
}
