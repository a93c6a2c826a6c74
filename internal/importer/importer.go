// Package importer turns existing Roles, ClusterRoles and bindings into the
// markers, or the config, that generate them.
//
// Each subject gets one role with all that it holds. A rule that held across the
// cluster is left to inference, and one that held in a namespace stays there.
// So a cluster-wide installation grants what the manifests did, and never more.
package importer

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/rbacgen/rbacgen/internal/access"
	"github.com/rbacgen/rbacgen/internal/config"
	"github.com/rbacgen/rbacgen/internal/diag"
	"github.com/rbacgen/rbacgen/internal/manifest"
	"github.com/rbacgen/rbacgen/internal/policy"
	"github.com/rbacgen/rbacgen/internal/scope"
	"github.com/rbacgen/rbacgen/markers"
)

// DefaultRole is the role of markers that name none, unless the config says otherwise.
const DefaultRole = "manager"

// Options say what the manifests were made for. Each is guessed if it is "".
type Options struct {
	// Namespace is the release namespace.
	Namespace string
	// Release is the release name, which becomes a template where a name holds it.
	Release string
	// ServiceAccount is the default role's subject.
	ServiceAccount string
}

// Result is a project's RBAC.
type Result struct {
	// Namespace is the one that was taken for the release namespace.
	Namespace string
	// Roles start with the default one, if there is one.
	Roles []Role
	// ServiceAccount is the default role's subject, if it has just that one.
	ServiceAccount string
	// ClusterWide is set if an installation must be cluster-wide to grant what the manifests do.
	ClusterWide bool
	// Namespaces are the other namespaces that rules name.
	Namespaces []string
	Warnings   diag.List
}

// Role is what some subjects hold.
type Role struct {
	Name string
	// Holders are who held it in the manifests.
	Holders     []access.Holder
	Subjects    []config.Subject
	AggregateTo []string
	Labels      map[string]string
	Rules       []markers.Rule
	Binds       []markers.Bind

	grants []access.Grant
}

// An importer fills in a result. Its methods report to the result's warnings and go on.
type importer struct {
	Options
	Result
	scopes scope.Table
}

// Import converts manifests. The error is a [diag.List].
func Import(m *manifest.Set, options Options) (*Result, error) {
	im := &importer{Options: options, scopes: scope.Builtin()}
	im.scopes.Add(m.Resources)
	im.Result.Namespace = cmp.Or(options.Namespace, m.Home(), "default")
	if m.Release == manifest.UnnamedRelease {
		im.Release = cmp.Or(im.Release, m.Release)
	}
	set, findings := access.OfManifests(m, im.Result.Namespace, im.scopes)
	im.Warnings = slices.Concat(m.Warnings, findings)
	if err := im.Warnings.Err(); err != nil {
		return nil, err
	}
	im.Roles = group(set)
	if err := im.chooseDefault(len(m.Bindings) == 0); err != nil {
		return nil, err
	}
	taken := map[string]bool{DefaultRole: true, policy.TenantRole: true}
	for i := range im.Roles {
		role := &im.Roles[i]
		if role.Name == "" {
			role.Name = unique(im.roleName(role.Holders[0]), taken)
		}
		im.bind(role)
		im.convert(role)
	}
	im.Roles = slices.DeleteFunc(im.Roles, func(r Role) bool { return len(r.Rules)+len(r.Binds) == 0 })
	im.Warnings = im.Warnings.Sorted()
	if len(im.Roles) == 0 {
		im.Warnings.Errorf(diag.Position{}, "the manifests grant nothing; give some with the rules of a Role or ClusterRole")
		return nil, im.Warnings
	}
	slices.Sort(im.Namespaces)
	im.Namespaces = slices.Compact(im.Namespaces)
	return &im.Result, nil
}

// group gives one role to subjects that hold the same, and one to built-in roles that gather the same.
func group(set access.Set) []Role {
	var roles []Role
	for _, holder := range set.Holders() {
		grants := access.Distinct(set[holder])
		i := slices.IndexFunc(roles, func(r Role) bool {
			first := r.Holders[0]
			return (!holder.IsRole() && !first.IsRole() || isBuiltin(holder) && isBuiltin(first)) &&
				slices.EqualFunc(r.grants, grants, func(a, b access.Grant) bool { return a.Compare(b) == 0 })
		})
		if i < 0 {
			i, roles = len(roles), append(roles, Role{grants: grants})
		}
		roles[i].Holders = append(roles[i].Holders, holder)
	}
	return roles
}

func isBuiltin(h access.Holder) bool {
	return h.Kind == access.Aggregate && slices.Contains(config.BuiltinRoles, h.Name)
}

// chooseDefault puts the default role first: that of the ServiceAccount that was
// asked for, or of the only one. Among several there is no guess, since markers
// that are added later would feed it. Manifests that have no bindings and one
// role, as controller-gen writes them, mean that role.
func (im *importer) chooseDefault(noBindings bool) error {
	var (
		wanted     = im.Options.ServiceAccount
		accounts   []string
		candidates []int
	)
	for i, role := range im.Roles {
		for _, h := range role.Holders {
			if h.Kind != rbacv1.ServiceAccountKind {
				continue
			}
			if accounts = append(accounts, h.Name); wanted == "" && h.Namespace == im.Result.Namespace || h.Name == wanted {
				candidates = append(candidates, i)
			}
		}
	}
	switch candidates = slices.Compact(candidates); {
	case noBindings && len(im.Roles) == 1 && im.Roles[0].Holders[0].Kind == access.Unbound:
		candidates, im.Result.ServiceAccount = []int{0}, wanted
		im.Warnings.Warnf(diag.Position{}, "", "the manifests have no bindings, so their one role becomes the default role, which is bound to the operator's ServiceAccount")
	case len(accounts) == 0 && wanted != "":
		return errors.New("--service-account: the manifests bind no ServiceAccount; add their bindings, or leave the flag out")
	case len(candidates) == 0 && wanted != "":
		return fmt.Errorf("--service-account: nothing is bound to %q; %s", wanted, diag.Hint(wanted, accounts))
	case len(candidates) != 1:
		return nil
	}
	best := candidates[0]
	role := im.Roles[best]
	role.Name = DefaultRole
	im.Roles = slices.Insert(slices.Delete(im.Roles, best, best+1), 0, role)
	return nil
}

var notInRoleName = regexp.MustCompile(`[^a-z0-9]+`)

func (im *importer) roleName(h access.Holder) string {
	name := h.Name
	if im.Release != "" {
		name = strings.TrimPrefix(name, im.Release+"-")
	}
	if h.Kind == access.Aggregate {
		name = "aggregate-to-" + strings.TrimPrefix(path.Base(name), "aggregate-to-")
	}
	return cmp.Or(strings.Trim(notInRoleName.ReplaceAllString(strings.ToLower(name), "-"), "-"), "role")
}

func unique(base string, taken map[string]bool) string {
	name := base
	for n := 2; taken[name]; n++ {
		name = base + "-" + strconv.Itoa(n)
	}
	taken[name] = true
	return name
}

// bind says who gets the role.
func (im *importer) bind(role *Role) {
	for _, h := range role.Holders {
		switch name := im.template(h.Name); {
		case h.Kind == rbacv1.ServiceAccountKind:
			role.Subjects = append(role.Subjects, config.Subject{ServiceAccount: name, Namespace: im.namespace(h.Namespace)})
		case h.Kind == rbacv1.UserKind:
			role.Subjects = append(role.Subjects, config.Subject{User: name})
		case h.Kind == rbacv1.GroupKind:
			role.Subjects = append(role.Subjects, config.Subject{Group: name})
		case isBuiltin(h):
			role.AggregateTo = append(role.AggregateTo, h.Name)
		case h.Kind == access.Aggregate && strings.Contains(h.Name, "aggregate-to-"):
			role.Labels = map[string]string{h.Name: "true"}
		case h.Kind == access.Aggregate:
			role.Labels = map[string]string{policy.AggregateLabel + h.Name: "true"}
		}
	}
	if role.Name == DefaultRole && len(role.Subjects) == 1 && role.Subjects[0].Namespace == "" {
		im.Result.ServiceAccount, role.Subjects = role.Subjects[0].ServiceAccount, nil
	}
}

// namespace returns "" for the release namespace.
func (im *importer) namespace(name string) string {
	if name == im.Result.Namespace {
		return ""
	}
	return name
}

// template returns a name with the release's name as a template, and with braces of its own escaped.
func (im *importer) template(name string) string {
	name = strings.ReplaceAll(name, "{{", `{{ "{{" }}`)
	if im.Release == "" {
		return name
	}
	word := regexp.MustCompile(`(^|[^a-z0-9])` + regexp.QuoteMeta(im.Release) + `($|[^a-z0-9])`)
	return word.ReplaceAllString(name, "${1}{{ .Release.Name }}${2}")
}
