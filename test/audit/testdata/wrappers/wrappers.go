package wrappers

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// counting overrides one method and inherits the rest.
type counting struct {
	client.Client
	creates int
}

func (c *counting) Create(ctx context.Context, object client.Object, opts ...client.CreateOption) error {
	c.creates++
	return c.Client.Create(ctx, object, opts...)
}

// live sends reads past the cache.
type live struct {
	client.Client
	reader client.Reader
}

func (l live) Get(ctx context.Context, key client.ObjectKey, object client.Object, opts ...client.GetOption) error {
	return l.reader.Get(ctx, key, object, opts...)
}

type deleter interface {
	Delete(ctx context.Context, object client.Object, opts ...client.DeleteOption) error
}

func wrapped(ctx context.Context, mgr ctrl.Manager) {
	var c client.Client = &counting{Client: live{mgr.GetClient(), mgr.GetAPIReader()}}
	c.Create(ctx, &corev1.Pod{})                                  // want pods: create
	c.Get(ctx, client.ObjectKey{}, &corev1.Secret{})              // want secrets: get
	c.Status().Update(ctx, &corev1.Pod{})                         // want pods/status: update
	controllerutil.CreateOrUpdate(ctx, c, &corev1.Service{}, nil) // want services: create get update
	deleter(c).Delete(ctx, &corev1.Node{})                        // want nodes: delete
}

// Two changes must not share their objects.
type change struct {
	c      client.Client
	object client.Object
}

func newChange(c client.Client, object client.Object) *change { return &change{c: c, object: object} }

func (c *change) add(ctx context.Context) error {
	return c.c.Create(ctx, c.object) // want configmaps: create
}

func (c *change) drop(ctx context.Context) error {
	return c.c.Delete(ctx, c.object) // want secrets: delete
}

func changes(ctx context.Context, c client.Client) {
	newChange(c, &corev1.ConfigMap{}).add(ctx)
	newChange(c, &corev1.Secret{}).drop(ctx)
}
