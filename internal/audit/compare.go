package audit

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/rbacgen/rbacgen/internal/audit/calls"
	"github.com/rbacgen/rbacgen/internal/diag"
	"github.com/rbacgen/rbacgen/internal/policy"
	"github.com/rbacgen/rbacgen/markers"
)

// A comparison gathers one actor's needs, and notes which grants meet them.
type comparison struct {
	*actor
	// used holds the granted permissions that met a need.
	used map[policy.Permission]bool
	// missing and doubtful hold the needs that no grant meets.
	missing, doubtful map[policy.Permission]*gap
}

// A need is a permission that is used at one place.
type need struct {
	policy.Permission
	level         calls.Need
	position, via diag.Position
	why, preset   string
}

// A gap is all the needs for a permission that isn't granted.
type gap struct {
	positions, via []diag.Position
	notes, presets []string
	required       bool
}

func (a *actor) compare() *comparison {
	return &comparison{
		actor: a, used: map[policy.Permission]bool{},
		missing: map[policy.Permission]*gap{}, doubtful: map[policy.Permission]*gap{},
	}
}

// meet marks the grants that allow a request as used, and reports whether there is one.
func (c *comparison) meet(allows func(policy.Grant) bool) bool {
	met := false
	for _, grant := range c.grants {
		if allows(grant) {
			c.used[grant.Permission], met = true, true
		}
	}
	return met
}

// lack records a need that no grant meets.
func (c *comparison) lack(n need) {
	gaps := c.missing
	switch bound := c.boundRoleFor(n.Permission); {
	case n.level > calls.Possible, c.isSuppressed(diag.AuditMissing, n.Permission, n.position):
		return
	case strings.HasPrefix(n.Resource, "selfsubject"):
		return // Kubernetes lets every user ask about themselves.
	case bound != "" && n.level != calls.Customary:
		gaps, n.why = c.doubtful, "no marker grants it, but the bound role "+bound+" may"
	case n.level == calls.Possible:
		gaps, n.why = c.doubtful, "a library picks among several kinds at run time, and this one isn't granted"
	}
	addNeed(gaps, n)
}

func addNeed(gaps map[policy.Permission]*gap, n need) {
	if gaps[n.Permission] == nil {
		gaps[n.Permission] = new(gap)
	}
	g := gaps[n.Permission]
	g.positions = append(g.positions, n.position)
	if n.via.File != "" {
		g.via = append(g.via, n.via)
	}
	if n.why != "" && !slices.Contains(g.notes, n.why) {
		g.notes = append(g.notes, n.why)
	}
	if !slices.Contains(g.presets, n.preset) {
		g.presets = append(g.presets, n.preset)
	}
	g.required = g.required || n.level == calls.Required
}

// boundRoleFor returns a role that the actor is bound to, whose rules aren't known, and that may allow p.
func (c *comparison) boundRoleFor(p policy.Permission) string {
	for _, ref := range c.opaqueRefs {
		reads := slices.Contains([]string{"get", "list", "watch"}, p.Verb) && p.Resource != "secrets"
		if ref.Name != "view" || reads {
			return ref.Name
		}
	}
	return ""
}

func (c *comparison) item(p policy.Permission, g *gap) Item {
	slices.Sort(g.notes)
	return Item{
		Role: c.name, Permission: p, Note: strings.Join(g.notes, "; "),
		Positions: sortedPositions(g.positions), Via: sortedPositions(g.via),
	}
}

// report adds the three lists to r. caveat says why an unused grant may be needed after all.
func (c *comparison) report(r *Report, caveat func(policy.Permission) string) {
	r.Missing = append(r.Missing, c.missingItems()...)
	for p, g := range c.doubtful {
		if c.missing[p] == nil && !c.isSuppressed(diag.AuditUnresolved, p, g.positions[0]) {
			r.Unresolved = append(r.Unresolved, c.item(p, g))
		}
	}
	for _, item := range c.unusedItems() {
		item.Note = caveat(item.Permission)
		r.Unused = append(r.Unused, item)
	}
}

func (c *comparison) missingItems() []Item {
	var items []Item
	for _, p := range slices.SortedFunc(maps.Keys(c.missing), policy.Permission.Compare) {
		g := c.missing[p]
		if !g.required && !c.lacksInformer(p) {
			continue
		}
		if role := c.strangerWith(p); role != "" {
			g.notes = append(g.notes, "the role "+role+" has it, but not the same subject")
		}
		items = append(items, c.item(p, g))
	}
	c.suggestMarkers(items)
	return items
}

// lacksInformer reports whether list or watch is missing. Only then are the verbs that go with them worth a mention.
func (c *comparison) lacksInformer(p policy.Permission) bool {
	return slices.ContainsFunc([]string{"list", "watch"}, func(verb string) bool {
		p.Verb = verb
		return c.missing[p] != nil && c.missing[p].required
	})
}

// suggestMarkers gives each item the marker for all that its resource lacks, and a home for it.
func (c *comparison) suggestMarkers(items []Item) {
	for i, item := range items {
		rule := markers.Rule{RoleName: c.roleNameKey()}
		if item.URL != "" {
			rule.URLs = []string{item.URL}
		} else {
			rule.Groups, rule.Resources = []string{item.Group}, []string{item.Resource}
		}
		var positions []diag.Position
		presets := map[string]bool{}
		for _, other := range items {
			if other.Object() == item.Object() {
				rule.Verbs = append(rule.Verbs, other.Verb)
				positions = append(positions, other.Positions...)
				for _, preset := range c.missing[other.Permission].presets {
					presets[preset] = true
				}
			}
		}
		items[i].Marker = "// " + c.markerFor(rule, presets).String()
		items[i].home = c.homeAmong(sortedPositions(positions))
	}
}

// markerFor returns a marker in the project's style. presets are those that the rule's uses name, or "".
func (c *comparison) markerFor(rule markers.Rule, presets map[string]bool) markers.Marker {
	only := ""
	if len(presets) == 1 {
		only = slices.Collect(maps.Keys(presets))[0]
	}
	switch {
	case c.usesOnlyKubebuilder():
		marker := markers.KubebuilderRule{Groups: rule.Groups, Resources: rule.Resources, URLs: rule.URLs, Verbs: rule.Verbs, RoleName: rule.RoleName}
		if only == markers.LeaderElection {
			marker.Namespace = "system"
		}
		return marker
	case presets[markers.Events], only != "":
		return markers.Preset{Name: cmp.Or(only, markers.Events), RoleName: rule.RoleName}
	}
	return rule
}

// unusedItems returns the grants that met no need, less those that can't show a use or that give a reason.
func (c *comparison) unusedItems() []Item {
	positions, excused := map[policy.Permission][]diag.Position{}, map[policy.Permission]bool{}
	for _, grant := range c.grants {
		for _, source := range grant.Sources {
			if c.followsFromWildcard(grant.Permission, source) {
				continue
			}
			positions[grant.Permission] = append(positions[grant.Permission], source.Position)
			if source.Reason != "" || c.isSuppressed(diag.AuditUnused, grant.Permission, source.Position) {
				excused[grant.Permission] = true
			}
		}
	}
	var items []Item
	for p, at := range positions {
		if !c.used[p] && !excused[p] && c.isRequested(p) {
			items = append(items, Item{Role: c.name, Permission: p, Positions: sortedPositions(at)})
		}
	}
	return items
}

// followsFromWildcard reports whether p is only the cluster's share of a wildcard in the same marker.
func (c *comparison) followsFromWildcard(p policy.Permission, source policy.Source) bool {
	return slices.ContainsFunc(c.grants, func(wide policy.Grant) bool {
		return wide.Covers(p) && wide.GroupResource() != p.GroupResource() &&
			slices.ContainsFunc(wide.Sources, func(s policy.Source) bool { return s.Position == source.Position })
	})
}

// isRequested reports whether p is used by making a request, and not by being checked during another, as bind is.
func (c *comparison) isRequested(p policy.Permission) bool {
	if p.Verb != "*" && !slices.Contains(policy.StandardVerbs, p.Verb) || p.Resource == "routes/custom-host" {
		return false
	}
	resource, known := c.Scopes[p.GroupResource()]
	return !known || resource.Verbs == nil
}

// grantsRoles reports whether p is a write to roles or bindings.
func grantsRoles(p policy.Permission) bool {
	return p.Group == rbacv1.GroupName && slices.Contains([]string{"create", "update", "patch"}, p.Verb)
}

func withRolesCaveat(caveat string, writesRoles bool) string {
	if writesRoles {
		return caveat + "; so may the roles or bindings that the code writes, since it must hold what it grants"
	}
	return caveat
}
