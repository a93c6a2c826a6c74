// Package repo locates files in the checkout that the tests were built from.
package repo

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

var root = sync.OnceValue(func() string {
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/rbacgen/rbacgen").CombinedOutput()
	if err != nil {
		panic(fmt.Sprintf("locating the checkout: %v\n%s", err, out))
	}
	return strings.TrimSpace(string(out))
})

// Path returns the absolute form of a slash-separated path in the checkout.
func Path(name string) string {
	return filepath.Join(root(), filepath.FromSlash(name))
}
