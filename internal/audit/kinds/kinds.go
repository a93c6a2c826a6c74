// Package kinds maps Go API types to their groups and resources.
//
// It reads the source of a type's package, in the project or in a dependency,
// when that package is first asked about.
package kinds

import (
	"go/ast"
	"go/token"
	"strconv"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/rbacgen/rbacgen/internal/scope"
)

// Kind is a kind of API object.
type Kind struct {
	Group, Name string
	// Package is the import path of the kind's Go type, if that is known.
	Package string
}

// Catalog answers for the packages of one build.
type Catalog struct {
	packages map[string]*packages.Package
	// known holds the resources of the kinds that are built in or that the project defines.
	known map[Kind]scope.Resource
	read  map[string]*apiPackage
}

// New returns a catalog of packages, by import path. They need their files and imports.
// The table names the resources that are known without their Go types.
func New(pkgs map[string]*packages.Package, table scope.Table) *Catalog {
	c := &Catalog{packages: pkgs, known: map[Kind]scope.Resource{}, read: map[string]*apiPackage{}}
	for _, resource := range table.All() {
		if resource.GroupResource == resource.Parent() {
			c.known[Kind{Group: resource.Group, Name: resource.Kind}] = resource
		}
	}
	return c
}

// Group returns the API group of the types in a package.
func (c *Catalog) Group(path string) (string, bool) {
	pkg := c.source(path)
	if pkg == nil {
		return "", false
	}
	pkg.findGroup.Do(func() { pkg.group, pkg.hasGroup = c.groupOf(pkg) })
	return pkg.group, pkg.hasGroup
}

// Resource returns what is known of a kind's resource. If nothing is, its name is the usual plural.
func (c *Catalog) Resource(kind Kind) scope.Resource {
	if resource, ok := c.known[Kind{Group: kind.Group, Name: kind.Name}]; ok {
		return resource
	}
	if pkg := c.source(kind.Package); pkg != nil {
		if resource, ok := pkg.resources[kind.Name]; ok {
			return resource
		}
	}
	return scope.Resource{GroupResource: scope.GroupResource{Group: kind.Group, Resource: scope.Plural(kind.Name)}}
}

// Applied returns the kind that the apply configuration of that name is for.
// Its constructor, which has the name alone, sets the API version.
func (c *Catalog) Applied(path, name string) (Kind, bool) {
	pkg := c.source(path)
	if pkg == nil || pkg.funcs[name] == nil {
		return Kind{}, false
	}
	for node := range ast.Preorder(pkg.funcs[name]) {
		call, ok := node.(*ast.CallExpr)
		if !ok || len(call.Args) != 1 || lastName(call.Fun) != "WithAPIVersion" {
			continue
		}
		if apiVersion, ok := stringLiteral(call.Args[0]); ok {
			group, _, named := strings.Cut(apiVersion, "/")
			if !named {
				group = ""
			}
			return Kind{Group: group, Name: name}, true
		}
	}
	return Kind{}, false
}

// source returns a package's declarations, or nil if it isn't part of the build.
func (c *Catalog) source(path string) *apiPackage {
	if listed := c.packages[path]; listed != nil && c.read[path] == nil {
		c.read[path] = readAPIPackage(listed)
	}
	return c.read[path]
}

func lastName(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return e.Sel.Name
	}
	return ""
}

func stringLiteral(e ast.Expr) (string, bool) {
	literal, ok := e.(*ast.BasicLit)
	if !ok || literal.Kind != token.STRING {
		return "", false
	}
	text, err := strconv.Unquote(literal.Value)
	return text, err == nil
}
