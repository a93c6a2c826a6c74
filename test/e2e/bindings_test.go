//go:build e2e

package e2e

import (
	"testing"

	"github.com/rbacgen/rbacgen/test/internal/cluster"
	"github.com/rbacgen/rbacgen/test/internal/helm"
)

func TestChangingABoundRoleUpgrades(t *testing.T) {
	helm.Each(t, func(t *testing.T, version helm.Version) {
		kube.NeedAggregation(t)
		binding := func(role string) string {
			return readerChart(t, "-- bind.go --\npackage main\n\n// +rbac:bind:clusterRole="+role+"\n")
		}
		own := kube.Namespace(t, "own")
		release, account := installReader(t, version, binding("edit"), own, "demo")
		account.Can(t, createConfigMap.In(own))

		release.Chart = binding("view")
		release.Upgrade(t)
		account.Can(t, cluster.List("configmaps").In(own))
		account.Cannot(t, createConfigMap.In(own), cluster.List("configmaps"))
	})
}

const nodeLabeller = `
-- nodes.go --
package main

// +rbac:groups="",resources=nodes,verbs=patch
// +rbac:preset:name=events
`

func TestEventsPresetReachesClusterScopedObjects(t *testing.T) {
	helm.Each(t, func(t *testing.T, version helm.Version) {
		own, other := kube.Namespace(t, "own"), kube.Namespace(t, "other")
		_, account := installReader(t, version, readerChart(t, nodeLabeller), own, "demo")
		account.Can(t, eventAboutNode.In("default"), eventAboutPodIn(own))
		account.Cannot(t, eventAboutPodIn(other), listPods.In("default"))
	})
}

func eventAboutPodIn(namespace string) cluster.Request {
	return cluster.Create("events", "involvedObject: {apiVersion: v1, kind: Pod, name: web, namespace: "+namespace+"}").In(namespace)
}
