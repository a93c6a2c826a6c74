package calls

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"
)

// unknown stands for a string that isn't a constant. No group or kind is spelled so.
const unknown = "?"

// How many values a cell holds before it gives up on further strings, and on further kinds and resources.
const (
	maxStrings = 48
	maxSchemas = 256
)

// A value is one thing that an expression may be. Pointers, slices, maps and
// channels aren't modelled: each stands for its elements.
type value struct {
	id int
	traits
}

// traits are what tells values apart. Equal traits give the same *value.
type traits struct {
	typ *typeInfo

	// text is a string's content, or the kind or resource that goes with group.
	text  string
	group string
	// chosen marks a kind that the project picked from a library's table.
	chosen bool

	// made and madeFor identify a struct: where it was made, and by which call.
	made, madeFor token.Pos

	// A function is a literal with the frame that it captured, an instance of a
	// declared function, or a method with its receiver.
	literal  *function
	captured *frame
	declared *types.Func
	typeArgs *binding
	receiver *value
	// yields holds the loop variables, if the function is the body of a range loop.
	yields *[2]cell

	// reflected is what a reflect.Type or reflect.Value is of.
	reflected *value

	// The rest describes clients.
	reads       readMode
	remote      bool // holds other credentials than the program's own
	subresource string
	verb        string
	named       bool // a REST request for one object
}

// readMode says where a controller-runtime client reads from.
type readMode uint8

const (
	readsUnknown  readMode = iota
	readsDirect            // the API server
	readsCached            // the cache, except unstructured objects and DisableFor types
	readsInformer          // the cache, always
)

// A set holds values in the order of their ids. It is never changed in place.
type set []*value

func byID(a, b *value) int { return cmp.Compare(a.id, b.id) }

func (s set) has(v *value) bool {
	_, found := slices.BinarySearchFunc(s, v, byID)
	return found
}

func (s set) union(t set) set {
	if len(s) == 0 {
		return t
	}
	if !slices.ContainsFunc(t, func(v *value) bool { return !s.has(v) }) {
		return s
	}
	all := slices.Concat(s, t)
	slices.SortFunc(all, byID)
	return slices.Compact(all)
}

// flatMap returns the union of what f gives for each value.
func (s set) flatMap(f func(*value) set) set {
	var all set
	for _, v := range s {
		all = all.union(f(v))
	}
	return all
}

// texts returns the strings in s, or unknown if there are none.
func (s set) texts() []string {
	if len(s) == 0 {
		return []string{unknown}
	}
	texts := make([]string, len(s))
	for i, v := range s {
		texts[i] = unknown
		if v.typ.shape == shapeString {
			texts[i] = v.text
		}
	}
	return texts
}

// one returns the set of the single value with these traits.
func (a *analysis) one(t traits) set {
	s, ok := a.values[t]
	if !ok {
		s = set{{id: len(a.values), traits: t}}
		a.values[t] = s
	}
	return s
}

// text returns a string value. Prose is dropped, since it would only multiply frames.
func (a *analysis) text(s string) set {
	const longestName = 80
	if len(s) > longestName || slices.ContainsFunc([]byte(s), notInName) {
		s = unknown
	}
	return a.one(traits{typ: a.stringType, text: s})
}

func notInName(c byte) bool {
	return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '-' || c > ':') && c != '*'
}

// anyOf returns what is known of a value when only its type is.
func (a *analysis) anyOf(t *typeInfo) set {
	switch t.shape {
	case shapeIgnored, shapeMap:
		return nil
	case shapeString:
		return a.text(unknown)
	case shapeSchema:
		return a.one(traits{typ: t, group: unknown, text: unknown})
	}
	return a.one(traits{typ: t})
}

// A cell is a variable, a field or a result. It only ever grows.
type cell struct {
	values set
	// readers run again when the cell grows.
	readers []*frame
	// escaped marks a local variable that is also set from outside its frame.
	escaped bool
	// awaited marks a cell that has been noted as a vacancy.
	awaited bool
}

func (f *frame) read(c *cell) set {
	if n := len(c.readers); n == 0 || c.readers[n-1] != f {
		c.readers = append(c.readers, f)
	}
	return c.values
}

func (a *analysis) write(c *cell, s set) {
	if len(c.values) >= maxStrings {
		// A loop can make new names without end.
		s = s.flatMap(func(v *value) set {
			if !c.values.has(v) && (v.typ.shape == shapeString || v.typ.shape == shapeSchema && len(c.values) >= maxSchemas) {
				return a.anyOf(v.typ)
			}
			return set{v}
		})
	}
	grown := c.values.union(s)
	if len(grown) == len(c.values) {
		return
	}
	c.values = grown
	for _, reader := range c.readers {
		a.enqueue(reader)
	}
	c.readers = nil
}

// cellOf returns the cell under key, which it adds if need be.
func cellOf[K comparable](cells map[K]*cell, key K) *cell {
	c := cells[key]
	if c == nil {
		c = new(cell)
		cells[key] = c
	}
	return c
}
