// Package controller turns each Greeting into a ConfigMap.
package controller

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	greeterv1 "github.com/rbacgen/rbacgen/examples/api/v1"
)

// These are plain kubebuilder markers. rbacgen works out that languages belong
// in a ClusterRole, and the rest in a Role in each watched namespace. None has
// the verb get: the manager's client reads from a cache that lists and watches.
//
// +kubebuilder:rbac:groups=greeter.example.com,resources=greetings,verbs=list;watch
// +kubebuilder:rbac:groups=greeter.example.com,resources=greetings/status,verbs=update
// +kubebuilder:rbac:groups=greeter.example.com,resources=languages,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=list;watch;create;update

// GreetingReconciler keeps each Greeting's ConfigMap and status current.
type GreetingReconciler struct {
	Client   client.Client
	Recorder events.EventRecorder
}

// SetupWithManager starts reconciling when mgr starts.
func (r *GreetingReconciler) SetupWithManager(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).
		For(&greeterv1.Greeting{}).
		Owns(&corev1.ConfigMap{}).
		Watches(&greeterv1.Language{}, handler.EnqueueRequestsFromMapFunc(r.greetingsIn)).
		Complete(r)
}

// Reconcile publishes one Greeting.
func (r *GreetingReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var greeting greeterv1.Greeting
	if err := r.Client.Get(ctx, req.NamespacedName, &greeting); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}

	var language greeterv1.Language
	err := r.Client.Get(ctx, client.ObjectKey{Name: greeting.Spec.Language}, &language)
	if apierrors.IsNotFound(err) {
		// +rbac:groups=events.k8s.io,resources=events,verbs=create;patch,scope=Watched,reason="report on Greetings"
		r.Recorder.Eventf(&greeting, nil, corev1.EventTypeWarning, "UnknownLanguage", "Greet",
			"There is no Language %q", greeting.Spec.Language)
		return ctrl.Result{}, nil // The watch on Languages brings us back.
	}
	if err != nil {
		return ctrl.Result{}, err
	}

	message := fmt.Sprintf("%s, %s!", language.Spec.Hello, greeting.Spec.Recipient)
	if err := r.writeConfigMap(ctx, &greeting, message); err != nil {
		return ctrl.Result{}, err
	}
	if greeting.Status.Message == message {
		return ctrl.Result{}, nil
	}
	greeting.Status.Message = message
	return ctrl.Result{}, r.Client.Status().Update(ctx, &greeting)
}

func (r *GreetingReconciler) writeConfigMap(ctx context.Context, greeting *greeterv1.Greeting, message string) error {
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: greeting.Namespace, Name: greeting.Name}}
	_, err := controllerutil.CreateOrUpdate(ctx, r.Client, configMap, func() error {
		if configMap.ResourceVersion != "" && !metav1.IsControlledBy(configMap, greeting) {
			return fmt.Errorf("ConfigMap %s exists and is not this Greeting's", configMap.Name)
		}
		configMap.Data = map[string]string{"message": message}
		// +rbac:groups=greeter.example.com,resources=greetings/finalizers,verbs=update,reason="own ConfigMaps"
		return controllerutil.SetControllerReference(greeting, configMap, r.Client.Scheme())
	})
	return err
}

// greetingsIn returns a request for each Greeting that uses language.
func (r *GreetingReconciler) greetingsIn(ctx context.Context, language client.Object) []ctrl.Request {
	var greetings greeterv1.GreetingList
	if err := r.Client.List(ctx, &greetings); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Listing Greetings")
		return nil
	}
	var requests []ctrl.Request
	for _, greeting := range greetings.Items {
		if greeting.Spec.Language == language.GetName() {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&greeting)})
		}
	}
	return requests
}
