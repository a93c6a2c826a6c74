package review

import (
	"cmp"
	"context"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/rbacgen/rbacgen/internal/access"
	"github.com/rbacgen/rbacgen/internal/diff"
	"github.com/rbacgen/rbacgen/internal/install"
	"github.com/rbacgen/rbacgen/internal/policy"
	"github.com/rbacgen/rbacgen/internal/project"
)

// An output is one way to install a project, with values of its own.
type output struct {
	name       string
	configured func(*project.Project) bool
	install    func(*project.Project) (*install.Installation, error)
}

var outputs = []output{
	{"helm", func(p *project.Project) bool { return p.Config.Helm.Chart != "" }, (*project.Project).ChartInstallation},
	{"yaml", func(p *project.Project) bool { return p.Config.YAML.Dir != "" }, (*project.Project).YAMLInstallation},
	{"kustomize", func(p *project.Project) bool { return p.Config.Kustomize.Dir != "" }, (*project.Project).KustomizeInstallation},
}

// A version is a project with one of its installations.
type version struct {
	*project.Project
	in *install.Installation
	// account is the default subject as the comparison of policies spells it.
	account string
	// borrowed is set if that is the other version's.
	borrowed bool
}

// projects compares two policies, which holds for all values. Then it compares
// the installations, since a changed default grants as much as a changed marker.
func (r *reviewer) projects(ctx context.Context, oldSide, newSide *side) error {
	older, err := r.version(ctx, oldSide)
	if err != nil {
		return err
	}
	newer, err := r.version(ctx, newSide)
	if err != nil {
		return err
	}
	r.noteKeys(older, newer)
	if !r.Exact && older.ConfigPath == "" && newer.ConfigPath != "" && older.account != newer.account {
		r.notef("%s has no config to name its ServiceAccount, so that is taken to be the one in %s", oldSide.name, newSide.name)
		older.account, older.borrowed = newer.account, true
	}
	entries := r.compare(access.OfPolicy(older.Policy, older.account), access.OfPolicy(newer.Policy, newer.account), access.Unbound)
	r.add("", diff.WithNames(entries, newer.in))
	for _, out := range outputs {
		if !out.configured(newer.Project) {
			continue
		}
		more, err := out.compare(older, newer, entries)
		if err != nil {
			cause, _, _ := strings.Cut(err.Error(), "\n")
			r.notef("the values of the %s output are not compared, since a side needs more from --set or --values (%s)", out.name, cause)
		}
		r.add(out.name, more)
	}
	return nil
}

func (r *reviewer) version(ctx context.Context, s *side) (version, error) {
	p, err := s.load(ctx)
	if err != nil {
		return version{}, err
	}
	in, err := p.Installation()
	if err != nil {
		return version{}, s.located(err)
	}
	if p.RequireMarkers() != nil {
		r.notef("%s has no markers, so it grants nothing", s.name)
	}
	return version{Project: p, in: in, account: access.Canonical(in.ServiceAccount)}, nil
}

// noteKeys reports a setting that moved, since an installation that sets the old key gets the default.
func (r *reviewer) noteKeys(older, newer version) {
	spell := func(v version) []string {
		keys := v.Policy.Keys
		if keys.ClusterWideInverted {
			keys.ClusterWide = "!" + keys.ClusterWide
		}
		return []string{keys.Root, keys.WatchNamespaces, keys.ClusterWide}
	}
	before, after := spell(older), spell(newer)
	for i := range before {
		if before[i] != after[i] {
			r.notef("the value %s in %s is taken for %s in %s", before[i], r.report.Old, after[i], r.report.New)
		}
	}
}

// compare returns how the output's installation changed, beyond what the entries of the policies tell.
func (out output) compare(older, newer version, told []diff.Entry) ([]diff.Entry, error) {
	if err := cmp.Or(out.apply(&newer), out.apply(&older)); err != nil {
		return nil, err
	}
	if name, err := newer.in.Name(newer.in.ServiceAccount); older.borrowed && err == nil {
		older.in.ServiceAccount = name
	}
	before, oldErr := access.OfInstallation(older.in, older.Scopes)
	after, newErr := access.OfInstallation(newer.in, newer.Scopes)
	if err := cmp.Or(newErr, oldErr); err != nil {
		return nil, err
	}
	known := map[effect]bool{}
	for _, e := range told {
		for _, c := range e.Changes {
			if c.Kind.Adds() {
				newer.addEffects(known, e.Holder, c)
			} else {
				older.addEffects(known, e.Holder, c)
			}
		}
	}
	var entries []diff.Entry
	for _, e := range diff.Compare(before, after, diff.Renamed(before, after, access.Unbound)) {
		e.Changes = slices.DeleteFunc(e.Changes, func(c diff.Change) bool { return known[effectOf(e.Holder, c, c.Grant.Target.Namespace)] })
		if len(e.Changes) > 0 {
			entries = append(entries, e)
		}
	}
	return entries, nil
}

// apply gives the version this output's installation, if it has the output.
func (out output) apply(v *version) (err error) {
	if out.configured(v.Project) {
		v.in, err = out.install(v.Project)
	}
	return err
}

// An effect is a change in one installation.
type effect struct {
	holder    access.Holder
	right     access.Right
	namespace string
	adds      bool
}

func effectOf(holder access.Holder, c diff.Change, namespace string) effect {
	return effect{holder, c.Grant.Right, namespace, c.Kind.Adds()}
}

// addEffects adds what a change of the policy comes to in the version's installation.
// What can't be evaluated is off there, or evaluating the installation would have failed.
func (v version) addEffects(effects map[effect]bool, holder access.Holder, c diff.Change) {
	subject := policy.Subject(holder)
	if subject.Kind == rbacv1.ServiceAccountKind && subject.Name == v.account && subject.Namespace == "" {
		subject.Name = "" // Each output has a default subject of its own.
	}
	if s, err := v.in.Subject(subject); err == nil && !holder.IsRole() {
		holder.Name, holder.Namespace = s.Name, s.Namespace
	}
	c.Grant.Name, _ = v.in.Name(c.Grant.Name)
	namespaces, _ := v.in.Namespaces(c.Grant.Target)
	for _, namespace := range namespaces {
		effects[effectOf(holder, c, namespace)] = true
	}
}
