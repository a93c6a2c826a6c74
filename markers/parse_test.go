package markers_test

import (
	"errors"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
	ctmarkers "sigs.k8s.io/controller-tools/pkg/markers"
	"sigs.k8s.io/controller-tools/pkg/rbac"

	"github.com/rbacgen/rbacgen/internal/proptest"
	"github.com/rbacgen/rbacgen/markers"
)

const (
	pods            = `+rbac:groups="",resources=pods,verbs=get`
	kubebuilderPods = `+kubebuilder:rbac:groups="",resources=pods,verbs=get`
)

// accepted maps comments to their canonical spelling.
var accepted = map[string]string{
	"//" + pods + "\r":          pods,
	"//\t\u00a0" + pods + " \t": pods,
	pods + " // why":            pods,
	pods + "//nolint:lll":       pods,
	pods + "; # why":            pods,
	pods + " /* why */":         pods,
	`+rbac: verbs = { get } ,resources=pods ;,groups=""`:                     pods,
	`+kubebuilder:rbac=groups="",resources=pods,verbs=get`:                   kubebuilderPods,
	kubebuilderPods + `,namespace=""`:                                        kubebuilderPods,
	kubebuilderPods + ",namespace=team , roleName=a:b":                       kubebuilderPods + ",namespace=team,roleName=a:b",
	pods + ",scope=nameSPACED":                                               pods + ",scope=Namespaced",
	pods + `,reason="a, b" //nolint:lll`:                                     pods + `,reason="a, b"`,
	pods + ",reason=see https://x.test/#a #1":                                pods + `,reason="see https://x.test/#a #1"`,
	pods + ",when=!ha.enabled":                                               pods + ",when=!ha.enabled",
	pods + `,namespace={{ .Values.ns | default "a,}};b" }}-x,when=a`:         pods + ",namespace=`{{ .Values.ns | default \"a,}};b\" }}-x`,when=a",
	`+rbac:groups=a,resources=b,resourceNames={{ .A }};x-{{ .B }},verbs=get`: `+rbac:groups=a,resources=b,resourceNames="{{ .A }}";"x-{{ .B }}",verbs=get`,
	`+rbac:groups=a,resources=b,resourceNames={{{ .A }},k=v},verbs=get`:      `+rbac:groups=a,resources=b,resourceNames="{{ .A }}";"k=v",verbs=get`,
	"+rbac:verbs=get,urls=/a//b;/*;//nolint":                                 `+rbac:urls="/a//b";/*,verbs=get`,
	"+rbac:bind:namespace=kube-system,role=reader":                           "+rbac:bind:role=reader,namespace=kube-system",
	"+rbac:bind:clusterRole=system:auth-delegator,scope=cluster":             "+rbac:bind:clusterRole=system:auth-delegator,scope=Cluster",
	"+rbac:verbs=get,urls=/a//nolint:lll":                                    "+rbac:urls=/a,verbs=get",
	"+rbac:preset:name=events,roleName=x":                                    "+rbac:preset:name=events,roleName=x",
}

func TestParseReadsWhatWasMeant(t *testing.T) {
	for comment, want := range accepted {
		marker, err := markers.Parse(comment)
		if err != nil {
			t.Errorf("%q: %v", comment, err)
		} else if marker.String() != want {
			t.Errorf("%q\n got %s\nwant %s", comment, marker, want)
		}
	}
}

// refused maps comments, with ‸ where the error points, to a part of the message.
var refused = map[string]string{
	"// ‸+rbac":                                "has no verbs",
	"‸+rbac:resources=pods,verbs=get":          `groups="" for the core group`,
	pods + ",scope=‸Namespace":                 "did you mean `Namespaced`?",
	pods + ",‸resourcenames=a":                 "did you mean `resourceNames`?",
	pods + ",‸verbs=list":                      "verbs is given twice",
	pods + ",‸list":                            "list values with semicolons, as in verbs=a;b",
	pods + "‸ list":                            "holds a space",
	pods + ";‸namespace=a":                     "put a comma before the key",
	pods + ",resourceNames=a;‸namespace=a":     "put a comma before the key",
	pods + ";‸;list":                           "verbs has an empty value",
	pods + "‸, // why":                         "a comma ends the marker",
	pods + "‸}":                                `unexpected "}"`,
	pods + ",‸namespace":                       "namespace has no value",
	pods + `,namespace=‸""`:                    "namespace has an empty value",
	pods + ",namespace=a‸;b":                   "takes one value",
	pods + ",namespace=‸{{ .Values.ns":         "the template is not closed",
	pods + `,namespace="{{ default "‸a" }}"`:   "between backticks",
	pods + `,namespace=a‸"b"`:                  "quote the whole value",
	pods + ",scope=Cluster,‸namespace=a":       "contradicts scope=Cluster",
	pods + ",resourceNames=‸{}":                "resourceNames has an empty value",
	pods + ",resourceNames=‸{a,b":              "the list is not closed",
	pods + `,‸resourceNames=a;""`:              "allows listing every object",
	pods + `,reason=‸"\xff"`:                   "not valid UTF-8",
	pods + ",reason=first, ‸and second":        "put the reason in double quotes",
	"‸" + pods + ",reason=\xff":                "not valid UTF-8",
	"‸" + pods + strings.Repeat(";get", 20000): "the limit is 65536",
	"+rbac:urls=/a,verbs=get,‸scope=Watched":   "a Role can't grant urls",
	kubebuilderPods + ",‸when=a":               "write the marker as +rbac:",
	"+rbac:‸presets:name=events":               "did you mean `preset`?",
	"+rbac:preset:‸name=leader-elect":          "did you mean `leader-election`?",
	"‸+rbac:bind:scope=Cluster":                "nothing to bind",
	"+rbac:bind:role=a,‸clusterRole=b":         "keep role or clusterRole",
	"+rbac:bind:role=a,‸scope=Watched":         "only in its own namespace",
}

func TestParseRefusesWhatIsAmbiguous(t *testing.T) {
	for marked, want := range refused {
		_, err := markers.Parse(strings.Replace(marked, "‸", "", 1))
		fault, ok := errors.AsType[*markers.Error](err)
		if offset := strings.Index(marked, "‸"); !ok || fault.Offset != offset || !strings.Contains(fault.Message, want) {
			t.Errorf("%.90s\n got %#v\nwant %q at %d", marked, err, want, offset)
		}
	}
}

func TestParseLeavesOtherComments(t *testing.T) {
	for _, comment := range []string{"", "//", "// +", "// rbac", "+rbacgen:x=y", "// // " + pods, "+kubebuilder:rbac:ext:scope=a", "+kubebuilder:rbacs:verbs=get"} {
		if _, err := markers.Parse(comment); !errors.Is(err, markers.ErrNotMarker) {
			t.Errorf("%q: got %v, want ErrNotMarker", comment, err)
		}
	}
}

func TestAnyTextSurvivesFormatting(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		rule := proptest.Rule(t).Rule()
		rule.Reason, rule.When = rapid.String().Draw(t, "reason"), rapid.StringMatching("[a-z{}\"` ,;/#=]*").Draw(t, "when")
		if got, err := markers.Parse("// " + rule.String()); err != nil || !reflect.DeepEqual(got, rule) {
			t.Fatalf("%s came back as %#v, %v", rule, got, err)
		}
	})
}

func TestRegistryParsesThroughTheGuard(t *testing.T) {
	var registry ctmarkers.Registry
	if err := markers.Register(&registry); err != nil {
		t.Fatal(err)
	}
	for comment := range accepted {
		if !strings.HasPrefix(comment, "+") {
			continue
		}
		want, _ := markers.Parse(comment)
		if got, err := registry.Lookup(comment, ctmarkers.DescribesPackage).Parse(comment); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %#v, %v", comment, got, err)
		}
	}
	for _, definition := range registry.AllDefinitions() {
		for key, help := range registry.HelpFor(definition).FieldsHelp(definition) {
			if help.Summary == "" {
				t.Errorf("%s of %s has no help", key, definition.Name)
			}
		}
	}
}

// misread matches the spellings that controller-tools gets wrong or refuses.
var misread = regexp.MustCompile(`[\s\pZ\x{85}\v]|//|\x00|\x{FEFF}|rbac=`)

// FuzzParse holds the guard to controller-tools' reading, wherever that is sound.
func FuzzParse(f *testing.F) {
	for comment := range accepted {
		f.Add(comment)
		f.Add(strings.Replace(comment, "+rbac", "+kubebuilder:rbac", 1))
	}
	for marked := range refused {
		f.Add(strings.Replace(marked[:min(len(marked), 200)], "‸", "", 1))
	}
	f.Fuzz(func(t *testing.T, comment string) {
		marker, err := markers.Parse(comment)
		if fault, ok := errors.AsType[*markers.Error](err); ok && (fault.Offset < 0 || fault.Offset > len(comment) || fault.Message == "") {
			t.Fatalf("error without a place or a message: %#v", fault)
		}
		if err != nil {
			return
		}
		if again, err := markers.Parse(marker.String()); len(marker.String()) < 64<<10 && !reflect.DeepEqual(again, marker) {
			t.Fatalf("%s came back as %v, %v", marker, again, err)
		}
		k, ok := marker.(markers.KubebuilderRule)
		if !ok || misread.MatchString(comment) {
			return
		}
		want := rbac.Rule{Groups: k.Groups, Resources: k.Resources, ResourceNames: k.ResourceNames, URLs: k.URLs, Verbs: k.Verbs, Namespace: k.Namespace, RoleName: k.RoleName}
		if got, err := rbac.RuleDefinition.Parse(comment); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("controller-tools reads %#v, %v; the guard %#v", got, err, want)
		}
	})
}
