package main

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rbacgen/rbacgen/markers"
)

var fenced = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```")

// blocks returns a page's fenced blocks of one language.
func blocks(t *testing.T, page, language string) []string {
	t.Helper()
	var found []string
	for _, match := range fenced.FindAllStringSubmatch(readRepository(t, page), -1) {
		if match[1] == language {
			found = append(found, match[2])
		}
	}
	return found
}

func pages(t *testing.T) []string {
	t.Helper()
	var all []string
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md"} {
		matches, _ := fs.Glob(os.DirFS(repository), pattern)
		if len(matches) == 0 {
			t.Fatalf("no page matches %s", pattern)
		}
		all = append(all, matches...)
	}
	return all
}

// runIn runs a command line in a new project with a chart and the files, and returns its diagnostics.
func runIn(t *testing.T, files map[string]string, args ...string) string {
	t.Helper()
	dir := t.TempDir()
	files["go.mod"] = "module example.com/shop\n"
	for _, chart := range []string{"chart", "charts/operator"} {
		files[chart+"/Chart.yaml"] = "name: shop\n"
		files[chart+"/templates/_helpers.tpl"] = `{{ define "shop.serviceAccountName" }}shop{{ end }}`
	}
	for name, text := range files {
		writeFile(t, filepath.Join(dir, name), text)
	}
	var stderr strings.Builder
	if status := run(t.Context(), append(args, "-C", dir), nil, io.Discard, &stderr); status != exitOK {
		t.Fatalf("exit status %d:\n%s", status, &stderr)
	}
	return stderr.String()
}

func TestTheReadmeShowsWhatHappens(t *testing.T) {
	command, want, _ := strings.Cut(blocks(t, "README.md", "console")[0], "\n")
	if got := runIn(t, map[string]string{"main.go": blocks(t, "README.md", "go")[0]}, strings.Fields(command)[2:]...); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestTheReferenceExamplesGenerate(t *testing.T) {
	runIn(t, map[string]string{
		"rbacgen.yaml": blocks(t, "docs/config.md", "yaml")[0],
		"a.go": "package a\n\n" + blocks(t, "docs/markers.md", "go")[0] +
			"// +rbac:groups=core,resources=secrets,resourceNames=webhook-cert,verbs=get,namespace=operator-system\n",
		"config/crd/a.yaml": "kind: CustomResourceDefinition\nspec: {group: a.io, scope: Namespaced, names: {plural: things}}\n",
	}, "--strict")
	defaults := map[string]string{"values.yaml": blocks(t, "docs/helm.md", "yaml")[0], "a.go": "package a\n// +rbac:preset:name=events\n"}
	if with, without := runIn(t, defaults, "--values", "values.yaml"), runIn(t, defaults); with != without {
		t.Errorf("the documented defaults give:\n%s\nand no values give:\n%s", with, without)
	}
}

var invocation = regexp.MustCompile(`(?m)(?:^|\$ |\| |run: )rbacgen((?: +[^\s|#>]+)*)`)

func TestPagesUseRealMarkersAndFlags(t *testing.T) {
	for _, page := range pages(t) {
		for line := range strings.Lines(strings.Join(blocks(t, page, "go"), "")) {
			// The lint page shows faults on purpose, and its own tests run them.
			if _, err := markers.Parse(line); err != nil && !errors.Is(err, markers.ErrNotMarker) && page != "docs/lint.md" {
				t.Errorf("%s: %s: %v", page, line, err)
			}
		}
		commands := strings.Join(slices.Concat(blocks(t, page, "sh"), blocks(t, page, "console"), blocks(t, page, "yaml")), "")
		for _, match := range invocation.FindAllStringSubmatch(commands, -1) {
			command, args, err := rootCommand().Find(strings.Fields(match[1]))
			if err == nil {
				err = command.ParseFlags(args)
			}
			if err != nil {
				t.Errorf("%s: rbacgen%s: %v", page, match[1], err)
			}
		}
	}
}

var (
	link       = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlugs = regexp.MustCompile(`[^\w -]`)
)

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(fenced.ReplaceAllString(readRepository(t, page), ""), -1) {
			target := page
			if match[1] != "" {
				target = path.Join(path.Dir(page), match[1])
			}
			if _, err := os.Stat(filepath.Join(repository, target)); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if match[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(readRepository(t, target), -1), func(h []string) bool {
				return strings.ReplaceAll(notInSlugs.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == match[2]
			}) {
				t.Errorf("%s: %s has no heading %s", page, target, match[2])
			}
		}
	}
}
