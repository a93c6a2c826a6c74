//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rbacgen/rbacgen/test/internal/helm"
	"github.com/rbacgen/rbacgen/test/internal/project"
)

// A place is where a release goes, and under what name.
type place struct{ namespace, name string }

func TestOneReleaseNameInTwoNamespaces(t *testing.T) {
	helm.Each(t, func(t *testing.T, version helm.Version) {
		checkIndependent(t, version, place{kube.Namespace(t, "first"), "demo"}, place{kube.Namespace(t, "second"), "demo"})
	})
}

func TestNamesThatCollideWhenJoinedWithDashes(t *testing.T) {
	helm.Each(t, func(t *testing.T, version helm.Version) {
		t.Run("release first", func(t *testing.T) {
			c := kube.Namespace(t, "c")
			checkIndependent(t, version, place{c, "a-b"}, place{kube.NamespaceNamed(t, "b-"+c), "a"})
		})
		t.Run("namespace first", func(t *testing.T) {
			a := kube.Namespace(t, "a")
			checkIndependent(t, version, place{a, "b-c"}, place{kube.NamespaceNamed(t, a+"-b"), "c"})
		})
	})
}

// checkIndependent installs two releases, checks that neither reaches into the
// other, and that the second outlives the first.
func checkIndependent(t *testing.T, version helm.Version, one, two place) {
	t.Helper()
	chart := readerChart(t)
	firstRelease, first := installReader(t, version, chart, one.namespace, one.name)
	_, second := installReader(t, version, chart, two.namespace, two.name)

	first.Can(t, listPods.In(one.namespace), reviewToken)
	first.Cannot(t, listPods.In(two.namespace), listPods)
	second.Can(t, listPods.In(two.namespace), reviewToken)
	second.Cannot(t, listPods.In(one.namespace), listPods)

	firstRelease.Uninstall(t)
	wantSet(t, "objects after uninstalling", kube.ReleaseRBAC(t, one.namespace, one.name))
	second.Can(t, listPods.In(two.namespace), reviewToken)
}

func TestTwoReleasesWatchOneNamespace(t *testing.T) {
	helm.Each(t, func(t *testing.T, version helm.Version) {
		chart, shared := readerChart(t), kube.Namespace(t, "shared")
		firstRelease, first := installReader(t, version, chart, kube.Namespace(t, "first"), "demo", watch(shared))
		_, second := installReader(t, version, chart, kube.Namespace(t, "second"), "demo", watch(shared))
		first.Can(t, listPods.In(shared))

		firstRelease.Uninstall(t)
		second.Can(t, listPods.In(shared))
	})
}

const parentOfTwoReaders = `
-- Chart.yaml --
apiVersion: v2
name: parent
version: 0.1.0
dependencies:
  - {name: reader, version: 0.1.0, alias: east}
  - {name: reader, version: 0.1.0, alias: west}
`

func TestSubchartUnderTwoAliases(t *testing.T) {
	helm.Each(t, func(t *testing.T, version helm.Version) {
		parent := project.New(t, parentOfTwoReaders)
		if err := os.CopyFS(filepath.Join(parent, "charts", "reader"), os.DirFS(readerChart(t))); err != nil {
			t.Fatal(err)
		}
		own, eastern := kube.Namespace(t, "parent"), kube.Namespace(t, "eastern")
		release := helm.Release{Helm: version, User: kube.Admin, Chart: parent, Namespace: own, Name: "demo"}
		release.Install(t, "--set=east.rbac.watchNamespaces={"+eastern+"}")

		east, west := kube.ServiceAccount(t, own, "demo-east"), kube.ServiceAccount(t, own, "demo-west")
		east.Can(t, listPods.In(eastern), listSecrets.In(own), reviewToken)
		east.Cannot(t, listPods.In(own))
		west.Can(t, listPods.In(own), listSecrets.In(own), reviewToken)
		west.Cannot(t, listPods.In(eastern))

		// Helm 4 keeps one of two objects of the same name, and says nothing.
		eastName, westName := "east:"+own+":demo:manager", "west:"+own+":demo:manager"
		wantSet(t, "objects", kube.ReleaseRBAC(t, own, "demo"), slices.Concat(
			roleAndBinding("", eastName), roleAndBinding(own, eastName), roleAndBinding(eastern, eastName),
			roleAndBinding("", westName), roleAndBinding(own, westName))...)
	})
}
