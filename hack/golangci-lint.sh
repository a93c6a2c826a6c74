#!/bin/sh
# Runs golangci-lint with the given arguments. Unless GOLANGCI_LINT names one, it
# is installed once into .cache/, from conda-forge if micromamba is on PATH, else with Go.
set -eu

version=2.12.2
cache=$(cd "$(dirname "$0")/.." && pwd)/.cache/golangci-lint-$version
program=${GOLANGCI_LINT:-$cache/bin/golangci-lint}

if ! command -v "$program" >/dev/null; then
	if command -v micromamba >/dev/null; then
		micromamba create --yes --quiet --prefix "$cache" --override-channels --channel conda-forge "golangci-lint=$version" >&2
	else
		GOBIN=$cache/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version"
	fi
fi
exec "$program" "$@"
