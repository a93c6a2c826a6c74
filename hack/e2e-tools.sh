#!/bin/sh
# Runs a command with the programs that the end-to-end tests need:
#
#	hack/e2e-tools.sh go -C test test -tags e2e -count=1 -timeout 30m ./e2e/...
#
# Without a command, it prints the variables below in a form fit for eval.
# A variable that is already set is kept. What is missing is installed once
# into .cache/, from conda-forge if micromamba is on PATH, else with Go.
#
#	KUBEBUILDER_ASSETS  a folder with etcd, kube-apiserver and kubectl
#	HELM3, HELM4        the two Helm executables
#
# Tests of ClusterRole aggregation also need kube-controller-manager in
# KUBEBUILDER_ASSETS. conda-forge has it; setup-envtest doesn't, and those tests
# are then skipped, or fail if CI=true.
set -eu

kubernetes_version=1.34.3
etcd_version=3.4.16
helm3_version=3.15.1
helm4_version=4.2.0
setup_envtest_version=v0.25.3

cache=$(cd "$(dirname "$0")/.." && pwd)/.cache/e2e

have_micromamba() {
	command -v micromamba >/dev/null
}

# conda_install DIR PACKAGE...
conda_install() {
	prefix=$1
	shift
	# The stamp tells a finished installation from an interrupted one.
	[ -e "$prefix/.installed" ] && return
	echo "Installing $* from conda-forge" >&2
	rm -rf "$prefix"
	micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
	touch "$prefix/.installed"
}

# go_install DIR PACKAGE VERSION
go_install() {
	[ -x "$1/bin/${2##*/}" ] && return
	echo "Building $2 $3" >&2
	GOBIN=$1/bin go install "$2@$3" >&2
}

# install_kubernetes sets KUBEBUILDER_ASSETS.
install_kubernetes() {
	if have_micromamba; then
		dir=$cache/kubernetes-$kubernetes_version-etcd-$etcd_version
		conda_install "$dir" "kubernetes-server=$kubernetes_version" \
			"kubernetes-client=$kubernetes_version" "etcd=$etcd_version"
		KUBEBUILDER_ASSETS=$dir/bin
	else
		dir=$cache/setup-envtest-$setup_envtest_version
		go_install "$dir" sigs.k8s.io/controller-runtime/tools/setup-envtest "$setup_envtest_version"
		# Not every patch release has envtest binaries.
		KUBEBUILDER_ASSETS=$("$dir/bin/setup-envtest" use --print path --bin-dir "$dir" "${kubernetes_version%.*}.x")
	fi
}

# install_helm VERSION sets helm to the executable.
install_helm() {
	dir=$cache/helm-$1
	if have_micromamba; then
		conda_install "$dir" "kubernetes-helm=$1"
	else
		go_install "$dir" "helm.sh/helm/v${1%%.*}/cmd/helm" "v$1"
	fi
	helm=$dir/bin/helm
}

if [ -z "${KUBEBUILDER_ASSETS:-}" ]; then
	install_kubernetes
fi
if [ -z "${HELM3:-}" ]; then
	install_helm "$helm3_version"
	HELM3=$helm
fi
if [ -z "${HELM4:-}" ]; then
	install_helm "$helm4_version"
	HELM4=$helm
fi
export KUBEBUILDER_ASSETS HELM3 HELM4

if [ $# -gt 0 ]; then
	exec "$@"
fi
export -p | grep -E '^export (KUBEBUILDER_ASSETS|HELM3|HELM4)='
