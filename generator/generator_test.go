package generator_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
	"sigs.k8s.io/controller-tools/pkg/genall"
	ctmarkers "sigs.k8s.io/controller-tools/pkg/markers"
	"sigs.k8s.io/controller-tools/pkg/rbac"

	"github.com/rbacgen/rbacgen/generator"
)

func module(t *testing.T, source string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{"go.mod": "module example.com/m\n\ngo 1.22\n", "a.go": "package m\n\n" + source, "header.txt": "# In YEAR\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// runtime sets up controller-tools as controller-gen does, with g as its rbac generator.
func runtime(t *testing.T, dir string, g genall.Generator, out string) *genall.Runtime {
	t.Helper()
	var options ctmarkers.Registry
	err := errors.Join(genall.RegisterOptionsMarkers(&options),
		options.Define("rbac", ctmarkers.DescribesPackage, g),
		options.Define("output:dir", ctmarkers.DescribesPackage, genall.OutputToDirectory("")))
	if err != nil {
		t.Fatal(err)
	}
	arguments := []string{"rbac:roleName=manager,year=2031,headerFile=`" + filepath.Join(dir, "header.txt") + "`", "paths=./...", "output:dir=`" + out + "`"}
	rt, err := genall.FromOptionsWithConfig(&packages.Config{Dir: dir}, &options, arguments)
	if err != nil {
		t.Fatal(err)
	}
	return rt
}

func TestGeneratorWritesControllerToolsBytesInItsRuntime(t *testing.T) {
	const pods = "// +kubebuilder:rbac:groups=core,resources=pods,verbs=get;list\n"
	var written [2]string
	for i, side := range []struct {
		generator genall.Generator
		source    string
	}{
		{rbac.Generator{}, pods + "// +kubebuilder:rbac:groups=core,resources=secrets,verbs=get,namespace=system\n"},
		{generator.Generator{}, pods + "\nfunc f() {\n// +rbac:groups=core,resources=secrets,verbs=get ,scope=Namespaced\n}\n"},
	} {
		out := t.TempDir()
		if runtime(t, module(t, side.source), side.generator, out).Run() {
			t.Fatal("the runtime reported errors")
		}
		data, err := os.ReadFile(filepath.Join(out, "role.yaml"))
		if written[i] = string(data); err != nil || !strings.HasPrefix(written[i], "# In 2031\n---\n") {
			t.Fatalf("got %q, %v", data, err)
		}
	}
	if written[0] != written[1] {
		t.Errorf("controller-tools wrote:\n%s\nrbacgen wrote:\n%s", written[0], written[1])
	}
}

func TestGeneratorReportsWithPositions(t *testing.T) {
	var warnings, failures strings.Builder
	out := t.TempDir()
	rt := runtime(t, module(t, "// +kubebuilder:rbac:urls=/a,verbs=get\nfunc f() {}\n"), generator.Generator{}, out)
	*rt.Generators[0] = generator.Generator{RoleName: "manager"}.WithWarnings(&warnings)
	if rt.Run() || !strings.Contains(warnings.String(), "a.go:3:4: warning: this marker grants nothing") {
		t.Errorf("got the warnings %q", &warnings)
	}

	rt = runtime(t, module(t, "// +kubebuilder:rbac:urls=/a,verbs=get,verbs=put\n"), generator.Generator{}, out)
	if rt.ErrorWriter = &failures; !rt.Run() || !strings.Contains(failures.String(), "a.go:3:40: error: verbs is given twice") {
		t.Errorf("got the errors %q", &failures)
	}
	if entries, _ := os.ReadDir(out); len(entries) > 0 {
		t.Errorf("%s was written", entries[0].Name())
	}
}

func TestLoadGivesAllErrorsAsFindings(t *testing.T) {
	_, err := generator.Load(t.Context(), generator.Config{Dir: module(t, "// +rbac:verb=get\n// +rbac:groups=core,resources=nodes,verbs=get,scope=Watched\n")})
	failure, ok := errors.AsType[*generator.Error](err)
	if !ok || len(failure.Findings) != 2 {
		t.Fatalf("got %v", err)
	}
	got := failure.Findings[1]
	if got.Message = ""; got != (generator.Finding{File: "a.go", Line: 4, Column: 4, Fatal: true, Check: "cluster-scoped-in-role"}) {
		t.Errorf("got %#v", got)
	}
}
