name: Test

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
        os: [ubuntu-latest, macos-latest]
        node: [20, 22, 24, 26]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}

      # Ubuntu withholds them by default. The tests of the sandbox and of a full disk would be left out.
      - name: Allow user namespaces
        if: runner.os == 'Linux'
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      # On Linux the test command installs what is missing by itself.
      - name: Install the programs that the tests drive
        if: runner.os == 'macOS'
        run: |
          brew install fish tmux postgresql@17
          programs="$RUNNER_TEMP/programs"
          mkdir "$programs"
          printf '#!/bin/sh\nexec "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome" "$@"\n' > "$programs/chromium"
          chmod +x "$programs/chromium"
          printf '%s\n' "$programs" "$(brew --prefix postgresql@17)/bin" >> "$GITHUB_PATH"

      - run: npm test
        env:
          DESKMOOT_TEST_FULL: ${{ github.event_name == 'push' && '1' || '0' }}

  release:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
        node: [20, 22, 24, 26]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}

      - name: Install the sandbox
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      # It is stricter about install scripts and Git URLs than the one that comes with Node.js.
      - name: Take the newest npm
        if: matrix.node == 26
        run: npm install --global npm@latest

      - run: npm run test:release
        env:
          # The path of a socket holds 104 bytes on macOS, and its own temporary folder takes half of them.
          TMPDIR: /tmp
