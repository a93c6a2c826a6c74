package watches

import (
	"context"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	zoov1 "github.com/rbacgen/rbacgen/test/audit/testdata/api/v1"
)

type reconciler struct{ client.Client }

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	return ctrl.Result{}, r.Delete(ctx, &batchv1.Job{}) // want jobs.batch: delete
}

func setup(ctx context.Context, mgr ctrl.Manager) error {
	r := &reconciler{mgr.GetClient()}
	mgr.GetFieldIndexer().IndexField(ctx, &corev1.Pod{}, "node", nil) // want pods: list watch
	mgr.GetCache().GetInformer(ctx, &corev1.Namespace{})              // want namespaces: list watch
	ctrl.NewWebhookManagedBy(mgr, &corev1.Service{}).Complete()
	return ctrl.NewControllerManagedBy(mgr).
		For(&zoov1.Pony{}).                                                              // want ponies.zoo.example.com: list watch
		Owns(&batchv1.Job{}).                                                            // want jobs.batch: list watch
		WatchesMetadata(&corev1.Secret{}, nil).                                          // want secrets: list watch
		WatchesRawSource(source.Kind(mgr.GetCache(), &corev1.Node{}, nil)).              // want nodes: list watch
		Watches(&corev1.ConfigMap{}, handler.EnqueueRequestsFromMapFunc(r.requestsFor)). // want configmaps: list watch
		Complete(r)
}

func (r *reconciler) requestsFor(ctx context.Context, changed client.Object) []ctrl.Request {
	if settings, ok := changed.(*corev1.ConfigMap); ok {
		r.Update(ctx, settings) // want configmaps: update
	}
	r.Delete(ctx, changed) // want unresolved: delete
	return nil
}
