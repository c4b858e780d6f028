#!/usr/bin/env bash
# Builds the Dockerfile with buildah and no registry. The base is an empty image, into
# which this machine's programs, Go and Go's caches are mounted. Arguments go to buildah build.
set -euo pipefail
base=localhost/ingress-usher-go
goroot=$(go env GOROOT) modules=$(go env GOMODCACHE) cache=$(go env GOCACHE)
go mod download

container=$(buildah from scratch)
trap 'buildah rm "$container" >/dev/null' EXIT
root=$(buildah mount "$container")
mkdir -m 1777 "$root/tmp"
for link in bin lib lib64; do ln -s "usr/$link" "$root/$link"; done
buildah config --env "PATH=$goroot/bin:/usr/bin" --env "GOMODCACHE=$modules" --env "GOCACHE=$cache" --env GOPROXY=off "$container"
buildah commit --quiet "$container" "$base" >/dev/null

buildah build --pull=never --build-arg "GO_IMAGE=$base" \
	--volume /usr:/usr:ro --volume "$goroot:$goroot:ro" --volume "$modules:$modules" --volume "$cache:$cache" "$@"
