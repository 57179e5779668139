name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    # .ci/run installs packages of Debian 12, on which this image is built.
    container:
      image: node:20-bookworm
      # The tests of the server wait for orphaned processes to be gone, so something must reap them.
      options: --init
    steps:
      - uses: actions/checkout@v5
        with:
          # The last check installs from this clone, which must be whole.
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Run every check
        run: |
          git config --global --add safe.directory '*'
          .ci/run
