//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/rbacgen/rbacgen/test/internal/cluster"
	"github.com/rbacgen/rbacgen/test/internal/helm"
)

func TestUpgradesBetweenScopes(t *testing.T) {
	helm.Each(t, func(t *testing.T, version helm.Version) {
		own, a, b := kube.Namespace(t, "own"), kube.Namespace(t, "a"), kube.Namespace(t, "b")
		release, account := installReader(t, version, readerChart(t), own, "demo")
		reader := readerRelease{release, account, []string{own, a, b, "default"}}
		reader.wantWatching(t, own)

		// Each of the three scopes is reached from both of the others.
		const clusterWide = "--set=rbac.clusterWide=true"
		for _, step := range []struct {
			name    string
			flags   []string
			watched []string
		}{
			{"own to list", []string{watch(a, b)}, []string{a, b}},
			{"list to another list", []string{watch(b, own, b)}, []string{b, own}},
			{"list to cluster-wide", []string{clusterWide}, nil},
			{"cluster-wide to own", nil, []string{own}},
			{"own to cluster-wide", []string{clusterWide}, nil},
			{"cluster-wide to list, which wins", []string{clusterWide, watch(a)}, []string{a}},
			{"list to own", nil, []string{own}},
		} {
			t.Run(step.name, func(t *testing.T) {
				release.Upgrade(t, step.flags...)
				reader.wantWatching(t, step.watched...)
			})
		}

		release.Uninstall(t)
		wantSet(t, "objects after uninstalling", kube.ReleaseRBAC(t, own, "demo"))
	})
}

func TestReuseValues(t *testing.T) {
	helm.Each(t, func(t *testing.T, version helm.Version) {
		// --set reads this name as an int64, and --reuse-values brings it back as
		// a float64, which prints with an exponent.
		number := strings.ReplaceAll(kube.UniqueName("1234567"), "-", "")
		own, numeric := kube.Namespace(t, "own"), kube.NamespaceNamed(t, number)
		release, account := installReader(t, version, readerChart(t), own, "demo", watch(numeric))
		reader := readerRelease{release, account, []string{own, numeric}}
		reader.wantWatching(t, numeric)

		release.Upgrade(t, "--reuse-values", "--set=rbac.labels.team=blue")
		reader.wantWatching(t, numeric)

		// Here null would not do: Helm falls back on the reused value.
		release.Upgrade(t, "--reuse-values", "--set-json=rbac.watchNamespaces=[]")
		reader.wantWatching(t, own)
	})
}

func TestRBACCanBeTurnedOff(t *testing.T) {
	helm.Each(t, func(t *testing.T, version helm.Version) {
		own := kube.Namespace(t, "own")
		release, account := installReader(t, version, readerChart(t), own, "demo")
		account.Can(t, listPods.In(own), reviewToken)

		release.Upgrade(t, "--set=rbac.create=false")
		account.Cannot(t, listPods.In(own), reviewToken)
		wantSet(t, "objects", kube.ReleaseRBAC(t, own, "demo"))
	})
}

// A readerRelease is a release of podReader, and the namespaces to examine.
type readerRelease struct {
	helm.Release
	account    *cluster.User
	namespaces []string
}

// wantWatching checks that the release has exactly the objects and permissions
// for the watched namespaces. None means cluster-wide.
func (r readerRelease) wantWatching(t *testing.T, watched ...string) {
	t.Helper()
	clusterWide := len(watched) == 0
	name := "reader:" + r.Namespace + ":" + r.Name + ":manager"
	objects := roleAndBinding("", name)
	for _, namespace := range r.namespaces {
		isOwn, isListed := namespace == r.Namespace, slices.Contains(watched, namespace)
		if isOwn || isListed {
			objects = append(objects, roleAndBinding(namespace, name)...)
		}
		permissions := []string{readerClusterRule}
		if isListed || clusterWide {
			permissions = append(permissions, readerWatchedRule)
		}
		if isOwn {
			permissions = append(permissions, readerOwnRule)
		}
		wantSet(t, "permissions in "+namespace, r.account.Permissions(t, namespace), permissions...)
		r.account.CanIf(t, isListed || clusterWide, listPods.In(namespace))
		r.account.CanIf(t, isOwn, listSecrets.In(namespace))
	}
	r.account.Can(t, reviewToken)
	r.account.CanIf(t, clusterWide, listPods)
	wantSet(t, "objects", kube.ReleaseRBAC(t, r.Namespace, r.Name), objects...)
}
