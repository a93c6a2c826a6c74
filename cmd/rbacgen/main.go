// Rbacgen turns RBAC markers in Go source into Kubernetes Roles, ClusterRoles
// and bindings: as Helm templates, as YAML and for kustomize.
//
// Run "rbacgen help" for the commands.
package main

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rbacgen/rbacgen/internal/diag"
	"github.com/rbacgen/rbacgen/internal/dropin"
)

// The exit codes.
const (
	exitOK       = 0
	exitFindings = 1
	exitBadInput = 2
)

// errFindings ends a command that has already printed its findings or drift.
var errFindings = errors.New("findings")

func main() { os.Exit(run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root, failure := rootCommand(), exitBadInput
	if command, _, _ := root.Find(args); command == root && slices.ContainsFunc(args, dropin.Recognizes) {
		root, failure = controllerGenCommand(), exitFindings
	}
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetArgs(append([]string{}, args...)) // Cobra takes nil for the process's own.
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, errFindings):
		return exitFindings
	}
	var findings diag.List
	findings.Add(err)
	printFindings(stderr, findings)
	return failure
}

func rootCommand() *cobra.Command {
	root := generateCommand()
	root.Use = "rbacgen [flags] [packages]"
	root.Long = `Rbacgen turns +kubebuilder:rbac and +rbac markers into Roles, ClusterRoles and
bindings, split by each resource's scope and named so that releases never collide.
With no command it runs generate.

Exit status: 0 fine, 1 findings or drift, 2 bad input or usage.`
	root.Example += `

  # As a drop-in for controller-gen
  rbacgen rbac:roleName=manager-role paths=./...`
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(
		initCommand(), generateCommand(), scopesCommand(),
		checkCommand(), lintCommand(), explainCommand(), diffCommand(), importCommand(), auditCommand(),
		markersCommand(), schemaCommand(), versionCommand(),
	)
	root.Version = buildVersion()
	root.SetVersionTemplate(versionLine() + "\n")
	return root
}
