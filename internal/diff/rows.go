package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rbacgen/rbacgen/internal/access"
	"github.com/rbacgen/rbacgen/internal/policy"
)

// Row is the changes to one object at one target, in words.
type Row struct {
	Kind                 Kind
	Verbs, Object, Where string
	// Detail says what a widened grant was, or what is left of a narrowed one.
	Detail string
}

// Rows gathers the verbs of an entry's changes.
func (e Entry) Rows() []Row {
	var rows []Row
	at := map[Row]int{}
	for _, c := range e.Changes {
		row := Row{Kind: c.Kind, Object: c.Grant.Object(), Where: where(c.Grant.Target), Detail: c.detail()}
		if i, ok := at[row]; ok {
			rows[i].Verbs += ", " + c.Grant.Verb
			continue
		}
		at[row] = len(rows)
		row.Verbs = cmp.Or(c.Grant.Verb, "binding to")
		rows = append(rows, row)
	}
	return rows
}

func where(t policy.Target) string {
	if condition := t.Condition(); condition != "" {
		return t.Place() + ", " + condition
	}
	return t.Place()
}

// detail describes the parts by what sets them apart from the grant.
func (c Change) detail() string {
	if len(c.Parts) == 0 {
		return ""
	}
	var places []string
	verbs := map[string][]string{}
	for _, part := range c.Parts {
		place := contrast(part, c.Grant)
		if _, seen := verbs[place]; !seen {
			places = append(places, place)
		}
		verbs[place] = append(verbs[place], part.Verb)
	}
	const most = 3
	var phrases []string
	for _, place := range places[:min(len(places), most)] {
		if !slices.Equal(verbs[place], []string{c.Grant.Verb}) {
			place = strings.TrimSpace(strings.Join(verbs[place], ", ") + " " + place)
		}
		phrases = append(phrases, place)
	}
	if more := len(places) - most; more > 0 {
		phrases = append(phrases, fmt.Sprintf("and %d more", more))
	}
	if c.Kind == Widened {
		return "was only " + strings.Join(phrases, "; ")
	}
	return "now only " + strings.Join(phrases, "; ")
}

// contrast says how a part's object and target differ from those of the whole.
func contrast(part, whole access.Grant) string {
	var words []string
	if part.Object() != whole.Object() {
		words = append(words, part.Object())
	}
	if place := part.Target.Place(); place != whole.Target.Place() {
		words = append(words, "in "+place)
	}
	if condition := part.Target.Condition(); condition != whole.Target.Condition() && condition != "" {
		words = append(words, condition)
	}
	return strings.Join(words, " ")
}
