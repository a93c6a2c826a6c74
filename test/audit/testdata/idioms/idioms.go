package idioms

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func table(ctx context.Context, c client.Client) {
	for _, step := range []struct {
		object client.Object
		list   client.ObjectList
		build  func() (client.Object, error)
	}{
		{object: &corev1.Pod{}, list: &corev1.PodList{}},
		{build: func() (client.Object, error) { return &corev1.Service{}, nil }},
	} {
		c.Delete(ctx, step.object) // want pods: delete
		c.List(ctx, step.list)     // want pods: list watch
		built, _ := step.build()
		c.Create(ctx, built) // want services: create
	}
}

type applier struct{ owner client.Object }

type option func(*applier)

func withOwner(owner client.Object) option { return func(a *applier) { a.owner = owner } }

func options(ctx context.Context, c client.Client) {
	var a applier
	for _, apply := range []option{withOwner(&corev1.Node{})} {
		apply(&a)
	}
	c.Update(ctx, a.owner) // want nodes: update
}

func callbacks(ctx context.Context, c client.Client, group *sync.WaitGroup) {
	group.Go(func() {
		defer c.Delete(ctx, &corev1.Pod{}) // want pods: delete
		retry.RetryOnConflict(retry.DefaultRetry, func() error {
			return c.Status().Update(ctx, &appsv1.Deployment{}) // want deployments.apps/status: update
		})
	})
}

func owned() iter.Seq[client.Object] {
	return func(yield func(client.Object) bool) { _ = yield(&corev1.Secret{}) && yield(&corev1.Service{}) }
}

func iterators(ctx context.Context, c client.Client) {
	for object := range owned() {
		c.Delete(ctx, object) // want secrets: delete; services: delete
	}
	for object := range maps.Values(map[string]client.Object{"a": &corev1.Pod{}}) {
		c.Create(ctx, object) // want unresolved: create
	}
}

type objects []client.Object

func (all objects) create(ctx context.Context, c client.Client) {
	for i := range all {
		c.Create(ctx, all[i])
	}
}

func namedSlice(ctx context.Context, c client.Client) {
	objects{&corev1.Pod{}}.create(ctx, c) // want pods: create
}

// ensure reads into a new object of the desired one's type, as many operators do.
func ensure(ctx context.Context, c client.Client, desired client.Object) {
	current := reflect.New(reflect.TypeOf(desired).Elem()).Interface().(client.Object)
	c.Get(ctx, client.ObjectKeyFromObject(desired), current)
}

func ensureTyped[T client.Object](ctx context.Context, c client.Client, desired T) {
	current := reflect.New(reflect.ValueOf(desired).Elem().Type()).Interface().(T)
	c.Update(ctx, current)
}

func reflection(ctx context.Context, c client.Client) {
	ensure(ctx, c, &corev1.Pod{})          // want pods: (get) list watch
	ensureTyped(ctx, c, &corev1.Service{}) // want services: update
}

func byScheme(ctx context.Context, mgr ctrl.Manager) {
	made, _ := mgr.GetScheme().New(appsv1.SchemeGroupVersion.WithKind("DaemonSet"))
	mgr.GetClient().Delete(ctx, made.(client.Object)) // want daemonsets.apps: delete
}

func converted(ctx context.Context, c client.Client) {
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&corev1.Pod{})
	c.Create(ctx, &unstructured.Unstructured{Object: content}) // want pods: create

	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(schema.FromAPIVersionAndKind(fmt.Sprintf("%s/%s", "ray.io", "v1"), "RayJob"))
	c.Delete(ctx, object) // want rayjobs.ray.io: delete
}

type chain func()

func (c chain) next() { c() }

// Loops that make ever new values must not keep the analysis from ending.
func endless(ctx context.Context, c client.Client, resource schema.GroupVersionKind, link chain) {
	name := "a"
	for {
		name, link = name+"b", link.next
		name = name + "c"
		resource.Kind = name
		c.Delete(ctx, &corev1.Pod{}) // want pods: delete
	}
}
