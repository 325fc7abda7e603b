#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# RoCE between two machines, over virtio-net.
# timeout: 600
# tags: heavy

. "$(dirname "$0")/../lib.sh"

"$VM/build-module" --tests 6.12
assert_status 0 "$VM/pair" --memory 1024 -- bash "$TOP/tests/host/in-guest/two-guests.sh"
assert_eq "$(grep -c '^100 iters in' <<<"$OUTPUT")" 2 'the number of guests that finished'
