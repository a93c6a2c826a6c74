package calls

import (
	"go/types"
	"slices"
)

// A binding holds the type arguments of one instance of a generic function or type.
type binding struct {
	params *types.TypeParamList
	args   []types.Type
	// applied remembers substitutions.
	applied map[types.Type]types.Type
}

// maxInstances bounds the instances of one function, in case ill-typed code makes them without end.
const maxInstances = 500

// bind returns the one binding of params to args, or nil if there is nothing to bind.
func (a *analysis) bind(params *types.TypeParamList, args []types.Type) *binding {
	if params.Len() == 0 || params.Len() != len(args) {
		return nil
	}
	known := a.bindings[params]
	for _, b := range known {
		if slices.EqualFunc(b.args, args, types.Identical) {
			return b
		}
	}
	if len(known) >= maxInstances {
		return nil
	}
	b := &binding{params: params, args: args, applied: map[types.Type]types.Type{}}
	a.bindings[params] = append(known, b)
	return b
}

// bindReceiver returns the type arguments that a method gets from its receiver.
func (a *analysis) bindReceiver(method *types.Func) *binding {
	receiver := method.Signature().Recv().Type()
	if pointer, ok := receiver.(*types.Pointer); ok {
		receiver = pointer.Elem()
	}
	named, ok := types.Unalias(receiver).(*types.Named)
	if !ok {
		return nil
	}
	return a.bind(method.Origin().Signature().RecvTypeParams(), slices.Collect(named.TypeArgs().Types()))
}

// apply replaces the type parameters in t. It leaves signatures and unnamed
// structs alone, as their parts are looked at where they are used.
func (b *binding) apply(t types.Type) types.Type {
	if b == nil || t == nil {
		return t
	}
	result, ok := b.applied[t]
	if !ok {
		result = b.substitute(types.Unalias(t))
		b.applied[t] = result
	}
	return result
}

func (b *binding) applyAll(list *types.TypeList) []types.Type {
	var applied []types.Type
	for t := range list.Types() {
		applied = append(applied, b.apply(t))
	}
	return applied
}

func (b *binding) substitute(t types.Type) types.Type {
	switch t := t.(type) {
	case *types.TypeParam:
		if i := t.Index(); i < b.params.Len() && b.params.At(i) == t {
			return b.args[i]
		}
	case *types.Pointer:
		return types.NewPointer(b.apply(t.Elem()))
	case *types.Slice:
		return types.NewSlice(b.apply(t.Elem()))
	case *types.Array:
		return types.NewArray(b.apply(t.Elem()), t.Len())
	case *types.Chan:
		return types.NewChan(t.Dir(), b.apply(t.Elem()))
	case *types.Map:
		return types.NewMap(b.apply(t.Key()), b.apply(t.Elem()))
	case *types.Named:
		if t.TypeArgs().Len() > 0 {
			if instance, err := types.Instantiate(nil, t.Origin(), b.applyAll(t.TypeArgs()), false); err == nil {
				return instance
			}
		}
	}
	return t
}
