package calls

import (
	"go/ast"
	"go/token"
	"strings"

	"go/types"
)

// schemaModels follow groups, kinds and resources. Versions don't matter to RBAC.
var schemaModels = modelTable{
	"encoding/json":    {"Unmarshal": modelUnmarshal},
	"sigs.k8s.io/yaml": {"Unmarshal UnmarshalStrict": modelUnmarshal},
	schemaPkg: {
		"WithKind WithResource": func(f *frame, c libraryCall) set {
			if c.receiver == nil {
				return nothingYet
			}
			return f.schemaOf(f.result(c), f.text(c.receiver.group), c.arg(0))
		},
		"WithVersion GroupVersion GroupKind GroupResource": func(f *frame, c libraryCall) set {
			if c.receiver == nil {
				return nothingYet
			}
			return f.one(traits{typ: f.result(c), group: c.receiver.group, text: c.receiver.text})
		},
		"String Identifier": func(f *frame, c libraryCall) set {
			if c.receiver == nil || !c.receiver.typ.is(schemaPkg, "GroupVersion") {
				return nil
			}
			return f.text(c.receiver.group + "/v1")
		},
		"FromAPIVersionAndKind": func(f *frame, c libraryCall) set {
			return f.schemaOf(f.result(c), f.groupsOf(c.arg(0)), c.arg(1))
		},
		"ParseGroupVersion": func(f *frame, c libraryCall) set {
			return f.schemaOf(f.result(c), f.groupsOf(c.arg(0)), f.text(""))
		},
	},
	clientPkg + "/apiutil": {"GVKForObject": modelKindOfArg},
	clientPkg:              {"GroupVersionKindFor": modelKindOfArg},
	runtimePkg: {
		"ObjectKinds":    modelKindOfArg,
		"ToUnstructured": modelPassThrough,
		"New": func(f *frame, c libraryCall) set {
			made := f.one(traits{typ: f.result(c), made: c.pos, madeFor: f.site})
			f.setKind(made, c.arg(0))
			return made
		},
	},
}

func modelKindOfArg(f *frame, c libraryCall) set {
	return f.kindsOf(c.arg(0), f.result(c)).orNothingYet()
}

// schemaOf returns each group paired with each kind or resource.
func (a *analysis) schemaOf(t *typeInfo, groups, names set) set {
	if len(groups)*len(names) > maxStrings {
		return a.anyOf(t)
	}
	return groups.flatMap(func(group *value) set {
		return names.flatMap(func(name *value) set {
			return a.one(traits{typ: t, group: group.text, text: name.text})
		})
	}).orNothingYet()
}

// groupsOf returns the groups of API versions such as apps/v1.
func (a *analysis) groupsOf(apiVersions set) set {
	return apiVersions.flatMap(func(v *value) set {
		if group, _, ok := strings.Cut(v.text, "/"); ok || v.text == unknown {
			return a.text(group)
		}
		return a.text("")
	})
}

func (a *analysis) schemaFromFields(t *typeInfo, given map[string]set) set {
	groups, names := a.text(""), a.text(unknown)
	for field, values := range given {
		switch field {
		case "Group":
			groups = values
		case "APIVersion":
			groups = a.groupsOf(values)
		case "Kind", "Resource":
			names = values
		}
	}
	return a.schemaOf(t, groups, names)
}

func (a *analysis) schemaField(schemas set, field string) set {
	return schemas.flatMap(func(v *value) set {
		switch field {
		case "Group":
			return a.text(v.group)
		case "APIVersion":
			return a.text(v.group + "/v1")
		case "Kind", "Resource":
			return a.text(v.text)
		}
		return a.text(unknown)
	})
}

// assignSchemaField handles gvk.Kind = kind, and the same on an object's TypeMeta.
func (f *frame) assignSchemaField(target ast.Expr, field string, values set) {
	t, current := f.typeOfExpr(target), f.eval(target)
	if t.shape != shapeSchema {
		f.setKindPart(current, field, values)
		return
	}
	changed := current.flatMap(func(v *value) set {
		given := map[string]set{"Group": f.text(v.group), "Kind": f.text(v.text)}
		switch field {
		case "Group", "APIVersion":
			delete(given, "Group")
		case "Kind", "Resource":
			delete(given, "Kind")
		}
		given[field] = values
		return f.schemaFromFields(t, given)
	})
	f.assign(target, changed, true)
}

// kindCells hold what has been set on an unstructured object, together or in parts.
type kindCells struct{ whole, groups, kinds cell }

func (a *analysis) kindCellsOf(v *value) *kindCells {
	// An object stays the same when it is asserted to another type.
	origin := [2]token.Pos{v.made, v.madeFor}
	if a.kinds[origin] == nil {
		a.kinds[origin] = new(kindCells)
	}
	return a.kinds[origin]
}

// hasOwnKind reports whether v is an object that was made in sight and whose kind isn't its type.
func (v *value) hasOwnKind() bool {
	return v.made != token.NoPos && v.typ.shape != shapeHolder
}

func (a *analysis) setKind(objects, schemas set) {
	for _, v := range objects {
		if v.hasOwnKind() {
			a.write(&a.kindCellsOf(v).whole, schemas)
		}
	}
}

func (a *analysis) setKindPart(objects set, field string, values set) {
	for _, v := range objects {
		switch {
		case !v.hasOwnKind():
		case strings.EqualFold(field, "APIVersion"):
			a.write(&a.kindCellsOf(v).groups, a.groupsOf(values))
		case strings.EqualFold(field, "Kind"):
			a.write(&a.kindCellsOf(v).kinds, values)
		}
	}
}

// kindFromContent reads Unstructured{Object: map[string]any{"apiVersion": …, "kind": …}}.
func (f *frame) kindFromContent(made set, object *ast.CompositeLit) {
	for _, element := range object.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			element = pair.Value
		}
		content, ok := element.(*ast.CompositeLit)
		if !ok || structOf(f.info.TypeOf(content)) != nil {
			continue
		}
		for _, entry := range content.Elts {
			if pair, ok := entry.(*ast.KeyValueExpr); ok {
				f.setKindPart(made, f.eval(pair.Key).texts()[0], f.conform(f.eval(pair.Value), f.stringType))
			}
		}
	}
}

// setContent gives unstructured objects the kinds of the typed ones that content was converted from.
func (f *frame) setContent(objects, content set) {
	for _, v := range content {
		if v.typ.isObject {
			f.setKind(objects, f.kindsOf(set{v}, f.kindType))
		}
	}
}

// decodeInto notes that unstructured objects get their kind from data.
func (f *frame) decodeInto(objects set) {
	for _, v := range objects {
		if v.typ.shape == shapeUnstructured {
			f.setKind(set{v}, f.anyOf(f.kindType))
		}
	}
}

func modelUnmarshal(f *frame, c libraryCall) set {
	f.decodeInto(c.arg(1))
	return nil
}

// kindsOf returns the groups and kinds of objects, as values of type t.
func (f *frame) kindsOf(objects set, t *typeInfo) set {
	return objects.flatMap(func(v *value) set {
		if v.hasOwnKind() {
			cells := f.kindCellsOf(v)
			whole, groups, kinds := f.read(&cells.whole), f.read(&cells.groups), f.read(&cells.kinds)
			// A part that is set alone may replace that part of a whole.
			return whole.union(f.schemaOf(t, groups, kinds)).
				union(f.schemaOf(t, f.schemaField(whole, "Group"), kinds)).
				union(f.schemaOf(t, groups, f.schemaField(whole, "Kind")))
		}
		if kind, ok := f.kindOfType(v.typ); ok {
			return f.one(traits{typ: t, group: kind.Group, text: kind.Name})
		}
		return f.anyOf(t)
	})
}

// callObjectMethod models the methods that copy an object, or get or set its kind.
func (f *frame) callObjectMethod(receivers set, method *types.Func, c call) ([]set, bool) {
	for _, v := range receivers {
		if !v.typ.isObject && v.typ.shape != shapeUnstructured && !v.hasOwnKind() && v.typ.methodSet()["DeepCopyObject"] == nil {
			return nil, false
		}
	}
	switch name, results := method.Name(), method.Signature().Results(); {
	case name == "DeepCopy", name == "DeepCopyObject", name == "GetObjectKind":
		return []set{receivers}, true
	case name == "GroupVersionKind" && results.Len() == 1:
		return []set{f.kindsOf(receivers, f.typeOf(results.At(0).Type()))}, true
	case name == "SetGroupVersionKind":
		f.setKind(receivers, c.arg(0))
		return nil, true
	case name == "UnmarshalJSON":
		f.decodeInto(receivers)
	case name == "SetUnstructuredContent":
		f.setContent(receivers, c.arg(0))
		return nil, true
	case name == "SetKind", name == "SetAPIVersion":
		f.setKindPart(receivers, strings.TrimPrefix(name, "Set"), c.arg(0))
		return nil, true
	}
	return nil, false
}
