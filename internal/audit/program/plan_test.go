package program_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/rbacgen/rbacgen/internal/audit/program"
)

// The plan needs only the import graph, so controller-runtime may be missing.
const module = `
-- go.mod --
module m
-- cmd/operator/main.go --
package main
import (ctrl "sigs.k8s.io/controller-runtime"; _ "m/controller"; _ "m/webhook")
func main() { ctrl.NewManager(nil, ctrl.Options{}) }
-- cmd/cli/main.go --
package main
import (_ "m/controller"; _ "m/printer")
-- cmd/agent/main.go --
package main
import _ "m/agent"
-- controller/c.go --
package controller
import _ "m/shared"
-- webhook/w.go --
package webhook
-- agent/a.go --
package agent
import _ "m/shared"
-- shared/s.go --
package shared
-- printer/p.go --
package printer
-- unwired/u.go --
package unwired
-- test/e2e/e.go --
package e2e
`

func TestPlan(t *testing.T) {
	t.Setenv("GOPROXY", "off")
	files, err := txtar.FS(txtar.Parse([]byte(module)))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	m, err := program.List(t.Context(), program.Config{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	all := m.Match("m/...")

	for name, test := range map[string]struct {
		selection         program.Selection
		audited, programs string
	}{
		"no markers": {
			program.Selection{Named: all},
			"cmd/operator controller shared unwired webhook", "cmd/operator",
		},
		"a marker brings in a program with no manager": {
			program.Selection{Named: all, Marked: []string{"m/controller", "m/agent"}},
			"agent cmd/agent cmd/operator controller shared unwired webhook", "cmd/agent cmd/operator",
		},
		"named packages count with their imports": {
			program.Selection{Named: []string{"m/controller"}},
			"controller shared", "cmd/operator",
		},
		"a named program": {
			program.Selection{Named: []string{"m/cmd/cli"}},
			"cmd/cli controller printer shared", "cmd/cli",
		},
		"another role's packages": {
			program.Selection{Named: all, Marked: []string{"m/controller"}, Foreign: []string{"m/webhook"}},
			"cmd/operator controller shared unwired", "cmd/operator",
		},
		"a role known by its markers alone": {
			program.Selection{Marked: []string{"m/agent"}, Foreign: []string{"m/controller"}},
			"agent cmd/agent shared", "cmd/agent",
		},
		"test code by name": {program.Selection{Named: []string{"m/test/e2e"}}, "test/e2e", ""},
	} {
		t.Run(name, func(t *testing.T) {
			plan := m.Plan(test.selection)
			short := func(paths []string) string { return strings.ReplaceAll(strings.Join(paths, " "), "m/", "") }
			if short(plan.Audited) != test.audited || short(plan.Programs) != test.programs {
				t.Errorf("audits %q for the programs %q, want %q for %q", short(plan.Audited), short(plan.Programs), test.audited, test.programs)
			}
			for _, path := range slices.Concat(plan.Audited, plan.Programs) {
				if !slices.Contains(plan.Project, path) {
					t.Errorf("%s is not loaded", path)
				}
			}
		})
	}
}
