package config

import (
	"errors"
	"maps"
	"reflect"
	"strings"
	"testing"

	"github.com/rbacgen/rbacgen/internal/diag"
	"github.com/rbacgen/rbacgen/markers"
)

const clean = `version: 1
helm: chart
scopes:
  rayclusters.ray.io: Namespaced
roles:
  a: &role
    subjects: []
    presets: [events]
    rules:
      - {groups: [""], resources: [pods], verbs: [get], scope: Watched}
  b:
    <<: *role
    extensible: true
`

func mustParse(t *testing.T, text string) *File {
	t.Helper()
	file, err := Parse("c.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	file.positions = nil
	return file
}

func TestSpellingsOfOneConfig(t *testing.T) {
	role := Role{
		Subjects: []Subject{}, Presets: []markers.Preset{{Name: "events"}},
		Rules: []markers.Rule{{Groups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"get"}, Scope: markers.Watched}},
	}
	extensible := role
	extensible.Extensible = true
	want := &File{Version: 1, Helm: Helm{Chart: "chart"}, Scopes: map[string]ResourceScope{"rayclusters.ray.io": NamespaceScoped}, Roles: map[string]Role{"a": role, "b": extensible}}
	for name, text := range map[string]string{
		"clean":          clean,
		"CRLF and BOM":   "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"comments, tabs": strings.ReplaceAll(clean, "\n", " \t# why\n"),
		"separators":     "---\n" + clean + "---\n",
		"long forms":     strings.NewReplacer("helm: chart", "helm: {chart: chart}", "[events]", "[{name: events}]").Replace(clean),
		"lone items":     strings.NewReplacer("[get]", "get", `[""]`, `""`, "Watched", "watched", "true", "yes").Replace(clean),
	} {
		if got := mustParse(t, text); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

// faults maps what follows the version line to the start of its one finding.
var faults = map[string]string{
	"clusterwide: true":                                  "2:1: error: unknown key \"clusterwide\"; did you mean `clusterWide`?",
	"clusterWide: 'true'":                                "2:14: error: clusterWide must be true or false",
	"name: a\nname: b":                                   `3:1: error: "name" is given twice, first on line 2`,
	"name: a:b":                                          "2:1: error: name: \"a:b\" can't be part of a role name",
	"---\nname: a":                                       "3:1: error: a second YAML document",
	"helm:\n\tchart: a":                                  "3: error: not valid YAML: found character that cannot start any token; indent with spaces",
	"name:\u00a0a\nhelm: b":                              "2: error: not valid YAML: could not find expected ':'; replace the no-break space",
	"serviceAccount: {{ .A }}":                           "2:17: error: serviceAccount must be a string; put a template in quotes",
	"serviceAccount: '{{ .Value.a }}'":                   "2:1: error: serviceAccount: in the template \"{{ .Value.a }}\": a chart has no .Value; did you mean `Values`?",
	"serviceAccount: '{{ now }}'":                        `2:1: error: serviceAccount: in the template "{{ now }}": unknown function "now"`,
	"serviceAccount: '{{ .Release.Nam }}'":               "2:1: error: serviceAccount: in the template \"{{ .Release.Nam }}\": .Release has no Nam; did you mean `Name`?",
	"serviceAccount: Manager":                            `2:1: error: serviceAccount: "Manager" is not a ServiceAccount name`,
	"values: {clusterWide: !a.b }":                       "2:23: error: YAML reads !a.b as a tag",
	"values: {root: .Values.a}":                          "2:10: error: values.root: a values path starts below .Values; write a",
	"scopes: {a.b: Namespace}":                           "2:15: error: scopes.a.b can't be \"Namespace\"; did you mean `Namespaced`?",
	"scopes: {a.b: }":                                    "2:10: error: a.b has no scope",
	"scopes: {RayCluster: Cluster}":                      `2:10: error: "RayCluster" is not a resource`,
	"namespaces: {a: }":                                  "2:14: error: a is mapped to nothing",
	"place: {a: {scope: Cluster, namespace: b}}":         "2:29: error: namespace contradicts scope=Cluster",
	"roles: [a]":                                         "2:8: error: roles must be a mapping",
	"roles: {a/b: {}}":                                   `2:9: error: "a/b" is not a role name`,
	"roles: {a: {rules: [{apiGroups: [a]}]}}":            "2:22: error: unknown key \"apiGroups\"; did you mean `groups`?",
	"roles: {a: {rules: [{urls: /a, verbs: get;put}]}}":  `2:21: error: "get;put" is one value`,
	"roles: {a: {rules: [{urls: /a, verbs: [get, ~]}]}}": "2:45: error: an item of roles.a.rules.0.verbs is empty",
	"roles: {a: {rules: [{groups: a, resources: b, verbs: get, resourceNames: }]}}": "2:74: error: roles.a.rules.0.resourceNames has no value",
	"roles: {a: {presets: [leader]}}":                                               `2:23: error: unknown preset "leader"`,
	"roles: {a: {subjects: [{group: a, user: b}]}}":                                 "2:24: error: a subject needs exactly one of",
	"roles: {a: {labels: {a: '{{ .A }}'}}}":                                         "2:22: error: roles.a.labels.a: \"{{ .A }}\" is not a label value",
	"roles: {a: {names: {roleBinding: b}}}":                                         "2:21: error: a binding can't keep its name",
	"suppress: [{check: a}]":                                                        "2:12: error: a suppression needs both check and reason",
	"packages: &a [*a]":                                                             "2:15: error: aliases expand to more than 100000 nodes",
	"a: &a [x,x,x,x,x,x,x,x]\nb: &b [*a,*a,*a,*a,*a,*a,*a,*a]\nc: &c [*b,*b,*b,*b,*b,*b,*b,*b]\nd: &d [*c,*c,*c,*c,*c,*c,*c,*c]\ne: &e [*d,*d,*d,*d,*d,*d,*d,*d]\nf: [*e,*e,*e,*e,*e,*e,*e,*e]": "7:8: error: aliases expand",
}

func TestFaultsHaveAPlaceAndAFix(t *testing.T) {
	for text, want := range faults {
		_, err := Parse("c.yaml", []byte("version: 1\n"+text))
		if list, _ := errors.AsType[diag.List](err); len(list) != 1 || !strings.HasPrefix(list[0].String(), "c.yaml:"+want) {
			t.Errorf("%s\n got %v\nwant c.yaml:%s", text, err, want)
		}
	}
	for text, want := range map[string]string{
		"":                      "c.yaml:1:1: error: the file needs the line `version: 1`",
		"version: 2\nfuture: 1": "c.yaml:1:1: error: version 2 is newer than this rbacgen, which reads version 1; upgrade rbacgen",
	} {
		if _, err := Parse("c.yaml", []byte(text)); err == nil || err.Error() != want {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

var pin = map[string]ResourceScope{"b.io": ClusterScoped}

var pinned = map[string]string{
	"# top\nversion: 1 # one":                                      "# top\nversion: 1 # one\n\nscopes:\n  b.io: Cluster\n",
	"version: 1\r\nscopes: # mine\r\n\r\nname: x\r\n":              "version: 1\r\nscopes: # mine\r\n  b.io: Cluster\r\n\r\nname: x\r\n",
	"version: 1\nscopes:\n    z.io: Cluster # z\n\n# n\nname: x\n": "version: 1\nscopes:\n    z.io: Cluster # z\n    b.io: Cluster\n\n# n\nname: x\n",
	"version: 1 # one\nscopes: {z.io: Cluster}\n":                  "version: 1 # one\nscopes: {z.io: Cluster, b.io: Cluster}\n",
	"# top\n{version: 1}\n":                                        "# top\n{version: 1, scopes: {b.io: Cluster}}\n",
}

func TestAddScopesKeepsComments(t *testing.T) {
	for before, want := range pinned {
		if got, err := AddScopes("c.yaml", []byte(before), pin); err != nil || string(got) != want {
			t.Errorf("got %q, %v\nwant %q", got, err, want)
		}
	}
}

// FuzzParse wants every refusal to name the file, and pinning a scope to change nothing else.
func FuzzParse(f *testing.F) {
	f.Add(clean)
	for text := range faults {
		f.Add("version: 1\n" + text)
	}
	for text := range pinned {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse("c.yaml", []byte(text)); err != nil {
			if !strings.HasPrefix(err.Error(), "c.yaml") {
				t.Fatalf("an error without a file: %v", err)
			}
			return
		}
		want := mustParse(t, text)
		if _, has := want.Scopes["b.io"]; has {
			return
		}
		edited, err := AddScopes("c.yaml", []byte(text), pin)
		if err != nil {
			return // It has refused, and nothing is lost.
		}
		scopes := maps.Clone(pin)
		maps.Copy(scopes, want.Scopes)
		if want.Scopes = scopes; !reflect.DeepEqual(mustParse(t, string(edited)), want) {
			t.Fatalf("pinning gave:\n%s", edited)
		}
	})
}
