name: usher check
description: Check Kubernetes manifests as the Ingress Usher webhook would, and annotate the pull request.
branding:
  icon: check-circle
  color: blue
inputs:
  args:
    description: The flags and paths for "usher check", separated by white space. Empty only puts usher on PATH.
    default: .
runs:
  using: composite
  steps:
    - id: download
      name: Download the release that the action's tag names
      shell: bash
      env:
        REPOSITORY: ${{ github.action_repository }}
        REF: ${{ github.action_ref }}
      run: |
        echo "$RUNNER_TEMP/usher" >>"$GITHUB_PATH"
        if [[ $REF =~ ^v[0-9]+[.][0-9]+[.][0-9]+ ]]; then
          "$GITHUB_ACTION_PATH/hack/install-usher.sh" "$GITHUB_SERVER_URL/$REPOSITORY/releases/download/$REF" "${REF#v}" "$RUNNER_TEMP/usher"
          echo done=true >>"$GITHUB_OUTPUT"
        fi
    - if: steps.download.outputs.done != 'true'
      uses: actions/setup-go@v5
      with:
        go-version: "1.26"
        cache: false
    - if: steps.download.outputs.done != 'true'
      name: Build the action's commit
      shell: bash
      run: CGO_ENABLED=0 go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/usher/" ./cmd/usher
    - if: inputs.args != ''
      name: Check
      shell: bash
      env:
        ARGS: ${{ inputs.args }}
      run: |
        read -ra args <<<"${ARGS//$'\n'/ }"
        usher check --output github "${args[@]}"
