//go:build e2e

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/rbacgen/rbacgen/test/internal/cli"
	"github.com/rbacgen/rbacgen/test/internal/helm"
	"github.com/rbacgen/rbacgen/test/internal/project"
)

func TestYAMLGrantsWhatTheChartDoes(t *testing.T) {
	t.Parallel()
	own, watched := kube.Namespace(t, "own"), kube.Namespace(t, "watched")
	_, fromChart := installReader(t, helm.V4, readerChart(t), own, "demo", watch(watched))

	manifests := cli.MustRun(t, project.New(t, podReader), "--yaml=-", "--namespace="+own, "--service-account=plain", watch(watched)).Stdout
	kube.Admin.Kubectl(t, manifests, "apply", "--filename=-")
	fromYAML := kube.NewServiceAccount(t, own, "plain")

	fromYAML.Can(t, listPods.In(watched), listSecrets.In(own), reviewToken)
	for _, namespace := range []string{own, watched, "default"} {
		wantSet(t, "permissions in "+namespace, fromYAML.Permissions(t, namespace), fromChart.Permissions(t, namespace)...)
	}
}

const kubebuilderLayout = `
-- config/rbac/kustomization.yaml --
resources: [service_account.yaml, generated]
-- config/rbac/service_account.yaml --
apiVersion: v1
kind: ServiceAccount
metadata: {name: controller-manager, namespace: system}
`

func TestKustomizationAppliesUnderAnOverlay(t *testing.T) {
	t.Parallel()
	own := kube.Namespace(t, "own")
	dir := project.New(t, podReader+kubebuilderLayout)
	project.WriteFile(t, dir, "config/default/kustomization.yaml", "namespace: "+own+"\nnamePrefix: "+own+"-\nresources: [../rbac]\n")
	cli.MustRun(t, dir, "--kustomize=config/rbac/generated", "--strict")
	kube.Admin.Kubectl(t, "", "apply", "--kustomize="+filepath.Join(dir, "config", "default"))

	account := kube.ServiceAccount(t, own, own+"-controller-manager")
	account.Can(t, listPods.In(own), listSecrets.In(own), reviewToken)
	account.Cannot(t, listPods)
}
