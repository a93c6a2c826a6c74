//go:build e2e

package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rbacgen/rbacgen/test/internal/cluster"
	"github.com/rbacgen/rbacgen/test/internal/helm"
	"github.com/rbacgen/rbacgen/test/internal/repo"
)

// greeter is the example operator.
var greeter = repo.Program{Package: "examples"}

// greeterRelease describes a release of the example's chart in a new namespace.
func greeterRelease(t *testing.T, version helm.Version) helm.Release {
	t.Helper()
	return helm.Release{Helm: version, User: kube.Admin, Chart: repo.Path("examples/chart"), Namespace: kube.Namespace(t, "greeter"), Name: "demo"}
}

// deployedAs returns the ServiceAccount and arguments of a Deployment's pods.
func deployedAs(t *testing.T, namespace, name string) (*cluster.User, []string) {
	t.Helper()
	var deployment appsv1.Deployment
	if err := kube.Admin.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, &deployment); err != nil {
		t.Fatal(err)
	}
	pod := deployment.Spec.Template.Spec
	return kube.ServiceAccount(t, namespace, pod.ServiceAccountName), pod.Containers[0].Args
}

// deployGreeter stands in for the kubelet: it runs the operator as an installed
// release's Deployment says, and returns its ServiceAccount.
func deployGreeter(t *testing.T, release helm.Release, extraArgs ...string) *cluster.User {
	t.Helper()
	account, args := deployedAs(t, release.Namespace, release.Name+"-greeter")
	// The last flag wins. The chart's address would listen beyond loopback.
	runGreeter(t, account, slices.Concat(args, []string{"--metrics-bind-address=0"}, extraArgs)...)
	return account
}

// runGreeter runs the operator as account until the test ends, and shows its
// log if the test fails.
func runGreeter(t *testing.T, account *cluster.User, args ...string) {
	t.Helper()
	cmd := account.Command(greeter.Executable(t), args...)
	var log bytes.Buffer
	cmd.Stdout, cmd.Stderr = &log, &log
	kube.Settle(t)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // It may have ended by itself; the log says why.
		_ = cmd.Wait()
		if t.Failed() {
			t.Logf("%s\n%s", cmd, &log)
		}
	})
}

// applyLanguage creates or changes a Language.
func applyLanguage(t *testing.T, name, hello string) {
	t.Helper()
	applyGreeterObject(t, "Language", client.ObjectKey{Name: name}, map[string]string{"hello": hello})
}

// applyGreeting creates or changes the Greeting "world".
func applyGreeting(t *testing.T, namespace, language string) {
	t.Helper()
	applyGreeterObject(t, "Greeting", client.ObjectKey{Namespace: namespace, Name: "world"},
		map[string]string{"recipient": "world", "language": language})
}

func applyGreeterObject(t *testing.T, kind string, key client.ObjectKey, spec map[string]string) {
	t.Helper()
	object := greeterObject(kind, key)
	if err := unstructured.SetNestedStringMap(object.Object, spec, "spec"); err != nil {
		t.Fatal(err)
	}
	if err := kube.Admin.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("test")); err != nil {
		t.Fatal(err)
	}
}

func greeterObject(kind string, key client.ObjectKey) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetAPIVersion("greeter.example.com/v1")
	object.SetKind(kind)
	object.SetNamespace(key.Namespace)
	object.SetName(key.Name)
	return object
}

// awaitGreeting waits until the ConfigMap and status of the Greeting "world"
// both hold message.
func awaitGreeting(t *testing.T, namespace, message string) {
	t.Helper()
	key := client.ObjectKey{Namespace: namespace, Name: "world"}
	cluster.Eventually(t, func() error {
		configMap, greeting := &corev1.ConfigMap{}, greeterObject("Greeting", key)
		if err := errors.Join(kube.Admin.Client.Get(t.Context(), key, configMap), kube.Admin.Client.Get(t.Context(), key, greeting)); err != nil {
			return err
		}
		status, _, _ := unstructured.NestedString(greeting.Object, "status", "message")
		if configMap.Data["message"] != message || status != message {
			return fmt.Errorf("the ConfigMap says %q and the status %q, want %q", configMap.Data["message"], status, message)
		}
		return nil
	})
}

// awaitEvent waits for an event with the given reason in a namespace.
func awaitEvent(t *testing.T, namespace, reason string) {
	t.Helper()
	cluster.Eventually(t, func() error {
		var events corev1.EventList
		if err := kube.Admin.Client.List(t.Context(), &events, client.InNamespace(namespace), client.MatchingFields{"reason": reason}); err != nil {
			return err
		}
		if len(events.Items) == 0 {
			return fmt.Errorf("no %s event in %s", reason, namespace)
		}
		return nil
	})
}

// exerciseGreeter makes a running operator do all that it does in a watched
// namespace: warn of a missing Language, then write and rewrite the message.
func exerciseGreeter(t *testing.T, namespace string) {
	t.Helper()
	language := kube.UniqueName("language")
	applyGreeting(t, namespace, language)
	awaitEvent(t, namespace, "UnknownLanguage")
	applyLanguage(t, language, "Hello")
	awaitGreeting(t, namespace, "Hello, world!")
	applyLanguage(t, language, "Howdy")
	awaitGreeting(t, namespace, "Howdy, world!")
}
