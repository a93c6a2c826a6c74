package audit_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rbacgen/rbacgen/test/audit/subject"
	"github.com/rbacgen/rbacgen/test/internal/cli"
)

// source returns a Go file with markers and a function that has a manager, its client c, and body.
func source(pkg, markers, body string) string {
	return "-- " + pkg + "/code.go --\npackage " + pkg + `

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var _, _ = corev1.Pod{}, rbacv1.Role{}

` + markers + `

// Run makes requests.
func Run(ctx context.Context, mgr ctrl.Manager, c client.Client, key client.ObjectKey, unknown client.Object) {
	` + body + "\n}\n"
}

const (
	getSecret = "c.Get(ctx, key, &corev1.Secret{})"
	deletePod = "c.Delete(ctx, &corev1.Pod{})"
)

func TestLists(t *testing.T) {
	for name, test := range map[string]struct {
		project                     string
		args                        []string
		missing, unused, unresolved string
	}{
		"no markers": {project: source("a", "", getSecret), missing: "get secrets, list secrets, watch secrets"},
		"a cached read needs list and watch": {
			project: source("a", `// +rbac:groups="",resources=secrets,verbs=get`, getSecret),
			missing: "list secrets, watch secrets",
		},
		"a cached read does without get": {project: source("a", `// +rbac:groups="",resources=secrets,verbs=list;watch`, getSecret)},
		"wildcards":                      {project: source("a", `// +rbac:groups="",resources=*,verbs=*`, deletePod)},
		"unused, unless there is a reason or no request to see": {
			project: source("a", `// +rbac:groups="",resources=pods,verbs=delete;patch
// +rbac:groups="",resources=nodes,verbs=get,reason="for a sidecar"
// +rbac:groups=rbac.authorization.k8s.io,resources=roles,verbs=bind
// +rbac:urls=/metrics,verbs=get`, deletePod+"; c.Update(ctx, unknown)"),
			unused: "patch pods", unresolved: "update",
		},
		"held to be granted on": {
			project: source("a", `// +rbac:groups=rbac.authorization.k8s.io,resources=roles,verbs=create
// +rbac:groups="",resources=pods,verbs=get`,
				`c.Create(ctx, &rbacv1.Role{Rules: []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"get", "list"}}}})`),
			missing: "list pods",
		},
		"names can't allow create": {
			project: source("a", `// +rbac:groups="",resources=pods,resourceNames=one,verbs=create;delete`, deletePod+"; c.Create(ctx, &corev1.Pod{})"),
			missing: "create pods", unused: "create pods named one",
		},
		"leader election's events aren't a recorder's": {
			project: source("a", "// +rbac:preset:name=leader-election", `mgr.GetEventRecorderFor("a").Event(&corev1.Pod{}, "", "", "")`),
			missing: "create events, patch events",
		},
		"a bound role may grant reads": {
			project: source("a", "// +rbac:bind:clusterRole=view,scope=Watched", "c.List(ctx, &corev1.PodList{}); "+deletePod),
			missing: "delete pods", unresolved: "list pods, watch pods",
		},
		"granted by hand": {
			project: source("a", "", deletePod) + "-- role.yaml --\nkind: Role\nrules: [{apiGroups: [''], resources: [pods], verbs: [delete, get]}]\n",
			args:    []string{"--granted=role.yaml"},
		},
		"granted in kubebuilder's layout": {
			project: source("a", `// +kubebuilder:rbac:groups="",resources=secrets,verbs=list;watch`, getSecret+"; "+deletePod+"; c.Delete(ctx, &corev1.Node{})") +
				boundRole("role", "manager", "services") + boundRole("pods", "manager", "pods") + boundRole("nodes", "stranger", "nodes"),
			missing: "delete nodes",
		},
		"each role has its own code": {
			project: twoRoles("{serviceAccount: agent}"),
			missing: "delete pods", unused: "delete pods",
		},
		"one role":             {project: twoRoles("{serviceAccount: agent}"), args: []string{"--role=manager"}, unused: "delete pods"},
		"roles of one subject": {project: twoRoles("{sameAs: manager}")},
		"a role for people": {
			project: source("a", `// +rbac:groups="",resources=pods,verbs=delete
// +rbac:groups="",resources=pods,verbs=get,roleName=viewer`, deletePod),
		},
		"suppressed": {
			project: source("a", "", deletePod+"; c.Delete(ctx, &corev1.Node{})") +
				"-- rbacgen.yaml --\nversion: 1\nsuppress: [{check: audit-missing, resource: pods, reason: never reached}]\n",
			missing: "delete nodes",
		},
		"named packages": {
			project: source("a", "", deletePod) + source("b", "", getSecret),
			args:    []string{"./a"}, missing: "delete pods",
		},
		"errors are allowed on request": {
			project: source("a", "", "undefined("+deletePod+")"),
			args:    []string{"--allow-errors"}, missing: "delete pods",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report := subject.Audit(t, subject.New(t, test.project), min(len(test.missing), 1), test.args...)
			got := [...]string{subject.Permissions(report.Missing), subject.Permissions(report.Unused), subject.Permissions(report.Unresolved)}
			if want := [...]string{test.missing, test.unused, test.unresolved}; got != want {
				t.Errorf("missing, unused and unresolved are %q, want %q", got, want)
			}
		})
	}
}

// boundRole returns a file of config/rbac that lets an account delete a resource.
func boundRole(name, account, resource string) string {
	return fmt.Sprintf(`-- config/rbac/%[1]s.yaml --
{kind: Role, metadata: {name: %[1]s}, rules: [{apiGroups: [""], resources: [%[3]s], verbs: [delete]}]}
---
{kind: RoleBinding, roleRef: {kind: Role, name: %[1]s}, subjects: [{kind: ServiceAccount, name: %[2]s}]}
`, name, account, resource)
}

// twoRoles is a project whose manager may delete pods, while its agent does.
func twoRoles(agentSubject string) string {
	return source("manager", `// +rbac:groups="",resources=pods,verbs=delete`, "") + source("agent", "", deletePod) +
		"-- rbacgen.yaml --\nversion: 1\nroles:\n  agent: {packages: [./agent], subjects: [" + agentSubject + "]}\n"
}

func TestFixFollowsTheProject(t *testing.T) {
	for name, test := range map[string]struct{ project, file, want string }{
		"kubebuilder markers": {
			source("a", `// +kubebuilder:rbac:groups="",resources=nodes,verbs=get`, deletePod), "a/code.go",
			"\n\n// +kubebuilder:rbac:groups=\"\",resources=pods,verbs=delete\n\n// Run makes",
		},
		"another role": {twoRoles("{serviceAccount: agent}"), "agent/code.go", "verbs=delete,roleName=agent\n"},
		"events about cluster-scoped objects": {
			source("a", "", `mgr.GetEventRecorderFor("a").Event(&corev1.Node{}, "", "", "")`), "a/code.go", "// +rbac:preset:name=events\n",
		},
		"a call outside the packages that are read": {
			source("b", "", deletePod) + "-- a/a.go --\npackage a\n\nimport _ \"demo/b\"\n-- rbacgen.yaml --\nversion: 1\npackages: [./a]\n",
			"a/a.go", "import _ \"demo/b\"\n\n// +rbac:groups=\"\",resources=pods,verbs=delete\n",
		},
		"CRLF": {
			"-- a/code.go --\n" + strings.ReplaceAll(strings.SplitN(source("a", "", deletePod), "\n", 2)[1], "\n", "\r\n"), "a/code.go",
			"verbs=delete\r\n\r\n// Run makes",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := subject.New(t, test.project)
			subject.Audit(t, dir, 0, "--fix")
			if text := subject.Read(t, dir, test.file); !strings.Contains(text, test.want) {
				t.Errorf("%s lacks %q:\n%s", test.file, test.want, text)
			}
			subject.Audit(t, dir, 0)
		})
	}
}

func TestFixKeepsPositionsTrue(t *testing.T) {
	t.Parallel()
	dir := subject.New(t, source("a", "", deletePod+"; c.Update(ctx, unknown)"))
	line := subject.Audit(t, dir, 0, "--fix").Unresolved[0].Positions[0].Line
	if text := strings.Split(subject.Read(t, dir, "a/code.go"), "\n")[line-1]; !strings.Contains(text, "c.Update") {
		t.Errorf("the unresolved call is said to be on line %d, which is %q", line, text)
	}
}

func TestText(t *testing.T) {
	t.Parallel()
	dir := subject.New(t, source("a", `// +rbac:groups="",resources=secrets,verbs=get;update`, getSecret+"\n\tc.Update(ctx, unknown)"))
	const want = `missing: needed, and not granted
  list, watch on secrets
      at a/code.go:18:4
      a cached read starts an informer, which lists and watches
      // +rbac:groups="",resources=secrets,verbs=list;watch

unused: granted, with no use found; unresolved calls or library code may still need it
  update on secrets  a/code.go:14:4

unresolved: check these yourself
  update
      at a/code.go:19:4
      the object is known only as client.Object

role manager: 1 missing, 1 unused, 1 unresolved in 1 package

Add the markers with --fix. If a hand-written role grants some of this, name its file with --granted.
`
	if result := cli.Run(t, dir, "audit"); result.Stdout != want || result.ExitCode != 1 {
		t.Errorf("exit %d with:\n%s%s\nwant 1 with:\n%s", result.ExitCode, result.Stdout, result.Stderr, want)
	}
}
