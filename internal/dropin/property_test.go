package dropin

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
	rbacv1 "k8s.io/api/rbac/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-tools/pkg/genall"
	"sigs.k8s.io/controller-tools/pkg/loader"
	ctmarkers "sigs.k8s.io/controller-tools/pkg/markers"
	"sigs.k8s.io/controller-tools/pkg/rbac"
	"sigs.k8s.io/yaml"

	"github.com/rbacgen/rbacgen/internal/load"
	"github.com/rbacgen/rbacgen/internal/proptest"
)

var someRules = rapid.SliceOfN(rapid.Custom(proptest.Rule), 1, 14)

func TestGrantsAreThePlainExpansionAndBytesAreControllerTools(t *testing.T) {
	dir := t.TempDir()
	compared, faults := 0, 0
	proptest.Check(t, func(t *rapid.T) {
		rules := someRules.Draw(t, "rules")
		source := proptest.Source(rules)
		ours, want := manifest(t, dir, source), proptest.Grants{}
		for _, r := range rules {
			role := r.Namespace + " " + strings.TrimPrefix(r.RoleName, "manager")
			want.Add(role, rbacv1.PolicyRule{APIGroups: r.Groups, Resources: r.Resources, ResourceNames: r.ResourceNames, NonResourceURLs: r.URLs, Verbs: r.Verbs})
		}
		if diff := grantsOf(t, ours).Diff(want); diff != "" {
			t.Fatalf("grants differ from the markers':\n%s", diff)
		}
		theirs := oracle(t, source)
		if bytes.Equal(ours, theirs) {
			compared++
			return
		}
		// Its merge fault shows as wrong grants, or as bytes that vary from run to run.
		for range 200 {
			if again := oracle(t, source); !bytes.Equal(again, theirs) || grantsOf(t, again).Diff(want) != "" {
				faults++
				return
			}
		}
		t.Fatalf("ours:\n%s\ncontroller-tools':\n%s", ours, theirs)
	})
	if compared < 4*faults {
		t.Errorf("bytes were compared in %d cases and excused in %d", compared, faults)
	}
}

func TestOrderAndSpreadChangeNothing(t *testing.T) {
	dir := t.TempDir()
	proptest.Check(t, func(t *rapid.T) {
		rules := someRules.Draw(t, "rules")
		var sources []string
		for part := range slices.Chunk(rapid.Permutation(rules).Draw(t, "order"), rapid.IntRange(1, 5).Draw(t, "per file")) {
			sources = append(sources, proptest.Source(part))
		}
		if got, want := manifest(t, dir, sources...), manifest(t, dir, proptest.Source(rules)); !bytes.Equal(got, want) {
			t.Fatalf("spread:\n%s\nin one file:\n%s", got, want)
		}
	})
}

func manifest(t *rapid.T, dir string, sources ...string) []byte {
	var paths []string
	for i, source := range sources {
		paths = append(paths, filepath.Join(dir, fmt.Sprint(i, ".go")))
		if err := os.WriteFile(paths[i], []byte(source), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	data, findings := Generator{RoleName: "manager"}.Manifest(load.Files(dir, paths), nil)
	if err := findings.Err(); err != nil {
		t.Fatal(err)
	}
	return data
}

type buffer struct{ bytes.Buffer }

func (b *buffer) Open(*loader.Package, string) (io.WriteCloser, error) { return b, nil }
func (*buffer) Close() error                                           { return nil }

// oracle runs controller-tools' own generator.
func oracle(t *rapid.T, source string) []byte {
	file, err := parser.ParseFile(token.NewFileSet(), "p.go", source, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	var out buffer
	generator := rbac.Generator{RoleName: "manager"}
	ctx := genall.GenerationContext{
		Collector:  &ctmarkers.Collector{Registry: &ctmarkers.Registry{}},
		Roots:      []*loader.Package{{Package: &packages.Package{Syntax: []*ast.File{file}}}},
		OutputRule: &out,
	}
	if err := generator.RegisterMarkers(ctx.Collector.Registry); err != nil {
		t.Fatal(err)
	}
	if err := generator.Generate(&ctx); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func grantsOf(t *rapid.T, manifest []byte) proptest.Grants {
	grants := proptest.Grants{}
	for document := range strings.SplitSeq("\n"+string(manifest), "\n---") {
		var role rbacv1.Role
		if err := yaml.UnmarshalStrict([]byte(document+"\n"), &role); err != nil {
			t.Fatal(err)
		}
		grants.Add(role.Namespace+" "+strings.TrimPrefix(role.Name, "manager"), role.Rules...)
	}
	return grants
}
