package unwired

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	zoov1 "github.com/rbacgen/rbacgen/test/audit/testdata/api/v1"
)

// Reconciler is set up by a program that isn't in sight.
type Reconciler struct {
	client.Client
	APIReader client.Reader
	Source    Source
}

type Source interface{ Object() client.Object }

type podSource struct{}

func (podSource) Object() client.Object { return &corev1.Pod{} }

func (r *Reconciler) ensure(ctx context.Context, object client.Object) error {
	return r.Create(ctx, object)
}

func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	r.Get(ctx, req.NamespacedName, &zoov1.Pony{})              // want ponies.zoo.example.com: (get) list watch
	r.APIReader.Get(ctx, req.NamespacedName, &corev1.Secret{}) // want secrets: get (list) (watch)
	r.Delete(ctx, r.Source.Object())                           // want pods: delete
	return ctrl.Result{}, r.ensure(ctx, &corev1.Service{})     // want services: create
}

func Discard(ctx context.Context, c client.Client, object client.Object) error {
	return c.Delete(ctx, object) // want unresolved: delete
}
