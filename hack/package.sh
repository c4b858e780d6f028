#!/usr/bin/env bash
# Writes the packaged chart and install.yaml of a release, which name its image.
# Usage: hack/package.sh VERSION IMAGE-REPOSITORY FOLDER
set -euo pipefail
version=${1:?no version} repository=${2:?no image repository} out=${3:?no folder}
root=$(cd "$(dirname "$0")/.." && pwd)

chart=$(mktemp -d)
trap 'rm -rf "$chart"' EXIT
cp -R "$root"/deploy/chart/. "$chart"
sed "s|^  repository: .*|  repository: $repository|" "$root/deploy/chart/values.yaml" >"$chart/values.yaml"

mkdir -p "$out"
rm -f "$out"/ingress-usher-*.tgz
"$("$root/hack/tool.sh" helm)" package "$chart" --version "$version" --app-version "$version" --destination "$out"
"$root/hack/manifest.sh" "$out/ingress-usher-$version.tgz" "$chart/crds" >"$out/install.yaml"
