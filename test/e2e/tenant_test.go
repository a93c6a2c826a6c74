//go:build e2e

package e2e

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rbacgen/rbacgen/test/internal/cluster"
	"github.com/rbacgen/rbacgen/test/internal/helm"
)

// escalation is how the API server refuses a Role that its creator doesn't hold.
const escalation = "attempting to grant RBAC permissions not currently held"

func TestHowToTenant(t *testing.T) {
	helm.Each(t, func(t *testing.T, version helm.Version) {
		apps := kube.Namespace(t, "team-apps")
		page, release := openPage(t, version, "tenant.md", "scaler", "team-system", map[string]string{"team-apps": apps})
		own := release.Namespace
		tenant := kube.NamespaceAdmin(t, "tenant@example.com", own, apps)
		release.User = tenant
		page.Follow(t, tenant, "The author: generate a tenant role")
		page.Follow(t, tenant, "Both: agree on the values")

		wantError(t, page.Try(t, tenant, "The tenant: install the rest"), escalation)
		page.Follow(t, kube.Admin, "The admin: apply the cluster half")
		kube.Settle(t)
		page.Follow(t, tenant, "The tenant: install the rest")

		scaler, listDeployments := kube.ServiceAccount(t, own, "scaler"), cluster.List("deployments.apps")
		scaler.Can(t, listDeployments.In(apps), cluster.List("nodes"), reviewToken, createLease.In(own), getAuthConfig)
		scaler.Cannot(t, listDeployments.In(own), listDeployments, createLease.In(apps))
		tenant.Cannot(t, cluster.List("nodes"), getAuthConfig, cluster.List("roles.rbac.authorization.k8s.io").In("kube-system"))

		_, err := release.Run(t, "upgrade", release.Name, release.Chart, "--reuse-values",
			`--set-json=rbac.extraRules=[{"apiGroups":["*"],"resources":["*"],"verbs":["*"]}]`)
		wantError(t, err, escalation)

		page.Follow(t, tenant, "The tenant: uninstall")
		page.Follow(t, kube.Admin, "The admin: remove the cluster half")
		wantSet(t, "objects left", namedFor(t, release))
	})
}

// extensibleViewer binds two ClusterRoles in its watched namespaces.
const extensibleViewer = `
-- viewer.go --
package main

// +rbac:bind:clusterRole=view
-- rbacgen.yaml --
version: 1
tenantRole: true
roles:
  manager:
    extensible: true
`

// A tenant who is no admin of a watched namespace relies on the tenant role alone
// there, also to bind roles whose rules they don't hold.
func TestTenantRoleAloneSufficesInWatchedNamespace(t *testing.T) {
	helm.Each(t, func(t *testing.T, version helm.Version) {
		own, watched := kube.Namespace(t, "own"), kube.Namespace(t, "watched")
		tenant := kube.NamespaceAdmin(t, "guest", own)
		release := helm.Release{Helm: version, User: tenant, Chart: readerChart(t, extensibleViewer), Namespace: own, Name: "demo"}
		values := []string{
			watch(watched),
			`--set-json=rbac.tenantSubjects=[{"kind":"User","name":"guest"}]`,
			`--set-json=rbac.extraRules=[{"apiGroups":["ray.io"],"resources":["rayclusters"],"verbs":["list"]}]`,
		}
		adminHalf, err := release.Run(t, append([]string{"template", release.Name, release.Chart,
			"--set=rbac.createNamespaced=false", "--show-only=templates/rbac/*"}, values...)...)
		if err != nil {
			t.Fatal(err)
		}
		kube.Admin.Kubectl(t, adminHalf, "apply", "--filename=-")
		kube.Settle(t)

		release.Install(t, append(values, "--set=rbac.createClusterScoped=false")...)
		kube.ServiceAccount(t, own, "demo-reader").Can(t,
			listPods.In(watched), cluster.List("services").In(watched), listRayClusters.In(watched), reviewToken)
		tenant.Cannot(t, listSecrets.In(watched),
			cluster.Create("rolebindings.rbac.authorization.k8s.io", "roleRef: {kind: ClusterRole, name: admin}").In(watched))

		release.Upgrade(t, "--reuse-values", "--set=rbac.labels.revision=two")
		release.Uninstall(t)
		kube.Admin.Kubectl(t, adminHalf, "delete", "--filename=-")
		wantSet(t, "objects left", namedFor(t, release))
	})
}

// namedFor lists the RBAC objects with a release's generated names, whether or
// not Helm created them.
func namedFor(t *testing.T, release helm.Release) []string {
	t.Helper()
	return kube.RBAC(t, func(object metav1.Object) bool {
		return strings.Contains(object.GetName(), ":"+release.Namespace+":"+release.Name+":")
	})
}
