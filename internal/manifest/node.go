package manifest

import (
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/rbacgen/rbacgen/internal/diag"
	"github.com/rbacgen/rbacgen/internal/yamlfile"
)

// A decoder reads one file's nodes. Its methods take nil for a missing node,
// report to findings and go on.
type decoder struct {
	set      *Set
	file     string
	findings diag.List
}

// fields are a mapping's values by key.
type fields map[string]*yaml.Node

func (d *decoder) position(node *yaml.Node) diag.Position { return yamlfile.Position(d.file, node) }

func (d *decoder) errorf(node *yaml.Node, format string, args ...any) {
	d.findings.Errorf(d.position(node), format, args...)
}

// resolved follows an alias, and returns nil for null.
func resolved(node *yaml.Node) *yaml.Node {
	if node != nil && node.Alias != nil {
		node = node.Alias
	}
	if node == nil || node.Tag == "!!null" {
		return nil
	}
	return node
}

// fieldsOf returns a mapping's values with its merge keys applied, and none for any other node.
func fieldsOf(node *yaml.Node) fields {
	all := fields{}
	if node = resolved(node); node == nil || node.Kind != yaml.MappingNode {
		return all
	}
	merged := fields{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		switch {
		case key.Tag != "!!merge":
			all[key.Value] = resolved(value)
		case value.Kind == yaml.SequenceNode:
			for _, source := range slices.Backward(value.Content) {
				maps.Copy(merged, fieldsOf(source))
			}
		default:
			maps.Copy(merged, fieldsOf(value))
		}
	}
	maps.Copy(merged, all)
	return merged
}

// peek returns a field's text, or "" if it has none.
func (f fields) peek(key string) string {
	if f[key] == nil {
		return ""
	}
	return f[key].Value
}

// mapping returns the fields of what must be a mapping with none but the known keys, each once.
func (d *decoder) mapping(node *yaml.Node, what string, known ...string) fields {
	if node = resolved(node); node == nil {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		d.errorf(node, "%s must be a map with keys such as %s", what, known[0])
		return nil
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		switch key := pair[0]; {
		case key.Tag == "!!merge":
		case seen[key.Value]:
			d.errorf(key, "%s has the key %s twice; remove one, or add the - or --- that is missing above it", what, key.Value)
		case !slices.Contains(known, key.Value):
			d.errorf(key, "%s has no key %q; %s", what, key.Value, diag.Hint(key.Value, known))
		}
		seen[pair[0].Value] = true
	}
	return fieldsOf(node)
}

func (d *decoder) list(f fields, key string) []*yaml.Node {
	node := f[key]
	if node == nil {
		return nil
	}
	if node.Kind != yaml.SequenceNode {
		d.errorf(node, "%s must be a list; put its items in [ ], or start each with a dash", key)
		return nil
	}
	return node.Content
}

func (d *decoder) text(node *yaml.Node, what string) string {
	switch node = resolved(node); {
	case node == nil:
		return ""
	case node.Kind == yaml.MappingNode && len(node.Content) > 0 && node.Content[0].Kind == yaml.MappingNode:
		d.errorf(node, "%s", renderFirst)
	case node.Kind != yaml.ScalarNode:
		d.errorf(node, "%s must be a string", what)
	}
	return node.Value
}

func (d *decoder) texts(f fields, key string) []string {
	var texts []string
	for _, item := range d.list(f, key) {
		texts = append(texts, d.text(item, "each of "+key))
	}
	return texts
}

func (d *decoder) textMap(node *yaml.Node) map[string]string {
	texts := map[string]string{}
	for key, value := range fieldsOf(node) {
		texts[key] = d.text(value, "the label "+key)
	}
	return texts
}

// required returns the text of a field that parent must have.
func (d *decoder) required(parent *yaml.Node, f fields, what, key string) string {
	text := d.text(f[key], key)
	if text == "" && (f[key] == nil || f[key].Kind == yaml.ScalarNode) {
		d.errorf(parent, "%s has no %s; add it", what, key)
	}
	return text
}
