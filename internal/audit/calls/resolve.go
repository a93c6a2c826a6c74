package calls

import (
	"cmp"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/rbacgen/rbacgen/internal/audit/kinds"
)

// A resolver turns the requests of the frames that are in use into a Result.
type resolver struct {
	*analysis
	callers map[*frame][]edge
	// served holds the targets for which some frame brings a client to each call.
	served map[token.Pos]set

	uses       map[Use]bool
	unresolved map[Unresolved]bool
	elsewhere  map[Site]bool
}

func (a *analysis) resolve(roots []*frame) Result {
	r := resolver{
		analysis: a, callers: map[*frame][]edge{}, served: map[token.Pos]set{},
		uses: map[Use]bool{}, unresolved: map[Unresolved]bool{}, elsewhere: map[Site]bool{},
	}
	live := r.walk(roots)
	for _, f := range live {
		for _, req := range f.requests {
			if !req.starved {
				r.served[req.pos] = r.served[req.pos].union(req.targets)
			}
		}
	}
	for _, f := range live {
		for _, req := range f.requests {
			r.add(f, req)
		}
	}
	return Result{
		Uses:       slices.Collect(maps.Keys(r.uses)),
		Unresolved: slices.Collect(maps.Keys(r.unresolved)),
		Elsewhere:  slices.Collect(maps.Keys(r.elsewhere)),
	}
}

// walk returns the frames that roots lead to. The others were made for arguments
// that have since grown, and so were the closures of those.
func (r *resolver) walk(roots []*frame) []*frame {
	var (
		live  []*frame
		visit func(f *frame)
	)
	isLive, closures := map[*frame]bool{}, map[*frame][]*frame{}
	visit = func(f *frame) {
		if f.parent != nil && !isLive[f.parent] {
			closures[f.parent] = append(closures[f.parent], f)
			return
		}
		if isLive[f] {
			return
		}
		isLive[f], live = true, append(live, f)
		for _, callee := range f.callees {
			r.callers[callee.frame] = append(r.callers[callee.frame], edge{f, callee.pos})
			visit(callee.frame)
		}
		for _, closure := range closures[f] {
			visit(closure)
		}
	}
	for _, root := range roots {
		visit(root)
	}
	return live
}

func (r *resolver) add(f *frame, req request) {
	switch {
	case req.client != nil && req.client.remote:
		for _, site := range r.sites(f, req.pos, nil) {
			r.elsewhere[site] = true
		}
	case req.starved:
		if served, ok := r.served[req.pos]; !ok || len(served.union(req.targets)) > len(served) {
			r.doubt(f, req, nil, "no client is seen to reach this call")
		}
	case len(req.targets) > 0:
		for _, target := range req.targets {
			r.addTarget(f, req, target)
		}
	default:
		r.doubt(f, req, nil, cmp.Or(req.doubt, "no object is seen to reach this call"))
	}
}

func (r *resolver) doubt(f *frame, req request, target *value, why string) {
	if req.need >= InRole {
		return
	}
	verbs := req.verbs
	if len(verbs) == 0 {
		verbs = []string{""}
	}
	for _, site := range r.sites(f, req.pos, target) {
		for _, verb := range verbs {
			r.unresolved[Unresolved{Site: site, Verb: verb, Why: why}] = true
		}
	}
}

func (r *resolver) addTarget(f *frame, req request, target *value) {
	resources, doubt := r.resourcesOf(f, target)
	if req.subresource == unknown {
		resources, doubt = nil, "the subresource isn't a constant"
	}
	if doubt != "" {
		r.doubt(f, req, target, doubt)
	}
	sites := r.sites(f, req.pos, target)
	libraryChooses := len(resources) > 1 && !r.project[f.fn.pkg] && !r.madeInProject(target)
	for _, use := range r.verbsOf(req, target) {
		need := use.Need
		for _, use.Site = range sites {
			for _, resource := range resources {
				if use.Need = need; libraryChooses && !resource.chosen {
					use.Need = max(need, Possible)
				}
				use.Group, use.Resource = resource.group, resource.name
				if req.subresource != "" {
					use.Resource += "/" + req.subresource
				}
				r.uses[use] = true
			}
		}
	}
}

func (r *resolver) madeInProject(v *value) bool {
	for pkg := range r.project {
		for _, file := range pkg.Syntax {
			if file.FileStart <= v.made && v.made < file.FileEnd {
				return true
			}
		}
	}
	return false
}

// verbsOf returns the uses of a request, less their site and resource.
func (r *resolver) verbsOf(req request, target *value) []Use {
	var uses []Use
	add := func(need Need, why string, verbs ...string) {
		for _, verb := range verbs {
			uses = append(uses, Use{Verb: verb, Need: need, Why: why, Preset: req.preset})
		}
	}
	switch {
	case !req.isRead:
		add(req.need, req.why, req.verbs...)
	case r.isCached(req.client, target):
		add(Required, whyCached, informerVerbs...)
		if req.verbs[0] == "get" {
			add(Customary, "", "get")
		}
	case req.client.reads == readsUnknown && target.typ.pkg != unstructuredPkg:
		add(Required, "", req.verbs...)
		add(Tolerated, whyCached, informerVerbs...)
	default:
		add(Required, "", req.verbs...)
	}
	return uses
}

// isCached reports whether a client reads target from an informer. A full client
// of unknown origin is taken for the manager's.
func (r *resolver) isCached(client, target *value) bool {
	switch {
	case client.reads == readsInformer, client.typ.is(ctrlPkg+"/pkg/cache", "Cache"):
		return true
	case client.reads == readsDirect, client.reads == readsUnknown && client.typ.is(clientPkg, "Reader"):
		return false
	case target.typ.pkg == unstructuredPkg:
		return r.cachesUnstructured
	}
	kind, ok := r.kindOfType(target.typ)
	return !ok || !slices.ContainsFunc(r.uncached, func(v *value) bool {
		other, _ := r.kindOfType(v.typ)
		return other.Group == kind.Group && other.Name == kind.Name
	})
}

type groupResource struct {
	group, name string
	chosen      bool
}

// resourcesOf names a target. doubt is set if it may be something else as well.
func (r *resolver) resourcesOf(f *frame, target *value) (resources []groupResource, doubt string) {
	schemas := set{target}
	switch {
	case target.typ.shape == shapeSchema:
	case target.hasOwnKind(), target.typ.shape == shapeUnstructured:
		if schemas = f.kindsOf(schemas, r.kindType); len(schemas) == 0 {
			return nil, "the object's kind is set at run time"
		}
	case target.typ.shape == shapeInterface:
		return nil, "the object is known only as " + shortName(target.typ)
	default:
		kind, ok := r.kindOfType(target.typ)
		if !ok {
			return nil, "the API group of " + shortName(target.typ) + " isn't declared in its package"
		}
		return []groupResource{{group: kind.Group, name: r.catalog.Resource(kind).Resource}}, ""
	}
	for _, s := range schemas {
		resource := groupResource{s.group, s.text, s.chosen}
		if s.group == unknown || s.text == unknown || s.text == "" {
			doubt = "the group and the kind or resource aren't constants"
			continue
		}
		if !strings.HasSuffix(s.typ.name, "Resource") {
			resource.name = r.catalog.Resource(kinds.Kind{Group: s.group, Name: strings.TrimSuffix(s.text, "List")}).Resource
		}
		if !slices.Contains(resources, resource) {
			resources = append(resources, resource)
		}
	}
	return resources, doubt
}

func shortName(t *typeInfo) string {
	// client.Object is an alias of a type that no one imports.
	return strings.Replace(types.TypeString(t.Type, (*types.Package).Name), "cacheapi.", "client.", 1)
}

// kindOfType returns the kind of an API type, of a list of one, or of its apply configuration.
func (a *analysis) kindOfType(t *typeInfo) (kinds.Kind, bool) {
	name, isApply := strings.CutSuffix(t.name, applySuffix)
	if isApply {
		return a.catalog.Applied(t.pkg, name)
	}
	if t.shape != shapePlain || !t.isObject {
		return kinds.Kind{}, false
	}
	for field := range structOf(t.Type).Fields() {
		if item := a.typeOf(field.Type()); field.Name() == "Items" && item.isObject && item != t {
			return a.kindOfType(item)
		}
	}
	group, ok := a.catalog.Group(t.pkg)
	return kinds.Kind{Group: group, Name: t.name, Package: t.pkg}, ok
}

// sites returns the places in the project that are to answer for a request:
// it goes up through libraries, and through helpers that were handed the target.
func (r *resolver) sites(f *frame, pos token.Pos, target *value) []Site {
	var sites []Site
	seen := map[edge]bool{}
	var climb func(at edge)
	climb = func(at edge) {
		if seen[at] {
			return
		}
		seen[at] = true
		inProject := r.project[at.frame.fn.pkg]
		helper := at.frame.handed(target)
		if helper == nil && !inProject {
			helper = at.frame
		}
		if helper != nil && len(r.callers[helper]) > 0 {
			for _, caller := range r.callers[helper] {
				climb(caller)
			}
		} else if inProject {
			fset := at.frame.fn.pkg.Fset
			site := Site{Package: at.frame.fn.pkg.PkgPath, Position: fset.PositionFor(at.pos, false)}
			if at.pos != pos {
				site.Via = fset.PositionFor(pos, false)
			}
			sites = append(sites, site)
		}
	}
	climb(edge{f, pos})
	return sites
}

// handed returns the frame, f or one around it, whose caller chose target. It is nil if there is none.
func (f *frame) handed(target *value) *frame {
	if target == nil || target.typ.shape == shapeInterface && !target.hasOwnKind() {
		return nil
	}
	for ; f != nil; f = f.parent {
		if slices.ContainsFunc(f.args, func(arg set) bool { return arg.has(target) }) {
			return f
		}
		if f.parent == nil && f.typeArgs != nil &&
			slices.ContainsFunc(f.typeArgs.args, func(t types.Type) bool { return f.typeOf(t) == target.typ }) {
			return f
		}
	}
	return nil
}
