package certs

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type Target int

const (
	Mutating Target = iota
	Validating
)

func Inject(ctx context.Context, c client.Client, target Target) {
	kinds := map[Target]schema.GroupVersionKind{
		Mutating:   {Group: "admissionregistration.k8s.io", Kind: "MutatingWebhookConfiguration"},
		Validating: {Group: "admissionregistration.k8s.io", Kind: "ValidatingWebhookConfiguration"},
	}
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kinds[target])
	c.Update(ctx, object)
}

func Store(ctx context.Context, c client.Client, kind int) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind([]string{"Secret", "ConfigMap"}[kind]))
	c.Create(ctx, object)
}

func Rotate(ctx context.Context, c client.Client) { c.Update(ctx, &corev1.Secret{}) }

func NeverCalled(ctx context.Context, c client.Client) { c.Delete(ctx, &corev1.Node{}) }
