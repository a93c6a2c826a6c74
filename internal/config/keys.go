package config

import (
	"cmp"
	"strings"
)

// Keys are the dotted paths of an installation's settings in its values.
type Keys struct {
	Root, WatchNamespaces, ClusterWide string
	// ClusterWideInverted is set when the value at ClusterWide says the opposite.
	ClusterWideInverted bool
}

// Keys returns where the settings are, with the defaults filled in.
func (f *File) Keys() Keys {
	root := cmp.Or(f.Values.Root, "rbac")
	clusterWide, inverted := strings.CutPrefix(cmp.Or(f.Values.ClusterWide, root+".clusterWide"), "!")
	return Keys{root, cmp.Or(f.Values.WatchNamespaces, root+".watchNamespaces"), clusterWide, inverted}
}
