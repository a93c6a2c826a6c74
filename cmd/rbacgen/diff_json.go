package main

import (
	"io"

	"github.com/rbacgen/rbacgen/internal/access"
	"github.com/rbacgen/rbacgen/internal/diff"
	"github.com/rbacgen/rbacgen/internal/policy"
	"github.com/rbacgen/rbacgen/markers"
)

type changeJSON struct {
	Change  diff.Kind     `json:"change"`
	Subject access.Holder `json:"subject"`
	// Output is set if the change comes from that output's values.
	Output string `json:"output,omitempty"`
	grantJSON
	// Parts are what a widened grant was, or what is left of a narrowed one.
	Parts []grantJSON `json:"parts,omitempty"`
}

// A grantJSON has a permission or a role.
type grantJSON struct {
	*policy.Permission
	Role              *roleJSON     `json:"role,omitempty"`
	Scope             markers.Scope `json:"scope"`
	Namespace         string        `json:"namespace,omitempty"`
	When              string        `json:"when,omitempty"`
	UnlessClusterWide bool          `json:"unlessClusterWide,omitempty"`
}

type roleJSON struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

func grantAsJSON(g access.Grant) grantJSON {
	j := grantJSON{Scope: g.Target.Scope, Namespace: g.Target.Namespace, When: g.Target.When, UnlessClusterWide: g.Target.UnlessClusterWide}
	if g.IsRef() {
		j.Role = &roleJSON{g.Ref.Kind, g.Ref.Name}
	} else {
		j.Permission = &g.Permission
	}
	return j
}

func changesAsJSON(output string, entries []diff.Entry) []changeJSON {
	changes := []changeJSON{}
	for _, e := range entries {
		for _, c := range e.Changes {
			change := changeJSON{Change: c.Kind, Subject: e.Holder, Output: output, grantJSON: grantAsJSON(c.Grant)}
			for _, part := range c.Parts {
				change.Parts = append(change.Parts, grantAsJSON(part))
			}
			changes = append(changes, change)
		}
	}
	return changes
}

func (v diffView) printJSON(w io.Writer) error {
	changes := []changeJSON{}
	for _, section := range v.Sections {
		changes = append(changes, changesAsJSON(section.Output, section.Entries)...)
	}
	return printJSON(w, struct {
		Old     string       `json:"old"`
		New     string       `json:"new"`
		Equal   bool         `json:"equal"`
		Notes   []string     `json:"notes"`
		Changes []changeJSON `json:"changes"`
	}{v.Old, v.New, len(v.counted()) == 0, orEmpty(v.notes()), changes})
}
