package adopt

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rbacgen/rbacgen/internal/access"
	"github.com/rbacgen/rbacgen/internal/diag"
	"github.com/rbacgen/rbacgen/internal/install"
	"github.com/rbacgen/rbacgen/internal/manifest"
	"github.com/rbacgen/rbacgen/internal/policy"
	"github.com/rbacgen/rbacgen/internal/project"
	"github.com/rbacgen/rbacgen/markers"
)

// generated returns what the operator gets in a namespace, with "" for the whole cluster.
func (j *jury) generated(namespace string) []policy.Permission {
	var all []policy.Permission
	for _, o := range j.objects {
		bound := slices.ContainsFunc(j.objects, func(b install.Object) bool { return b.Role == o.Role && slices.Contains(b.Subjects, j.operator) })
		if bound && (o.Namespace == "" || o.Namespace == namespace) {
			for _, rule := range o.Rules {
				all = append(all, access.Expand(rule)...)
			}
		}
	}
	return all
}

// today returns what the hand-written files give the operator in a namespace, with "" for the whole cluster.
func (j *jury) today(namespace string) []policy.Permission {
	var all []policy.Permission
	for _, binding := range j.set.Bindings {
		if where := j.where(binding); j.bindsOperator(binding) && (where == "" || where == namespace) {
			all = append(all, permissionsOf(j.roleOf(binding))...)
		}
	}
	return all
}

func (j *jury) where(binding manifest.Binding) string {
	if binding.Kind == manifest.KindRoleBinding {
		return cmp.Or(binding.Namespace, j.home)
	}
	return ""
}

func permissionsOf(role *manifest.Role) []policy.Permission {
	if role == nil {
		return nil
	}
	var all []policy.Permission
	for _, rule := range role.Rules {
		all = append(all, access.Expand(rule.PolicyRule)...)
	}
	return all
}

func covers(held []policy.Permission, p policy.Permission) bool {
	return slices.ContainsFunc(held, func(h policy.Permission) bool { return h.Covers(p) })
}

// beyond names the resources on which some permission isn't held, or returns "".
func beyond(permissions, held []policy.Permission) string {
	var names []string
	for _, p := range permissions {
		if name := p.URL + p.Resource; !slices.Contains(names, name) && !covers(held, p) {
			names = append(names, name)
		}
	}
	if len(names) > 4 {
		names = append(names[:3], "and others")
	}
	return strings.Join(names, ", ")
}

// notGenerated says what a binding gives that the generated objects don't, or returns "".
func (j *jury) notGenerated(role *manifest.Role, binding manifest.Binding) string {
	if len(role.Selectors) > 0 {
		return "it aggregates other roles; see extensible in the config"
	}
	if missing := beyond(permissionsOf(role), j.generated(j.where(binding))); missing != "" {
		return "no marker asks for all that it grants on " + missing
	}
	return ""
}

// confines reports whether today's files grant rules that follow the installation, and none of them cluster-wide.
func (j *jury) confines(p *policy.Policy) bool {
	role := p.Role(p.DefaultRole)
	if role == nil {
		return false
	}
	heldIn := func(namespace string) bool {
		held := j.today(namespace)
		return slices.ContainsFunc(role.Grants, func(g policy.Grant) bool { return g.Scope == markers.Watched && covers(held, g.Permission) })
	}
	return heldIn(j.home) && !heldIn("")
}

// reportGains warns if the markers ask for more than the chart gives the operator today.
func (j *jury) reportGains(p *project.Project, findings *diag.List) {
	if len(j.today(j.home)) == 0 {
		return
	}
	if gained := cmp.Or(beyond(j.generated(""), j.today("")), beyond(j.generated(j.home), j.today(j.home))); gained != "" {
		findings.Warnf(diag.Position{File: p.Rel(p.Chart.Dir)}, "",
			"the markers ask for more than the chart grants today, on %s; compare with `helm template %s | rbacgen diff -` before you generate", gained, p.Rel(p.Chart.Dir))
	}
}
