package calls

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

var controllerRuntimeModels = modelTable{
	ctrlPkg: {
		"CreateOrUpdate":         modelUpsert("Update"),
		"SetControllerReference": modelBlockingOwner,
	},
	ctrlPkg + "/pkg/cluster": {
		"GetClient":                modelClient(readsCached),
		"GetAPIReader":             modelClient(readsDirect),
		"GetCache GetFieldIndexer": modelClient(readsInformer),
	},
	ctrlPkg + "/pkg/cache": {"New": modelClient(readsInformer)},
	anywhereInCtrl:         {"GetInformer GetInformerForKind IndexField": modelWatch(1)},
	clientPkg: {
		"New NewWithWatch": modelClient(readsDirect),
		"NewNamespacedClient NewDryRunClient WithFieldOwner WithFieldValidation": modelPassThrough,
		"ApplyConfigurationFromUnstructured":                                     modelPassThrough,

		"Status":      func(f *frame, c libraryCall) set { return f.subresourceClient(c, f.text("status")) },
		"SubResource": func(f *frame, c libraryCall) set { return f.subresourceClient(c, c.arg(0)) },
		"RawPatch": func(f *frame, c libraryCall) set {
			return f.one(traits{typ: f.result(c), verb: f.patchVerb(c, 0)})
		},
	},
	clientPkg + "/interceptor": {"NewClient": modelPassThrough},
	ctrlPkg + "/pkg/builder": {
		"For Owns Watches WatchesMetadata": func(f *frame, c libraryCall) set {
			// A webhook is sent its objects, and a source is counted where it is made.
			if f.result(c).name == "WebhookBuilder" || f.typeOf(c.sig.Params().At(0).Type()).pkg == sourcePkg {
				return nil
			}
			return modelWatch(0)(f, c)
		},
	},
	sourcePkg: {
		"Kind TypedKind": func(f *frame, c libraryCall) set {
			for _, cache := range c.arg(0) {
				c.receiver = cache
				modelWatch(1)(f, c)
			}
			return nil
		},
	},
	ctrlPkg + "/pkg/controller/controllerutil": {
		"CreateOrUpdate":         modelUpsert("Update"),
		"CreateOrPatch":          modelUpsert("Patch"),
		"SetControllerReference": modelBlockingOwner,
	},
	metaPkg: {"NewControllerRef": modelBlockingOwner},
}

// A clientMethod is a method of controller-runtime's client or subresource client.
type clientMethod struct {
	name string
	// options is the type of the variadic parameter, by which the method is recognised.
	options string
	object  int
	verbs   []string
}

var clientMethods = []clientMethod{
	{"Get", "GetOption", 2, []string{"get"}},
	{"List", "ListOption", 1, []string{"list"}},
	{"Watch", "ListOption", 1, []string{"watch"}},
	{"Create", "CreateOption", 1, []string{"create"}},
	{"Update", "UpdateOption", 1, []string{"update"}},
	{"Patch", "PatchOption", 1, []string{"patch"}},
	{"Apply", "ApplyOption", 1, applyVerbs},
	{"Delete", "DeleteOption", 1, []string{"delete"}},
	{"DeleteAllOf", "DeleteAllOfOption", 1, []string{"deletecollection"}},
	{"Get", "SubResourceGetOption", 1, []string{"get"}},
	{"Create", "SubResourceCreateOption", 1, []string{"create"}},
	{"Update", "SubResourceUpdateOption", 1, []string{"update"}},
	{"Patch", "SubResourcePatchOption", 1, []string{"patch"}},
	{"Apply", "SubResourceApplyOption", 1, []string{"patch"}},
}

// clientMethodOf returns the client method that fn has the form of, or nil.
func (a *analysis) clientMethodOf(fn *types.Func) *clientMethod {
	sig := fn.Signature()
	if !sig.Variadic() || sig.Recv() == nil {
		return nil
	}
	options := a.typeOf(sig.Params().At(sig.Params().Len() - 1).Type())
	for i, method := range clientMethods {
		if method.name == fn.Name() && options.is(clientPkg, method.options) && method.object < sig.Params().Len()-1 &&
			a.typeOf(sig.Params().At(method.object).Type()).shape == shapeInterface {
			return &clientMethods[i]
		}
	}
	return nil
}

func modelClientMethod(f *frame, c libraryCall) set {
	method := f.clientMethodOf(c.fn)
	r := request{pos: c.pos, client: c.receiver, targets: c.arg(method.object), verbs: method.verbs}
	switch {
	case c.receiver.subresource != "", strings.HasPrefix(method.options, "SubResource"):
		// A writer of unknown origin is nearly always that of the status.
		r.subresource = cmp.Or(c.receiver.subresource, "status")
	case method.name == "Get", method.name == "List":
		r.isRead = true
	case method.name == "Patch" && f.patchVerb(c, 2) == "apply":
		r.verbs, r.why = applyVerbs, WhyApply
	case method.name == "Apply":
		r.why = WhyApply
	}
	f.record(r)
	return nil
}

// patchVerb returns "apply" if the i'th argument asks for server-side apply.
func (f *frame) patchVerb(c libraryCall, i int) string {
	if c.syntax != nil && i < len(c.syntax.Args) {
		if patchType, _ := f.constantString(c.syntax.Args[i]); strings.Contains(patchType, "apply-patch") {
			return "apply"
		}
	}
	if slices.ContainsFunc(c.arg(i), func(v *value) bool { return v.verb == "apply" }) {
		return "apply"
	}
	return ""
}

// noteStarved records a client call whose client the analysis has lost sight of.
func (f *frame) noteStarved(method *types.Func, c call) {
	r := request{pos: c.pos, starved: true}
	if m := f.clientMethodOf(method); m != nil {
		r.verbs, r.targets = m.verbs, c.arg(m.object)
	} else if f.typedClientObject(f.typeOf(method.Signature().Recv().Type())) != nil {
		r.verbs, _ = typedMethod(method.Name())
	}
	if r.verbs != nil {
		f.record(r)
	}
}

// modelClient models a function that returns a client.
func modelClient(reads readMode) model {
	return func(f *frame, c libraryCall) set {
		inputs := c.arg(0)
		if c.receiver != nil {
			inputs = set{c.receiver}
		}
		return inputs.flatMap(func(v *value) set {
			return f.one(traits{typ: f.result(c), reads: reads, remote: v.remote})
		}).orNothingYet()
	}
}

func (f *frame) subresourceClient(c libraryCall, names set) set {
	return names.flatMap(func(name *value) set {
		return f.one(traits{typ: f.result(c), subresource: name.text, remote: c.receiver != nil && c.receiver.remote})
	}).orNothingYet()
}

// modelWatch models a function that starts an informer for its i'th argument.
func modelWatch(i int) model {
	return func(f *frame, c libraryCall) set {
		f.record(request{pos: c.pos, client: c.receiver, targets: c.arg(i), verbs: informerVerbs})
		return nil
	}
}

// modelUpsert makes the calls of CreateOrUpdate or CreateOrPatch, on a client that may be the project's wrapper.
func modelUpsert(change string) model {
	return func(f *frame, c libraryCall) set {
		client := f.typeOf(c.sig.Params().At(1).Type())
		invoke := func(name string, args ...set) {
			f.dispatch(c.arg(1), client.methodSet()[name].Obj().(*types.Func), call{pos: c.pos, args: args})
		}
		objects := c.arg(2)
		invoke("Get", nil, nil, objects, nil)
		invoke("Create", nil, objects, nil)
		invoke(change, nil, objects, nil, nil)
		if change == "Patch" {
			status := request{pos: c.pos, targets: objects, subresource: "status", verbs: []string{"patch"}, need: Tolerated}
			if c.syntax != nil && mentionsStatus(c.syntax.Args[len(c.syntax.Args)-1]) {
				status.need, status.why = Required, "CreateOrPatch patches the status apart, if its function changes that"
			}
			f.record(status)
		}
		return nil
	}
}

func mentionsStatus(mutate ast.Expr) bool {
	for node := range ast.Preorder(mutate) {
		if selector, ok := node.(*ast.SelectorExpr); ok && selector.Sel.Name == "Status" {
			return true
		}
	}
	return false
}

// modelBlockingOwner models the functions that make an owner reference with blockOwnerDeletion.
func modelBlockingOwner(f *frame, c libraryCall) set {
	f.record(blockingOwner(c.pos, c.arg(0)))
	return nil
}

func blockingOwner(pos token.Pos, owners set) request {
	return request{
		pos: pos, targets: owners, subresource: "finalizers", verbs: []string{"update"},
		why: "an owner reference that blocks deletion needs this under OwnerReferencesPermissionEnforcement, as on OpenShift",
	}
}

// recordOwner handles an OwnerReference literal. Unless it plainly blocks deletion,
// as with ptr.To(true), it explains a grant and doesn't call for one.
func (f *frame) recordOwner(e *ast.CompositeLit, fields map[string]set) {
	for _, element := range e.Elts {
		pair, ok := element.(*ast.KeyValueExpr)
		if !ok || types.ExprString(pair.Key) != "BlockOwnerDeletion" {
			continue
		}
		r := blockingOwner(pair.Pos(), f.schemaFromFields(f.kindType, fields))
		if !strings.HasSuffix(types.ExprString(pair.Value), "(true)") {
			r.need = Tolerated
		}
		f.record(r)
	}
}

// mention records what a function needs as soon as it is named, since it is the library that calls it.
func (f *frame) mention(fn *types.Func, pos token.Pos) {
	if fn.Name() == "WithAuthenticationAndAuthorization" && fn.Pkg().Path() == ctrlPkg+"/pkg/metrics/filters" {
		f.recordFixed(pos, secureMetrics)
	}
}

// configure looks at an assignment for the options that setOption knows.
func (f *frame) configure(target, source ast.Expr, values set) {
	if field, ok := target.(*ast.SelectorExpr); ok && f.info.Selections[field] != nil {
		f.setOption(f.typeOfExpr(field.X), field.Sel.Name, source, values)
	}
}

// setOption models the options of a manager that change what it asks of the API server.
func (f *frame) setOption(options *typeInfo, field string, source ast.Expr, values set) {
	known := f.info.Types[source].Value
	off := known != nil && known.Kind() == constant.Bool && !constant.BoolVal(known)
	switch {
	case off:
	case options.is(managerPkg, "Options") && field == "LeaderElection":
		f.recordFixed(source.Pos(), leaderElection)
	case options.is(sourcePkg, "Kind") && field == "Type": // before v0.15
		f.record(request{pos: source.Pos(), targets: values, verbs: informerVerbs})
	case options.is(clientPkg, "CacheOptions") && field == "DisableFor", options.is(managerPkg, "Options") && field == "ClientDisableCacheFor":
		f.uncached = f.uncached.union(values)
	case options.is(clientPkg, "CacheOptions") && field == "Unstructured":
		f.cachesUnstructured = true
	}
}
