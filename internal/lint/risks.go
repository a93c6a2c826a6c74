package lint

import (
	"slices"
	"strings"

	"github.com/rbacgen/rbacgen/internal/diag"
	"github.com/rbacgen/rbacgen/markers"
)

// A risk is a kind of grant that gives more than it seems to.
type risk struct {
	applies func(*linter, use) bool
	// danger follows what is granted, and narrower is the alternative to a reason.
	danger, narrower string
}

var (
	secretsRisk       = risk{reachesAllSecrets, "reaches the credentials of every namespace", "limit it to a namespace or to resourceNames"}
	escalationRisk    = risk{escalates, "lets the role grant permissions that it doesn't hold", "drop the verb, or limit bind to resourceNames"}
	impersonationRisk = risk{impersonates, "lets the role act with the permissions of others", "limit it to resourceNames"}
	nodeProxyRisk     = risk{proxiesNodes, "lets the role run commands in every pod, through the kubelet", "use a narrower subresource such as nodes/metrics"}
	execRisk          = risk{entersPods, "lets the role run commands in pods, with their credentials", "limit it to resourceNames"}
	tokenRisk         = risk{createsTokens, "lets the role act as any ServiceAccount within reach", "limit it to resourceNames"}
	wildcardRisk      = risk{isWildcard, "also grants whatever is added to the API later", "list what is needed"}
)

func (r risk) run(l *linter) (findings diag.List) {
	for _, m := range l.matches(func(u use) bool { return !u.explained() && r.applies(l, u) }) {
		findings = append(findings, m.warning("%s %s; %s, or %s", m, r.danger, r.narrower, l.howToAdd(m.pos, "reason", `"..."`)))
	}
	return findings
}

// isWildcard leaves a * among the verbs of a risky resource to that resource's check.
func isWildcard(l *linter, u use) bool {
	if u.Group != "*" && u.GroupResource().Parent().Resource != "*" && u.URL != "*" && u.Verb != "*" {
		return false
	}
	specific := []risk{secretsRisk, escalationRisk, impersonationRisk, nodeProxyRisk, execRisk, tokenRisk}
	return !slices.ContainsFunc(specific, func(r risk) bool { return r.applies(l, u) })
}

// reachesAllSecrets passes an aggregated role, which is as wide as the binding that an admin gives it.
func reachesAllSecrets(l *linter, u use) bool {
	everywhere := u.Scope == markers.Cluster || u.Scope == markers.Watched && l.clusterWide
	return u.is("secrets") && u.Name == "" && isOrdinaryVerb(u.Verb) && everywhere && len(u.role.AggregateTo) == 0
}

func escalates(_ *linter, u use) bool {
	return u.is("roles.rbac.authorization.k8s.io", "clusterroles.rbac.authorization.k8s.io") &&
		(u.allows("escalate") || u.allows("bind") && (u.Name == "" || u.Name == clusterAdmin))
}

func impersonates(_ *linter, u use) bool {
	anyone := u.Name == "" || u.Name == "system:masters"
	return anyone && (u.is("users", "groups", "serviceaccounts") && u.allows("impersonate") ||
		u.Group == "authentication.k8s.io" && (u.Verb == "impersonate" || strings.HasPrefix(u.Verb, "impersonate:")))
}

func proxiesNodes(_ *linter, u use) bool { return u.is("nodes/proxy") }

func entersPods(_ *linter, u use) bool {
	return u.Name == "" && (u.is("pods/exec", "pods/attach") && u.allows("get", "create") ||
		u.is("pods/ephemeralcontainers") && u.allows("update", "patch"))
}

func createsTokens(_ *linter, u use) bool {
	return u.is("serviceaccounts/token") && u.Name == "" && u.allows("create")
}

const clusterAdmin = "cluster-admin"

func adminBindings(l *linter) (findings diag.List) {
	for _, marker := range l.Markers {
		bind, _ := marker.Marker.(markers.Bind)
		if slices.Contains([]string{clusterAdmin, "admin", "edit"}, bind.ClusterRole) && strings.TrimSpace(bind.Reason) == "" {
			findings = append(findings, warning(marker.Position, "the ClusterRole %s includes secrets, exec and impersonation; write rules for what is needed, or %s",
				bind.ClusterRole, l.howToAdd(marker.Position, "reason", `"..."`)))
		}
	}
	return findings
}
