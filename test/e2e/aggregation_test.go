//go:build e2e

package e2e

import (
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rbacgen/rbacgen/test/internal/cluster"
	"github.com/rbacgen/rbacgen/test/internal/helm"
)

const widgetRolesForPeople = `
-- api/types.go --
// +groupName=GROUP
package api

type Widget struct {
	metav1.TypeMeta   "json:\",inline\""
	metav1.ObjectMeta "json:\"metadata\""
}
-- rbacgen.yaml --
version: 1
roles:
  viewer: {crds: view, aggregateTo: [view]}
  editor: {crds: edit, aggregateTo: [edit]}
`

func TestAggregateToBuiltinRoles(t *testing.T) {
	helm.Each(t, func(t *testing.T, version helm.Version) {
		// The built-in roles are shared, so each run needs a resource of its own.
		group := kube.UniqueName("widgets") + ".example.com"
		if err := kube.DefineResource(group, "widgets", "Widget", apiextensionsv1.NamespaceScoped); err != nil {
			t.Fatal(err)
		}
		list, create := cluster.List("widgets."+group), cluster.Create("widgets."+group, "{}")
		team := kube.Namespace(t, "team")
		viewer, admin := kube.UserWithRole(t, "viewer", "view", team), kube.NamespaceAdmin(t, "owner", team)
		admin.Cannot(t, list.In(team))

		chart := readerChart(t, strings.ReplaceAll(widgetRolesForPeople, "GROUP", group))
		release, operator := installReader(t, version, chart, kube.Namespace(t, "own"), "demo")
		viewer.Await(t, list.In(team))
		admin.Await(t, list.In(team), create.In(team))
		viewer.Cannot(t, create.In(team), list.In(release.Namespace))
		operator.Cannot(t, list.In(release.Namespace))

		release.Uninstall(t)
		viewer.AwaitForbidden(t, list.In(team))
	})
}

const extensibleManager = `
-- rbacgen.yaml --
version: 1
roles:
  manager: {extensible: true}
`

func TestExtensionFollowsTheInstallation(t *testing.T) {
	helm.Each(t, func(t *testing.T, version helm.Version) {
		kube.NeedAggregation(t)
		own, watched := kube.Namespace(t, "own"), kube.Namespace(t, "watched")
		plainChart, listNodes := readerChart(t), cluster.List("nodes")
		release, account := installReader(t, version, plainChart, own, "demo")

		release.Chart = readerChart(t, extensibleManager)
		release.Upgrade(t, watch(watched))
		extend(t, "reader:"+own+":demo:manager:extension", rule("ray.io", "rayclusters", "list"), rule("", "nodes", "list"))
		account.Await(t, listRayClusters.In(watched))
		account.Cannot(t, listRayClusters.In(own), listNodes)

		release.Upgrade(t, "--set=rbac.clusterWide=true")
		account.Can(t, listRayClusters, listNodes)

		release.Chart = plainChart
		release.Upgrade(t, "--set=rbac.clusterWide=true")
		account.Can(t, listPods)
		account.Cannot(t, listRayClusters.In(watched), listNodes)
	})
}

// extend creates a ClusterRole that the named one aggregates.
func extend(t *testing.T, name string, rules ...rbacv1.PolicyRule) {
	t.Helper()
	var extension rbacv1.ClusterRole
	if err := kube.Admin.Client.Get(t.Context(), client.ObjectKey{Name: name}, &extension); err != nil {
		t.Fatal(err)
	}
	labels := extension.AggregationRule.ClusterRoleSelectors[0].MatchLabels
	kube.Admin.Create(t, &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: kube.UniqueName("more"), Labels: labels}, Rules: rules})
}
