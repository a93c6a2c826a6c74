package access

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/rbacgen/rbacgen/internal/diag"
	"github.com/rbacgen/rbacgen/internal/manifest"
	"github.com/rbacgen/rbacgen/internal/policy"
	"github.com/rbacgen/rbacgen/internal/scope"
	"github.com/rbacgen/rbacgen/markers"
)

// OfManifests follows bindings and aggregation as the API server would, once
// the manifests are applied in the namespace home. Rules that can't work where
// they are bound are left out, each with a warning.
func OfManifests(m *manifest.Set, home string, scopes scope.Table) (Set, diag.List) {
	r := resolver{home: home, scopes: scopes, roles: map[identity]*manifest.Role{}, bound: map[*manifest.Role]bool{}}
	var roles []*manifest.Role
	for i := range m.Roles {
		if role := &m.Roles[i]; r.define(role) {
			roles = append(roles, role)
		}
	}
	r.clusterRoles = slices.DeleteFunc(slices.Clone(roles), func(role *manifest.Role) bool { return role.Kind != manifest.KindClusterRole })
	set := Set{}
	r.checkBindings(m.Bindings)
	for _, b := range m.Bindings {
		if len(b.Subjects) == 0 {
			continue
		}
		grants := r.follow(b)
		for _, subject := range b.Subjects {
			set.Add(r.holder(subject), grants...)
		}
	}
	for _, role := range roles {
		holders := r.aggregators(role)
		if len(holders) == 0 && !r.bound[role] {
			holders = []Holder{{Kind: Unbound, Name: role.Name}}
		}
		for _, holder := range holders {
			set.Add(holder, r.grants(role, r.target(role.Meta), map[*manifest.Role]bool{})...)
		}
	}
	return set, r.findings.Sorted()
}

type identity struct{ kind, namespace, name string }

// A resolver turns roles into grants. Its methods report to findings and go on.
type resolver struct {
	home         string
	scopes       scope.Table
	roles        map[identity]*manifest.Role
	clusterRoles []*manifest.Role
	// bound holds the roles that a binding reaches, also through aggregation.
	bound    map[*manifest.Role]bool
	findings diag.List
}

func (r *resolver) target(m manifest.Meta) policy.Target {
	if strings.HasPrefix(m.Kind, "Cluster") {
		return policy.Target{Scope: markers.Cluster}
	}
	return policy.Target{Scope: markers.Namespaced, Namespace: cmp.Or(m.Namespace, r.home)}
}

func (r *resolver) identity(m manifest.Meta) identity {
	return identity{m.Kind, r.target(m).Namespace, m.Name}
}

// define reports whether the role is the first of its name.
func (r *resolver) define(role *manifest.Role) bool {
	first, repeated := r.roles[r.identity(role.Meta)]
	if !repeated {
		r.roles[r.identity(role.Meta)] = role
		return true
	}
	sameRule := func(a, b manifest.Rule) bool { return slices.Equal(Expand(a.PolicyRule), Expand(b.PolicyRule)) }
	sameSelector := func(a, b labels.Selector) bool { return a.String() == b.String() }
	if !slices.EqualFunc(first.Rules, role.Rules, sameRule) || !slices.EqualFunc(first.Selectors, role.Selectors, sameSelector) || !labels.Equals(first.Labels, role.Labels) {
		r.conflict(first.Meta, role.Meta)
	}
	return false
}

func (r *resolver) checkBindings(bindings []manifest.Binding) {
	seen := map[identity]manifest.Binding{}
	for _, b := range bindings {
		if first, repeated := seen[r.identity(b.Meta)]; repeated && (first.Ref != b.Ref || !slices.Equal(first.Subjects, b.Subjects)) {
			r.conflict(first.Meta, b.Meta)
		}
		seen[r.identity(b.Meta)] = b
	}
}

func (r *resolver) conflict(first, second manifest.Meta) {
	r.findings.Errorf(second.Position, "the %s %s differs from the one at %s, and a cluster keeps only one; rename one, or leave it out", second.Kind, second.Name, first.Position)
}

func (r *resolver) holder(s policy.Subject) Holder {
	if account, ok := strings.CutPrefix(s.Name, "system:serviceaccount:"); ok && s.Kind == rbacv1.UserKind && strings.Count(account, ":") == 1 {
		s.Kind = rbacv1.ServiceAccountKind
		s.Namespace, s.Name, _ = strings.Cut(account, ":")
	}
	if s.Kind == rbacv1.ServiceAccountKind {
		s.Namespace = cmp.Or(s.Namespace, r.home)
	}
	return Holder(s)
}

func (r *resolver) follow(b manifest.Binding) []Grant {
	target := r.target(b.Meta)
	role := r.roles[r.identity(manifest.Meta{Kind: b.Ref.Kind, Name: b.Ref.Name, Namespace: b.Namespace})]
	if role == nil {
		return []Grant{{Right{Ref: b.Ref}, target, b.Position}}
	}
	reached := map[*manifest.Role]bool{}
	grants := r.grants(role, target, reached)
	for role := range reached {
		r.bound[role] = true
	}
	return grants
}

// grants returns what a role gives at a target, and adds it and those that it aggregates to reached.
func (r *resolver) grants(role *manifest.Role, target policy.Target, reached map[*manifest.Role]bool) []Grant {
	if reached[role] {
		return nil
	}
	reached[role] = true
	var grants []Grant
	for _, rule := range role.Rules {
		for _, p := range r.working(rule, target) {
			grants = append(grants, Grant{Right{Permission: p}, target, rule.Position})
		}
	}
	for _, selector := range role.Selectors {
		matched := false
		for _, other := range r.clusterRoles {
			if other != role && selector.Matches(labels.Set(other.Labels)) {
				grants, matched = append(grants, r.grants(other, target, reached)...), true
			}
		}
		if !matched {
			grants = append(grants, Grant{Right{Ref: selected(selector)}, target, role.Position})
		}
	}
	return grants
}

func selected(selector labels.Selector) policy.Ref {
	if text := selector.String(); !strings.HasPrefix(text, policy.ExtendsLabel+"=") {
		return policy.Ref{Kind: Selected, Name: text}
	}
	return Extension
}

// working returns those of a rule's permissions that allow a request at a target.
func (r *resolver) working(rule manifest.Rule, target policy.Target) []policy.Permission {
	var kept []policy.Permission
	warnf := func(format string, args ...any) { r.findings.Warnf(rule.Position, "", format, args...) }
	for _, p := range Expand(rule.PolicyRule) {
		switch {
		case p.Verb == "" || p.Resource+p.URL == "":
			warnf("an empty verb, resource or URL grants nothing, and is left out")
		case p.Group == "core":
			warnf(`the group "core" grants nothing, and is left out; a manifest spells the core group ""`)
		case target.Scope == markers.Cluster || p.URL == "" && r.scopes.WorksInRole(p.GroupResource(), p.Verb):
			kept = append(kept, p)
		case p.URL != "":
			warnf("%s is left out in namespace %s, since only a ClusterRoleBinding can grant a URL", p.URL, target.Namespace)
		default:
			warnf("%s is cluster-scoped, so what can't be granted of it in namespace %s is left out", p.GroupResource(), target.Namespace)
			if p.Verb == "*" {
				for _, p.Verb = range scope.VerbsInRole(p.GroupResource()) {
					kept = append(kept, p)
				}
			}
		}
	}
	return kept
}

// aggregators returns the ClusterRoles outside the input that a role's labels ask to join.
func (r *resolver) aggregators(role *manifest.Role) []Holder {
	var holders []Holder
	for key, value := range role.Labels {
		if role.Kind != manifest.KindClusterRole || value != "true" || !strings.Contains(key, "aggregate-to-") {
			continue
		}
		name, builtin := strings.CutPrefix(key, policy.AggregateLabel)
		if builtin || !r.selects(labels.Set{key: value}) {
			holders = append(holders, Holder{Kind: Aggregate, Name: name})
		}
	}
	return holders
}

func (r *resolver) selects(set labels.Set) bool {
	return slices.ContainsFunc(r.clusterRoles, func(role *manifest.Role) bool {
		return slices.ContainsFunc(role.Selectors, func(s labels.Selector) bool { return s.Matches(set) })
	})
}
