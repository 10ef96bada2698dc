# Tools that the tests need, and the machine lacks, are installed in .tools.
export PATH := $(CURDIR)/.tools/node/bin:$(CURDIR)/.tools/lint/bin:$(PATH)

# The tests and the checks share these flags, and so share what they compile.
# Two large libraries are spared the race detector, which slows them most.
RACE = GOFLAGS='$(shell go env GOFLAGS) -race -gcflags=github.com/evanw/esbuild/...=-race=false -gcflags=github.com/chromedp/cdproto/...=-race=false'

# BENCH picks benchmarks by name. TREE is a large source tree for the search
# benchmark, and PEER a command to time beside contextd. See docs/performance.md.
BENCH ?= .

.PHONY: build run test test-deps test-build check bench chaos dist

build:
	CGO_ENABLED=0 go build -o bin/ ./cmd/...

run: build
	bin/contextd ui

test-deps:
	@sh e2e/install-deps.sh

test-build:
	$(RACE) go build ./...

# The black-box tests take longest and wait most, so they start first.
test: test-deps
	$(RACE) go test -count=1 -timeout 30m -parallel 4 ./e2e ./...

# For other systems nothing is optimised, since nothing is run.
check: test-deps
	$(RACE) golangci-lint run ./...
	$(RACE) go vet ./...
	for system in darwin windows; do for tool in build vet; do \
		GOOS=$$system go $$tool -gcflags='all=-N -l -dwarf=false' ./... || exit; \
	done; done
	for project in $$(git ls-files '*tsconfig.json'); do e2e/node_modules/.bin/tsc -p $$project || exit; done

bench: test-deps
	CONTEXTD_BENCH_TREE='$(TREE)' CONTEXTD_BENCH_PEER='$(PEER)' go test ./e2e -run '^$$' -bench '$(BENCH)' -benchtime 1x -v -timeout 60m

chaos:
	CONTEXTD_CHAOS=full go test ./e2e -run '^TestChaos$$' -count=1 -v -timeout 30m
	go test ./builtin/repo/index -run NeverStale -count=1 -v -timeout 30m -changes 10000

# TARGETS, such as linux/arm64, picks among the systems.
dist:
	go run ./packaging $(TARGETS)
