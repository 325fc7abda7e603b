# SPDX-License-Identifier: GPL-2.0
# For .github/workflows/, in a project that has rdma-dca as a submodule.
name: faults

on: [push, pull_request]

jobs:
  faults:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
        with:
          submodules: true
      - run: ./ci.sh rdma-dca
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: reports
          path: reports
