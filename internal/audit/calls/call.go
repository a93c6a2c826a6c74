package calls

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
)

// A call is a call with its arguments evaluated. The variadic ones share the last set.
type call struct {
	pos  token.Pos
	args []set
	// syntax is nil for the calls that a library makes.
	syntax *ast.CallExpr
	// dispatched holds the receivers that have been tried, as wrappers may embed one another.
	dispatched map[*value]bool
}

// arg returns the i'th argument, or nothing if there is none.
func (c call) arg(i int) set {
	if i < 0 || i >= len(c.args) {
		return nil
	}
	return c.args[i]
}

func (f *frame) evalCall(e *ast.CallExpr) []set {
	fun := ast.Unparen(e.Fun)
	if f.info.Types[fun].IsType() && len(e.Args) == 1 {
		return []set{f.convert(f.eval(e.Args[0]), f.typeOfExpr(fun))}
	}
	if name, ok := fun.(*ast.Ident); ok {
		if _, ok := f.info.Uses[name].(*types.Builtin); ok {
			return []set{f.evalBuiltin(name.Name, e)}
		}
	}
	sig, ok := f.typeOfExpr(fun).Underlying().(*types.Signature)
	if !ok {
		// The callee's type is missing.
		f.eval(fun)
		f.escape(unionOf(f.evalList(e.Args, len(e.Args))), f.funcType, e.Pos())
		return nil
	}
	defer f.writeBack(e, len(f.callees))
	c := call{pos: e.Pos(), syntax: e}
	if selector, ok := fun.(*ast.SelectorExpr); ok {
		if selection := f.info.Selections[selector]; selection != nil && selection.Kind() == types.MethodVal {
			receivers := f.eval(selector.X)
			c.pos, c.args = selector.Sel.Pos(), f.evalArgs(e, sig)
			return f.callMethod(receivers, f.typeArgs.apply(selection.Recv()), selection.Obj().(*types.Func), c)
		}
	}
	callees := f.eval(fun)
	c.args = f.evalArgs(e, sig)
	var results []set
	for _, callee := range callees {
		results = merge(results, f.callValue(callee, sig, c))
	}
	return results
}

// writeBack gives the maps, channels and pointers that a call passes whatever its callees put in them.
// The callees are among f's from the first'th on.
func (f *frame) writeBack(e *ast.CallExpr, first int) {
	for i, arg := range e.Args {
		if !f.isReference(arg) {
			continue
		}
		for _, callee := range f.callees[first:] {
			sig := callee.frame.fn.sig
			if e.Pos() <= callee.pos && callee.pos < e.Lparen && i < sig.Params().Len() {
				f.assign(arg, f.read(cellOf(callee.frame.vars, sig.Params().At(i))), false)
			}
		}
	}
}

// isReference reports whether e is a variable or field through which a callee can hand back objects.
func (f *frame) isReference(e ast.Expr) bool {
	t := f.typeOfExpr(e)
	if _, isCall := e.(*ast.CallExpr); isCall || t.shape != shapeInterface && t.shape != shapeMap && t.shape != shapeSchema {
		return false
	}
	switch f.info.TypeOf(e).Underlying().(type) {
	case *types.Map, *types.Chan, *types.Pointer:
		return true
	}
	return false
}

// convert returns what t(x) gives.
func (f *frame) convert(values set, t *typeInfo) set {
	if t.shape == shapeInterface || t.shape == shapeMap || len(f.conform(values, t)) > 0 {
		return values
	}
	return f.anyOf(t)
}

func (f *frame) evalArgs(e *ast.CallExpr, sig *types.Signature) []set {
	n := sig.Params().Len()
	args := f.evalList(e.Args, max(n, len(e.Args)))
	if len(args) > n && n > 0 {
		args[n-1] = unionOf(args[n-1:])
	}
	return args[:n]
}

// merge joins the results of two functions that one call may reach.
func merge(results, more []set) []set {
	for i, values := range more {
		if i == len(results) {
			results = append(results, nil)
		}
		results[i] = results[i].union(values)
	}
	return results
}

// callValue calls a function value. sig is its signature as the caller sees it.
func (f *frame) callValue(callee *value, sig *types.Signature, c call) []set {
	switch {
	case callee.literal != nil:
		return f.enter(frameKey{fn: callee.literal, parent: callee.captured, typeArgs: callee.captured.typeArgs}, c.args, c.pos)
	case callee.yields != nil:
		f.write(&callee.yields[0], c.arg(0))
		f.write(&callee.yields[1], c.arg(1))
		return nil
	case callee.receiver != nil:
		return f.callMethod(set{callee.receiver}, callee.receiver.typ.Type, callee.declared, c)
	case callee.declared == nil:
		return f.callLibrary(libraryCall{call: c, sig: sig})
	case callee.declared.Signature().Recv() != nil && len(c.args) > 0:
		// A method expression takes its receiver first.
		receivers := c.args[0]
		c.args, c.syntax = c.args[1:], nil
		return f.callMethod(receivers, callee.declared.Signature().Recv().Type(), callee.declared, c)
	}
	if fn := f.declared[callee.declared]; fn != nil {
		return f.enter(frameKey{fn: fn, typeArgs: callee.typeArgs}, c.args, c.pos)
	}
	return f.callLibrary(libraryCall{call: c, fn: callee.declared, sig: sig})
}

// callMethod calls the method of that name on receivers of static type t.
func (f *frame) callMethod(receivers set, t types.Type, method *types.Func, c call) []set {
	if results, ok := f.callObjectMethod(receivers, method, c); ok {
		return results
	}
	if types.IsInterface(t) {
		return f.dispatch(receivers, method, c)
	}
	found, path, _ := types.LookupFieldOrMethod(t, true, method.Pkg(), method.Name())
	target, ok := found.(*types.Func)
	if !ok {
		return nil
	}
	receivers, t = f.loadPath(receivers, t, path[:len(path)-1])
	if t == nil {
		return nil
	}
	if types.IsInterface(t) {
		return f.dispatch(receivers, target, c)
	}
	if fn := f.declared[target.Origin()]; fn != nil {
		return f.enter(frameKey{fn: fn, typeArgs: f.bindReceiver(target)}, append([]set{receivers}, c.args...), c.pos)
	}
	if len(receivers) == 0 {
		return f.callLibrary(libraryCall{call: c, fn: target, sig: target.Signature()})
	}
	var results []set
	for _, receiver := range receivers {
		results = merge(results, f.callLibrary(libraryCall{call: c, fn: target, sig: target.Signature(), receiver: receiver}))
	}
	return results
}

// dispatch calls an interface's method on each value behind it.
func (f *frame) dispatch(receivers set, method *types.Func, c call) []set {
	if c.dispatched == nil {
		c.dispatched = map[*value]bool{}
	}
	if len(receivers) == 0 {
		f.noteStarved(method, c)
	}
	var results []set
	for _, v := range receivers {
		if c.dispatched[v] {
			continue
		}
		c.dispatched[v] = true
		if v.typ.shape != shapeInterface {
			results = merge(results, f.callMethod(set{v}, v.typ.Type, method, c))
			continue
		}
		if implementations := f.implementations(v.typ); len(implementations) > 0 {
			results = merge(results, f.dispatch(implementations, method, c))
			continue
		}
		target := method
		if selection := v.typ.methodSet()[method.Name()]; selection != nil {
			target = selection.Obj().(*types.Func)
		}
		results = merge(results, f.callLibrary(libraryCall{call: c, fn: target, sig: target.Signature(), receiver: v}))
	}
	return results
}

// implementations returns the project's types that may be behind one of its own interfaces.
func (a *analysis) implementations(iface *typeInfo) set {
	if a.sources[iface.pkg] == nil {
		return nil
	}
	found, ok := a.implementers[iface]
	if !ok {
		methods := iface.Underlying().(*types.Interface)
		for _, t := range a.projectTypes {
			if types.Implements(types.NewPointer(t), methods) {
				found = found.union(a.anyOf(a.typeOf(t)))
			}
		}
		a.implementers[iface] = found
	}
	return found
}

// escape calls what a library may call once it holds values as type t: functions, and the methods of t.
func (f *frame) escape(values set, t *typeInfo, pos token.Pos) {
	for _, v := range values {
		switch {
		case v.literal != nil:
			f.callValue(v, v.literal.sig, f.blindCall(v.literal.sig, v.captured.typeArgs, pos))
		case v.declared != nil && f.declared[v.declared.Origin()] != nil:
			f.callValue(v, v.declared.Signature(), f.blindCall(v.declared.Signature(), v.typeArgs, pos))
		case t.shape == shapeInterface && v.typ.shape != shapeInterface && !v.typ.isObject && f.sources[v.typ.pkg] != nil:
			f.escapeMethods(v, t, pos)
		}
	}
}

func (f *frame) escapeMethods(v *value, iface *typeInfo, pos token.Pos) {
	for _, name := range slices.Sorted(maps.Keys(iface.methodSet())) {
		selection := v.typ.methodSet()[name]
		if selection == nil {
			continue
		}
		// What a library asks of a wrapped client is for the library's model to say.
		if method := selection.Obj().(*types.Func); f.clientMethodOf(method) == nil {
			f.callMethod(set{v}, v.typ.Type, method, f.blindCall(method.Signature(), nil, pos))
		}
	}
}

// blindCall returns a call whose arguments are known only by their types.
func (a *analysis) blindCall(sig *types.Signature, typeArgs *binding, pos token.Pos) call {
	c := call{pos: pos}
	for param := range sig.Params().Variables() {
		c.args = append(c.args, a.anyOf(a.typeOf(typeArgs.apply(param.Type()))))
	}
	return c
}
