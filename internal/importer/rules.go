package importer

import (
	"slices"
	"strings"

	"github.com/rbacgen/rbacgen/internal/access"
	"github.com/rbacgen/rbacgen/internal/load"
	"github.com/rbacgen/rbacgen/internal/manifest"
	"github.com/rbacgen/rbacgen/internal/policy"
	"github.com/rbacgen/rbacgen/markers"
)

// convert turns a role's grants, which are sorted by target, into rules and bindings.
func (im *importer) convert(role *Role) {
	var permissions []policy.Permission
	for i, g := range role.grants {
		if g.IsRef() {
			im.reference(role, g)
		} else if p, ok := im.spelled(g); ok {
			permissions = append(permissions, p)
		}
		if i+1 < len(role.grants) && role.grants[i+1].Target == g.Target {
			continue
		}
		for _, rule := range policy.Compact(permissions) {
			rule.Scope, rule.Namespace = im.place(g.Target)
			// A label gathers only ClusterRoles, which inference might not give.
			if rule.Scope == markers.Cluster && (role.Labels == nil || len(rule.URLs) > 0) {
				rule.Scope = ""
				im.ClusterWide = im.ClusterWide || len(role.AggregateTo) == 0 && im.followsInstallation(rule)
			}
			role.Rules = append(role.Rules, rule)
		}
		permissions = nil
	}
}

// spelled returns a grant's permission as markers spell it, if they can.
func (im *importer) spelled(g access.Grant) (policy.Permission, bool) {
	p := g.Permission
	if p.Name == access.EmptyName {
		im.Warnings.Warnf(g.Position, "", "the empty resource name is left out; it allows list, watch and create on every object, so add a rule without names if that is meant")
		return p, false
	}
	p.Name = im.template(p.Name)
	im.Warnings = append(im.Warnings, policy.Vet([]load.Marker{{Marker: policy.Compact([]policy.Permission{p})[0], Position: g.Position}})...)
	return p, true
}

// place returns the keys that put a rule or binding at a target.
func (im *importer) place(target policy.Target) (scope markers.Scope, namespace string) {
	if target.Scope == markers.Cluster {
		return markers.Cluster, ""
	}
	if namespace = im.namespace(target.Namespace); namespace == "" {
		return markers.Namespaced, ""
	}
	if namespace != "kube-system" && namespace != "default" {
		im.Namespaces = append(im.Namespaces, namespace)
	}
	return "", namespace
}

func (im *importer) followsInstallation(rule markers.Rule) bool {
	for _, gr := range policy.Resources(rule) {
		if r, known := im.scopes.Lookup(gr); !known || !r.Cluster {
			return true
		}
	}
	return false
}

func (im *importer) reference(role *Role, g access.Grant) {
	var bind markers.Bind
	switch g.Ref.Kind {
	case access.Selected:
		im.Warnings.Warnf(g.Position, "", "the %s are left out, since none is among the manifests; add them, or make the role extensible in the config", g.Object())
		return
	case manifest.KindRole:
		bind.Role = g.Ref.Name
	default:
		bind.ClusterRole = g.Ref.Name
	}
	if !slices.Contains(wellKnown, g.Ref.Name) && !strings.HasPrefix(g.Ref.Name, "system:") {
		im.Warnings.Warnf(g.Position, "", "the %s is not among the manifests, so it is bound by name and must exist in the cluster", g.Object())
	}
	bind.Scope, bind.Namespace = im.place(g.Target)
	role.Binds = append(role.Binds, bind)
}

// wellKnown are the roles of Kubernetes itself whose names don't start with system.
var wellKnown = []string{"view", "edit", "admin", "cluster-admin", "extension-apiserver-authentication-reader"}
