package app

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rbacgen/rbacgen/test/audit/testdata/library/certs"
)

func run(ctx context.Context, c client.Client) {
	certs.Rotate(ctx, c)                 // want secrets: update
	certs.Inject(ctx, c, certs.Mutating) // want mutatingwebhookconfigurations.admissionregistration.k8s.io: update
	certs.Store(ctx, c, 0)               // want configmaps: (create); secrets: (create)
}
