// Package proptest supports the property tests: a fixed seed, and random rules.
package proptest

import (
	"flag"
	"testing"

	"pgregory.net/rapid"

	"github.com/rbacgen/rbacgen/markers"
)

// Check is [rapid.Check] with the same cases on every run. To try others, pass
// -rapid.seed=N and -rapid.checks=N.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			if err := f.Value.Set(value); err != nil {
				t.Fatal(err)
			}
		}
	}
	rapid.Check(t, property)
}

// Some draws a short list from few values, so that rules often overlap.
func Some(t *rapid.T, label string, values ...string) []string {
	return rapid.SliceOfN(rapid.SampledFrom(values), 1, 3).Draw(t, label)
}

// One draws one of the values.
func One[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

// Rule draws a valid rule that controller-gen takes too. Some of its values are
// awkward in YAML, in templates and in joined keys.
func Rule(t *rapid.T) markers.KubebuilderRule {
	rule := markers.KubebuilderRule{
		Verbs:    Some(t, "verbs", "get", "list", "watch", "create", "patch", "*"),
		RoleName: One(t, "role", "", "", "", "manager", "sys:other"),
	}
	if One(t, "urls", false, false, false, false, false, true) {
		rule.URLs = Some(t, "urls", "/metrics", "/healthz", "/debug/*", "*")
		return rule
	}
	rule.Groups = Some(t, "groups", "", "core", "apps", "events.k8s.io", "demo.io", "*")
	rule.Resources = Some(t, "resources", "pods", "pods/status", "events", "deployments", "y", "*", "*/scale")
	rule.Namespace = One(t, "namespace", "", "", "", "system", "kube-system")
	if One(t, "named", false, false, true) {
		rule.ResourceNames = Some(t, "names", "a", "b", "a&b", "no", "1e3", "a: b", "<no value>", "say \"hi\"\n", "é")
	}
	return rule
}

// Source returns a Go file that holds the markers.
func Source[M markers.Marker](all []M) string {
	source := []byte("package a\n\n")
	for _, marker := range all {
		source = append(source, "// "+marker.String()+"\n"...)
	}
	return string(source)
}
