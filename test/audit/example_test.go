package audit_test

import (
	"go/format"
	"strings"
	"testing"

	"github.com/rbacgen/rbacgen/test/audit/subject"
	"github.com/rbacgen/rbacgen/test/internal/cli"
	"github.com/rbacgen/rbacgen/test/internal/project"
	"github.com/rbacgen/rbacgen/test/internal/repo"
)

func TestMain(m *testing.M) {
	defer cli.Cleanup()
	m.Run()
}

func TestExampleIsExact(t *testing.T) {
	t.Parallel()
	report := subject.Audit(t, repo.Path("examples"), 0, "--strict")
	if len(report.Unresolved) > 0 {
		t.Errorf("unresolved: %v", report.Unresolved)
	}
}

func TestRemovingAnyMarkerOfTheExampleIsCaught(t *testing.T) {
	t.Parallel()
	dir := subject.Example(t)
	for _, name := range subject.MarkedFiles {
		text := subject.Read(t, dir, name)
		lines := subject.Marker.FindAllString(text, -1)
		if len(lines) == 0 {
			t.Fatalf("%s has no marker", name)
		}
		for _, line := range lines {
			project.WriteFile(t, dir, name, strings.Replace(text, line, "", 1))
			// What is suggested names the same preset, or the same resource.
			_, want, isPreset := strings.Cut(line, "preset:")
			if !isPreset {
				_, want, _ = strings.Cut(line, "groups=")
				want, _, _ = strings.Cut(want, ",verbs")
			} else {
				want, _, _ = strings.Cut(strings.TrimSpace(want), ",")
			}
			for _, item := range subject.Audit(t, dir, 1).Missing {
				if !strings.Contains(item.Marker, want) {
					t.Errorf("without %s, audit suggests %s", strings.TrimSpace(line), item.Marker)
				}
			}
		}
		project.WriteFile(t, dir, name, text)
	}
}

func TestFixOnlyAddsAndIsEnough(t *testing.T) {
	t.Parallel()
	dir := subject.UnmarkedExample(t)
	before := subject.Read(t, dir, "controller/greeting.go")

	if report := subject.Audit(t, dir, 0, "--fix"); len(report.Added) != 8 {
		t.Errorf("added %v, want the example's 8 markers", report.Added)
	}
	after := subject.Read(t, dir, "controller/greeting.go")
	if formatted, err := format.Source([]byte(after)); err != nil || string(formatted) != after {
		t.Errorf("gofmt would change the file (%v):\n%s", err, after)
	}
	if rest := strings.ReplaceAll(subject.Marker.ReplaceAllString(after, ""), "\n\n\n", "\n\n"); rest != before {
		t.Errorf("more than markers changed:\n%s", after)
	}
	if report := subject.Audit(t, dir, 0, "--fix", "--strict"); len(report.Added) > 0 {
		t.Errorf("a second run added %v", report.Added)
	}
}
