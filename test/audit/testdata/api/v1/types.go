package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rbacgen/rbacgen/test/audit/testdata/api/group"
)

var GroupVersion = schema.GroupVersion{Group: group.Name, Version: "v1"}

// +kubebuilder:resource:scope=Cluster,path=octopodes

type Octopus struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Kind              string `json:"friendKind"`
}

func (o *Octopus) DeepCopyObject() runtime.Object { return o }

type OctopusList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []Octopus
}

func (o *OctopusList) DeepCopyObject() runtime.Object { return o }

type Pony struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
}

func (p *Pony) DeepCopyObject() runtime.Object { return p }
