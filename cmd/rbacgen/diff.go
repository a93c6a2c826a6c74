package main

import (
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rbacgen/rbacgen/internal/diff"
	"github.com/rbacgen/rbacgen/internal/review"
)

// The words of --unbound.
const (
	unboundSummary = "summary"
	unboundFull    = "full"
	unboundIgnore  = "ignore"
)

func diffCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "diff [flags] OLD [NEW] [-- packages]",
		Short: "Show which permissions are gained and lost between two sides",
		Long: `Diff compares what each subject may do. It follows bindings and aggregation and
understands wildcards, so renaming roles or regrouping rules is no difference.

A side is one of these. NEW is by default the project.
  REVISION        the project at a Git revision
  FILE, FOLDER    manifests in YAML or JSON, or an OLM ClusterServiceVersion
  REVISION:PATH   such manifests at a Git revision
  -               manifests on standard input
  .               the project, as is any folder with a go.mod or an rbacgen.yaml

Two projects are compared for all values at once. Against manifests, the project
is one installation, which --set and --values describe.

Exit status: 0 no difference, 1 a difference, 2 bad input or usage.`,
		Example: `  # What does my change grant?
  rbacgen diff HEAD

  # For a pull request: a comment, and a failure only if more is granted
  rbacgen diff origin/main --format markdown --fail-on gained

  # Do the markers give what the hand-written RBAC gave?
  rbacgen diff config/rbac --set rbac.clusterWide=true
  helm template charts/operator | rbacgen diff - --set rbac.clusterWide=true

  # Two releases of any operator
  rbacgen diff v1/install.yaml v2/install.yaml`,
	}
	format := addFormatFlag(command, "markdown")
	failOn := addChoiceFlag(command, "fail-on", "which changes exit 1; gained includes widened, and lost narrowed", "any", string(diff.Gained), string(diff.Lost), "never")
	unbound := addChoiceFlag(command, "unbound", "unbound roles on one side only: name them if many, show all their rules, or name them and don't fail", unboundSummary, unboundFull, unboundIgnore)
	exact := command.Flags().Bool("exact", false, "don't take a ServiceAccount, namespace or release for one of another name")
	options := addProjectFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if dash := command.ArgsLenAtDash(); dash >= 0 {
			args, options.Packages = args[:dash], args[dash:]
		}
		if len(args) == 0 || len(args) > 2 || slices.Contains(args, "") {
			return usageError(command, errors.New("give one or two sides, as in `rbacgen diff HEAD`; packages go after --"))
		}
		ctx := command.Context()
		if !slices.Contains(args, "-") {
			// An interrupt must not leave the copy of a revision behind. It couldn't end a wait for input.
			var stop func()
			ctx, stop = signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
			defer stop()
		}
		args = append(slices.Clip(args), "")
		report, err := review.Run(ctx, review.Request{Old: args[0], New: args[1], Stdin: command.InOrStdin(), Project: *options, Exact: *exact})
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		if err != nil {
			return err
		}
		printFindings(command.ErrOrStderr(), report.Warnings.Sorted())
		view, stdout := diffView{report, *unbound}, command.OutOrStdout()
		switch *format {
		case formatText:
			view.printText(stdout)
		case formatJSON:
			err = view.printJSON(stdout)
		default:
			view.printMarkdown(stdout)
		}
		if err == nil && view.fails(*failOn) {
			return errFindings
		}
		return err
	}
	return command
}

// A diffView is a report with what the flags say about showing it.
type diffView struct {
	*review.Report
	unbound string
}

// counted returns the entries that count as a difference.
func (v diffView) counted() []diff.Entry {
	var entries []diff.Entry
	for _, section := range v.Sections {
		entries = append(entries, section.Entries...)
	}
	return slices.DeleteFunc(entries, func(e diff.Entry) bool { return v.unbound == unboundIgnore && e.IsLoneRole() })
}

func (v diffView) fails(on string) bool {
	return slices.ContainsFunc(v.counted(), func(e diff.Entry) bool {
		return slices.ContainsFunc(e.Changes, func(c diff.Change) bool {
			return on == "any" || on == string(diff.Gained) && c.Kind.Adds() || on == string(diff.Lost) && !c.Kind.Adds()
		})
	})
}
