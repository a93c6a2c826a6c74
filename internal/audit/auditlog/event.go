package auditlog

import (
	"net/http"
	"slices"
	"strings"

	"github.com/rbacgen/rbacgen/internal/diag"
)

// Request is one thing that the authorizer was asked.
type Request struct {
	Account  Account
	Position diag.Position
	Verb     string
	// Resource includes the subresource. Namespace is empty for a request across the cluster.
	Group, Resource, Namespace, Name string
	// URL is set in place of the above for a path that is no resource.
	URL string
	// Denied is set if the authorizer refused.
	Denied bool
}

// event is what matters of an audit.k8s.io/v1 Event or EventList.
type event struct {
	Kind  string
	Items []event

	Verb, RequestURI string
	User             struct{ Username string }
	ImpersonatedUser struct {
		Username string
		Groups   []string
	}
	ObjectRef      struct{ APIGroup, Resource, Subresource, Namespace, Name string }
	ResponseStatus struct{ Code int }
	Annotations    struct {
		Decision string `json:"authorization.k8s.io/decision"`
	}
}

// What every authenticated user may ask, by the default roles.
var (
	openPaths     = []string{"api", "apis", "healthz", "livez", "readyz", "version", "openapi", "openid", ".well-known"}
	openResources = []string{"selfsubjectaccessreviews", "selfsubjectrulesreviews", "selfsubjectreviews"}
)

// requests returns the permissions that the event's user needed.
func (e event) requests() []Request {
	if e.ImpersonatedUser.Username != "" {
		return e.impersonations()
	}
	object := e.ObjectRef
	request := Request{Verb: e.Verb, Denied: e.Annotations.Decision == "forbid"}
	if object.Resource == "" {
		request.URL, _, _ = strings.Cut(e.RequestURI, "?")
		if first, _, _ := strings.Cut(strings.TrimPrefix(request.URL, "/"), "/"); request.URL == "" || slices.Contains(openPaths, first) {
			return nil
		}
		return []Request{request}
	}
	if slices.Contains(openResources, object.Resource) {
		return nil
	}
	request.Group, request.Namespace, request.Name = object.APIGroup, object.Namespace, object.Name
	request.Resource = strings.TrimSuffix(object.Resource+"/"+object.Subresource, "/")
	if e.Verb == "create" && object.Subresource == "" {
		request.Name = "" // the log has it from the body, which the authorizer doesn't see
	}
	if (e.Verb == "patch" || e.Verb == "update") && e.ResponseStatus.Code == http.StatusCreated {
		created := request
		created.Verb = "create"
		return []Request{request, created}
	}
	return []Request{request}
}

// impersonations returns what acting as someone else needs. The request itself is theirs.
func (e event) impersonations() []Request {
	user := Request{Verb: "impersonate", Resource: "users", Name: e.ImpersonatedUser.Username}
	if account, err := ParseAccount(user.Name); err == nil && strings.HasPrefix(user.Name, accountPrefix) {
		user.Resource, user.Namespace, user.Name = "serviceaccounts", account.Namespace, account.Name
	}
	requests := []Request{user}
	for _, group := range e.ImpersonatedUser.Groups {
		// The server adds these groups by itself.
		if group != "system:authenticated" && !strings.HasPrefix(group, "system:serviceaccounts") {
			requests = append(requests, Request{Verb: "impersonate", Resource: "groups", Name: group})
		}
	}
	return requests
}
