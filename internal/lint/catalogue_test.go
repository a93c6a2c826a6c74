package lint

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/rbacgen/rbacgen/internal/diag"
	"github.com/rbacgen/rbacgen/internal/project"
)

// lintExample lints a project whose code starts on line 3 of controller/c.go,
// and whose config starts on line 2. It has a chart if the example has values.
func lintExample(t *testing.T, e Example) (diag.List, error) {
	t.Helper()
	dir := t.TempDir()
	files := map[string]string{
		"go.mod":          "module example.com/shop\n\ngo 1.22\n",
		"rbacgen.yaml":    "version: 1\n" + e.Config + "\n",
		"controller/c.go": "package controller\n\n" + e.Code + "\n",
		"api/types.go": "// +groupName=shop.example.com\npackage api\n\n// +kubebuilder:subresource:status\ntype Order struct {\n" +
			"\tmetav1.TypeMeta `json:\",inline\"`\n\tmetav1.ObjectMeta `json:\"metadata\"`\n}\n",
	}
	if e.Values != "" {
		files["rbacgen.yaml"] += "helm: {chart: chart, serviceAccount: manager}\n"
		files["chart/Chart.yaml"], files["chart/values.yaml"] = "name: shop\n", e.Values
	}
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	p, err := project.Inspect(t.Context(), project.Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	return Run(p)
}

func TestExamples(t *testing.T) {
	for _, c := range Checks() {
		if c.Name == diag.KustomizeOverlay {
			continue // It needs an overlay, which the command's script has.
		}
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			if got, err := lintExample(t, c.Before); err != nil || len(got) != 1 || got[0].Check != c.Name || got[0].Position.Line == 0 {
				t.Errorf("before: want one finding of the check, at a line; got\n%v\nerror: %v", got, err)
			}
			if got, err := lintExample(t, c.After); err != nil || len(got) > 0 {
				t.Errorf("after: want no finding; got\n%v\nerror: %v", got, err)
			}
		})
	}
}

func TestCatalogueHasGenerationsChecks(t *testing.T) {
	source, err := os.ReadFile("../diag/checks.go")
	if err != nil {
		t.Fatal(err)
	}
	var want, got []string
	for _, match := range regexp.MustCompile(`= "(.+)"`).FindAllSubmatch(source, -1) {
		want = append(want, string(match[1]))
	}
	for _, c := range Checks() {
		if c.Generate {
			got = append(got, c.Name)
		}
	}
	slices.Sort(want)
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("the catalogue has %v, and generation %v", got, want)
	}
}
