name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
          init-shell: none
      - run: PATH=$RUNNER_TEMP/bin:$PATH .ci/run

  action:
    strategy:
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: An approved server passes
        uses: ./
        with:
          static: testdata/formats/baseline-v1.json
          diff: testdata/formats/baseline-v1.json
      - name: A poisoned server fails
        id: poisoned
        uses: ./
        continue-on-error: true
        with:
          static: testdata/examples/poisoned.json
      - name: And leaves its SARIF
        shell: bash
        env:
          CODE: ${{ steps.poisoned.outputs.exit-code }}
        run: test "$CODE" = 2 && test -s mcpvet.sarif
