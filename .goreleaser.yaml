version: 2
project_name: usher

before:
  hooks:
    - hack/package.sh {{ .Env.RELEASE_VERSION }} {{ .Env.IMAGE_REPOSITORY }} bin/package

builds:
  - main: ./cmd/usher
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    mod_timestamp: "{{ .CommitTimestamp }}"
    ldflags:
      - -s -w
      - -X ingress-usher.io/usher/internal/version.version={{ .Version }}
      - -X ingress-usher.io/usher/internal/version.commit={{ slice .FullCommit 0 12 }}

# hack/install-usher.sh relies on these names.
archives:
  - name_template: usher_{{ .Version }}_{{ .Os }}_{{ .Arch }}
    files: [LICENSE, README.md]
    format_overrides:
      - goos: windows
        formats: [zip]

sboms:
  - artifacts: archive

checksum:
  name_template: checksums.txt
  extra_files:
    - glob: bin/package/*

snapshot:
  version_template: "{{ .Env.RELEASE_VERSION }}"

release:
  prerelease: auto
  extra_files:
    - glob: bin/package/*
