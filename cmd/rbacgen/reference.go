package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	ctmarkers "sigs.k8s.io/controller-tools/pkg/markers"

	"github.com/rbacgen/rbacgen/internal/config"
	"github.com/rbacgen/rbacgen/internal/project"
	"github.com/rbacgen/rbacgen/markers"
)

func schemaCommand() *cobra.Command {
	var options project.Options
	command := &cobra.Command{
		Use:   "schema config|values",
		Short: "Print a JSON Schema for rbacgen.yaml or for a chart's values",
		Long: `Schema prints the JSON Schema of rbacgen.yaml, for editors, or of the values that
the project's generated templates read, to merge into values.schema.json.`,
		Example:   "  rbacgen schema config > rbacgen.schema.json\n  rbacgen schema values",
		ValidArgs: []string{"config", "values"},
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] != "config" && args[0] != "values" {
				return fmt.Errorf("schema takes one argument, config or values, not %q", args)
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			if args[0] == "config" {
				return printJSON(command.OutOrStdout(), config.JSONSchema())
			}
			options.Packages = []string{"."} // With packages named, a folder with no module is no error.
			p, err := project.Open(options)
			if err != nil {
				return err
			}
			return printJSON(command.OutOrStdout(), p.Config.ValuesSchema())
		},
	}
	addConfigFlag(command.Flags(), &options.ConfigFile)
	addDirFlag(command.Flags(), &options.Dir)
	return command
}

func markersCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "markers",
		Short:   "Describe the markers and their keys",
		Long:    "Markers describes each marker that rbacgen reads, and its keys.",
		Example: "  rbacgen markers",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return printMarkers(command.OutOrStdout()) },
	}
	command.SetHelpFunc(func(command *cobra.Command, _ []string) { _ = printMarkers(command.OutOrStdout()) })
	return command
}

type markerDoc struct {
	name, doc string
	// keys holds pairs of name and meaning.
	keys [][2]string
}

func markerHelp() ([]markerDoc, error) {
	var registry ctmarkers.Registry
	if err := markers.Register(&registry); err != nil {
		return nil, err
	}
	var all []markerDoc
	for _, definition := range registry.AllDefinitions() {
		help := registry.HelpFor(definition)
		marker := markerDoc{name: definition.Name, doc: strings.TrimSpace(help.Summary + " " + help.Details)}
		for field := range definition.Output.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("marker"), ",")
			marker.keys = append(marker.keys, [2]string{key, help.FieldHelp[field.Name].Summary})
		}
		all = append(all, marker)
	}
	slices.SortFunc(all, func(a, b markerDoc) int { return cmp.Compare(a.name, b.name) })
	return all, nil
}

func printMarkers(w io.Writer) error {
	all, err := markerHelp()
	for _, marker := range all {
		fmt.Fprintf(w, "%s\n  %s\n\n", painterFor(w).paint(bold, "// +"+marker.name+":KEY=VALUE,..."), strings.Join(wrap(marker.doc, 78), "\n  "))
		keys := table{indent: "  "}
		for _, key := range marker.keys {
			for _, line := range wrap(key[1], 62) {
				keys.add(plain, key[0], line)
				key[0] = ""
			}
		}
		keys.print(w)
		fmt.Fprintln(w)
	}
	fmt.Fprintln(w, `Separate a list's values with semicolons: groups="";apps,verbs=get;list`)
	return err
}

func wrap(text string, width int) []string {
	lines := []string{""}
	for word := range strings.FieldsSeq(text) {
		last := &lines[len(lines)-1]
		if *last != "" && len(*last)+1+len(word) > width {
			lines = append(lines, word)
		} else {
			*last = strings.TrimSpace(*last + " " + word)
		}
	}
	return lines
}
