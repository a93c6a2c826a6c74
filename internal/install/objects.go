package install

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/rbacgen/rbacgen/internal/diag"
	"github.com/rbacgen/rbacgen/internal/policy"
)

// Object is a Role, a ClusterRole or a binding.
type Object struct {
	// Role is the policy's role that the object belongs to.
	Role                  string
	Kind, Name, Namespace string
	Labels, Annotations   map[string]string

	Rules []rbacv1.PolicyRule
	// Aggregates is set, in place of Rules, to the labels of the ClusterRoles that this one gathers.
	Aggregates map[string]string

	RoleRef  policy.Ref
	Subjects []rbacv1.Subject
}

// Objects returns all that the installation creates, role by role.
func (in *Installation) Objects() ([]Object, error) {
	if !in.Create {
		return nil, nil
	}
	if in.PlainNames && len(in.TenantSubjects) > 0 {
		return nil, errors.New("the tenant role is for Helm and YAML output; unset tenantSubjects for kustomize")
	}
	var (
		objects  []Object
		findings diag.List
	)
	for _, role := range in.policy.Roles {
		if in.PlainNames && in.isTaken(role.Name) {
			findings.Add(fmt.Errorf("kustomize would take the role %q for the existing role of that name; rename it", role.Name))
		}
		b := roleBuilder{Installation: in, role: role, findings: &findings}
		objects = slices.Concat(objects, b.ownObjects(), b.bindings())
	}
	owners := map[[3]string]string{}
	for _, o := range objects {
		key := [3]string{o.Kind, o.Namespace, o.Name}
		if other, taken := owners[key]; taken && len(findings) == 0 {
			findings.Add(fmt.Errorf("the roles %q and %q both have a %s named %q; pin different names", other, o.Role, o.Kind, o.Name))
		}
		owners[key] = o.Role
	}
	return objects, findings.Err()
}

// isTaken reports whether a name is that of a built-in role, or of one that the policy binds.
func (in *Installation) isTaken(name string) bool {
	return slices.Contains([]string{"view", "edit", "admin", "cluster-admin"}, name) ||
		slices.ContainsFunc(in.policy.Roles, func(role *policy.Role) bool {
			return slices.ContainsFunc(role.Bindings, func(b policy.Binding) bool { return b.Ref.Name == name })
		})
}

// A roleBuilder makes one role's objects. Its methods report to findings and go on.
type roleBuilder struct {
	*Installation
	role     *policy.Role
	findings *diag.List
}

// try returns an evaluation's result, and reports its error at the first source.
func (b roleBuilder) try(sources []policy.Source, err error) bool {
	if err != nil {
		var pos diag.Position
		if len(sources) > 0 {
			pos = sources[0].Position
		}
		b.findings.Errorf(pos, "%v", err)
	}
	return err == nil
}

func (b roleBuilder) evaluate(text string) string {
	name, err := b.Name(text)
	b.try(nil, err)
	return name
}

// created returns those of a target's namespaces that this installation creates objects in.
func (b roleBuilder) created(target policy.Target, sources []policy.Source) []string {
	namespaces, err := b.Namespaces(target)
	if !b.try(sources, err) {
		return nil
	}
	return slices.DeleteFunc(namespaces, func(namespace string) bool { return !b.Creates(b.role, namespace) })
}

// rules returns the role's rules by namespace.
func (b roleBuilder) rules() map[string][]rbacv1.PolicyRule {
	permissions := map[string][]policy.Permission{}
	var namespaces []string
	for i, grant := range b.role.Grants {
		if i == 0 || grant.Target != b.role.Grants[i-1].Target {
			namespaces = b.created(grant.Target, grant.Sources)
		}
		for _, namespace := range namespaces {
			p := grant.Permission
			var err error
			p.Name, err = b.Name(p.Name)
			b.try(grant.Sources, err)
			permissions[namespace] = append(permissions[namespace], p)
		}
	}
	rules := map[string][]rbacv1.PolicyRule{}
	for namespace, list := range permissions {
		for _, r := range policy.Compact(list) {
			rules[namespace] = append(rules[namespace], rbacv1.PolicyRule{
				APIGroups: r.Groups, Resources: r.Resources, ResourceNames: r.ResourceNames, NonResourceURLs: r.URLs, Verbs: r.Verbs,
			})
		}
	}
	for _, role := range b.policy.Roles {
		for namespace, extra := range b.Extra[role.Name] {
			if (role == b.role || b.role.Tenant) && b.Creates(b.role, namespace) {
				rules[namespace] = append(rules[namespace], extra...)
			}
		}
	}
	return rules
}

func (b roleBuilder) ownObjects() []Object {
	var objects []Object
	rules, names := b.rules(), b.role.NameTemplates()
	for _, namespace := range slices.Sorted(maps.Keys(rules)) {
		roleName, bindingName := names.Role, names.RoleBinding
		if namespace == "" {
			roleName, bindingName = names.ClusterRole, names.ClusterRoleBinding
		}
		role := b.object(roleKind(namespace), b.name(roleName, "", namespace), namespace)
		role.Rules = rules[namespace]
		for _, builtin := range b.role.AggregateTo {
			role.Labels[policy.AggregateLabel+builtin] = "true"
		}
		objects = append(objects, role)
		if len(b.role.Subjects) > 0 || b.role.Tenant {
			objects = append(objects, b.binding(b.name(bindingName, "", namespace), namespace, policy.Ref{Kind: role.Kind, Name: role.Name}))
		}
	}
	return objects
}

func (b roleBuilder) bindings() []Object {
	var objects []Object
	for _, ref := range b.role.Refs() {
		var (
			namespaces []string
			on         bool
		)
		for _, binding := range b.role.Bindings {
			if binding.Ref == ref {
				on, _ = b.On(binding.When) // Finding its namespaces reports an error.
				namespaces = append(namespaces, b.created(binding.Target, binding.Sources)...)
			}
		}
		suffix := ref.Suffix()
		qualified := policy.QualifiedName(b.role.Name + suffix)
		if ref == (policy.Ref{}) {
			ref = policy.Ref{Kind: "ClusterRole", Name: b.name(qualified, suffix, "")}
			if b.CreateClusterScoped && on {
				extension := b.object(ref.Kind, ref.Name, "")
				extension.Aggregates = map[string]string{policy.ExtendsLabel: b.evaluate(policy.ExtendsValue(b.role.Name))}
				objects = append(objects, extension)
			}
		}
		slices.Sort(namespaces)
		for _, namespace := range slices.Compact(namespaces) {
			objects = append(objects, b.binding(b.name(qualified, suffix, namespace), namespace, ref))
		}
	}
	return objects
}

// name evaluates a name's template, or makes up its plain name. Plain names differ between
// namespaces, because kustomize moves all objects to one before it can move any back.
func (b roleBuilder) name(template, suffix, namespace string) string {
	switch {
	case !b.PlainNames:
		return b.evaluate(template)
	case namespace == "" || namespace == b.Release.Namespace:
		return b.role.Name + suffix
	}
	return b.role.Name + suffix + ":" + namespace
}

func roleKind(namespace string) string {
	if namespace == "" {
		return "ClusterRole"
	}
	return "Role"
}

func (b roleBuilder) object(kind, name, namespace string) Object {
	o := Object{Role: b.role.Name, Kind: kind, Name: name, Namespace: namespace, Labels: map[string]string{}, Annotations: map[string]string{}}
	maps.Copy(o.Labels, b.role.Labels)
	maps.Copy(o.Labels, b.Labels)
	maps.Copy(o.Annotations, b.role.Annotations)
	maps.Copy(o.Annotations, b.Annotations)
	return o
}

func (b roleBuilder) binding(name, namespace string, ref policy.Ref) Object {
	o := b.object(roleKind(namespace)+"Binding", name, namespace)
	o.RoleRef = ref
	if b.role.Tenant {
		o.Subjects = b.TenantSubjects
	}
	for _, s := range b.role.Subjects {
		subject, err := b.Subject(s)
		b.try(nil, err)
		o.Subjects = append(o.Subjects, subject)
	}
	return o
}

// Subject evaluates one of a role's subjects.
func (in *Installation) Subject(s policy.Subject) (rbacv1.Subject, error) {
	name, err := in.Name(cmp.Or(s.Name, in.ServiceAccount))
	if err != nil || s.Kind != rbacv1.ServiceAccountKind {
		return rbacv1.Subject{Kind: s.Kind, APIGroup: rbacv1.GroupName, Name: name}, err
	}
	namespace, err := in.namespace(s.Namespace)
	return rbacv1.Subject{Kind: s.Kind, Name: name, Namespace: namespace}, err
}
