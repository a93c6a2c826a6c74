package calls

import (
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"
)

// The packages that the models know.
const (
	runtimePkg      = "k8s.io/apimachinery/pkg/runtime"
	schemaPkg       = runtimePkg + "/schema"
	metaPkg         = "k8s.io/apimachinery/pkg/apis/meta/v1"
	unstructuredPkg = metaPkg + "/unstructured"
	rbacPkg         = "k8s.io/api/rbac/v1"

	clientGoPkg  = "k8s.io/client-go"
	restPkg      = clientGoPkg + "/rest"
	dynamicPkg   = clientGoPkg + "/dynamic"
	metadataPkg  = clientGoPkg + "/metadata"
	clientcmdPkg = clientGoPkg + "/tools/clientcmd"

	ctrlPkg    = "sigs.k8s.io/controller-runtime"
	clientPkg  = ctrlPkg + "/pkg/client"
	managerPkg = ctrlPkg + "/pkg/manager"
	sourcePkg  = ctrlPkg + "/pkg/source"
	// anywhereInCtrl is for the methods that releases of controller-runtime declare in different packages.
	anywhereInCtrl = ctrlPkg + "/..."
)

// applySuffix ends the names of generated apply configurations.
const applySuffix = "ApplyConfiguration"

// A libraryCall is a call of code that isn't run.
type libraryCall struct {
	call
	// fn is nil if not even the callee's name is known.
	fn       *types.Func
	sig      *types.Signature
	receiver *value
}

// A model stands in for library code. It records the call's requests, and
// returns the first result if it knows more of it than the type.
type model func(f *frame, c libraryCall) set

// modelFor returns the model of a call, or nil.
func (f *frame) modelFor(c libraryCall) model {
	if c.fn == nil || c.fn.Pkg() == nil {
		return nil
	}
	if m := f.models[symbol{c.fn.Pkg().Path(), c.fn.Name()}]; m != nil {
		return m
	}
	if m := f.models[symbol{anywhereInCtrl, c.fn.Name()}]; m != nil && within(c.fn.Pkg().Path(), ctrlPkg) {
		return m
	}
	if c.receiver == nil && path.Base(c.fn.Pkg().Path()) == "fake" {
		return modelOtherServer
	}
	// Clients are matched by their signatures, as they may be generated or behind the project's interfaces.
	if c.receiver == nil {
		return f.informerConstructorModel(c.fn)
	}
	if f.clientMethodOf(c.fn) != nil {
		return modelClientMethod
	}
	return f.generatedClientModel(c)
}

// A symbol is a function or method by package and name.
type symbol struct{ pkg, name string }

// modelTable lists models by package, under names that are separated by spaces.
type modelTable map[string]map[string]model

func indexModels(tables ...modelTable) map[symbol]model {
	index := map[symbol]model{}
	for _, table := range tables {
		for pkg, models := range table {
			for names, m := range models {
				for name := range strings.FieldsSeq(names) {
					index[symbol{pkg, name}] = m
				}
			}
		}
	}
	return index
}

func (f *frame) callLibrary(c libraryCall) []set {
	inputs := unionOf(c.args)
	if c.receiver != nil {
		inputs = inputs.union(set{c.receiver})
	}
	results := make([]set, c.sig.Results().Len())
	for i := range results {
		results[i] = f.derive(f.describe(c.sig.Results().At(i).Type()), inputs)
	}
	var known set
	if m := f.modelFor(c); m != nil {
		known = m(f, c)
	} else {
		known = f.callUnmodelled(c)
	}
	if known != nil && len(results) > 0 {
		results[0] = known
	}
	for i := range min(len(c.args), c.sig.Params().Len()) {
		f.escape(c.args[i], f.describe(c.sig.Params().At(i).Type()), c.pos)
	}
	return results
}

// derive returns a value of type t that a library made from inputs. What is made
// from another cluster's client or configuration belongs to that cluster too.
func (a *analysis) derive(t *typeInfo, inputs set) set {
	if t.shape != shapeInterface && t.shape != shapeHandle {
		return a.anyOf(t)
	}
	var derived set
	for _, v := range inputs {
		if v.remote || v.typ.isConnection() {
			derived = derived.union(a.one(traits{typ: t, remote: v.remote}))
		}
	}
	if derived == nil {
		return a.anyOf(t)
	}
	return derived
}

// isConnection reports whether t is a client, or what one is made from.
func (t *typeInfo) isConnection() bool {
	return t.is(restPkg, "Config") || t.name == "Clientset" ||
		t.is(clientPkg, "Client", "WithWatch", "Reader", "Writer") ||
		t.is(clientGoPkg+"/kubernetes", "Interface") || t.is(dynamicPkg, "Interface", "DynamicClient") ||
		t.is(managerPkg, "Manager")
}

// result describes the type of the call's first result.
func (f *frame) result(c libraryCall) *typeInfo {
	if c.sig.Results().Len() == 0 {
		return f.typeOf(nil)
	}
	return f.describe(c.sig.Results().At(0).Type())
}

// callUnmodelled assumes the little that can be assumed of any library function.
func (f *frame) callUnmodelled(c libraryCall) set {
	f.forgetPointees(c)
	if c.fn == nil || c.fn.Pkg() == nil {
		return nil
	}
	pkg := c.fn.Pkg().Path()
	if isForeign(pkg) && !f.generated[pkg] && !f.result(c).isConnection() && !f.isClientGoType(f.result(c)) &&
		slices.ContainsFunc(unionOf(c.args), func(v *value) bool { return v.typ.isConnection() && !v.remote }) {
		f.record(request{pos: c.pos, doubt: c.fn.Pkg().Name() + "." + c.fn.Name() + " is given a client, and its code isn't followed"})
	}
	// Generic helpers such as slices.Clone and ptr.To hand back what they are given.
	if c.fn.Signature().TypeParams().Len() > 0 && f.result(c).shape != shapeString {
		if passed := f.conform(unionOf(c.args), f.result(c)); len(passed) > 0 {
			return passed
		}
	}
	return nil
}

// isForeign reports whether a package is neither standard nor one that the models cover.
func isForeign(pkg string) bool {
	host, _, _ := strings.Cut(pkg, "/")
	return strings.Contains(host, ".") && !within(pkg, ctrlPkg, clientGoPkg, "k8s.io/apimachinery", "k8s.io/utils", "k8s.io/klog", "github.com/go-logr")
}

// forgetPointees allows for a library that sets a string or an option through a pointer, as flag.StringVar does.
func (f *frame) forgetPointees(c libraryCall) {
	if c.syntax == nil {
		return
	}
	for _, arg := range c.syntax.Args {
		if address, ok := arg.(*ast.UnaryExpr); ok && address.Op == token.AND {
			f.configure(address.X, arg, nil)
			if t := f.typeOfExpr(address.X); t.shape == shapeString || t.shape == shapeSchema {
				f.assign(address.X, f.anyOf(t), false)
			}
		}
	}
}

// nothingYet is a model's result while its inputs are empty. Unlike nil, it doesn't fall back to the type.
var nothingYet = set{}

// orNothingYet keeps an empty result from falling back to the type.
func (s set) orNothingYet() set {
	if s == nil {
		return nothingYet
	}
	return s
}

// modelPassThrough models a function that returns its first argument, or something that acts like it.
func modelPassThrough(_ *frame, c libraryCall) set {
	return c.arg(0).orNothingYet()
}

// modelOtherServer models a function that returns a fake client, or the credentials in a kubeconfig.
func modelOtherServer(f *frame, c libraryCall) set {
	return f.one(traits{typ: f.result(c), remote: true})
}

// needs models a function whose use needs the same permissions whatever its arguments.
func needs(permissions ...fixedNeed) model {
	return func(f *frame, c libraryCall) set {
		if c.receiver == nil || !c.receiver.remote {
			f.recordFixed(c.pos, permissions)
		}
		return nil
	}
}
