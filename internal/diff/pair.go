package diff

import (
	"cmp"
	"slices"

	"github.com/rbacgen/rbacgen/internal/access"
)

// Renamed pairs the holders of one kind that only one side has, the most alike
// first. Two are alike if at least half of what the smaller holds is in the other.
func Renamed(before, after access.Set, kind string) []Pair {
	type candidate struct {
		Pair
		likeness float64
	}
	var candidates []candidate
	newcomers := lone(after, before, kind)
	for _, older := range lone(before, after, kind) {
		for _, newer := range newcomers {
			kept, inherited := share(older.index, newer.index), share(newer.index, older.index)
			if max(kept, inherited) < 0.5 {
				continue
			}
			c := candidate{Pair{older.holder, newer.holder}, kept + inherited}
			if c.likeness == 2 && len(Changes(older.grants, newer.grants)) == 0 {
				c.likeness++ // They agree in their places too.
			}
			candidates = append(candidates, c)
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.likeness, a.likeness) })
	var pairs []Pair
	taken := map[access.Holder]bool{}
	for _, c := range candidates {
		if !taken[c.Old] && !taken[c.New] {
			pairs, taken[c.Old], taken[c.New] = append(pairs, c.Pair), true, true
		}
	}
	slices.SortFunc(pairs, func(a, b Pair) int { return a.Old.Compare(b.Old) })
	return pairs
}

type indexedHolder struct {
	holder access.Holder
	*index
}

func lone(side, other access.Set, kind string) []indexedHolder {
	var found []indexedHolder
	for _, holder := range side.Holders() {
		if holder.Kind == kind && other[holder] == nil {
			found = append(found, indexedHolder{holder, newIndex(side[holder])})
		}
	}
	return found
}

// share returns the fraction of side's rights that other has somewhere.
func share(side, other *index) float64 {
	shared := 0
	for _, g := range side.grants {
		if len(other.holding(g.Right)) > 0 {
			shared++
		}
	}
	return float64(shared) / float64(len(side.grants))
}
