package review

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/rbacgen/rbacgen/internal/access"
	"github.com/rbacgen/rbacgen/internal/diff"
	"github.com/rbacgen/rbacgen/internal/install"
	"github.com/rbacgen/rbacgen/internal/project"
)

// An output is one way to install a project, with values of its own.
type output struct {
	name         string
	configured   func(*project.Project) bool
	installation func(*project.Project) (*install.Installation, error)
}

var outputs = []output{
	{"helm", func(p *project.Project) bool { return p.Config.Helm.Chart != "" }, (*project.Project).ChartInstallation},
	{"yaml", func(p *project.Project) bool { return p.Config.YAML.Dir != "" }, (*project.Project).YAMLInstallation},
	{"kustomize", func(p *project.Project) bool { return p.Config.Kustomize.Dir != "" }, (*project.Project).KustomizeInstallation},
}

// projects compares two policies, which holds for all values. Then it compares
// the installations, since a changed default grants as much as a changed marker.
func (r *reviewer) projects(ctx context.Context, older, newer *side) error {
	var (
		projects [2]*project.Project
		sets     [2]access.Set
		in       *install.Installation
	)
	for i, s := range []*side{older, newer} {
		p, err := s.load(ctx)
		if err != nil {
			return err
		}
		if in, err = p.Installation(); err != nil {
			return s.located(err)
		}
		if projects[i], sets[i] = p, access.OfPolicy(p.Policy, in.ServiceAccount); len(sets[i]) == 0 {
			r.notef("%s has no markers, so it grants nothing", s.name)
		}
	}
	r.noteKeys(projects[0], projects[1])
	entries := diff.WithNames(r.compare(sets[0], sets[1], access.Unbound), in)
	r.add("", entries)
	told := map[change]bool{}
	for _, e := range entries {
		e.Holder = access.Evaluated(e.Holder, in)
		for _, c := range e.Changes {
			if name, err := in.Name(c.Grant.Name); err == nil {
				c.Grant.Name = name
			}
			told[changeOf(e, c)] = true
		}
	}
	r.installations(projects[0], projects[1], told)
	return nil
}

// noteKeys reports a setting that moved, since an installation that sets the old key gets the default.
func (r *reviewer) noteKeys(older, newer *project.Project) {
	spell := func(p *project.Project) []string {
		keys := p.Policy.Keys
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

// A change is a [diff.Change] without its place, which a policy and an installation word differently.
type change struct {
	kind, name string
	right      access.Right
	adds       bool
}

func changeOf(e diff.Entry, c diff.Change) change {
	return change{e.Holder.Kind, e.Holder.Name, c.Grant.Right, c.Kind.Adds()}
}

// installations adds a section for each output whose installation changed in a way that isn't told yet.
func (r *reviewer) installations(older, newer *project.Project, told map[change]bool) {
	for _, out := range outputs {
		if !out.configured(newer) {
			continue
		}
		previous := out.installation
		if !out.configured(older) {
			previous = (*project.Project).Installation
		}
		before, oldErr := granted(older, previous)
		after, newErr := granted(newer, out.installation)
		if err := cmp.Or(newErr, oldErr); err != nil {
			cause, _, _ := strings.Cut(err.Error(), "\n")
			r.notef("the %s output's values are not compared, since a side needs more from --set or --values (%s)", out.name, cause)
			continue
		}
		r.add(out.name, untold(diff.Compare(before, after, diff.Renamed(before, after, access.Unbound)), told))
	}
}

func granted(p *project.Project, installation func(*project.Project) (*install.Installation, error)) (access.Set, error) {
	in, err := installation(p)
	if err != nil {
		return nil, err
	}
	return access.OfInstallation(in, p.Scopes)
}

func untold(entries []diff.Entry, told map[change]bool) []diff.Entry {
	var kept []diff.Entry
	for _, e := range entries {
		if e.Changes = slices.DeleteFunc(e.Changes, func(c diff.Change) bool { return told[changeOf(e, c)] }); len(e.Changes) > 0 {
			kept = append(kept, e)
		}
	}
	return kept
}
