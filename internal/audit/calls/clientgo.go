package calls

import (
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/rbacgen/rbacgen/markers"
)

var clientGoModels = modelTable{
	dynamicPkg:  {"Resource": modelDynamicResource, "Namespace": modelSameClient},
	metadataPkg: {"Resource": modelDynamicResource, "Namespace": modelSameClient},

	dynamicPkg + "/dynamicinformer":   {"ForResource": modelWatch(0), "NewFilteredDynamicInformer": modelWatch(1)},
	metadataPkg + "/metadatainformer": {"ForResource": modelWatch(0), "NewFilteredMetadataInformer": modelWatch(1)},

	clientGoPkg + "/tools/cache": {
		"NewListWatchFromClient NewFilteredListWatchFromClient": func(f *frame, c libraryCall) set {
			for _, client := range c.arg(0) {
				f.record(request{pos: c.pos, client: client, targets: f.restTargets(client, c.arg(1)), verbs: informerVerbs})
			}
			return nil
		},
	},
	clientGoPkg + "/tools/record":          {"Event Eventf AnnotatedEventf": modelRecorder("")},
	clientGoPkg + "/tools/events":          {"Eventf AnnotatedEventf": modelRecorder("events.k8s.io")},
	clientGoPkg + "/tools/internal/events": {"Eventf AnnotatedEventf": modelRecorder("events.k8s.io")},
	ctrlPkg + "/pkg/recorder":              {"Eventf AnnotatedEventf": modelRecorder("events.k8s.io")},
	clientGoPkg + "/tools/leaderelection":  {"RunOrDie NewLeaderElector": needs(leaderElection[0])},

	clientcmdPkg: {
		"RESTConfigFromKubeConfig NewClientConfigFromBytes NewDefaultClientConfig NewNonInteractiveClientConfig " +
			"BuildConfigFromKubeconfigGetter": modelOtherServer,
	},
	restPkg: {
		"Get Post Put Patch Delete Verb Resource SubResource Name Namespace NamespaceIfScoped Param VersionedParams " +
			"SpecificallyVersionedParams Body SetHeader Timeout MaxRetries AbsPath RequestURI Prefix Suffix UseProtobufAsDefault": modelBuildRequest,
		"Do DoRaw Stream Watch URL": modelSendRequest,
	},
	"k8s.io/apiserver/pkg/server/options": {
		"NewRecommendedOptions":              needs(slices.Concat(delegatedAuthentication, delegatedAuthorization, flowControl)...),
		"NewDelegatingAuthenticationOptions": needs(delegatedAuthentication...),
		"NewDelegatingAuthorizationOptions":  needs(delegatedAuthorization...),
	},
}

// modelRecorder models an event recorder, which patches an event that repeats.
func modelRecorder(group string) model {
	return func(f *frame, c libraryCall) set {
		need := fixedNeed{group: group, resource: "events", verbs: []string{"create", "patch"}}
		for _, object := range c.arg(0) {
			if kind, ok := f.kindOfType(object.typ); ok && f.catalog.Resource(kind).Cluster {
				need.why, need.preset = "events about cluster-scoped objects go to the namespace default", markers.Events
			}
		}
		return needs(need)(f, c)
	}
}

// typedVerbs holds the methods of typed and dynamic clients. A longer name, such as
// UpdateStatus or GetScale, is the same request for a subresource.
var typedVerbs = map[string][]string{
	"Get": {"get"}, "List": {"list"}, "Watch": {"watch"}, "Create": {"create"}, "Update": {"update"},
	"Patch": {"patch"}, "Apply": applyVerbs, "Delete": {"delete"}, "DeleteCollection": {"deletecollection"},
}

// expansions holds the hand-written methods of typed clients, whose names follow no rule.
var expansions = map[string]struct{ verb, subresource string }{
	"Bind":                                {"create", "binding"},
	"Evict":                               {"create", "eviction"},
	"EvictV1":                             {"create", "eviction"},
	"EvictV1beta1":                        {"create", "eviction"},
	"GetLogs":                             {"get", "log"},
	"ProxyGet":                            {"get", "proxy"},
	"Finalize":                            {"update", "finalize"},
	"Search":                              {"list", ""},
	"SearchWithContext":                   {"list", ""},
	"CreateWithEventNamespace":            {"create", ""},
	"UpdateWithEventNamespace":            {"update", ""},
	"PatchWithEventNamespace":             {"patch", ""},
	"CreateWithEventNamespaceWithContext": {"create", ""},
	"UpdateWithEventNamespaceWithContext": {"update", ""},
	"PatchWithEventNamespaceWithContext":  {"patch", ""},
}

// generatedClientModel recognises what client-gen, informer-gen and lister-gen write, in any module.
func (f *frame) generatedClientModel(c libraryCall) model {
	t, name := c.receiver.typ, c.fn.Name()
	switch {
	case t.is(dynamicPkg, "ResourceInterface", "NamespaceableResourceInterface"), t.is(metadataPkg, "ResourceInterface", "Getter"):
		target := traits{typ: f.resourceType, group: c.receiver.group, text: c.receiver.text}
		if target.text == "" {
			target.group, target.text = unknown, unknown
		}
		return modelTypedMethod(f.one(target))
	case name == "RESTClient":
		return modelRESTClient
	case name == "ForResource" && strings.HasSuffix(t.name, "InformerFactory"):
		return modelWatch(0)
	case t.name == "EvictionInterface":
		return needs(fixedNeed{resource: "pods/eviction", verbs: []string{"create"}})
	}
	if object := f.typedClientObject(t); object != nil {
		return modelTypedMethod(f.anyOf(object))
	}
	if object := f.informerObject(t); object != nil {
		return modelInformer(f.anyOf(object))
	}
	return nil
}

// typedClientObject returns the API type of a typed client such as PodInterface, or nil.
func (a *analysis) typedClientObject(t *typeInfo) *typeInfo {
	if t.shape != shapeInterface {
		return nil
	}
	for _, name := range []string{"Get", "Create", "List"} {
		sig := t.signature(name)
		if sig == nil || sig.Results().Len() != 2 || sig.Params().Len() == 0 {
			continue
		}
		options, object := a.typeOf(sig.Params().At(sig.Params().Len()-1).Type()), a.typeOf(sig.Results().At(0).Type())
		if options.is(metaPkg, name+"Options") && object.isObject {
			return object
		}
	}
	return nil
}

// informerObject returns the API type of an informer or lister such as PodInformer, or nil.
func (a *analysis) informerObject(t *typeInfo) *typeInfo {
	if sig := t.signature("Lister"); sig != nil && sig.Results().Len() == 1 {
		t = a.typeOf(sig.Results().At(0).Type())
	}
	sig := t.signature("List")
	if sig == nil || sig.Params().Len() != 1 || sig.Results().Len() != 2 ||
		!a.typeOf(sig.Params().At(0).Type()).is("k8s.io/apimachinery/pkg/labels", "Selector") {
		return nil
	}
	if object := a.typeOf(sig.Results().At(0).Type()); object.isObject {
		return object
	}
	return nil
}

// isClientGoType reports whether t is a generated client or informer factory, whose calls are modelled.
func (a *analysis) isClientGoType(t *typeInfo) bool {
	return t.signature("RESTClient") != nil || strings.HasSuffix(t.name, "InformerFactory")
}

// informerConstructorModel recognises NewPodInformer and NewFilteredPodInformer.
func (f *frame) informerConstructorModel(fn *types.Func) model {
	name, ok := strings.CutPrefix(fn.Name(), "New")
	name = strings.TrimSuffix(strings.TrimPrefix(name, "Filtered"), "WithOptions")
	informer := fn.Pkg().Scope().Lookup(name)
	if !ok || informer == nil || !strings.HasSuffix(name, "Informer") {
		return nil
	}
	if object := f.informerObject(f.typeOf(informer.Type())); object != nil {
		return modelInformer(f.anyOf(object))
	}
	return nil
}

func modelInformer(objects set) model {
	return func(f *frame, c libraryCall) set {
		f.record(request{pos: c.pos, client: c.receiver, targets: objects, verbs: informerVerbs})
		return nil
	}
}

func modelTypedMethod(targets set) model {
	return func(f *frame, c libraryCall) set {
		verbs, subresource := typedMethod(c.fn.Name())
		if verbs == nil {
			return nil
		}
		if c.fn.Name() == "Patch" && f.patchVerb(c, 2) == "apply" {
			verbs = applyVerbs
		}
		subresources := []string{subresource}
		if c.sig.Variadic() && len(c.arg(len(c.args)-1)) > 0 {
			subresources = c.arg(len(c.args) - 1).texts()
		}
		for _, subresource := range subresources {
			r := request{pos: c.pos, client: c.receiver, targets: targets, subresource: subresource, verbs: verbs}
			if slices.Equal(verbs, applyVerbs) {
				r.why = WhyApply
				if subresource != "" {
					r.verbs, r.why = []string{"patch"}, ""
				}
			}
			f.record(r)
		}
		return nil
	}
}

// typedMethod returns what a typed client's method asks for. The verbs are nil if it makes no request.
func typedMethod(name string) (verbs []string, subresource string) {
	if verbs, ok := typedVerbs[name]; ok {
		return verbs, ""
	}
	if expansion, ok := expansions[name]; ok {
		return []string{expansion.verb}, expansion.subresource
	}
	for prefix, verbs := range typedVerbs {
		if rest, ok := strings.CutPrefix(name, prefix); ok && rest != "FieldSelector" {
			return verbs, strings.ToLower(rest)
		}
	}
	return nil, ""
}

func modelDynamicResource(f *frame, c libraryCall) set {
	return c.arg(0).flatMap(func(resource *value) set {
		return f.one(traits{typ: f.result(c), group: resource.group, text: resource.text, remote: c.receiver != nil && c.receiver.remote})
	}).orNothingYet()
}

func modelSameClient(_ *frame, c libraryCall) set {
	if c.receiver == nil {
		return nothingYet
	}
	return set{c.receiver}
}

// modelRESTClient gives a group's REST client the group of the typed clients beside it.
func modelRESTClient(f *frame, c libraryCall) set {
	client := traits{typ: f.result(c), group: unknown, remote: c.receiver.remote}
	for _, name := range slices.Sorted(maps.Keys(c.receiver.typ.methodSet())) {
		results := c.receiver.typ.signature(name).Results()
		if results.Len() != 1 {
			continue
		}
		if object := f.typedClientObject(f.typeOf(results.At(0).Type())); object != nil {
			if kind, ok := f.kindOfType(object); ok {
				client.group, client.verb = kind.Group, "get"
				break
			}
		}
	}
	return f.one(client)
}

// restTargets returns resources of a REST client's group. A client has a verb once its group is known.
func (f *frame) restTargets(client *value, resources set) set {
	group := client.group
	if client.verb == "" {
		group = unknown
	}
	return f.schemaOf(f.resourceType, f.text(group), resources)
}

var httpVerbs = map[string]string{"GET": "get", "POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}

// modelBuildRequest follows the chain of calls that builds a rest.Request.
func modelBuildRequest(f *frame, c libraryCall) set {
	if c.receiver == nil || !f.result(c).is(restPkg, "Request") {
		return nil
	}
	built := c.receiver.traits
	if built.verb == "" {
		built.group, built.verb = unknown, "get"
	}
	built.typ = f.result(c)
	var all set
	for _, arg := range c.arg(0).texts() {
		switch name := c.fn.Name(); name {
		case "Resource":
			built.text = arg
		case "SubResource":
			built.subresource = arg
		case "Name":
			built.named = true
		case "Verb":
			built.verb = httpVerbs[arg]
		case "Get", "Post", "Put", "Patch", "Delete":
			built.verb = httpVerbs[strings.ToUpper(name)]
		}
		all = all.union(f.one(built))
	}
	return all
}

func modelSendRequest(f *frame, c libraryCall) set {
	built := c.receiver
	if built == nil || !built.typ.is(restPkg, "Request") {
		return nil
	}
	if built.verb == "" || built.text == "" {
		// GetLogs and ProxyGet return requests too, and have been counted.
		if built.verb != "" {
			f.record(request{pos: c.pos, client: built, doubt: "the request's path isn't a group and a resource"})
		}
		return nil
	}
	verb := built.verb
	switch {
	case c.fn.Name() == "Watch":
		verb = "watch"
	case verb == "get" && !built.named:
		verb = "list"
	case verb == "delete" && !built.named:
		verb = "deletecollection"
	}
	f.record(request{
		pos: c.pos, client: built, targets: f.restTargets(built, f.text(built.text)),
		subresource: built.subresource, verbs: []string{verb},
	})
	return nil
}
