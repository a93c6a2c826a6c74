// Package access says who holds which permissions, whatever roles and bindings
// carry them. A [Set] comes from manifests, for one installation, or from a
// policy, for all of its installations at once.
package access

import (
	"cmp"
	"maps"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/rbacgen/rbacgen/internal/diag"
	"github.com/rbacgen/rbacgen/internal/policy"
)

// Set holds each holder's grants, which may overlap.
type Set map[Holder][]Grant

// Holders returns the holders, sorted.
func (s Set) Holders() []Holder { return slices.SortedFunc(maps.Keys(s), Holder.Compare) }

// Add adds grants. A holder of nothing stays out of the set.
func (s Set) Add(holder Holder, grants ...Grant) {
	if len(grants) > 0 {
		s[holder] = append(s[holder], grants...)
	}
}

// Holder is a subject, or a role that has none.
type Holder struct {
	// Kind is ServiceAccount, User, Group or one of the kinds below.
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Namespace goes with a ServiceAccount. It is "" for the release namespace, where that isn't known.
	Namespace string `json:"namespace,omitempty"`
}

// The kinds of holder that are not subjects.
const (
	// Tenants are whoever the values name as the tenant role's subjects.
	Tenants = "Tenants"
	// Aggregate is a ClusterRole outside the input, such as view, that gathers roles by their label.
	Aggregate = "Aggregate"
	// Unbound is the Roles and ClusterRoles of one name that no binding reaches.
	Unbound = "Unbound"
)

// IsRole reports whether the holder is a role, which grants nothing until someone else binds it.
func (h Holder) IsRole() bool { return h.Kind == Aggregate || h.Kind == Unbound }

// String names the holder in words.
func (h Holder) String() string {
	switch {
	case h.Kind == Tenants:
		return "the tenant subjects"
	case h.Kind == Aggregate:
		return "roles aggregated to " + h.Name
	case h.Kind == Unbound:
		return "unbound role " + h.Name
	case h.Namespace != "":
		return h.Kind + " " + h.Namespace + "/" + h.Name
	}
	return h.Kind + " " + h.Name
}

// Compare puts ServiceAccounts first and roles last.
func (h Holder) Compare(other Holder) int {
	order := []string{rbacv1.ServiceAccountKind, rbacv1.UserKind, rbacv1.GroupKind, Tenants, Aggregate, Unbound}
	return cmp.Or(slices.Index(order, h.Kind)-slices.Index(order, other.Kind), cmp.Compare(h.Name, other.Name), cmp.Compare(h.Namespace, other.Namespace))
}

// Right is a permission, or else all that a role outside the input grants.
type Right struct {
	policy.Permission
	// Ref is that role. Its kind is Role, ClusterRole or [Selected].
	Ref policy.Ref
}

// Selected is the kind of a reference to the ClusterRoles that match the label selector in its name.
const Selected = "ClusterRoles labelled"

// Extension refers to the ClusterRoles that extend an installation. The value
// of their label differs for each, so it is left out.
var Extension = policy.Ref{Kind: Selected, Name: policy.ExtendsLabel}

// EmptyName stands for the resource name "", which allows only requests that name no object.
const EmptyName = `""`

// IsRef reports whether the right is a reference to a role.
func (r Right) IsRef() bool { return r.Ref != policy.Ref{} }

// Covers reports whether r allows all that other does. A reference covers only itself.
func (r Right) Covers(other Right) bool {
	return r.Ref == other.Ref && r.Permission.Covers(other.Permission)
}

// Object says what the verb is applied to, or names the role.
func (r Right) Object() string {
	if r.IsRef() {
		return r.Ref.Kind + " " + r.Ref.Name
	}
	return r.Permission.Object()
}

// Grant is a right at a target.
type Grant struct {
	Right
	Target policy.Target
	// Position is that of the rule or binding in a manifest, if it is from one.
	Position diag.Position
}

// Compare orders by target, then right, with references last.
func (g Grant) Compare(other Grant) int {
	return cmp.Or(g.Target.Compare(other.Target), cmp.Compare(g.Ref.Kind, other.Ref.Kind), cmp.Compare(g.Ref.Name, other.Ref.Name),
		g.Permission.Compare(other.Permission))
}

// Distinct returns the grants sorted, and each once.
func Distinct(grants []Grant) []Grant {
	return slices.CompactFunc(slices.SortedStableFunc(slices.Values(grants), Grant.Compare), func(a, b Grant) bool { return a.Compare(b) == 0 })
}

// Expand returns the permissions that a rule spells out. Unlike in a marker, the group core is just that.
func Expand(rule rbacv1.PolicyRule) []policy.Permission {
	names := []string{""}
	if len(rule.ResourceNames) > 0 {
		names = nil
		for _, name := range rule.ResourceNames {
			names = append(names, cmp.Or(name, EmptyName))
		}
	}
	var all []policy.Permission
	for _, verb := range rule.Verbs {
		for _, url := range rule.NonResourceURLs {
			all = append(all, policy.Permission{URL: url, Verb: verb})
		}
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				for _, name := range names {
					all = append(all, policy.Permission{Group: group, Resource: resource, Name: name, Verb: verb})
				}
			}
		}
	}
	return all
}
