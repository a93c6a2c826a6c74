// Package policy turns markers and the config into the one model that every
// output and report reads: a [Grant] for each role, place, condition and
// permission, with the positions that ask for it.
package policy

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/rbacgen/rbacgen/internal/config"
	"github.com/rbacgen/rbacgen/internal/diag"
	"github.com/rbacgen/rbacgen/internal/scope"
	"github.com/rbacgen/rbacgen/markers"
)

// Policy is all that a project asks for, before any values are known.
type Policy struct {
	// Roles are sorted by name.
	Roles []*Role
	// DefaultRole may be absent from Roles, if nothing feeds it.
	DefaultRole string
	// ClusterWide is the default of the value of that name.
	ClusterWide bool
	Keys        config.Keys
	// AdminNamespaces are the namespaces that the policy names literally. Their
	// objects belong to the admin's half, unless the release lives there.
	AdminNamespaces []string
	// Unknown is where each resource of unknown scope was first asked for.
	Unknown map[scope.GroupResource]diag.Position
}

// Role is one set of permissions and who gets it.
type Role struct {
	Name string
	// Grants and Bindings are sorted by target first.
	Grants   []Grant
	Bindings []Binding
	Subjects []Subject

	Labels, Annotations map[string]string
	Names               config.Names
	// AggregateTo names built-in roles. If it is set, all grants are cluster-wide and nobody is bound.
	AggregateTo []string
	// Tenant marks the role that lets a tenant install the others. It is applied
	// with the admin's half, in the namespaces of the tenant's half.
	Tenant bool
}

// Subject is who a role is bound to. Name and Namespace may be templates.
type Subject struct {
	// Kind is ServiceAccount, Group or User.
	Kind string
	// Name is "" for the output's own ServiceAccount.
	Name string
	// Namespace is "" for the release namespace.
	Namespace string
}

// Target says where and when something is granted.
type Target struct {
	Scope markers.Scope
	// Namespace goes with Namespaced: a name, a template, or "" for the release namespace.
	Namespace string
	// When is a condition, or "".
	When string
	// UnlessClusterWide marks an addition that a cluster-wide installation doesn't need.
	UnlessClusterWide bool
}

// Compare puts wider and unconditional targets first.
func (t Target) Compare(u Target) int {
	if t == u {
		return 0
	}
	rank := func(t Target) int {
		return slices.Index([]markers.Scope{markers.Cluster, markers.Watched, markers.Namespaced}, t.Scope)
	}
	order := cmp.Or(cmp.Compare(rank(t), rank(u)), cmp.Compare(t.Namespace, u.Namespace), cmp.Compare(t.When, u.When))
	if order == 0 && t.UnlessClusterWide {
		return 1
	}
	return cmp.Or(order, -1)
}

// Place says where, in words.
func (t Target) Place() string {
	switch {
	case t.Scope == markers.Cluster:
		return "cluster"
	case t.Scope == markers.Watched:
		return "watched namespaces"
	case t.Namespace == "":
		return "release namespace"
	}
	return "namespace " + t.Namespace
}

// Condition says when, in words, or returns "" for always.
func (t Target) Condition() string {
	switch {
	case t.When != "" && t.UnlessClusterWide:
		return "when " + t.When + ", unless cluster-wide"
	case t.When != "":
		return "when " + t.When
	case t.UnlessClusterWide:
		return "unless cluster-wide"
	}
	return ""
}

// Source is a marker, or an entry of the config, that asks for something.
type Source struct {
	Position diag.Position
	// Reason is the user's.
	Reason string
	// Placement says why the grant has its scope.
	Placement string
}

// Grant is one permission at one target. Its Name may be a template.
type Grant struct {
	Target
	Permission
	Sources []Source
}

// Binding gives a role's subjects another role.
type Binding struct {
	Target
	Ref     Ref
	Sources []Source
}

// Ref names the role that a [Binding] gives. The zero Ref is the extension: a
// ClusterRole of the installation's own that aggregates what admins add.
type Ref struct{ Kind, Name string }

// Suffix ends the binding's name, so that the name changes whenever the role does.
func (r Ref) Suffix() string {
	switch r.Kind {
	case "Role":
		return ":role:" + r.Name
	case "ClusterRole":
		return ":clusterrole:" + r.Name
	}
	return ":extension"
}

// The labels that Kubernetes' aggregation selects on.
const (
	ExtendsLabel   = "rbacgen.github.io/extends"
	AggregateLabel = "rbac.authorization.k8s.io/aggregate-to-"
)

// Extensible reports whether the role has an extension.
func (r *Role) Extensible() bool {
	return slices.ContainsFunc(r.Bindings, func(b Binding) bool { return b.Ref == Ref{} })
}

// QualifiedName returns the template of a name that no other installation has.
// None of the first three parts can hold a colon.
func QualifiedName(name string) string {
	return fmt.Sprintf(`{{ printf "%%s:%%s:%%s:%%s" .Chart.Name .Release.Namespace .Release.Name %q }}`, name)
}

// ExtendsValue returns the template of the value of [ExtendsLabel] for a role.
// It is a hash because the qualified name isn't a valid label value.
func ExtendsValue(role string) string {
	name := QualifiedName(role)
	return name[:len(name)-len("}}")] + "| sha256sum | trunc 32 }}"
}

// Role returns the named role, or nil.
func (p *Policy) Role(name string) *Role {
	if i := slices.IndexFunc(p.Roles, func(r *Role) bool { return r.Name == name }); i >= 0 {
		return p.Roles[i]
	}
	return nil
}

// Declared yields the roles that the project wrote, which is all but the tenant's.
func (p *Policy) Declared() iter.Seq[*Role] {
	return func(yield func(*Role) bool) {
		for _, role := range p.Roles {
			if !role.Tenant && !yield(role) {
				return
			}
		}
	}
}

// ByTarget yields the role's permissions for each of its targets, in order.
func (r *Role) ByTarget() iter.Seq2[Target, []Permission] {
	return func(yield func(Target, []Permission) bool) {
		var permissions []Permission
		for i, grant := range r.Grants {
			permissions = append(permissions, grant.Permission)
			if i+1 < len(r.Grants) && r.Grants[i+1].Target == grant.Target {
				continue
			}
			if !yield(grant.Target, permissions) {
				return
			}
			permissions = nil
		}
	}
}

// Refs returns the roles that the role binds, sorted.
func (r *Role) Refs() []Ref {
	refs := make([]Ref, len(r.Bindings))
	for i, binding := range r.Bindings {
		refs[i] = binding.Ref
	}
	slices.SortFunc(refs, func(a, b Ref) int { return cmp.Compare(a.Suffix(), b.Suffix()) })
	return slices.Compact(refs)
}

// Targets returns the targets of the role's grants and bindings, sorted.
func (r *Role) Targets() []Target {
	var targets []Target
	for i, grant := range r.Grants {
		if i == 0 || grant.Target != r.Grants[i-1].Target {
			targets = append(targets, grant.Target)
		}
	}
	for _, binding := range r.Bindings {
		targets = append(targets, binding.Target)
	}
	slices.SortFunc(targets, Target.Compare)
	return slices.Compact(targets)
}
