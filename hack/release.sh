#!/usr/bin/env bash
# Makes the files of a release in dist/. With --publish, on a tag, it also puts them on GitHub.
# Usage: hack/release.sh VERSION IMAGE-REPOSITORY [--publish]
set -euo pipefail
cd "$(dirname "$0")/.."
export RELEASE_VERSION=${1:?no version} IMAGE_REPOSITORY=${2:?no image repository} SYFT_CHECK_FOR_APP_UPDATE=false

mode=(--snapshot)
if [[ ${3:-} == --publish ]]; then mode=(); fi
syft=$(hack/tool.sh syft)
PATH=$(dirname "$syft"):$PATH "$(hack/tool.sh goreleaser)" release --clean --timeout 2h --parallelism 2 ${mode[@]+"${mode[@]}"}
cp bin/package/* dist/
