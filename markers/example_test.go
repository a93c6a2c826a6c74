package markers_test

import (
	"errors"
	"fmt"

	"github.com/rbacgen/rbacgen/markers"
)

func ExampleParse() {
	marker, err := markers.Parse(`// +rbac:groups="",resources=secrets,verbs=get;list,scope=namespaced`)
	if rule, ok := marker.(markers.Rule); ok && err == nil {
		fmt.Println(rule.Resources, rule.Verbs, rule.Scope)
	}
	// Output: [secrets] [get list] Namespaced
}

func ExampleError() {
	_, err := markers.Parse(`// +rbac:groups=apps,resources=deployments,verb=get`)
	if fault, ok := errors.AsType[*markers.Error](err); ok {
		fmt.Printf("column %d: %s\n", fault.Offset+1, fault.Message)
	}
	// Output: column 44: unknown key "verb"; did you mean `verbs`?
}

func ExampleRule_String() {
	fmt.Println("//", markers.Rule{Groups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"get", "list"}, Reason: "finds its peers"})
	// Output: // +rbac:groups="",resources=pods,verbs=get;list,reason="finds its peers"
}
