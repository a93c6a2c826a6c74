package drift

import (
	"slices"
	"strings"

	"github.com/rbacgen/rbacgen/internal/access"
	"github.com/rbacgen/rbacgen/internal/manifest"
)

// A boundSubject gets the role's rules, under the conditions of the actions around its binding.
type boundSubject struct {
	holder     access.Holder
	conditions []string
}

// readObjects reads the YAML that is left of the template.
func (t *template) readObjects() {
	var m manifest.Set
	t.findings.Add(m.Add(t.name, []byte(strings.Join(t.yaml, "\n"))))
	if len(t.findings) > 0 {
		return
	}
	starts := map[int]bool{}
	for _, role := range m.Roles {
		starts[role.Position.Line] = true
		for _, rule := range role.Rules {
			starts[rule.Position.Line] = true
			for _, target := range t.targets(rule.Position.Line) {
				for _, p := range access.Expand(rule.PolicyRule) {
					t.rules = append(t.rules, access.Grant{Right: access.Right{Permission: p}, Target: target})
				}
			}
		}
	}
	for _, b := range m.Bindings {
		starts[b.Position.Line] = true
		t.readBinding(b)
	}
	t.checkWhole(starts)
}

func (t *template) readBinding(b manifest.Binding) {
	targets, ref := t.targets(b.Position.Line), b.Ref
	if ref.Name == extensionRole {
		ref = access.Extension
	}
	for _, s := range b.Subjects {
		holder := access.Holder{Kind: s.Kind, Name: s.Name, Namespace: access.Namespace(s.Namespace)}
		if s.Name == tenantSubjects {
			holder = access.Holder{Kind: access.Tenants}
		}
		if ref.Name == ownRole {
			conditions := slices.DeleteFunc(slices.Clone(t.enclosing[b.Position.Line-1]), created.MatchString)
			t.subjects = append(t.subjects, boundSubject{holder, conditions})
			continue
		}
		for _, target := range targets {
			t.others.Add(holder, access.Grant{Right: access.Right{Ref: ref}, Target: target})
		}
	}
}

// checkWhole notes a condition around a part of a rule or binding, which is
// read as if it held. starts has the lines on which a whole one starts.
func (t *template) checkWhole(starts map[int]bool) {
	var current []string
	for i, text := range t.yaml {
		switch text = strings.TrimSpace(text); {
		case text == "" || text == "---" || text[0] == '#':
		case starts[i+1]:
			current = t.enclosing[i]
		case len(t.enclosing[i]) > len(current):
			t.logic = append(t.logic, logicLine{i + 1, text + strings.Join(t.enclosing[i], "")})
		}
	}
}

// addTo adds what the template grants.
func (t *template) addTo(set access.Set) {
	for holder, grants := range t.others {
		set.Add(holder, grants...)
	}
	for _, s := range t.subjects {
		for _, g := range t.rules {
			g.Target = narrowed(g.Target, s.conditions)
			set.Add(s.holder, g)
		}
	}
	for _, name := range t.aggregateTo {
		set.Add(access.Holder{Kind: access.Aggregate, Name: name}, t.rules...)
	}
	if len(t.subjects)+len(t.aggregateTo) == 0 {
		set.Add(access.Holder{Kind: access.Unbound, Name: t.role}, t.rules...)
	}
}
