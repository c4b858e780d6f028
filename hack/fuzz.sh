#!/usr/bin/env bash
# Runs each fuzz target in turn, as go test takes only one. Usage: hack/fuzz.sh DURATION.
set -euo pipefail
cd "$(dirname "$0")/.."

git grep --untracked -Eo '^func Fuzz[A-Za-z0-9_]*' -- '*_test.go' | while IFS=: read -r file declaration; do
	target=${declaration#func }
	echo "== $target in $(dirname "$file")"
	go test -C "$(dirname "$file")" -run '^$' -fuzz "^$target\$" -fuzztime "$1" -fuzzminimizetime 2s . </dev/null
done
