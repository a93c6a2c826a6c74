package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rbacgen/rbacgen/internal/access"
	"github.com/rbacgen/rbacgen/internal/diff"
	"github.com/rbacgen/rbacgen/internal/review"
	"github.com/rbacgen/rbacgen/markers"
)

// maxLoneRoles is how many unbound roles on one side only are shown in full.
const maxLoneRoles = 2

// A fold names the unbound roles that only one side has.
type fold struct {
	title string
	names []string
}

// split returns the entries to show in full, and folds for the rest.
func (v diffView) split(section review.Section) (shown []diff.Entry, folds []fold) {
	shown = slices.DeleteFunc(slices.Clone(section.Entries), diff.Entry.IsLoneRole)
	if v.unbound == unboundFull || v.unbound == unboundSummary && len(section.Entries)-len(shown) <= maxLoneRoles {
		return section.Entries, nil
	}
	for i, side := range []string{v.Old, v.New} {
		var names []string
		for _, e := range section.Entries {
			if !e.IsLoneRole() || e.Changes[0].Kind.Adds() != (i == 1) {
				continue
			}
			if e.Holder.Kind == access.Aggregate {
				e.Holder.Name = "those aggregated to " + e.Holder.Name
			}
			names = append(names, e.Holder.Name)
		}
		if len(names) > 0 {
			folds = append(folds, fold{fmt.Sprintf("%s only in %s", count(len(names), "unbound role"), side), names})
		}
	}
	return shown, folds
}

// notes returns what the reader must know to trust the result.
func (v diffView) notes() []string {
	notes := slices.Clone(v.Notes)
	if v.Installation == nil {
		return notes
	}
	note := "the markers are evaluated for " + describeInstallation(v.Policy, v.Installation)
	if keys := v.Policy.Keys; !v.Installation.ClusterWide && slices.ContainsFunc(v.counted(), narrowsCluster) {
		note += fmt.Sprintf("; for a cluster-wide installation, pass --set %s=%t", keys.ClusterWide, !keys.ClusterWideInverted)
	}
	return append(notes, note)
}

// narrowsCluster reports whether a grant across the cluster is now one in a namespace.
func narrowsCluster(e diff.Entry) bool {
	return slices.ContainsFunc(e.Changes, func(c diff.Change) bool {
		return c.Kind == diff.Narrowed && c.Grant.Target.Scope == markers.Cluster && c.Parts[0].Target.Scope != markers.Cluster
	})
}

// conclusion sums up. Folded roles count as roles, so that their rules don't swell the numbers.
func (v diffView) conclusion() string {
	var shown []diff.Entry
	folded := 0
	for _, section := range v.Sections {
		entries, _ := v.split(section)
		shown, folded = append(shown, entries...), folded+len(section.Entries)-len(entries)
	}
	text := fmt.Sprintf("%s and %s grant the same", v.Old, v.New)
	if len(shown) > 0 {
		text = fmt.Sprintf("from %s to %s: %s", v.Old, v.New, tally(shown))
	}
	if folded > 0 {
		text += ", apart from " + count(folded, "unbound role") + " on one side only"
	}
	return text
}

// tally counts permissions by how they changed, as in "2 gained, 1 lost".
func tally(entries []diff.Entry) string {
	counts := map[diff.Kind]int{}
	for _, e := range entries {
		for _, c := range e.Changes {
			counts[c.Kind]++
		}
	}
	var parts []string
	for _, kind := range diff.Kinds {
		if counts[kind] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[kind], kind))
		}
	}
	return strings.Join(parts, ", ")
}

func sectionTitle(section review.Section) string {
	return "through the values of the " + section.Output + " output"
}

func (v diffView) printText(w io.Writer) {
	p := painterFor(w)
	for _, section := range v.Sections {
		indent := ""
		if section.Output != "" {
			fmt.Fprintln(w, sectionTitle(section)+":")
			indent = "  "
		}
		shown, folds := v.split(section)
		printEntries(w, indent, shown)
		for _, f := range folds {
			fmt.Fprintln(w, indent+p.paint(bold, f.title))
			printWrapped(w, indent+"  ", f.names)
		}
		if len(folds) > 0 && v.unbound == unboundSummary {
			fmt.Fprintln(w, indent+p.paint(dim, "  (--unbound full shows their rules, and --unbound ignore lets them pass)"))
		}
		fmt.Fprintln(w)
	}
	for _, note := range v.notes() {
		fmt.Fprintln(w, "note: "+note)
	}
	fmt.Fprintln(w, v.conclusion())
}

func printEntries(w io.Writer, indent string, entries []diff.Entry) {
	for _, e := range entries {
		fmt.Fprintln(w, indent+painterFor(w).paint(bold, e.Holder.String()))
		rows := table{indent: indent + "  "}
		for _, row := range e.Rows() {
			c := red
			if row.Kind.Adds() {
				c = green
			}
			rows.add(c, string(row.Kind), row.Object, row.Verbs, row.Where, row.Detail)
		}
		rows.print(w)
	}
}

func printWrapped(w io.Writer, indent string, names []string) {
	const width = 100
	line := indent + names[0]
	for _, name := range names[1:] {
		if len(line)+len(name)+len(", ,") > width {
			fmt.Fprintln(w, line+",")
			line = indent + name
		} else {
			line += ", " + name
		}
	}
	fmt.Fprintln(w, line)
}

// inMarkdown keeps text from being read as markup, or as the end of a cell.
var inMarkdown = strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "|", `\|`, "`", "\\`", "<", "&lt;", "[", `\[`, "~", `\~`, "$", `\$`, "\n", " ")

func (v diffView) printMarkdown(w io.Writer) {
	text := inMarkdown.Replace
	fmt.Fprintf(w, "### RBAC: %s\n", text(v.conclusion()))
	for _, section := range v.Sections {
		if section.Output != "" {
			fmt.Fprintf(w, "\n#### Changes %s\n", sectionTitle(section))
		}
		shown, folds := v.split(section)
		for _, e := range shown {
			fmt.Fprintf(w, "\n**%s**\n\n| Change | Resource | Verbs | Where | |\n|---|---|---|---|---|\n", text(e.Holder.String()))
			for _, row := range e.Rows() {
				kind := string(row.Kind)
				if row.Kind.Adds() {
					kind = "**" + kind + "**"
				}
				fmt.Fprintf(w, "| %s | %s | %s | %s | %s |\n", kind, text(row.Object), text(row.Verbs), text(row.Where), text(row.Detail))
			}
		}
		for _, f := range folds {
			fmt.Fprintf(w, "\n**%s:** %s\n", text(f.title), text(strings.Join(f.names, ", ")))
		}
	}
	for _, note := range v.notes() {
		fmt.Fprintf(w, "\n> Note: %s.\n", text(note))
	}
}
