package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// rbacgen reads the scope below, and so grants languages in the ClusterRole.
//
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:object:root=true

// Language is a way to say hello that every namespace shares.
type Language struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec LanguageSpec `json:"spec"`
}

// LanguageSpec holds the words of a Language.
type LanguageSpec struct {
	// Hello opens a greeting.
	Hello string `json:"hello"`
}

// +kubebuilder:object:root=true

// LanguageList is a list of Languages.
type LanguageList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Language `json:"items"`
}
