#!/bin/sh
# Builds static release archives and their checksums into dist/.
# Usage: hack/dist.sh [GOOS/GOARCH...]
set -eu
cd "$(dirname "$0")/.."

version=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo devel)}
[ $# -gt 0 ] || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

rm -rf dist
mkdir dist
for platform; do
	os=${platform%/*} arch=${platform#*/}
	name=rbacgen_${version}_${os}_$arch
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -ldflags "-s -w -X main.version=$version" -o "dist/$name/" ./cmd/rbacgen
	cp LICENSE README.md "dist/$name/"
	if [ "$os" = windows ]; then
		# Git can write a zip archive where there is no zip command.
		git archive --format=zip -o "dist/$name.zip" --prefix="$name/" \
			--add-file="dist/$name/rbacgen.exe" --add-file=README.md HEAD LICENSE
	else
		tar -C dist -czf "dist/$name.tar.gz" "$name"
	fi
	rm -r "dist/$name"
done

cd dist
if command -v sha256sum >/dev/null; then sha256sum rbacgen_*; else shasum -a 256 rbacgen_*; fi >checksums.txt
cat checksums.txt
