package review

import (
	"cmp"
	"context"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/rbacgen/rbacgen/internal/access"
	"github.com/rbacgen/rbacgen/internal/install"
	"github.com/rbacgen/rbacgen/internal/names"
	"github.com/rbacgen/rbacgen/internal/project"
	"github.com/rbacgen/rbacgen/internal/scope"
)

const defaultNamespace = "default"

// manifests compares two sets of manifests.
func (r *reviewer) manifests(older, newer *side) error {
	scopes := scope.Builtin()
	scopes.Add(slices.Concat(newer.manifests.Resources, older.manifests.Resources))
	oldHome := cmp.Or(r.Project.Namespace, older.manifests.Home(), newer.manifests.Home(), defaultNamespace)
	newHome := cmp.Or(r.Project.Namespace, newer.manifests.Home(), oldHome)
	before, err := r.resolve(older, oldHome, scopes)
	if err != nil {
		return err
	}
	after, err := r.resolve(newer, newHome, scopes)
	if err != nil {
		return err
	}
	// If the new side still uses the old namespace, that one wasn't renamed.
	if !r.Exact && oldHome != newHome && (oldHome == defaultNamespace || !uses(after, oldHome)) {
		r.notef("namespace %s in %s is taken for namespace %s in %s", oldHome, older.name, newHome, newer.name)
		before = moved(before, oldHome, newHome)
	}
	r.add("", r.compare(before, after, r.renamable()...))
	return nil
}

// mixed compares a project with manifests, in either order.
func (r *reviewer) mixed(ctx context.Context, older, newer *side) error {
	source, written := older, newer
	if older.manifests != nil {
		source, written = newer, older
	}
	r.installLike(source, written)
	p, err := project.Load(ctx, source.options)
	if err != nil {
		return source.located(err)
	}
	in, err := installationFor(p, written.path)
	if err != nil {
		return source.located(err)
	}
	generated, err := access.Manifests(in, len(written.manifests.Bindings) > 0 || len(written.manifests.Roles) == 0)
	if err != nil {
		return source.located(err)
	}
	if len(written.manifests.Bindings) == 0 && len(written.manifests.Roles) > 0 {
		r.notef("%s has no bindings, so roles are compared as declared, and bindings not at all", written.name)
	}
	r.report.Policy, r.report.Installation = p.Policy, in
	r.report.Warnings = append(r.report.Warnings, source.placed(p.Unsuppressed(p.Findings))...)
	p.Scopes.Add(written.manifests.Resources)
	sets := map[*side]access.Set{}
	sets[source], _ = access.OfManifests(generated, in.Release.Namespace, p.Scopes) // Generating has checked them.
	if sets[written], err = r.resolve(written, in.Release.Namespace, p.Scopes); err != nil {
		return err
	}
	r.add("", r.compare(sets[older], sets[newer], r.renamable()...))
	return nil
}

// installationFor returns the installation of the output that is written to path, or else the usual one.
func installationFor(p *project.Project, path string) (*install.Installation, error) {
	switch c := p.Config; {
	case c.YAML.Dir != "" && path == p.Path(c.YAML.Dir):
		return p.YAMLInstallation()
	case c.Kustomize.Dir != "" && path == p.Path(c.Kustomize.Dir):
		return p.KustomizeInstallation()
	}
	return p.Installation()
}

// installLike gives a project the namespace and release of some manifests, unless flags say otherwise.
func (r *reviewer) installLike(source, written *side) {
	if r.Exact {
		return
	}
	if home := written.manifests.Home(); source.options.Namespace == "" && names.Namespace(home) == nil {
		source.options.Namespace = home
		r.notef("the release namespace is taken to be %s, as in %s", home, written.name)
	}
	if release := written.manifests.Release; source.options.Release == "" && names.Release(release) == nil {
		source.options.Release = release
		r.notef("the release name is taken to be %s, as in %s", release, written.name)
	}
}

func (r *reviewer) renamable() []string {
	if r.Exact {
		return []string{access.Unbound}
	}
	return []string{rbacv1.ServiceAccountKind, access.Unbound}
}

func (r *reviewer) resolve(s *side, home string, scopes scope.Table) (access.Set, error) {
	set, findings := access.OfManifests(s.manifests, home, scopes)
	findings = s.placed(slices.Concat(s.manifests.Warnings, findings))
	r.report.Warnings = append(r.report.Warnings, findings...)
	return set, findings.Err()
}

func uses(set access.Set, namespace string) bool {
	for holder, grants := range set {
		if holder.Namespace == namespace || slices.ContainsFunc(grants, func(g access.Grant) bool { return g.Target.Namespace == namespace }) {
			return true
		}
	}
	return false
}

// moved returns the set with one namespace in place of another.
func moved(set access.Set, from, to string) access.Set {
	result := access.Set{}
	for holder, grants := range set {
		if holder.Namespace == from {
			holder.Namespace = to
		}
		for _, g := range grants {
			if g.Target.Namespace == from {
				g.Target.Namespace = to
			}
			result.Add(holder, g)
		}
	}
	return result
}
