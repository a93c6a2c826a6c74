package adopt

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rbacgen/rbacgen/internal/access"
	"github.com/rbacgen/rbacgen/internal/expr"
	"github.com/rbacgen/rbacgen/internal/install"
	"github.com/rbacgen/rbacgen/internal/manifest"
	"github.com/rbacgen/rbacgen/internal/output"
	"github.com/rbacgen/rbacgen/internal/policy"
	"github.com/rbacgen/rbacgen/internal/project"
)

// File is a hand-written file with RBAC for the operator.
type File struct {
	Path string
	// Keep says why the file is still needed. If it is "", the generated files replace it.
	Keep string
}

func holdsRBAC(text []byte) bool {
	return bytes.Contains(text, []byte("rbac.authorization.k8s.io/v1")) && !output.IsGenerated(text)
}

// A jury compares hand-written files with what an installation is given.
type jury struct {
	set manifest.Set
	// keep holds what is known so far about each file.
	keep map[string]string
	// mixed holds the files that have more than this shows: other kinds, or parts that are off.
	mixed map[string]bool
}

// judgeChart renders the chart's RBAC templates with its default values.
func judgeChart(p *project.Project) []File {
	in, err := p.ChartInstallation()
	if err != nil {
		return nil // Generating will say why.
	}
	j := jury{keep: map[string]string{}, mixed: map[string]bool{}}
	evaluator := expr.Evaluator{Context: in.Context, Helpers: in.Helpers}
	_ = p.Chart.Templates(func(path string, text []byte) { // Loading the project has just read them.
		if !holdsRBAC(text) || filepath.Base(path)[0] == '_' {
			return
		}
		rendered, err := evaluator.Render(string(text))
		if err != nil {
			j.keep[p.Rel(path)] = "only Helm can render it, so it wasn't compared"
			return
		}
		j.add(p.Rel(path), []byte(rendered))
		if bytes.Count(text, []byte("verbs:")) > strings.Count(rendered, "verbs:") {
			j.mixed[p.Rel(path)] = true
		}
	})
	return j.verdicts(in)
}

func judgeFolder(p *project.Project, dir string) []File {
	in, err := p.KustomizeInstallation()
	if err != nil {
		return nil // Generating will say why.
	}
	j := jury{keep: map[string]string{}, mixed: map[string]bool{}}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if text, err := os.ReadFile(filepath.Join(dir, entry.Name())); err == nil && holdsRBAC(text) {
			j.add(p.Rel(filepath.Join(dir, entry.Name())), text)
		}
	}
	return j.verdicts(in)
}

func (j *jury) add(name string, text []byte) {
	before := len(j.set.Roles) + len(j.set.Bindings)
	if err := j.set.Add(name, text); err != nil {
		j.keep[name] = "it can't be read as RBAC, so it wasn't compared"
	}
	j.mixed[name] = bytes.Count(append([]byte("\n"), text...), []byte("\nkind:")) > len(j.set.Roles)+len(j.set.Bindings)-before
}

// verdicts follows each binding of the operator. A file is redundant only if all
// of its objects serve the operator alone, and give it nothing that isn't generated.
func (j *jury) verdicts(in *install.Installation) []File {
	objects, _ := in.Objects() // With an error, fewer files are called redundant.
	operator, _ := in.Subject(policy.Subject{Kind: "ServiceAccount"})
	isOperator := func(s policy.Subject) bool { return s.Kind == operator.Kind && s.Name == operator.Name }
	ours := map[manifest.Meta]bool{}
	for _, binding := range j.set.Bindings {
		if !slices.ContainsFunc(binding.Subjects, isOperator) {
			continue
		}
		why, involved := "it binds "+binding.Ref.Name+", which needs a +rbac:bind marker", []manifest.Meta{binding.Meta}
		if role := j.roleOf(binding); role != nil {
			why, involved = notGenerated(role, binding, objects, in.Release.Namespace), append(involved, role.Meta)
		}
		for _, meta := range involved {
			ours[meta] = true
			if j.keep[meta.Position.File] == "" {
				j.keep[meta.Position.File] = why
			}
		}
	}
	for _, binding := range j.set.Bindings {
		if !ours[binding.Meta] || len(binding.Subjects) > 1 {
			j.mixed[binding.Position.File] = true
			if role := j.roleOf(binding); role != nil {
				j.mixed[role.Position.File] = true
			}
		}
	}
	for _, role := range j.set.Roles {
		j.mixed[role.Position.File] = j.mixed[role.Position.File] || !ours[role.Meta]
	}
	var files []File
	for _, name := range slices.Sorted(maps.Keys(j.keep)) {
		if j.keep[name] == "" && j.mixed[name] {
			j.keep[name] = "the operator's rules are generated now, but it holds more than those"
		}
		files = append(files, File{name, j.keep[name]})
	}
	return files
}

func (j *jury) roleOf(binding manifest.Binding) *manifest.Role {
	for i, role := range j.set.Roles {
		if role.Kind == binding.Ref.Kind && role.Name == binding.Ref.Name && (role.Kind == manifest.KindClusterRole || role.Namespace == binding.Namespace) {
			return &j.set.Roles[i]
		}
	}
	return nil
}

// notGenerated says what a binding gives that the generated objects don't, or returns "".
func notGenerated(role *manifest.Role, binding manifest.Binding, objects []install.Object, home string) string {
	if len(role.Selectors) > 0 {
		return "it aggregates other roles; see extensible in the config"
	}
	namespace := binding.Namespace
	if binding.Kind == manifest.KindRoleBinding && namespace == "" {
		namespace = home
	}
	var generated []policy.Permission
	for _, o := range objects {
		bound := slices.ContainsFunc(objects, func(b install.Object) bool { return b.Role == o.Role && len(b.Subjects) > 0 })
		if bound && (o.Namespace == "" || o.Namespace == namespace) {
			for _, rule := range o.Rules {
				generated = append(generated, access.Expand(rule)...)
			}
		}
	}
	var missing []string
	for _, rule := range role.Rules {
		for _, p := range access.Expand(rule.PolicyRule) {
			name := p.URL + p.Resource
			if !slices.Contains(missing, name) && !slices.ContainsFunc(generated, func(g policy.Permission) bool { return g.Covers(p) }) {
				missing = append(missing, name)
			}
		}
	}
	if len(missing) > 4 {
		missing = append(missing[:3], "others")
	}
	if len(missing) == 0 {
		return ""
	}
	return "no marker asks for all that it grants on " + strings.Join(missing, ", ")
}
