package diag

// The checks that run while a project is read and rendered. The lint catalogue
// describes them beside those that only lint runs. The names are permanent.
const (
	IgnoredMarker       = "ignored-marker"
	InertValue          = "inert-value"
	UnknownScope        = "unknown-scope"
	WildcardScope       = "wildcard-scope"
	ClusterScopedInRole = "cluster-scoped-in-role"
	FixedNamespace      = "fixed-namespace"
	UnboundRole         = "unbound-role"
	UnusedConfig        = "unused-config"
	KustomizeOverlay    = "kustomize-overlay"
)
