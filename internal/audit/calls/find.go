package calls

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/rbacgen/rbacgen/internal/audit/kinds"
)

// Program is the code to look at. All its packages have syntax and types, from one load.
type Program struct {
	// Project holds the project's packages. All their functions count, called or not.
	Project []*packages.Package
	// Libraries holds dependencies, whose functions count where the project reaches them.
	Libraries []*packages.Package
	Catalog   *kinds.Catalog
}

// Need says how much depends on a permission.
type Need uint8

const (
	// Required is a permission without which the call fails.
	Required Need = iota
	// Customary is get for a cached read. It is unused while the cache is on, and
	// reveals nothing that list doesn't.
	Customary
	// Possible is one of several kinds among which a library chooses at run time.
	Possible
	// InRole is in a rule that the code builds. Whoever writes such a role must hold it.
	InRole
	// InBinding is in a built-in role that the code names. Whoever binds that role must hold it.
	InBinding
	// Tolerated is needed only in cases that the code gives no sign of.
	Tolerated
)

// Site is a place in the project that leads to a request.
type Site struct {
	// Package is the import path of the package that holds Position.
	Package string
	// Position is where the object's type is last known: the call itself, or the call of a helper.
	Position token.Position
	// Via is the request itself, if that is somewhere else.
	Via token.Position
}

// Use is a permission that the code uses at one site.
type Use struct {
	Site
	// Resource includes the subresource, as in pods/status.
	Group, Resource, Verb string
	Need                  Need
	// Why explains a need that the call doesn't show. Preset names the marker preset that meets it.
	Why, Preset string
}

// Unresolved is a request whose target can't be known. Verb is empty if that is unknown too.
type Unresolved struct {
	Site
	Verb, Why string
}

// Result holds what a program asks of the API server, in no particular order.
type Result struct {
	Uses       []Use
	Unresolved []Unresolved
	// Elsewhere holds the calls made with credentials other than the program's own.
	Elsewhere []Site
}

// analysis is the state of one Find.
type analysis struct {
	catalog *kinds.Catalog
	models  map[symbol]model

	// The code.
	sources      map[string]*packages.Package
	project      map[*packages.Package]bool
	generated    map[string]bool
	declared     map[*types.Func]*function
	literals     map[*ast.FuncLit]*function
	initializers map[*types.Var]*function
	standIns     map[*types.Var]*types.Func
	projectTypes []types.Type
	// mentioned holds the functions and constants that the project names, and mentionedEnums the constants' types.
	mentioned      map[types.Object]bool
	mentionedEnums map[types.Type]bool

	// Types.
	typesSeen              map[types.Type]*typeInfo
	typesKnown             typeutil.Map
	implementing           map[[2]*typeInfo]bool
	implementers           map[*typeInfo]set
	bindings               map[*types.TypeParamList][]*binding
	stringType, funcType   *typeInfo
	kindType, resourceType *typeInfo

	// Values and where they are kept. everyField holds a field's values in all structs.
	values     map[traits]set
	globals    map[*types.Var]*cell
	fields     map[fieldKey]*cell
	everyField map[*types.Var]*cell
	kinds      map[[2]token.Pos]*kindCells
	vacancies  []vacancy

	// The cache's options.
	uncached           set
	cachesUnstructured bool

	frames map[frameKey]*frame
	queue  []*frame
}

// Find returns the API requests that the program can make.
func Find(p Program) Result {
	a := newAnalysis(p.Catalog)
	for _, pkg := range slices.Concat(p.Project, p.Libraries) {
		a.sources[pkg.PkgPath] = pkg
	}
	for _, pkg := range p.Libraries {
		a.index(pkg)
	}
	var functions []*function
	for _, pkg := range p.Project {
		a.project[pkg] = true
		a.indexTypes(pkg)
		a.indexMentions(pkg)
		functions = append(functions, a.index(pkg)...)
	}
	return a.resolve(a.runAll(functions))
}

func newAnalysis(catalog *kinds.Catalog) *analysis {
	a := &analysis{
		catalog:        catalog,
		models:         indexModels(standardModels, schemaModels, controllerRuntimeModels, clientGoModels),
		sources:        map[string]*packages.Package{},
		project:        map[*packages.Package]bool{},
		generated:      map[string]bool{},
		declared:       map[*types.Func]*function{},
		literals:       map[*ast.FuncLit]*function{},
		initializers:   map[*types.Var]*function{},
		standIns:       map[*types.Var]*types.Func{},
		mentioned:      map[types.Object]bool{},
		mentionedEnums: map[types.Type]bool{},
		typesSeen:      map[types.Type]*typeInfo{},
		implementing:   map[[2]*typeInfo]bool{},
		implementers:   map[*typeInfo]set{},
		bindings:       map[*types.TypeParamList][]*binding{},
		values:         map[traits]set{},
		globals:        map[*types.Var]*cell{},
		fields:         map[fieldKey]*cell{},
		everyField:     map[*types.Var]*cell{},
		kinds:          map[[2]token.Pos]*kindCells{},
		frames:         map[frameKey]*frame{},
	}
	a.stringType = a.typeOf(types.Typ[types.String])
	a.funcType = a.typeOf(noSignature)
	a.resourceType = &typeInfo{Type: types.NewStruct(nil, nil), shape: shapeSchema, pkg: schemaPkg, name: "GroupResource"}
	a.kindType = &typeInfo{Type: types.NewStruct(nil, nil), shape: shapeSchema, pkg: schemaPkg, name: "GroupKind"}
	return a
}

var noSignature = types.NewSignatureType(nil, nil, nil, nil, nil, false)

// modelledGenerator matches the headers of generated code that is modelled or makes no request.
var modelledGenerator = regexp.MustCompile(`(?i)^// Code generated by .*\b(` +
	`(client|lister|informer|applyconfiguration|deepcopy|conversion|openapi|defaulter|controller)-gen|protoc|mock)`)

func isModelled(file *ast.File) bool {
	for _, group := range file.Comments {
		if group.Pos() > file.Package {
			break
		}
		if slices.ContainsFunc(group.List, func(c *ast.Comment) bool { return modelledGenerator.MatchString(c.Text) }) {
			return true
		}
	}
	return false
}

// index notes a package's functions and initializers, and returns them in source order.
func (a *analysis) index(pkg *packages.Package) []*function {
	var functions []*function
	for _, file := range pkg.Syntax {
		if isModelled(file) {
			a.generated[pkg.PkgPath] = true
			continue
		}
		for _, decl := range file.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				if object, ok := pkg.TypesInfo.Defs[decl.Name].(*types.Func); ok && decl.Body != nil {
					a.declared[object] = &function{pkg: pkg, node: decl, sig: object.Signature(), body: decl.Body}
					functions = append(functions, a.declared[object])
				}
			case *ast.GenDecl:
				functions = append(functions, a.indexVars(pkg, decl)...)
			}
		}
	}
	return functions
}

func (a *analysis) indexVars(pkg *packages.Package, decl *ast.GenDecl) []*function {
	if decl.Tok != token.VAR {
		return nil
	}
	initializer := &function{pkg: pkg, node: decl, sig: noSignature, body: &ast.DeclStmt{Decl: decl}}
	for _, spec := range decl.Specs {
		for _, name := range spec.(*ast.ValueSpec).Names {
			if v, ok := pkg.TypesInfo.Defs[name].(*types.Var); ok {
				a.initializers[v] = initializer
			}
		}
	}
	return []*function{initializer}
}

func (a *analysis) indexTypes(pkg *packages.Package) {
	scope := pkg.Types.Scope()
	for _, name := range scope.Names() {
		object, ok := scope.Lookup(name).(*types.TypeName)
		if !ok {
			continue
		}
		if named, ok := object.Type().(*types.Named); ok && named.TypeParams().Len() == 0 && structOf(named) != nil {
			a.projectTypes = append(a.projectTypes, named)
		}
	}
}

func (a *analysis) indexMentions(pkg *packages.Package) {
	for _, object := range pkg.TypesInfo.Uses {
		switch object.(type) {
		case *types.Func:
			a.mentioned[object] = true
		case *types.Const:
			a.mentioned[object], a.mentionedEnums[object.Type()] = true, true
		}
	}
}

// literal returns the function of a literal, or nil if its type is missing.
func (a *analysis) literal(pkg *packages.Package, e *ast.FuncLit) *function {
	if a.literals[e] == nil {
		sig, ok := pkg.TypesInfo.TypeOf(e).(*types.Signature)
		if !ok {
			return nil
		}
		a.literals[e] = &function{pkg: pkg, node: e, sig: sig, body: e.Body}
	}
	return a.literals[e]
}
