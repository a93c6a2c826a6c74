package audit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/rbacgen/rbacgen/internal/load"
	"github.com/rbacgen/rbacgen/internal/output"
	"github.com/rbacgen/rbacgen/internal/policy"
	"github.com/rbacgen/rbacgen/internal/project"
	"github.com/rbacgen/rbacgen/markers"
)

// A manifest is a role or a binding in a file.
type manifest struct {
	Kind     string
	Metadata struct{ Name string }
	Rules    []rbacv1.PolicyRule
	RoleRef  rbacv1.RoleRef
	Subjects []rbacv1.Subject

	path string
}

func (m manifest) isRole() bool { return m.Kind == "Role" || m.Kind == "ClusterRole" }

func (m manifest) binds(role manifest) bool {
	return role.isRole() && m.RoleRef.Kind == role.Kind && m.RoleRef.Name == role.Metadata.Name
}

// grants returns what a role allows. The grants have no sources, so they are never unused.
func (m manifest) grants() []policy.Grant {
	var grants []policy.Grant
	for _, r := range m.Rules {
		rule := markers.Rule{Groups: r.APIGroups, Resources: r.Resources, ResourceNames: r.ResourceNames, URLs: r.NonResourceURLs, Verbs: r.Verbs}
		for p := range policy.Permissions(rule) {
			grants = append(grants, policy.Grant{Permission: p})
		}
	}
	return grants
}

// readManifests returns a file's documents, or none if rbacgen wrote it.
func readManifests(path string) ([]manifest, error) {
	text, err := os.ReadFile(path)
	if err != nil || output.IsGenerated(text) {
		return nil, errors.Unwrap(err)
	}
	var manifests []manifest
	for documents := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(text), len(text)); ; {
		m := manifest{path: path}
		if err := documents.Decode(&m); errors.Is(err, io.EOF) {
			return manifests, nil
		} else if err != nil {
			return nil, fmt.Errorf("%w; if it is a template, render it first", err)
		}
		manifests = append(manifests, m)
	}
}

// grantedRoles returns the hand-written roles that count as granted.
func (in *Input) grantedRoles() ([]manifest, error) {
	if in.Granted == nil {
		return in.scaffoldedRoles(), nil
	}
	var roles []manifest
	for _, name := range in.Granted {
		if name == "" {
			continue
		}
		manifests, err := readManifests(load.Abs(in.Dir, name))
		if err != nil {
			return nil, fmt.Errorf("--granted: can't read %s: %w", name, err)
		}
		if manifests = slices.DeleteFunc(manifests, func(m manifest) bool { return !m.isRole() }); len(manifests) == 0 {
			return nil, fmt.Errorf("--granted: %s holds no hand-written Role or ClusterRole; name a file that does", name)
		}
		roles = append(roles, manifests...)
	}
	return roles, nil
}

// scaffoldedRoles returns the roles that a kubebuilder project keeps beside controller-gen's
// role.yaml, such as that for leader election, and binds to the same ServiceAccount.
// A project that has rbacgen write its roles is taken to deploy those alone.
func (in *Input) scaffoldedRoles() []manifest {
	if !in.usesOnlyKubebuilder() || in.Config.Helm.Chart != "" || in.Config.Kustomize.Dir != "" || in.Config.YAML.Dir != project.Stdout {
		return nil
	}
	var all []manifest
	for _, folder := range []string{"config/rbac", "config/*/rbac"} {
		// The patterns are valid, and a file that is no manifest grants nothing.
		paths, _ := fs.Glob(os.DirFS(in.Root), folder+"/*.yaml")
		for _, path := range paths {
			manifests, _ := readManifests(load.Abs(in.Root, path))
			all = append(all, manifests...)
		}
	}
	isGenerated := func(m manifest) bool { return filepath.Base(m.path) == "role.yaml" }
	var accounts []string
	for _, role := range all {
		if isGenerated(role) {
			accounts = append(accounts, accountsOf(role, all)...)
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(role manifest) bool {
		return isGenerated(role) || !slices.ContainsFunc(accountsOf(role, all), func(name string) bool { return slices.Contains(accounts, name) })
	})
}

// accountsOf returns the names of the ServiceAccounts that a role is bound to.
func accountsOf(role manifest, all []manifest) []string {
	var names []string
	for _, binding := range all {
		for _, subject := range binding.Subjects {
			if binding.binds(role) && subject.Kind == rbacv1.ServiceAccountKind {
				names = append(names, subject.Name)
			}
		}
	}
	return names
}
