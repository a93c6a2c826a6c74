package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=.status.message

// Greeting asks for a ConfigMap of the same name that greets someone.
type Greeting struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec GreetingSpec `json:"spec"`
	// +optional
	Status GreetingStatus `json:"status,omitzero"`
}

// GreetingSpec says whom to greet, and how.
type GreetingSpec struct {
	// Recipient is who is greeted.
	Recipient string `json:"recipient"`
	// Language is the name of a Language.
	Language string `json:"language"`
}

// GreetingStatus reports what the operator did.
type GreetingStatus struct {
	// Message is the text last written to the ConfigMap.
	Message string `json:"message,omitempty"`
}

// +kubebuilder:object:root=true

// GreetingList is a list of Greetings.
type GreetingList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Greeting `json:"items"`
}
