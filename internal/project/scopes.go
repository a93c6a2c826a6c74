package project

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rbacgen/rbacgen/internal/config"
	"github.com/rbacgen/rbacgen/internal/diag"
	"github.com/rbacgen/rbacgen/internal/load"
	"github.com/rbacgen/rbacgen/internal/policy"
	"github.com/rbacgen/rbacgen/internal/scope"
	"github.com/rbacgen/rbacgen/internal/yamlfile"
)

// wantedResources holds the resources whose scope is asked for, with * for all
// of a group. Nil asks for everything. API types and CRDs are large, so only
// those that can answer are parsed.
type wantedResources map[scope.GroupResource]bool

func (p *Project) wanted(all []load.Marker) wantedResources {
	if p.hasCRDRoles() {
		return nil
	}
	wanted := wantedResources{}
	for _, marker := range all {
		rules, _ := policy.Unfold(marker.Marker)
		for _, rule := range rules {
			for _, gr := range policy.Resources(rule) {
				wanted[gr.Parent()] = true
			}
		}
	}
	return wanted
}

// without returns what the table can't answer.
func (w wantedResources) without(table scope.Table) wantedResources {
	w = maps.Clone(w)
	maps.DeleteFunc(w, func(gr scope.GroupResource, _ bool) bool { _, known := table[gr]; return known || gr.Group == "*" })
	return w
}

// AllScopes returns every resource that the project's sources know, named by a
// marker or not, and those of them that the project defines.
func (p *Project) AllScopes() (all scope.Table, own []scope.Resource) {
	all, own, _ = p.readScopes(nil)
	return all, own
}

func (p *Project) readScopes(wanted wantedResources) (scope.Table, []scope.Resource, diag.List) {
	table := scope.Builtin()
	types, findings := p.readTypes(p.loaded.APIPackages, wanted.without(table))
	table.Add(types)
	crds := p.readCRDs(wanted.without(table), &findings)
	table.Add(crds)
	for _, key := range slices.Sorted(maps.Keys(p.Config.Scopes)) {
		table.Pin(scope.ParseGroupResource(key), p.Config.Scopes[key] == config.ClusterScoped, p.Config.Position("scopes", key))
	}
	// A project with API types may also keep other projects' CRDs, for its tests.
	if len(types) == 0 {
		return table, crds, findings
	}
	return table, types, findings
}

func (p *Project) readTypes(apis []load.APIPackage, wanted wantedResources) ([]scope.Resource, diag.List) {
	groups := map[string]bool{}
	for gr := range wanted {
		groups[gr.Group] = true
	}
	var (
		types    []scope.Type
		findings diag.List
	)
	for _, api := range apis {
		if wanted != nil && !groups[api.Group] {
			continue
		}
		var files []scope.SourceFile
		for _, path := range api.Files {
			data, err := os.ReadFile(path)
			findings.Add(err)
			files = append(files, scope.SourceFile{Name: p.Rel(path), Data: data})
		}
		types = append(types, scope.ReadTypes(api.Group, files)...)
	}
	resources, conflicts := scope.MergeTypes(types)
	return resources, append(findings, conflicts...)
}

func (p *Project) readCRDs(wanted wantedResources, findings *diag.List) []scope.Resource {
	paths := p.crdFiles(findings)
	if wanted != nil && len(wanted) == 0 {
		return nil
	}
	var resources []scope.Resource
	for _, path := range paths {
		data, err := yamlfile.Read(path, p.Rel(path))
		var faults diag.List
		faults.Add(err)
		if err == nil && wanted.mayBeIn(data) {
			var found []scope.Resource
			found, faults = scope.ReadCRDs(p.Rel(path), data)
			resources = append(resources, found...)
		}
		for _, fault := range faults {
			if p.Config.CRDs == nil {
				// Nobody asked for this file, and it may be some other tool's template.
				fault.Severity, fault.Check = diag.Warning, diag.UnknownScope
			}
			*findings = append(*findings, fault)
		}
	}
	return resources
}

// mayBeIn looks for the name of a wanted CRD, which is always plural.group.
func (w wantedResources) mayBeIn(data []byte) bool {
	if w == nil || bytes.IndexByte(data[:min(len(data), 4)], 0) >= 0 { // UTF-16 can't be searched.
		return true
	}
	groups := map[string]bool{}
	for gr := range w {
		inData, searched := groups[gr.Group]
		if !searched {
			inData = gr.Group != "" && bytes.Contains(data, []byte("."+gr.Group))
			groups[gr.Group] = inData
		}
		if inData && (gr.Resource == "*" || bytes.Contains(data, []byte(gr.String()))) {
			return true
		}
	}
	return false
}

func (p *Project) crdFiles(findings *diag.List) []string {
	roots := p.Config.CRDs
	if roots == nil {
		roots = slices.Clone(p.loaded.CRDDirs)
		if p.Chart != nil && exists(filepath.Join(p.Chart.Dir, "crds")) {
			roots = append(roots, filepath.Join(p.Chart.Dir, "crds"))
		}
	}
	var paths []string
	for i, root := range roots {
		root = p.Path(root)
		real, err := filepath.EvalSymlinks(root)
		if err == nil {
			err = filepath.WalkDir(real, func(path string, entry fs.DirEntry, err error) error {
				isManifest := slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
				if err == nil && !entry.IsDir() && (isManifest || path == real) && !slices.Contains(paths, path) {
					paths = append(paths, path)
				}
				return err
			})
		}
		if err != nil {
			var pos diag.Position
			if p.options.CRDs == nil && p.Config.CRDs != nil {
				pos = p.Config.Position("crds", config.Index(i))
			}
			findings.Errorf(pos, "can't read CRDs from %s: %v", p.Rel(root), err)
		}
	}
	return paths
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
