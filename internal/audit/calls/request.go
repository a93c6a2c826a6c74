package calls

import (
	"go/token"
	"slices"

	"github.com/rbacgen/rbacgen/markers"
)

// A request is an API request as one frame makes it, before its targets have names.
type request struct {
	pos token.Pos
	// client is nil where it is taken to be the program's own.
	client *value
	// targets are objects, kinds or resources.
	targets     set
	subresource string
	verbs       []string
	// isRead marks a Get or List that a cache may answer.
	isRead bool

	need   Need
	why    string
	preset string

	// doubt says why the request can't be resolved, if that is clear already.
	doubt string
	// starved marks a call that no client reaches in this frame.
	starved bool
}

func (f *frame) record(r request) {
	f.requests = append(f.requests, r)
}

var (
	informerVerbs = []string{"list", "watch"}
	applyVerbs    = []string{"create", "patch"}
)

// WhyApply is the Why of server-side apply, whose create names its object.
const WhyApply = "server-side apply creates the object if there is none"

const (
	whyCached      = "a cached read starts an informer, which lists and watches"
	whyFlowControl = "an API server uses priority and fairness unless that is turned off"
)

// A fixedNeed is what a library asks for, whatever it is given.
type fixedNeed struct {
	group, resource string
	verbs           []string
	why, preset     string
}

var (
	leaderElection = []fixedNeed{
		{"coordination.k8s.io", "leases", []string{"get", "create", "update"}, "leader election", markers.LeaderElection},
		{"", "events", []string{"create", "patch"}, "leader election", markers.LeaderElection},
	}
	secureMetrics = []fixedNeed{
		{"authentication.k8s.io", "tokenreviews", []string{"create"}, "secure metrics", markers.SecureMetrics},
		{"authorization.k8s.io", "subjectaccessreviews", []string{"create"}, "secure metrics", markers.SecureMetrics},
	}
	delegatedAuthentication = []fixedNeed{
		{"authentication.k8s.io", "tokenreviews", []string{"create"}, "delegated authentication", markers.DelegatedAuth},
	}
	flowControl = []fixedNeed{
		{"flowcontrol.apiserver.k8s.io", "flowschemas", informerVerbs, whyFlowControl, ""},
		{"flowcontrol.apiserver.k8s.io", "flowschemas/status", []string{"patch"}, whyFlowControl, ""},
		{"flowcontrol.apiserver.k8s.io", "prioritylevelconfigurations", informerVerbs, whyFlowControl, ""},
	}
	delegatedAuthorization = []fixedNeed{
		{"authorization.k8s.io", "subjectaccessreviews", []string{"create"}, "delegated authorization", markers.DelegatedAuth},
	}
)

func (f *frame) recordFixed(pos token.Pos, needs []fixedNeed) {
	for _, n := range needs {
		f.record(request{pos: pos, targets: f.resourceNamed(n), verbs: n.verbs, why: n.why, preset: n.preset})
	}
}

// recordRule notes the permissions in a PolicyRule, given its fields.
func (f *frame) recordRule(pos token.Pos, fields map[string]set) {
	verbs := slices.DeleteFunc(fields["Verbs"].texts(), func(verb string) bool { return verb == unknown })
	for _, resource := range fields["Resources"] {
		f.record(request{pos: pos, targets: f.schemaOf(f.resourceType, fields["APIGroups"], set{resource}), verbs: verbs, need: InRole})
	}
}

// mentionRole notes the permissions of a built-in role that the code names, and so may bind.
func (f *frame) mentionRole(name string, pos token.Pos) {
	if name != "system:auth-delegator" {
		return
	}
	for _, n := range secureMetrics {
		f.record(request{pos: pos, targets: f.resourceNamed(n), verbs: n.verbs, need: InBinding})
	}
}

func (a *analysis) resourceNamed(n fixedNeed) set {
	return a.one(traits{typ: a.resourceType, group: n.group, text: n.resource})
}
