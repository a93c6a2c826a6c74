// Package manifest reads the Roles, ClusterRoles and bindings out of Kubernetes
// manifests: YAML or JSON, in streams, lists, folders and OLM bundles.
//
// Other kinds are passed over. What it does read it reads strictly, since a
// misspelt key in a rule would change what the rule grants.
package manifest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/rbacgen/rbacgen/internal/diag"
	"github.com/rbacgen/rbacgen/internal/policy"
	"github.com/rbacgen/rbacgen/internal/scope"
)

// Set is the RBAC in some manifests.
type Set struct {
	Roles    []Role
	Bindings []Binding
	// Resources are those that CRDs among the manifests define.
	Resources []scope.Resource
	// Release is the Helm release that the manifests were rendered for, if they show it.
	Release  string
	Warnings diag.List

	// accounts are the ServiceAccounts that the manifests create.
	accounts []Meta
	// objects counts those of every kind.
	objects int
	// expansion is the number of permissions that the rules spell out. It can overflow an int.
	expansion float64
}

// Meta identifies an object.
type Meta struct {
	Kind, Name string
	// Namespace is "" if the object is cluster-scoped, or goes wherever it is applied.
	Namespace string
	Position  diag.Position
}

// Role is a Role or a ClusterRole.
type Role struct {
	Meta
	Labels map[string]string
	Rules  []Rule
	// Selectors pick the ClusterRoles that this one aggregates.
	Selectors []labels.Selector
}

// Rule is one item of a role's rules.
type Rule struct {
	rbacv1.PolicyRule
	Position diag.Position
}

// Binding is a RoleBinding or a ClusterRoleBinding.
type Binding struct {
	Meta
	Ref      policy.Ref
	Subjects []policy.Subject
}

// The kinds that a [Set] holds.
const (
	KindRole               = "Role"
	KindClusterRole        = "ClusterRole"
	KindRoleBinding        = "RoleBinding"
	KindClusterRoleBinding = "ClusterRoleBinding"
)

// UnnamedRelease is what `helm template` calls a release that is given no name.
const UnnamedRelease = "release-name"

// CreatesAccount reports whether the manifests hold a ServiceAccount of that name. A nil Set holds none.
func (s *Set) CreatesAccount(name string) bool {
	return s != nil && slices.ContainsFunc(s.accounts, func(a Meta) bool { return a.Name == name })
}

// Home returns the namespace that the manifests seem to be installed in, or "".
// It is that of the ServiceAccounts they create, or else of those they bind
// most often, or else of their Roles.
func (s *Set) Home() string {
	var created, bound, roles []string
	for _, b := range s.Bindings {
		for _, subject := range b.Subjects {
			bound = append(bound, subject.Namespace)
			if slices.ContainsFunc(s.accounts, func(a Meta) bool {
				return a.Name == subject.Name && cmp.Or(a.Namespace, subject.Namespace) == subject.Namespace
			}) {
				created = append(created, subject.Namespace)
			}
		}
	}
	for _, role := range s.Roles {
		if role.Kind == KindRole && role.Namespace == "" {
			roles = nil // Those that do name a namespace mean another one.
			break
		}
		if !strings.HasPrefix(role.Namespace, "kube-") {
			roles = append(roles, role.Namespace)
		}
	}
	if len(s.Bindings) > 0 {
		roles = nil // A ServiceAccount without a namespace says nothing about theirs.
	}
	return cmp.Or(commonest(created), commonest(bound), commonest(roles))
}

// commonest returns the most frequent name but "", and of several the first in order.
func commonest(names []string) string {
	counts := map[string]int{}
	for _, name := range names {
		counts[name]++
	}
	delete(counts, "")
	best := ""
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if counts[name] > counts[best] {
			best = name
		}
	}
	return best
}
