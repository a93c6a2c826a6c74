// Package e2e installs generated RBAC on a real API server with Helm 3 and 4,
// and checks it with requests made as the ServiceAccounts it is for.
//
// The tests have the build tag e2e. Run them with `make e2e`, or one of them with
//
//	hack/e2e-tools.sh go -C test test -tags e2e -count=1 ./e2e -run TestName
package e2e
