#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Usage: ./ci.sh RDMA-DCA-CHECKOUT
#
# The whole CI job: builds courier here, then runs faults.sh in a guest.
set -e

checkout=${1:?give the path of an rdma-dca checkout}

"$checkout/tests/vm/packages" build
cc -Wall -o courier courier.c -libverbs
mkdir -p reports
make -f "$checkout/Makefile" run CMD=./faults.sh OUT=reports/guest
