// Package markers defines the comments that rbacgen reads, and parses them.
//
// There are four. [KubebuilderRule] is controller-gen's marker. [Rule] has the
// same keys and adds where and when the rule applies. [Bind] binds a role that
// exists already, and [Preset] names a common set of rules:
//
//	// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list
//	// +rbac:groups="",resources=secrets,verbs=get,scope=Namespaced
//	// +rbac:bind:clusterRole=view
//	// +rbac:preset:name=leader-election
//
// [Parse] turns a comment into one of these, and String turns it back. The
// package does no I/O and knows nothing about where a comment stands in a file.
package markers
