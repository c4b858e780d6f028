#!/usr/bin/env bash
# Downloads the usher of a release for this machine, and checks it against the release's checksums.
# Usage: hack/install-usher.sh RELEASE-URL VERSION FOLDER
set -euo pipefail
url=${1:?no URL} version=${2:?no version} folder=${3:?no folder}

case $(uname -s) in
Linux) system=linux format=tar.gz ;;
Darwin) system=darwin format=tar.gz ;;
*) system=windows format=zip ;;
esac
case $(uname -m) in
x86_64 | amd64) architecture=amd64 ;;
aarch64 | arm64) architecture=arm64 ;;
*) echo "there is no usher for $(uname -m)" >&2 && exit 1 ;;
esac
archive=usher_${version}_${system}_$architecture.$format

mkdir -p "$folder" && cd "$folder"
curl --fail --silent --show-error --location --retry 3 --remote-name-all "$url/$archive" "$url/checksums.txt"
if [[ $(openssl dgst -sha256 -r "$archive" | cut -d' ' -f1) != "$(awk -v name="$archive" '$2 == name {print $1}' checksums.txt)" ]]; then
	echo "$archive does not match its checksum" >&2
	exit 1
fi
if [[ $format == zip ]]; then unzip -oq "$archive" usher.exe; else tar -xzf "$archive" usher; fi
