package diff_test

import (
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"pgregory.net/rapid"

	"github.com/rbacgen/rbacgen/internal/access"
	"github.com/rbacgen/rbacgen/internal/config"
	"github.com/rbacgen/rbacgen/internal/diff"
	"github.com/rbacgen/rbacgen/internal/importer"
	"github.com/rbacgen/rbacgen/internal/load"
	"github.com/rbacgen/rbacgen/internal/proptest"
	"github.com/rbacgen/rbacgen/markers"
	"github.com/rbacgen/rbacgen/test/internal/randomrbac"
)

// What is imported generates the same again, as markers and as a config. With
// clusterWide turned off it may generate less, but never more.
func TestImportRoundTrip(t *testing.T) {
	subjects := []rbacv1.Subject{
		operator,
		{Kind: rbacv1.ServiceAccountKind, Name: "manager", Namespace: "home"},
		{Kind: rbacv1.ServiceAccountKind, Name: "operator", Namespace: "system"},
		{Kind: rbacv1.GroupKind, APIGroup: rbacv1.GroupName, Name: "{{ on call }}"},
	}
	proptest.Check(t, func(t *rapid.T) {
		original := randomrbac.Draw(t, "role", namespaces, subjects)
		if len(resolve(t, original)) == 0 {
			t.Skip("all rules are inert")
		}
		result, err := importer.Import(parse(t, original), importer.Options{Namespace: "home"})
		if err != nil {
			t.Fatal(err)
		}
		c, all := written(t, result, rapid.Bool().Draw(t, "rules in the config"))
		p := build(t, c, all)
		same, narrow := installed(t, p, c.ServiceAccount, "unrelated=true"), installed(t, p, c.ServiceAccount, "rbac.clusterWide=false")
		for _, subject := range subjects {
			for _, request := range requests {
				was := allows(original, subject, request)
				if is := allows(same, subject, request); was != is {
					t.Fatalf("%v: %+v went from allowed=%t to %t:\n%s", subject, request, was, is, result.Comments())
				}
				if !was && allows(narrow, subject, request) {
					t.Fatalf("%v: a narrow installation gains %+v:\n%s", subject, request, result.Comments())
				}
			}
		}
		before, after := resolve(t, original), resolve(t, same)
		for _, e := range diff.Compare(before, after, diff.Renamed(before, after, access.Unbound)) {
			t.Errorf("diff reports %s: %v", e.Holder, e.Rows())
		}
	})
}

// written reads the result back from the text that a user gets.
func written(t *rapid.T, result *importer.Result, rulesInConfig bool) (*config.File, []load.Marker) {
	text, err := result.Config(rulesInConfig, nil)
	if err != nil {
		t.Fatal(err)
	}
	c, err := config.Parse(config.FileName, []byte(text))
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	var all []load.Marker
	for line := range strings.Lines(result.Comments()) {
		if text, ok := strings.CutPrefix(strings.TrimSpace(line), "// +"); ok && !rulesInConfig {
			marker, err := markers.Parse("+" + text)
			if err != nil {
				t.Fatalf("%s: %v", line, err)
			}
			all = append(all, load.Marker{Marker: marker})
		}
	}
	return c, all
}
