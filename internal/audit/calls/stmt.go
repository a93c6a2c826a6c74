package calls

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
)

func (f *frame) exec(stmt ast.Stmt) {
	switch s := stmt.(type) {
	case *ast.BlockStmt:
		f.execAll(s.List)
	case *ast.ExprStmt:
		f.eval(s.X)
	case *ast.AssignStmt:
		f.execAssign(s)
	case *ast.DeclStmt:
		f.execDecl(s.Decl.(*ast.GenDecl))
	case *ast.ReturnStmt:
		for i, values := range f.evalList(s.Results, len(f.results)) {
			f.write(&f.results[i], values)
		}
	case *ast.IfStmt:
		f.execIf(s)
	case *ast.ForStmt:
		f.exec(s.Init)
		f.latest = nil // a later turn sees what an earlier one assigned
		f.eval(s.Cond)
		f.branch(s.Body, s.Post)
	case *ast.RangeStmt:
		f.execRange(s)
	case *ast.SwitchStmt:
		f.exec(s.Init)
		f.eval(s.Tag)
		f.exec(s.Body)
	case *ast.TypeSwitchStmt:
		f.execTypeSwitch(s)
	case *ast.SelectStmt:
		f.exec(s.Body)
	case *ast.CaseClause:
		f.evalList(s.List, len(s.List))
		f.branch(s.Body...)
	case *ast.CommClause:
		f.exec(s.Comm)
		f.branch(s.Body...)
	case *ast.SendStmt:
		f.assign(s.Chan, f.eval(s.Value), false)
	case *ast.GoStmt:
		f.eval(s.Call)
	case *ast.DeferStmt:
		f.eval(s.Call)
	case *ast.LabeledStmt:
		f.latest = nil
		f.exec(s.Stmt)
	}
}

func (f *frame) execAll(stmts []ast.Stmt) {
	for _, stmt := range stmts {
		f.exec(stmt)
	}
}

// branch runs statements that may or may not be reached.
func (f *frame) branch(stmts ...ast.Stmt) {
	before := maps.Clone(f.latest)
	f.execAll(stmts)
	for v, values := range before {
		if after, ok := f.latest[v]; ok {
			before[v] = values.union(after)
		} else {
			delete(before, v)
		}
	}
	f.latest = before
}

func (f *frame) execIf(s *ast.IfStmt) {
	f.exec(s.Init)
	f.eval(s.Cond)
	f.branch(s.Body)
	if s.Else != nil {
		f.branch(s.Else)
	}
}

func (f *frame) execAssign(s *ast.AssignStmt) {
	for i, values := range f.evalList(s.Rhs, len(s.Lhs)) {
		if s.Tok != token.ASSIGN && s.Tok != token.DEFINE {
			values = f.anyOf(f.typeOfExpr(s.Lhs[i]))
		}
		if len(s.Lhs) == len(s.Rhs) {
			f.configure(s.Lhs[i], s.Rhs[i], values)
		}
		f.assign(s.Lhs[i], values, true)
	}
}

func (f *frame) execDecl(decl *ast.GenDecl) {
	for _, spec := range decl.Specs {
		vars, ok := spec.(*ast.ValueSpec)
		if !ok || decl.Tok != token.VAR {
			continue
		}
		for i, values := range f.evalList(vars.Values, len(vars.Names)) {
			name := vars.Names[i]
			if len(vars.Values) == 0 {
				values = f.zero(f.info.TypeOf(name), name.Pos())
			}
			f.assign(name, values, true)
		}
	}
}

func (f *frame) execRange(s *ast.RangeStmt) {
	elements := f.eval(s.X)
	f.latest = nil
	values := [2]set{elements, elements}
	if ranged := f.typeArgs.apply(f.info.TypeOf(s.X)); ranged != nil {
		switch over := ranged.Underlying().(type) {
		case *types.Map:
			if isBasic(over.Key()) {
				values[0] = f.anyOf(f.typeOf(over.Key()))
			}
		case *types.Signature:
			values = f.iterate(s, elements, over)
		}
	}
	for i, target := range []ast.Expr{s.Key, s.Value} {
		if target != nil {
			f.assign(target, f.conform(values[i], f.typeOfExpr(target)), true)
		}
	}
	f.branch(s.Body)
}

// iterate calls the functions that a loop ranges over, and returns what they yield.
func (f *frame) iterate(loop *ast.RangeStmt, iterators set, sig *types.Signature) [2]set {
	if f.yields[loop] == nil {
		if f.yields == nil {
			f.yields = map[*ast.RangeStmt]*[2]cell{}
		}
		f.yields[loop] = new([2]cell)
	}
	yields := f.yields[loop]
	for _, iterator := range iterators {
		f.callValue(iterator, sig, call{pos: loop.X.Pos(), args: []set{f.one(traits{typ: f.funcType, yields: yields})}})
		if iterator.literal == nil && (iterator.declared == nil || f.declared[iterator.declared.Origin()] == nil) {
			f.write(&yields[0], f.anyOf(f.typeOfExpr(loop.Key)))
			f.write(&yields[1], f.anyOf(f.typeOfExpr(loop.Value)))
		}
	}
	return [2]set{f.read(&yields[0]), f.read(&yields[1])}
}

func (f *frame) execTypeSwitch(s *ast.TypeSwitchStmt) {
	f.exec(s.Init)
	var guard ast.Expr
	switch assign := s.Assign.(type) {
	case *ast.AssignStmt:
		guard = assign.Rhs[0]
	case *ast.ExprStmt:
		guard = assign.X
	}
	var values set
	if assertion, ok := guard.(*ast.TypeAssertExpr); ok {
		values = f.eval(assertion.X)
	}
	for _, clause := range s.Body.List {
		if v, ok := f.info.Implicits[clause].(*types.Var); ok {
			f.store(v, f.assert(values, f.describe(v.Type())), true)
		}
		f.branch(clause.(*ast.CaseClause).Body...)
	}
}

// assign stores values in target. Only a whole variable can be replaced; all else grows.
func (f *frame) assign(target ast.Expr, values set, replace bool) {
	switch e := ast.Unparen(target).(type) {
	case *ast.Ident:
		if v, ok := f.info.ObjectOf(e).(*types.Var); ok {
			f.store(v, values, replace)
		}
	case *ast.SelectorExpr:
		if selection := f.info.Selections[e]; selection != nil {
			f.assignField(e, selection.Index(), values)
		} else {
			f.assign(e.Sel, values, false)
		}
	case *ast.IndexExpr:
		keys := f.eval(e.Index)
		if content, ok := e.X.(*ast.SelectorExpr); ok && content.Sel.Name == "Object" {
			key, _ := f.constantString(e.Index)
			f.setKindPart(f.eval(content.X), key, f.conform(values, f.stringType))
		}
		if f.typeOfExpr(e.X).shape == shapeMap {
			values = values.union(keys)
		}
		f.assign(e.X, values, false)
	case *ast.StarExpr:
		f.assign(e.X, values, false)
	case *ast.UnaryExpr:
		f.assign(e.X, values, false)
	default:
		f.eval(e)
	}
}
