package generator

import (
	"errors"
	"fmt"
	"io"
	"os"

	"sigs.k8s.io/controller-tools/pkg/genall"
	ctmarkers "sigs.k8s.io/controller-tools/pkg/markers"

	"github.com/rbacgen/rbacgen/internal/dropin"
	"github.com/rbacgen/rbacgen/internal/load"
	"github.com/rbacgen/rbacgen/markers"
)

// Generator replaces controller-tools' rbac.Generator in a [genall.Runtime]. It
// has the same options and writes the same bytes, from the files that the
// runtime has loaded, with rbacgen's parsing and merging.
type Generator struct {
	// RoleName is the role of markers that name none.
	RoleName string
	// FileName is the manifest's name. Default: role.yaml.
	FileName string `marker:",optional"`
	// HeaderFile holds text to put before the manifest.
	HeaderFile string `marker:",optional"`
	// Year replaces " YEAR" in the header.
	Year string `marker:",optional"`

	warnings io.Writer
}

var _ genall.Generator = Generator{}

// WithWarnings returns a generator that writes its warnings to w. By default
// they go to standard error, since a runtime has no way to report one.
func (g Generator) WithWarnings(w io.Writer) Generator {
	g.warnings = w
	return g
}

// RegisterMarkers implements [genall.Generator].
func (Generator) RegisterMarkers(into *ctmarkers.Registry) error { return markers.Register(into) }

// Generate implements [genall.Generator]. If a marker is at fault it returns an
// [*Error], and opens no file.
func (g Generator) Generate(ctx *genall.GenerationContext) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	var files []string
	for _, root := range ctx.Roots {
		files = append(files, root.GoFiles...)
	}
	options := dropin.Generator{RoleName: g.RoleName, FileName: g.FileName, HeaderFile: g.HeaderFile, Year: g.Year}
	manifest, all := options.Manifest(load.Files(dir, files), ctx.ReadFile)
	if err := all.Err(); err != nil {
		return exported(err)
	}
	if g.warnings == nil {
		g.warnings = os.Stderr
	}
	for _, warning := range all.Sorted() {
		fmt.Fprintln(g.warnings, warning)
	}
	if manifest == nil {
		return nil
	}
	out, err := ctx.Open(nil, options.File())
	if err != nil {
		return err
	}
	_, err = out.Write(manifest)
	return errors.Join(err, out.Close())
}
