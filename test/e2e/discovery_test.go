//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/rbacgen/rbacgen/internal/scope"
)

func TestBuiltinTableAgreesWithDiscovery(t *testing.T) {
	t.Parallel()
	table, served := scope.Builtin(), servedScopes(t)
	if len(served) < 100 {
		t.Fatalf("discovery lists only %d resources and subresources", len(served))
	}
	for name, cluster := range served {
		resource, known := table.Lookup(name)
		_, subresource, isSubresource := strings.Cut(name.Resource, "/")
		switch {
		case !known:
			t.Errorf("%s is served, but not in the table", name)
		case resource.Cluster != cluster:
			t.Errorf("%s is %s in the table, but not on the server", name, resource.Scope())
		case isSubresource && !slices.Contains(resource.Subresources, subresource):
			t.Errorf("%s is served, but the table lacks the subresource", name)
		}
	}
}

// servedScopes tells for each built-in resource of the server whether it is
// cluster-scoped.
func servedScopes(t *testing.T) map[scope.GroupResource]bool {
	t.Helper()
	_, lists, err := discovery.NewDiscoveryClientForConfigOrDie(kube.Admin.Config).ServerGroupsAndResources()
	if err != nil {
		t.Fatal(err)
	}
	served := map[scope.GroupResource]bool{}
	for _, list := range lists {
		groupVersion, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			t.Fatal(err)
		}
		// Other tests' CRDs are in groups with a dot, none of them under k8s.io.
		if group := groupVersion.Group; strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io") {
			continue
		}
		for _, resource := range list.APIResources {
			served[scope.GroupResource{Group: groupVersion.Group, Resource: resource.Name}] = !resource.Namespaced
		}
	}
	return served
}
