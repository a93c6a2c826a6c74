package markers

import (
	_ "embed"
	"reflect"
	"strings"

	ctmarkers "sigs.k8s.io/controller-tools/pkg/markers"

	"github.com/rbacgen/rbacgen/internal/fielddoc"
)

// source holds the structs, whose comments are the markers' help.
//
//go:embed markers.go
var source string

// The markers' names, as they stand after the plus sign.
const (
	kubebuilderName = "kubebuilder:rbac"
	ruleName        = "rbac"
	bindName        = "rbac:bind"
	presetName      = "rbac:preset"
)

// A kind is one of the four markers.
type kind struct {
	name string
	zero Marker
	// plain defines the same struct without its ParseMarker method, so that
	// controller-tools fills it in and doesn't call back.
	plain *ctmarkers.Definition
	// keys are in the order of the struct's fields.
	keys []string
}

type (
	plainKubebuilderRule KubebuilderRule
	plainRule            Rule
	plainBind            Bind
	plainPreset          Preset
)

// kinds has longer names before their prefixes.
var kinds = []*kind{
	define[plainKubebuilderRule](kind{name: kubebuilderName, zero: KubebuilderRule{}}),
	define[plainBind](kind{name: bindName, zero: Bind{}}),
	define[plainPreset](kind{name: presetName, zero: Preset{}}),
	define[plainRule](kind{name: ruleName, zero: Rule{}}),
}

func define[Plain any](k kind) *kind {
	k.plain = ctmarkers.Must(ctmarkers.MakeDefinition(k.name, ctmarkers.DescribesPackage, *new(Plain)))
	k.plain.Strict = false // Validate has better words for a missing key.
	for field := range k.plain.Output.Fields() {
		k.keys = append(k.keys, keyOf(field))
	}
	return &k
}

func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("marker"), ",")
	return key
}

// Register adds the markers and their help to a controller-tools registry.
// It leaves alone a name that is taken, as `kubebuilder:rbac` is when
// controller-tools' own RBAC generator runs too.
func Register(into *ctmarkers.Registry) error {
	docs := fielddoc.Parse(source)
	for _, k := range kinds {
		if into.Lookup("+"+k.name, ctmarkers.DescribesPackage) != nil {
			continue
		}
		definition, err := ctmarkers.MakeDefinition(k.name, ctmarkers.DescribesPackage, k.zero)
		if err != nil {
			return err
		}
		if err := into.Register(definition); err != nil {
			return err
		}
		into.AddHelp(definition, k.help(docs))
	}
	return nil
}

func (k *kind) help(docs fielddoc.Docs) *ctmarkers.DefinitionHelp {
	structure := reflect.TypeOf(k.zero)
	help := &ctmarkers.DefinitionHelp{Category: "RBAC", FieldHelp: map[string]ctmarkers.DetailedHelp{}}
	help.Summary, help.Details, _ = strings.Cut(docs[structure.Name()], "\n")
	for field := range structure.Fields() {
		help.FieldHelp[field.Name] = ctmarkers.DetailedHelp{Summary: docs[structure.Name()+"."+field.Name]}
	}
	return help
}

// ParseMarker makes a controller-tools registry parse as [Parse] does.
func (k *KubebuilderRule) ParseMarker(_, head, rest string) error { return parseInto(k, head, rest) }

// ParseMarker makes a controller-tools registry parse as [Parse] does.
func (r *Rule) ParseMarker(_, head, rest string) error { return parseInto(r, head, rest) }

// ParseMarker makes a controller-tools registry parse as [Parse] does.
func (b *Bind) ParseMarker(_, head, rest string) error { return parseInto(b, head, rest) }

// ParseMarker makes a controller-tools registry parse as [Parse] does.
func (p *Preset) ParseMarker(_, head, rest string) error { return parseInto(p, head, rest) }

// parseInto joins a marker that controller-tools has cut at its first equals sign.
func parseInto[M Marker](into *M, head, rest string) error {
	marker, err := Parse("+" + head + "=" + rest)
	if err != nil {
		return err
	}
	parsed, ok := marker.(M)
	if !ok {
		return ErrNotMarker
	}
	*into = parsed
	return nil
}
