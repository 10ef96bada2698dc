name: test
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - if: runner.os == 'Linux'
        # Ubuntu otherwise denies Chromium the namespaces of its sandbox.
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0 && .ci/run
      - if: runner.os == 'macOS'
        run: make test
      - if: runner.os == 'Windows'
        # Most black-box tests script their servers with sh, and signal them.
        run: |
          (cd e2e && npm ci --ignore-scripts)
          go test -race $(go list ./... | grep -v /e2e)
          go test -race ./e2e -run 'Revision|Payloads|Replies|Paged|ServerView|Disabled|Fifty|RepoTools'
