//go:build e2e

package e2e

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rbacgen/rbacgen/test/internal/cluster"
	"github.com/rbacgen/rbacgen/test/internal/helm"
	"github.com/rbacgen/rbacgen/test/internal/repo"
)

var (
	listGreetings = cluster.List("greetings.greeter.example.com")
	listLanguages = cluster.List("languages.greeter.example.com")
)

func TestExampleReconcilesInWatchedNamespacesOnly(t *testing.T) {
	helm.Each(t, func(t *testing.T, version helm.Version) {
		a, b, other := kube.Namespace(t, "a"), kube.Namespace(t, "b"), kube.Namespace(t, "other")
		release := greeterRelease(t, version)
		release.Install(t, watch(a, b))
		account := deployGreeter(t, release)

		exerciseGreeter(t, a)
		exerciseGreeter(t, b)
		awaitEvent(t, release.Namespace, "LeaderElection")
		wantNothingForbidden(t, account)

		account.Can(t, listLanguages)
		account.Cannot(t, listGreetings)
		for _, namespace := range []string{other, release.Namespace} {
			account.Cannot(t, listGreetings.In(namespace), createConfigMap.In(namespace))
		}
		account.Cannot(t, createLease.In(a))
	})
}

func TestExampleSampleInOwnNamespace(t *testing.T) {
	t.Parallel()
	release := greeterRelease(t, helm.V3)
	release.Install(t)
	account := deployGreeter(t, release)
	kube.Admin.Kubectl(t, "", "apply", "--namespace="+release.Namespace, "--filename="+repo.Path("examples/sample.yaml"))
	awaitGreeting(t, release.Namespace, "Bonjour, le monde!")
	wantNothingForbidden(t, account)
}

func TestExampleIsForbiddenWhereItsFlagAlonePoints(t *testing.T) {
	helm.Each(t, func(t *testing.T, version helm.Version) {
		other := kube.Namespace(t, "other")
		release := greeterRelease(t, version)
		release.Install(t)
		account := deployGreeter(t, release, "--watch-namespaces="+other)

		cluster.Eventually(t, func() error {
			for _, request := range account.Requests(t) {
				if request.ObjectRef.Namespace == other && request.Forbidden() {
					return nil
				}
			}
			return fmt.Errorf("no request in %s was forbidden", other)
		})
		for _, request := range account.Requests(t) {
			if request.ObjectRef.Namespace == other && !request.Forbidden() {
				t.Errorf("%s %s was allowed", request.Verb, request.RequestURI)
			}
		}
	})
}

// A cluster-wide operator would reconcile other tests' Greetings, so this test
// does not run in parallel.
func TestExampleReconcilesEverywhereWhenClusterWide(t *testing.T) {
	release := greeterRelease(t, helm.V4)
	release.Install(t, "--set=rbac.clusterWide=true")
	account := deployGreeter(t, release)
	exerciseGreeter(t, kube.Namespace(t, "later"))
	wantNothingForbidden(t, account)
}

func TestExampleServesSecureMetrics(t *testing.T) {
	helm.Each(t, func(t *testing.T, version helm.Version) {
		release, address := greeterRelease(t, version), freeAddress(t)
		release.Install(t)
		account := deployGreeter(t, release, "--metrics-bind-address="+address)

		// Either answer takes a TokenReview and a SubjectAccessReview.
		awaitMetricsStatus(t, address, newScraper(t, release.Namespace), http.StatusOK)
		awaitMetricsStatus(t, address, kube.NewServiceAccount(t, release.Namespace, "stranger"), http.StatusForbidden)
		wantNothingForbidden(t, account)

		release.Upgrade(t, "--set=metrics.secure=false")
		account.Cannot(t, reviewToken, reviewAccess)
	})
}

func wantNothingForbidden(t *testing.T, account *cluster.User) {
	t.Helper()
	requests := account.Requests(t)
	if len(requests) == 0 {
		t.Errorf("%s made no request", account.Name)
	}
	for _, request := range requests {
		if request.Forbidden() {
			t.Errorf("%s %s was forbidden", request.Verb, request.RequestURI)
		}
	}
}

// newScraper returns a ServiceAccount that may read /metrics.
func newScraper(t *testing.T, namespace string) *cluster.User {
	t.Helper()
	meta := metav1.ObjectMeta{Name: kube.UniqueName("scraper")}
	kube.Admin.Create(t,
		&rbacv1.ClusterRole{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{{NonResourceURLs: []string{"/metrics"}, Verbs: []string{"get"}}}},
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: meta,
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: meta.Name}},
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: meta.Name},
		})
	kube.Settle(t) // The operator would cache a refusal.
	return kube.NewServiceAccount(t, namespace, meta.Name)
}

func awaitMetricsStatus(t *testing.T, address string, user *cluster.User, want int) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+address+"/metrics", nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+user.Config.BearerToken)
	// The operator signs its own certificate, and keeps it in memory.
	scraper := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	cluster.Eventually(t, func() error {
		response, err := scraper.Do(request)
		if err != nil {
			return err
		}
		if response.StatusCode != want {
			err = fmt.Errorf("%s got status %d, want %d", user.Name, response.StatusCode, want)
		}
		return errors.Join(err, response.Body.Close())
	})
}

func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	if err := listener.Close(); err != nil {
		t.Fatal(err)
	}
	return listener.Addr().String()
}
