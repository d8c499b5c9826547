version: "2"
run:
  build-tags: [e2e, n8n, soak]
  allow-parallel-runners: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - intrange
    - modernize
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [porthole]
  exclusions:
    paths: [node_modules]
