package calls

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// A fieldKey names a field of one struct. Without a struct, it names the field
// of the instances that aren't told apart.
type fieldKey struct {
	of    *value
	field *types.Var
}

// A vacancy is a field or package variable that was empty when it was read.
type vacancy struct {
	cells []*cell
	typ   *typeInfo
}

// allocate returns a new struct of type t.
func (f *frame) allocate(t *typeInfo, pos token.Pos) set {
	if t.shape == shapeHolder || t.shape == shapeUnstructured {
		return f.one(traits{typ: t, made: pos, madeFor: f.site})
	}
	return f.anyOf(t)
}

// zero returns the zero value of t, which is nothing unless t is a struct.
func (f *frame) zero(t types.Type, pos token.Pos) set {
	if t = f.typeArgs.apply(t); t == nil {
		return nil
	}
	if _, ok := t.Underlying().(*types.Struct); !ok || f.typeOf(t).shape == shapeSchema {
		return nil
	}
	return f.allocate(f.typeOf(t), pos)
}

func (f *frame) evalStruct(e *ast.CompositeLit, t *typeInfo, fields *types.Struct) set {
	made := f.allocate(t, e.Pos())
	given := map[string]set{}
	for i, element := range e.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			i, element = fieldIndex(fields, pair.Key), pair.Value
		}
		values := f.eval(element)
		if i < 0 || i >= fields.NumFields() {
			continue
		}
		field := fields.Field(i)
		given[field.Name()] = values
		if t.shape == shapeSchema {
			continue
		}
		f.setOption(t, field.Name(), element, values)
		f.storeField(made, t, field, values, element.Pos())
	}
	switch {
	case t.shape == shapeSchema:
		return f.schemaFromFields(t, given)
	case t.shape == shapeUnstructured:
		f.kindFromContent(made, e)
	case t.is(rbacPkg, "PolicyRule"):
		f.recordRule(e.Pos(), given)
	case t.is(metaPkg, "OwnerReference"):
		f.recordOwner(e, given)
	case t.is(restPkg, "Config"):
		// A configuration that names a server, and reads no mounted token, is for another cluster.
		return f.one(traits{typ: t, remote: given["Host"] != nil && given["BearerTokenFile"] == nil})
	}
	return made
}

func fieldIndex(fields *types.Struct, key ast.Expr) int {
	if name, ok := key.(*ast.Ident); ok {
		for i := range fields.NumFields() {
			if fields.Field(i).Name() == name.Name {
				return i
			}
		}
	}
	return -1
}

// loadPath follows a path of fields, as a selector through embedded structs does.
// It also returns the type at the end.
func (f *frame) loadPath(values set, t types.Type, path []int) (set, types.Type) {
	for _, i := range path {
		fields := structOf(t)
		if fields == nil || i >= fields.NumFields() {
			return nil, nil
		}
		values = f.loadField(values, f.typeOf(t), fields, i)
		t = fields.Field(i).Type()
	}
	return values, t
}

func (f *frame) loadField(structs set, of *typeInfo, fields *types.Struct, i int) set {
	field := fields.Field(i)
	t := f.typeOf(field.Type())
	switch {
	case t.shape == shapeIgnored, t.shape == shapePlain:
		return f.anyOf(t)
	case of.shape == shapeSchema:
		return f.schemaField(structs, field.Name())
	case of.shape == shapeUnstructured && field.Name() == "Items":
		return structs
	case of.shape == shapeUnstructured && field.Name() == "TypeMeta":
		return f.kindsOf(structs, t)
	case of.shape == shapeHandle, f.sources[field.Pkg().Path()] == nil:
		return f.derive(t, structs)
	case of.isObject, isDecoded(fields.Tag(i)) && t.shape == shapeString:
		return f.anyOf(t)
	}
	field = field.Origin()
	everywhere := cellOf(f.everyField, field)
	shared := cellOf(f.fields, fieldKey{nil, field})
	if len(structs) > 0 {
		f.await(t, everywhere, shared)
	}
	return f.conform(structs.flatMap(func(v *value) set {
		if v.made == token.NoPos {
			return f.read(everywhere)
		}
		return f.read(shared).union(f.read(cellOf(f.fields, fieldKey{v, field})))
	}), t)
}

// isDecoded reports whether a field with this tag is filled from outside the program.
func isDecoded(tag string) bool {
	return strings.Contains(tag, `json:"`) || strings.Contains(tag, `yaml:"`)
}

// await notes that code out of sight may be the one to set these cells, if the first stays empty.
func (a *analysis) await(t *typeInfo, cells ...*cell) {
	// A function that is never set is a hook for tests.
	if first := cells[0]; len(first.values) == 0 && !first.awaited && t.shape != shapeFunc {
		first.awaited = true
		a.vacancies = append(a.vacancies, vacancy{slices.Clone(cells), t})
	}
}

// fillVacancies lets the cells that nothing has set hold any value of their type.
func (a *analysis) fillVacancies() {
	for len(a.vacancies) > 0 {
		next := a.vacancies[0]
		a.vacancies = a.vacancies[1:]
		if len(next.cells[0].values) > 0 {
			continue
		}
		for _, c := range next.cells {
			a.write(c, a.anyOf(next.typ))
		}
		a.settle()
	}
}

func (f *frame) assignField(e *ast.SelectorExpr, path []int, values set) {
	last := len(path) - 1
	structs, t := f.loadPath(f.eval(e.X), f.typeArgs.apply(f.info.TypeOf(e.X)), path[:last])
	fields := structOf(t)
	if fields == nil || path[last] >= fields.NumFields() {
		return
	}
	field := fields.Field(path[last])
	if f.typeOf(t).shape == shapeSchema {
		f.assignSchemaField(e.X, field.Name(), values)
		return
	}
	f.storeField(structs, f.typeOf(t), field, values, e.Pos())
}

func (f *frame) storeField(structs set, of *typeInfo, field *types.Var, values set, pos token.Pos) {
	t := f.typeOf(field.Type())
	switch {
	case len(values) == 0, t.shape == shapePlain, of.isObject && of.shape != shapeUnstructured:
	case of.shape == shapeUnstructured && field.Name() == "TypeMeta":
		f.setKind(structs, values)
	case of.shape == shapeUnstructured:
		f.setContent(structs, values)
	case f.sources[field.Pkg().Path()] == nil:
		f.escape(values, t, pos)
	default:
		field = field.Origin()
		f.write(cellOf(f.everyField, field), values)
		for _, v := range structs {
			if v.made == token.NoPos {
				v = nil
			}
			f.write(cellOf(f.fields, fieldKey{v, field}), values)
		}
	}
}

func (f *frame) loadGlobal(v *types.Var) set {
	t := f.typeOf(v.Type())
	if initializer := f.initializers[v]; initializer != nil {
		f.enter(frameKey{fn: initializer}, nil, v.Pos())
		c := cellOf(f.globals, v)
		f.await(t, c)
		return f.read(c)
	}
	if t.is(schemaPkg, "GroupVersion") {
		if group, ok := f.catalog.Group(v.Pkg().Path()); ok {
			return f.one(traits{typ: t, group: group})
		}
	}
	if v.Pkg().Path() == clientPkg && v.Name() == "Apply" {
		return f.one(traits{typ: t, verb: "apply"})
	}
	// Facades such as the root package of controller-runtime hold functions in variables.
	if t.shape == shapeFunc {
		if sig, ok := v.Type().Underlying().(*types.Signature); ok {
			return f.one(traits{typ: f.funcType, declared: f.standIn(v, sig)})
		}
	}
	return f.anyOf(t)
}

// standIn returns a function with the name of a library's variable, for the models to match.
func (a *analysis) standIn(v *types.Var, sig *types.Signature) *types.Func {
	if a.standIns[v] == nil {
		a.standIns[v] = types.NewFunc(v.Pos(), v.Pkg(), v.Name(), sig)
	}
	return a.standIns[v]
}
