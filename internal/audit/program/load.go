package program

import (
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/tools/go/packages"

	"github.com/rbacgen/rbacgen/internal/diag"
)

// Loaded is type-checked code.
type Loaded struct {
	byPath map[string]*packages.Package
	// Errors holds what doesn't compile. Its file names are absolute.
	Errors diag.List
}

// Load type-checks the packages of the plans. It calls parsed, from any goroutine,
// with the number of files that it has read.
func (m *Module) Load(ctx context.Context, plans []Plan, parsed func(files int)) (*Loaded, error) {
	var paths []string
	for _, plan := range plans {
		paths = slices.Concat(paths, plan.Project, plan.Libraries)
	}
	slices.Sort(paths)
	loaded := &Loaded{byPath: map[string]*packages.Package{}}
	if len(paths) == 0 {
		return loaded, nil
	}

	var files atomic.Int64
	config := m.loader(ctx, packages.LoadSyntax)
	config.ParseFile = func(fset *token.FileSet, name string, text []byte) (*ast.File, error) {
		parsed(int(files.Add(1)))
		file, err := parser.ParseFile(fset, name, text, parser.ParseComments|parser.SkipObjectResolution)
		if file != nil {
			m.hideMissingImports(file)
		}
		return file, err
	}
	roots, err := packages.Load(config, slices.Compact(paths)...)
	if err != nil {
		return nil, fmt.Errorf("loading packages: %w", err)
	}
	for _, pkg := range roots {
		if pkg.TypesInfo != nil && pkg.Types != nil {
			loaded.byPath[pkg.PkgPath] = pkg
		}
	}
	loaded.Errors = errorsOf(roots, m.Dir)
	return loaded, nil
}

// hideMissingImports makes the type checker treat a package that can't be found as such.
// Left alone, go/packages gives it the name of the file that imports it, which hides other imports.
func (m *Module) hideMissingImports(file *ast.File) {
	for _, spec := range file.Imports {
		path := strings.Trim(spec.Path.Value, "\"`")
		if pkg := m.Packages[path]; pkg != nil && pkg.Name == "" {
			spec.Path.Value = strconv.Quote("missing/" + path)
		}
	}
}

// Packages returns the loaded packages with these import paths.
func (l *Loaded) Packages(paths []string) []*packages.Package {
	var pkgs []*packages.Package
	for _, path := range paths {
		if pkg := l.byPath[path]; pkg != nil {
			pkgs = append(pkgs, pkg)
		}
	}
	return pkgs
}

// errorsOf returns the errors of each package that is broken for a reason of its own.
func errorsOf(roots []*packages.Package, dir string) diag.List {
	var list diag.List
	for pkg := range packages.Postorder(roots) {
		errs := pkg.Errors
		// The compiler says again what the parser or the type checker says, and type errors follow from syntax errors.
		for _, kind := range []packages.ErrorKind{packages.ParseError, packages.TypeError} {
			if slices.ContainsFunc(errs, func(e packages.Error) bool { return e.Kind == kind }) {
				errs = slices.DeleteFunc(slices.Clone(errs), func(e packages.Error) bool { return e.Kind != kind })
			}
		}
		for _, e := range errs {
			if output, ok := strings.CutPrefix(e.Msg, "# "+pkg.PkgPath+"\n"); ok {
				addCompilerOutput(&list, output, dir)
			} else if !strings.HasPrefix(e.Msg, "could not import") {
				list.Errorf(parsePosition(e.Pos, dir), "%s", strings.Join(strings.Fields(e.Msg), " "))
			}
		}
	}
	return list
}

// addCompilerOutput adds the errors of a dependency, which come as the compiler printed them.
func addCompilerOutput(list *diag.List, output, dir string) {
	for line := range strings.Lines(output) {
		place, message, _ := strings.Cut(line, ": ")
		if pos := parsePosition(place, dir); pos.Line > 0 {
			list.Errorf(pos, "%s", strings.TrimSpace(message))
		} else if !strings.HasPrefix(line, "\t") {
			list.Errorf(pos, "%s", strings.TrimSpace(line))
		}
	}
}

var positionPattern = regexp.MustCompile(`^(.+?):(\d+)(?::(\d+))?$`)

func parsePosition(text, dir string) diag.Position {
	match := positionPattern.FindStringSubmatch(text)
	if match == nil {
		return diag.Position{}
	}
	pos := diag.Position{File: match[1]}
	if !filepath.IsAbs(pos.File) {
		pos.File = filepath.Join(dir, pos.File)
	}
	// The pattern admits only digits, and a missing column is zero.
	pos.Line, _ = strconv.Atoi(match[2])
	pos.Column, _ = strconv.Atoi(match[3])
	return pos
}
