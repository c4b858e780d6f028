version: "2"

run:
  timeout: 20m
  build-tags: [image]
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        pure-engine:
          files: ["**/internal/mutate/**", "**/internal/validate/**"]
          deny:
            - pkg: net/http
              desc: the engine also runs on files
            - pkg: k8s.io/client-go
              desc: the engine reads only through its lookup interface
            - pkg: github.com/spf13/cobra
              desc: the engine also runs in the webhook
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [ingress-usher.io/usher]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
