package manager

import (
	"context"
	"flag"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
)

func start(ctx context.Context, elect bool) {
	options := ctrl.Options{
		LeaderElection: elect, // want events: create patch; leases.coordination.k8s.io: create get update
		Client:         client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}}}},
	}
	options.Metrics.FilterProvider = filters.WithAuthenticationAndAuthorization // want subjectaccessreviews.authorization.k8s.io: create; tokenreviews.authentication.k8s.io: create
	flag.BoolVar(&options.LeaderElection, "elect", false, "")                   // want events: create patch; leases.coordination.k8s.io: create get update
	mgr, _ := ctrl.NewManager(ctrl.GetConfigOrDie(), options)
	ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{LeaderElection: false})

	mgr.GetClient().Get(ctx, client.ObjectKey{}, &corev1.Secret{}) // want secrets: get
	mgr.GetClient().List(ctx, &corev1.SecretList{})                // want secrets: list
	mgr.GetClient().List(ctx, &corev1.PodList{})                   // want pods: list watch

	mgr.GetEventRecorderFor("a").Event(&corev1.Pod{}, "Normal", "Seen", "seen")           // want events: create patch
	mgr.GetEventRecorder("a").Eventf(&corev1.Pod{}, nil, "Normal", "Seen", "See", "seen") // want events.events.k8s.io: create patch
}
