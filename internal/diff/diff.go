// Package diff compares who may do what on two sides. How the permissions are
// spread over rules, roles and bindings makes no difference.
package diff

import (
	"cmp"
	"maps"
	"slices"

	"github.com/rbacgen/rbacgen/internal/access"
	"github.com/rbacgen/rbacgen/internal/install"
)

// Kind says how a grant changed.
type Kind string

// A grant that one side lacks is Gained or Lost. It is Widened or Narrowed
// instead if that side has a part of it.
const (
	Gained   Kind = "gained"
	Widened  Kind = "widened"
	Lost     Kind = "lost"
	Narrowed Kind = "narrowed"
)

// Kinds lists the kinds in the order that reports show them.
var Kinds = []Kind{Gained, Widened, Lost, Narrowed}

// Adds reports whether the new side allows something that the old one doesn't.
func (k Kind) Adds() bool { return k == Gained || k == Widened }

// Change is a grant of one side that the other doesn't cover.
type Change struct {
	Kind  Kind
	Grant access.Grant
	// Parts are the other side's grants that lie within this one.
	Parts []access.Grant
}

// Entry is one holder's changes.
type Entry struct {
	// Holder is as the new side names it, if it is there.
	Holder access.Holder
	// OneSided is set if only one side has the holder.
	OneSided bool
	Changes  []Change
}

// IsLoneRole reports whether the entry is a role without subjects that only one
// side has. A new aggregated role is not one, since it reaches people at once.
func (e Entry) IsLoneRole() bool {
	return e.OneSided && (e.Holder.Kind == access.Unbound || e.Holder.Kind == access.Aggregate && !e.Changes[0].Kind.Adds())
}

// Pair is a holder of the old side that is taken for one of the new side.
type Pair struct{ Old, New access.Holder }

// Compare returns an entry for each holder whose access differs, sorted. Holders
// are matched by name, apart from the pairs.
func Compare(before, after access.Set, pairs []Pair) []Entry {
	before = maps.Clone(before)
	for _, pair := range pairs {
		before[pair.New] = before[pair.Old]
		delete(before, pair.Old)
	}
	all := access.Set{}
	maps.Copy(all, before)
	maps.Copy(all, after)
	var entries []Entry
	for _, holder := range all.Holders() {
		if changes := Changes(before[holder], after[holder]); len(changes) > 0 {
			entries = append(entries, Entry{holder, before[holder] == nil || after[holder] == nil, changes})
		}
	}
	return entries
}

// WithNames evaluates the templates in holders' names, for reading. Holders that
// would then look the same keep their templates, since that is how they differ.
func WithNames(entries []Entry, in *install.Installation) []Entry {
	named, uses := slices.Clone(entries), map[access.Holder]int{}
	for i, e := range entries {
		if name, err := in.Name(e.Holder.Name); err == nil {
			named[i].Holder.Name = name
		}
		uses[named[i].Holder]++
	}
	for i, e := range entries {
		if uses[named[i].Holder] > 1 {
			named[i] = e
		}
	}
	return named
}

// Changes compares the grants of one holder.
func Changes(before, after []access.Grant) []Change {
	older, newer := newIndex(before), newIndex(after)
	changes := slices.Concat(beyond(newer, older, Gained, Widened), beyond(older, newer, Lost, Narrowed))
	slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Compare(slices.Index(Kinds, a.Kind), slices.Index(Kinds, b.Kind)) })
	return changes
}

// beyond returns the grants of side that other doesn't cover. Those that a wider
// one among them covers are left out, since they add nothing to it.
func beyond(side, other *index, whole, partly Kind) []Change {
	var changes []Change
	for _, g := range side.grants {
		if other.covers(g) || side.hasWider(g) {
			continue
		}
		change := Change{Kind: whole, Grant: g, Parts: other.within(g)}
		if len(change.Parts) > 0 {
			change.Kind = partly
		}
		changes = append(changes, change)
	}
	return changes
}
