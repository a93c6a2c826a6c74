//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/rbacgen/rbacgen/test/internal/cli"
	"github.com/rbacgen/rbacgen/test/internal/cluster"
	"github.com/rbacgen/rbacgen/test/internal/repo"
)

// kube is the control plane that all tests share.
var kube *cluster.Cluster

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	if err := runWithCluster(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runWithCluster(m *testing.M) (err error) {
	defer cli.Cleanup()
	defer greeter.Remove()
	if kube, err = cluster.Start(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, kube.Stop()) }()
	go stopOnInterrupt()
	if err := installCRDs(); err != nil {
		return err
	}
	m.Run()
	return nil
}

// stopOnInterrupt stops the servers, which are in process groups of their own
// and would outlive a Ctrl-C.
func stopOnInterrupt() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	fmt.Fprintln(os.Stderr, errors.Join(fmt.Errorf("stopped by %v", <-signals), kube.Stop()))
	os.Exit(1)
}

// installCRDs installs what all tests need up front, so that they don't race to.
func installCRDs() error {
	return errors.Join(
		kube.InstallCRDs(repo.Path("examples/chart/crds")),
		kube.DefineResource("cloud.example.com", "machines", "Machine", apiextensionsv1.NamespaceScoped),
		kube.DefineResource("cloud.example.com", "identities", "Identity", apiextensionsv1.ClusterScoped),
		kube.DefineResource("ray.io", "rayclusters", "RayCluster", apiextensionsv1.NamespaceScoped),
	)
}

// Requests that many tests make.
var (
	listPods        = cluster.List("pods")
	listSecrets     = cluster.List("secrets")
	listRayClusters = cluster.List("rayclusters.ray.io")
	createLease     = cluster.Create("leases.coordination.k8s.io", "{}")
	createConfigMap = cluster.Create("configmaps", "{}")
	eventAboutNode  = cluster.Create("events", "involvedObject: {apiVersion: v1, kind: Node, name: worker}")
	getAuthConfig   = cluster.Get("configmaps", "extension-apiserver-authentication").In("kube-system")
	reviewToken     = cluster.Create("tokenreviews.authentication.k8s.io", "spec: {token: unknown}")
	reviewAccess    = cluster.Create("subjectaccessreviews.authorization.k8s.io",
		"spec: {user: someone, nonResourceAttributes: {verb: get, path: /metrics}}")
)

// wantSet fails the test unless got holds exactly the wanted items, in any order.
func wantSet(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n\t%s\nwant:\n\t%s", what, strings.Join(got, "\n\t"), strings.Join(want, "\n\t"))
	}
}

// wantError fails the test unless err mentions text.
func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}
