# Each target installs what it needs and this machine lacks. ARGS goes to the program that the target runs.

# The race detector needs a C compiler. It is set through GOFLAGS, so that tests, the programs that they
# build and the linter all share one compilation of the dependencies. Vetting is left to the linter.
RACE ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)
CHECKED = GOFLAGS="$(shell go env GOFLAGS) $(RACE)"

# scripts/need-node puts a newer Node.js here if the system's is too old for ESLint, Vite or the benchmark's peers.
export PATH := $(CURDIR)/.cache/node/bin:$(PATH)
NEWER_NODE = scripts/need-node 20.19

# tagged lists the packages that have a test under a build tag.
tagged = $(sort $(dir $(shell grep -rlE '^//go:build .*$(1)' --include='*_test.go' --exclude-dir=node_modules --exclude-dir=.cache .)))

.PHONY: help build browser demo serve test e2e n8n soak fresh lint bench dist third-party library models

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "make %-12s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/porthole
	go build -o bin/porthole ./cmd/porthole

# It comes before a build, so that sudo asks for its password while somebody is still watching.
browser:
	@scripts/need browser fonts

demo: browser build ## Watch a real browser buy something from a bundled shop; needs no key
	@bin/porthole demo $(ARGS)

serve: browser build ## Start the service
	@bin/porthole serve $(ARGS)

test: ## Run the tests
	@scripts/need browser full-browser fonts ffmpeg node curl python
	@scripts/npm-packages .
	$(CHECKED) go test -vet=off -timeout 30m $(ARGS) ./...

e2e: ## Run the tests that use other people's programs
	@scripts/need browser full-browser fonts ffmpeg node nginx dokuwiki curl python
	@$(NEWER_NODE)
	@scripts/npm-packages . $(dir $(wildcard e2e/package-lock.json e2e/*/package-lock.json))
	$(CHECKED) go test -vet=off -timeout 30m -tags e2e $(ARGS) $(call tagged,e2e)

n8n: ## Run the example workflow in a real n8n, which is a large download
	@scripts/need browser fonts python
	bin=$$(scripts/n8n) && PATH="$$bin:$$PATH" go test -tags n8n -count 1 $(ARGS) ./examples

soak: browser ## Run the long tests
	go test -tags soak -timeout 3h $(call tagged,soak) $(ARGS)

fresh: browser ## Check 1,000 views of a page that changes late, with every core busy
	@$(NEWER_NODE)
	@scripts/npm-packages e2e/apps
	go test -tags e2e -timeout 1h -v ./e2e -run Fresh -chains 1000 -loaded

lint: ## Check the Go and the JavaScript
	@$(NEWER_NODE)
	@scripts/npm-packages .
	$(CHECKED) scripts/golangci-lint run ./...
	node_modules/.bin/eslint .
	node_modules/.bin/tsc

bench: build ## Measure Porthole beside its peers; ARGS=--help lists the options
	@scripts/need browser fonts node dokuwiki
	@$(NEWER_NODE)
	@scripts/npm-packages bench/peers e2e/apps
	go run ./bench $(ARGS)

dist: ## Build the release archives
	@scripts/dist

third-party: ## Refresh the libraries that browser-audit runs in pages
	@scripts/third-party

library: ## Refresh the dashboard's copy of lit-html
	@scripts/dashboard-library

models: ## Refresh the dashboard's model names from models.dev; ARGS names a local api.json instead
	@scripts/need node
	node scripts/model-names.js $(or $(ARGS),https://models.dev/api.json)
