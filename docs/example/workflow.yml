# SPDX-License-Identifier: GPL-2.0
# For .github/workflows/, in a project that has rdma-dca as a submodule.
name: faults

on: [push, pull_request]

jobs:
  faults:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - run: ./ci.sh rdma-dca
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: reports
          path: reports
