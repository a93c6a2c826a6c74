//go:build e2e

package e2e

import (
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rbacgen/rbacgen/test/internal/cluster"
)

// The tests in this file use no generated RBAC. They pin the behaviour of
// Kubernetes that rbacgen's placement of rules rests on.

func TestClusterScopedRuleIsInertInRole(t *testing.T) {
	t.Parallel()
	namespace := kube.Namespace(t, "inert")
	account := withRole(t, namespace,
		rule("", "pods", "list"), rule("", "nodes", "list"), rule("authentication.k8s.io", "tokenreviews", "create"))
	account.Can(t, listPods.In(namespace))
	account.Cannot(t, cluster.List("nodes"), reviewToken)
}

func TestWildcardInRoleStopsAtItsNamespace(t *testing.T) {
	t.Parallel()
	namespace := kube.Namespace(t, "wildcard")
	account := withRole(t, namespace, rule("*", "*", "*"))
	account.Can(t, listPods.In(namespace))
	account.Cannot(t, listPods, cluster.List("nodes"))
}

func TestRoleOnNamespacesReachesOnlyItsOwn(t *testing.T) {
	t.Parallel()
	own := kube.Namespace(t, "own")
	account := withRole(t, own, rule("", "namespaces", "*"))
	account.Can(t, cluster.Get("namespaces", own), cluster.Patch("namespaces", own, "{}"), cluster.Delete("namespaces", own))
	account.Cannot(t, cluster.Get("namespaces", "default"), cluster.List("namespaces"), cluster.Create("namespaces", "{}"))
}

func TestBindOnClusterRolesWorksInRole(t *testing.T) {
	t.Parallel()
	const binding = "roleRef: {kind: ClusterRole, name: system:node}"
	bindInNamespace := cluster.Create("rolebindings."+rbacv1.GroupName, binding)
	createBindings := rule(rbacv1.GroupName, "rolebindings", "create")

	namespace := kube.Namespace(t, "bind")
	withRole(t, namespace, createBindings).Cannot(t, bindInNamespace.In(namespace))
	withRole(t, namespace, createBindings, rule(rbacv1.GroupName, "clusterroles", "bind")).Can(t, bindInNamespace.In(namespace))
}

func TestEmptyResourceNameAllowsListing(t *testing.T) {
	t.Parallel()
	namespace := kube.Namespace(t, "names")
	listSecretsNamed := func(name string) *cluster.User {
		secrets := rule("", "secrets", "list")
		secrets.ResourceNames = []string{name}
		return withRole(t, namespace, secrets)
	}
	listSecretsNamed("certificate").Cannot(t, cluster.List("secrets").In(namespace))
	listSecretsNamed("").Can(t, cluster.List("secrets").In(namespace))
}

func TestEventsAboutClusterScopedObjectsGoToDefault(t *testing.T) {
	t.Parallel()
	namespace := kube.Namespace(t, "events")
	kube.Admin.Can(t, eventAboutNode.In(metav1.NamespaceDefault))
	wantError(t, kube.Admin.Do(t, eventAboutNode.In(namespace)), "does not match event.namespace")
}

func TestEventGroupsAreAuthorizedSeparately(t *testing.T) {
	t.Parallel()
	namespace := kube.Namespace(t, "events")
	account := withRole(t, namespace, rule("", "events", "list"))
	account.Can(t, cluster.List("events").In(namespace))
	account.Cannot(t, cluster.List("events.events.k8s.io").In(namespace))
}

func rule(group, resource, verb string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: []string{verb}}
}

// withRole returns a new ServiceAccount that has a Role with the rules.
func withRole(t *testing.T, namespace string, rules ...rbacv1.PolicyRule) *cluster.User {
	t.Helper()
	meta := metav1.ObjectMeta{Namespace: namespace, Name: kube.UniqueName("holder")}
	kube.Admin.Create(t, &rbacv1.Role{ObjectMeta: meta, Rules: rules}, &rbacv1.RoleBinding{
		ObjectMeta: meta,
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: meta.Name}},
		RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: meta.Name},
	})
	return kube.NewServiceAccount(t, namespace, meta.Name)
}
