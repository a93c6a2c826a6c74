// +groupName=greeter.example.com
// +kubebuilder:object:generate=true

// Package v1 holds the operator's API: a namespaced Greeting and a
// cluster-scoped Language.
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of this package's types.
var GroupVersion = schema.GroupVersion{Group: "greeter.example.com", Version: "v1"}

// AddToScheme registers this package's types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Greeting{}, &GreetingList{}, &Language{}, &LanguageList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
