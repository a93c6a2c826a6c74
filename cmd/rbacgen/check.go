package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rbacgen/rbacgen/internal/drift"
)

func checkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "check [flags] [packages]",
		Short: "Fail if the generated files are out of date, and say which permissions differ",
		Long: `Check takes the flags of generate and writes nothing. It lists the files that are
changed, missing or stale, and the permissions that generating would gain and
lose. For a chart that includes the rules that the default values turn off.

Exit status: 0 up to date, 1 out of date, 2 bad input or usage.`,
		Example: `  # In CI, with the outputs in rbacgen.yaml
  rbacgen check

  # With the same flags as generate
  rbacgen check --helm charts/operator --yaml deploy/rbac`,
	}
	format := addFormatFlag(command)
	options := addProjectFlags(command)
	strict := addStrictFlag(command)
	force := command.Flags().Bool("force", false, "don't point out the files that generate replaces only with --force")
	command.RunE = func(command *cobra.Command, packages []string) error {
		options.Packages = packages
		p, rendering, err := loadAndRender(command.Context(), *options)
		if err != nil {
			return err
		}
		if len(rendering.Files)+len(rendering.Owned) == 0 {
			return errors.New("there are no files to check; pass --helm, --yaml or --kustomize as to generate, or name the outputs in rbacgen.yaml")
		}
		// A file that lost its header is drift like any other.
		changes, err := rendering.Changes(p.Dir, true)
		if err != nil {
			return err
		}
		warnings := p.Unsuppressed(rendering.Findings)
		printFindings(command.ErrOrStderr(), warnings)
		outputs := drift.Find(p, rendering, changes)
		if *format == formatJSON {
			err = printDriftJSON(command.OutOrStdout(), outputs)
		} else {
			printDrift(command.OutOrStdout(), outputs, len(changes), *force)
		}
		stopped := *strict && len(warnings) > 0
		if stopped {
			fmt.Fprintf(command.ErrOrStderr(), "--strict: failed by %s\n", count(len(warnings), "warning"))
		}
		if err == nil && (stopped || len(outputs) > 0) {
			return errFindings
		}
		return err
	}
	return command
}

func printDrift(w io.Writer, outputs []drift.Output, total int, force bool) {
	if len(outputs) == 0 {
		fmt.Fprintf(w, "%s up to date\n", count(total, "file"))
		return
	}
	var all []drift.File
	for _, out := range outputs {
		var files table
		for _, f := range out.Files {
			files.add(yellow, string(f.State), f.String())
		}
		files.print(w)
		printEntries(w, "  ", out.Entries)
		for _, note := range out.Notes {
			fmt.Fprintln(w, "  note: "+note)
		}
		fmt.Fprintln(w)
		all = append(all, out.Files...)
	}
	fix := "run `rbacgen generate` with the same flags"
	if i := slices.IndexFunc(all, func(f drift.File) bool { return f.Foreign }); i >= 0 && !force {
		fix += ", and with --force, since " + all[i].File + " lacks rbacgen's header"
	}
	fmt.Fprintf(w, "%s out of date; to make these changes, %s\n", count(len(all), "file"), fix)
}

func printDriftJSON(w io.Writer, outputs []drift.Output) error {
	type outputJSON struct {
		Output  string       `json:"output"`
		Files   []drift.File `json:"files"`
		Notes   []string     `json:"notes"`
		Changes []changeJSON `json:"changes"`
	}
	list := []outputJSON{}
	for _, out := range outputs {
		list = append(list, outputJSON{out.Name, out.Files, orEmpty(out.Notes), changesAsJSON("", out.Entries)})
	}
	return printJSON(w, struct {
		UpToDate bool         `json:"upToDate"`
		Outputs  []outputJSON `json:"outputs"`
	}{len(outputs) == 0, list})
}
