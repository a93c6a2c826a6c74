package policy

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/rbacgen/rbacgen/internal/scope"
	"github.com/rbacgen/rbacgen/markers"
)

// Permission is one verb on one resource or URL. Its parts may be wildcards.
type Permission struct {
	Group    string `json:"group"`
	Resource string `json:"resource"`
	// Name is "" for every object.
	Name string `json:"name,omitempty"`
	URL  string `json:"url,omitempty"`
	Verb string `json:"verb"`
}

// GroupResource returns the permission's resource.
func (p Permission) GroupResource() scope.GroupResource {
	return scope.GroupResource{Group: p.Group, Resource: p.Resource}
}

// Object says what the verb is applied to: pods, "secrets named x" or /metrics.
func (p Permission) Object() string {
	switch {
	case p.URL != "":
		return p.URL
	case p.Name != "":
		return p.GroupResource().String() + " named " + p.Name
	}
	return p.GroupResource().String()
}

// String returns the verb and its object.
func (p Permission) String() string { return p.Verb + " " + p.Object() }

// Compare orders by URL, group, resource, name and verb.
func (p Permission) Compare(q Permission) int {
	switch {
	case p.URL != q.URL:
		return cmp.Compare(p.URL, q.URL)
	case p.Group != q.Group:
		return cmp.Compare(p.Group, q.Group)
	case p.Resource != q.Resource:
		return cmp.Compare(p.Resource, q.Resource)
	case p.Name != q.Name:
		return cmp.Compare(p.Name, q.Name)
	}
	return CompareVerbs(p.Verb, q.Verb)
}

// Covers reports whether p allows every request that q does, as the RBAC authorizer decides.
func (p Permission) Covers(q Permission) bool {
	if p.Verb != "*" && p.Verb != q.Verb || (p.URL == "") != (q.URL == "") {
		return false
	}
	if p.URL != "" {
		return p.URL == q.URL || strings.HasSuffix(p.URL, "*") && strings.HasPrefix(q.URL, strings.TrimRight(p.URL, "*"))
	}
	_, subresource, isSubresource := strings.Cut(q.Resource, "/")
	return (p.Group == "*" || p.Group == q.Group) &&
		(p.Resource == "*" || p.Resource == q.Resource || isSubresource && p.Resource == "*/"+subresource) &&
		(p.Name == "" || p.Name == q.Name)
}

// StandardVerbs are the verbs of ordinary requests, in the order that people write them.
var StandardVerbs = []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"}

// CompareVerbs puts the standard verbs first, and the rest in alphabetical order.
func CompareVerbs(a, b string) int {
	i, j := slices.Index(StandardVerbs, a), slices.Index(StandardVerbs, b)
	// As unsigned numbers, the -1 of other verbs sorts last.
	return cmp.Or(cmp.Compare(uint(i), uint(j)), cmp.Compare(a, b))
}

// Permissions yields a rule's plain expansion. The group core is "".
func Permissions(rule markers.Rule) iter.Seq[Permission] {
	names := rule.ResourceNames
	if len(names) == 0 {
		names = []string{""}
	}
	var objects []Permission
	for _, url := range rule.URLs {
		objects = append(objects, Permission{URL: url})
	}
	for _, gr := range Resources(rule) {
		for _, name := range names {
			objects = append(objects, Permission{Group: gr.Group, Resource: gr.Resource, Name: name})
		}
	}
	return func(yield func(Permission) bool) {
		for _, p := range objects {
			for _, p.Verb = range rule.Verbs {
				if !yield(p) {
					return
				}
			}
		}
	}
}

// Resources returns each pair of a rule's groups and resources. The group core is "".
func Resources(rule markers.Rule) []scope.GroupResource {
	pairs := make([]scope.GroupResource, 0, len(rule.Groups)*len(rule.Resources))
	for _, group := range rule.Groups {
		for _, resource := range rule.Resources {
			pairs = append(pairs, scope.GroupResource{Group: CoreAsEmpty(group), Resource: resource})
		}
	}
	return pairs
}

// CoreAsEmpty returns the API's name for a group as a marker spells it.
func CoreAsEmpty(group string) string {
	if group == "core" {
		return ""
	}
	return group
}
