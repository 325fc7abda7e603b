#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# An hour of the stress run, and a million messages if those take longer. The checking kernel
# gets five times the time limit.
# timeout: 1500
# kernels: debug
# tags: slow

exec "$(dirname "$0")/../stress.sh" 3600 "${SEED:-1}" 1000000
