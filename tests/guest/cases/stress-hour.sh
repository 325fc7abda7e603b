#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# An hour of the stress run. The checking kernel gets five times the time limit.
# timeout: 900
# kernels: debug
# tags: slow

exec "$(dirname "$0")/../stress.sh" 3600 "${SEED:-1}"
