package calls

import "go/token"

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
	// starved marks a doubt that holds only if no other frame resolves the call.
	starved bool
}

func (f *frame) record(r request) {
	f.requests = append(f.requests, r)
}

var (
	informerVerbs = []string{"list", "watch"}
	applyVerbs    = []string{"create", "patch"}
)

const (
	whyApply  = "server-side apply creates the object if there is none"
	whyCached = "a cached read starts an informer, which lists and watches"
)

// A fixedNeed is what a library asks for, whatever it is given.
type fixedNeed struct {
	group, resource string
	verbs           []string
	why, preset     string
}

var (
	leaderElection = []fixedNeed{
		{"coordination.k8s.io", "leases", []string{"get", "create", "update"}, "leader election", PresetLeaderElection},
		{"", "events", []string{"create", "patch"}, "leader election", PresetLeaderElection},
	}
	secureMetrics = []fixedNeed{
		{"authentication.k8s.io", "tokenreviews", []string{"create"}, "secure metrics", PresetSecureMetrics},
		{"authorization.k8s.io", "subjectaccessreviews", []string{"create"}, "secure metrics", PresetSecureMetrics},
	}
	delegatedAuthentication = []fixedNeed{
		{"authentication.k8s.io", "tokenreviews", []string{"create"}, "delegated authentication", PresetDelegatedAuth},
	}
	delegatedAuthorization = []fixedNeed{
		{"authorization.k8s.io", "subjectaccessreviews", []string{"create"}, "delegated authorization", PresetDelegatedAuth},
	}
)

// events is what a recorder needs: it patches an event that repeats.
func events(group string) fixedNeed {
	return fixedNeed{group: group, resource: "events", verbs: []string{"create", "patch"}}
}

func (f *frame) recordFixed(pos token.Pos, needs []fixedNeed) {
	for _, n := range needs {
		target := f.one(traits{typ: f.resourceType, group: n.group, text: n.resource})
		f.record(request{pos: pos, targets: target, verbs: n.verbs, why: n.why, preset: n.preset})
	}
}
