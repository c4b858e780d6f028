name: release
on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]
permissions:
  contents: write
  packages: write
jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
          cache: false
      - uses: mamba-org/setup-micromamba@v2
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Name the release after the tag and the repository
        run: |
          echo "VERSION=${GITHUB_REF_NAME#v}" >>"$GITHUB_ENV"
          echo "IMAGE_REPOSITORY=ghcr.io/${GITHUB_REPOSITORY,,}" >>"$GITHUB_ENV"
      # The image goes first, so that no chart names one that is missing.
      - name: Publish the image
        run: >-
          docker buildx build --push --platform linux/amd64,linux/arm64
          --build-arg "VERSION=$VERSION" --build-arg "COMMIT=${GITHUB_SHA:0:12}"
          --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          --tag "$IMAGE_REPOSITORY:$VERSION" .
      - name: Publish the archives, the chart and install.yaml
        run: make release PUBLISH=1
        env:
          GITHUB_TOKEN: ${{ github.token }}
