package shop

// +kubebuilder:rbac:groups="",resources=pods,verbs=get;list

// +kubebuilder:rbac:groups="",resources=secrets,verbs=get
func reconcile() {}
