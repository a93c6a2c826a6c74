package project

import (
	"bytes"
	"os"
	"slices"

	"github.com/rbacgen/rbacgen/internal/diag"
	"github.com/rbacgen/rbacgen/internal/output"
	"github.com/rbacgen/rbacgen/internal/render"
)

const (
	tableBegin = "<!-- rbacgen:begin -->"
	tableEnd   = "<!-- rbacgen:end -->"
)

// renderTable fills in the marked part of a Markdown file, or else the whole file.
func (p *Project) renderTable(r *Rendering) error {
	path, table := p.Path(p.Config.PermissionsTable), render.Table(p.Policy)
	old, _ := os.ReadFile(path) // Comparing reports a file that can't be read.
	before, rest, begins := bytes.Cut(old, []byte(tableBegin))
	_, after, ends := bytes.Cut(rest, []byte(tableEnd))
	switch {
	case begins && ends:
		part := []byte(tableBegin + "\n" + string(table) + tableEnd)
		if bytes.Contains(old, []byte("\r\n")) {
			part = bytes.ReplaceAll(part, []byte("\n"), []byte("\r\n"))
		}
		r.Files = append(r.Files, output.File{Path: path, Data: slices.Concat(before, part, after), Shared: true})
	case len(old) == 0 || output.IsGenerated(old):
		r.Files = append(r.Files, output.File{Path: path, Data: append([]byte("<!-- "+output.Header+" -->\n\n"), table...), Shared: true})
	default:
		r.Findings.Errorf(diag.Position{File: p.Rel(path)}, "the file has no place for the permissions table; add the lines %s and %s", tableBegin, tableEnd)
	}
	return nil
}
