//go:build e2e

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rbacgen/rbacgen/test/internal/cli"
	"github.com/rbacgen/rbacgen/test/internal/cluster"
	"github.com/rbacgen/rbacgen/test/internal/helm"
	"github.com/rbacgen/rbacgen/test/internal/project"
)

// podReader has a rule for each of the three places a rule can go. Its chart
// has no values.yaml, which the generated templates must not need.
const podReader = `
-- main.go --
package main

// +kubebuilder:rbac:groups="",resources=pods,verbs=list
// +kubebuilder:rbac:groups=authentication.k8s.io,resources=tokenreviews,verbs=create
// +kubebuilder:rbac:groups="",resources=secrets,verbs=list,namespace=system

func main() {}
-- chart/Chart.yaml --
apiVersion: v2
name: reader
version: 0.1.0
-- chart/templates/_helpers.tpl --
{{- define "reader.serviceAccountName" }}{{ .Release.Name }}-{{ .Chart.Name }}{{ end }}
-- chart/templates/serviceaccount.yaml --
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "reader.serviceAccountName" . }}
`

// The permissions of podReader, by place.
const (
	readerClusterRule = "create tokenreviews.authentication.k8s.io"
	readerWatchedRule = "list pods"
	readerOwnRule     = "list secrets"
)

// readerChart generates the RBAC of podReader, with the files of any further
// archives, and returns its chart's folder.
func readerChart(t *testing.T, additions ...string) string {
	t.Helper()
	dir := project.New(t, podReader+strings.Join(additions, ""))
	cli.MustRun(t, dir, "--helm", "chart", "--strict")
	return filepath.Join(dir, "chart")
}

// installReader installs a chart made from podReader, and returns the release
// and its ServiceAccount.
func installReader(t *testing.T, version helm.Version, chart, namespace, name string, flags ...string) (helm.Release, *cluster.User) {
	t.Helper()
	release := helm.Release{Helm: version, User: kube.Admin, Chart: chart, Namespace: namespace, Name: name}
	release.Install(t, flags...)
	return release, kube.ServiceAccount(t, namespace, name+"-reader")
}

// roleAndBinding spells a Role and its binding as ReleaseRBAC does, or a
// ClusterRole and its binding if namespace is empty.
func roleAndBinding(namespace, name string) []string {
	if namespace == "" {
		return []string{"ClusterRole " + name, "ClusterRoleBinding " + name}
	}
	return []string{"Role " + namespace + "/" + name, "RoleBinding " + namespace + "/" + name}
}

// watch returns the Helm flag that sets the watched namespaces.
func watch(namespaces ...string) string {
	return "--set=rbac.watchNamespaces={" + strings.Join(namespaces, ",") + "}"
}
