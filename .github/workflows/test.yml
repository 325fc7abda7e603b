# SPDX-License-Identifier: GPL-2.0
name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    container:
      image: debian:12
      options: --init --device /dev/kvm
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
      - run: make test-all
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: logs
          path: build/logs

  action:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: ./
        with:
          run: rdma-dca-stat load -d "$DCA_DEVICE" --no-memory --qps 4 --messages 1000
          fail-on: leak,qp-error
          artifact: evidence-${{ matrix.runner }}
