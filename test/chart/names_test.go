package chart_test

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rbacgen/rbacgen/generator"
	"github.com/rbacgen/rbacgen/internal/proptest"
	"github.com/rbacgen/rbacgen/markers"
	"github.com/rbacgen/rbacgen/test/internal/project"
)

func TestReleasesShareNoObject(t *testing.T) {
	dir := project.New(t, operator)
	project.Add(t, dir, "-- rbacgen.yaml --\n{version: 1, helm: chart, serviceAccount: sa, roles: {manager: {extensible: true}}}")
	generate(t, generator.Config{Dir: dir})
	var all []object
	selectors := map[string]bool{}
	releases := [][2]string{{"a-b", "c"}, {"a", "b-c"}, {"a", "c"}, {"c", "a"}, {"prod", "c"}, {"prod-demo", "c"}, {"a.b", "c"}, {"a", "123"}, {"a", "no"}}
	for _, r := range releases {
		for _, o := range (release{name: r[0], namespace: r[1], set: "rbac.watchNamespaces=shared,a.b=true"}).mustRender(t, dir) {
			if all = append(all, o); o.AggregationRule != nil {
				selectors[o.AggregationRule.String()] = true
			}
		}
	}
	describe(t, all) // It fails on two objects of one name.
	if len(selectors) != len(releases) {
		t.Errorf("%d releases have %d selectors", len(releases), len(selectors))
	}
}

// The two subcharts have one name, and so share their helpers, but differ in rules and in defaults.
func TestAliasesOfTwoVersionsKeepTheirOwnRules(t *testing.T) {
	umbrella := project.New(t, `
-- chart/Chart.yaml --
apiVersion: v2
name: umbrella
version: 1.0.0
dependencies:
  - {name: demo, version: 1.0.0, alias: Blue_1}
  - {name: demo, version: 1.0.0, alias: green}
  - {name: demo, version: 2.0.0, alias: next}
`)
	for version, resource := range map[string]string{"1.0.0": "pods", "2.0.0": "services"} {
		dir := project.New(t, "-- chart/Chart.yaml --\n{apiVersion: v2, name: demo, version: "+version+"}\n"+
			"-- a.go --\npackage a\n// +rbac:groups=\"\",verbs=list,resources="+resource)
		project.WriteFile(t, dir, "rbacgen.yaml", "version: 1\nclusterWide: "+strconv.FormatBool(version == "1.0.0"))
		generate(t, generator.Config{Dir: dir, Helm: "chart", ServiceAccount: "{{ .Chart.Name | lower | replace `_` `-` }}"})
		if err := os.CopyFS(filepath.Join(umbrella, "chart", "charts", version), os.DirFS(filepath.Join(dir, "chart"))); err != nil {
			t.Fatal(err)
		}
	}
	objects := release{name: "r", namespace: "ops", set: "Blue_1.rbac.clusterWide=false"}.mustRender(t, umbrella)
	describe(t, objects)
	wantLines(t, effective(objects), "ops/blue-1 in ops: list pods\nops/green in *: list pods\nops/next in ops: list services")
}

func TestUsersTextStaysText(t *testing.T) {
	for _, text := range []string{
		`{{ fail "ran" }}`, "}} {{- end }}", "*/}}", `say "hi"`, "it's", "a\n---\nkind: Secret", "a: b", "#x", "[a]", "no", "1e3", "~", "<no value>", `back\slash`, "`", "é\u2028é", "[[ .X ]]",
	} {
		t.Run(text, func(t *testing.T) {
			rule := markers.Rule{Groups: []string{"g" + text}, Resources: []string{text}, Verbs: []string{text}, Scope: markers.Cluster, Reason: text}
			bind := markers.Bind{ClusterRole: "x" + strconv.Itoa(len(text)), Scope: markers.Cluster}
			if filepath.Base(text) == text { // A slash can't be in a role's name.
				rule.RoleName, bind.ClusterRole = text, text
			}
			dir := project.New(t, demoChart)
			project.WriteFile(t, dir, "a.go", "package a\n// "+rule.String()+"\n// "+bind.String()+"\n")
			project.WriteFile(t, dir, "rbacgen.yaml", "version: 1\nhelm: chart\nserviceAccount: sa\ntenantRole: true\nroles: {manager: {annotations: {note: "+strconv.Quote("."+text)+"}}}")
			generate(t, generator.Config{Dir: dir})
			r := release{name: "r", namespace: "ops"}
			objects := r.mustRender(t, dir)
			for _, o := range objects {
				if o.RoleRef.Name == bind.ClusterRole && o.Annotations["note"] == "."+text {
					bind.ClusterRole = ""
				}
				if len(o.Rules) == 1 && o.Rules[0].APIGroups[0] == "g"+text && o.Rules[0].Resources[0] == text && o.Rules[0].Verbs[0] == text &&
					(rule.RoleName == "" || o.Name == "demo:ops:r:"+text) {
					rule.Verbs = nil
				}
			}
			if rule.Verbs != nil || bind.ClusterRole != "" {
				t.Errorf("the text didn't survive: %q", describe(t, objects))
			}
			plain, err := r.asYAML(t, dir)
			if diff := proptest.Diff(describe(t, plain), describe(t, objects)); err != nil || diff != "" {
				t.Errorf("YAML output differs: %v\n%s", err, diff)
			}
		})
	}
}
