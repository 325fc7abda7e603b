#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# One round of the stress run.
# timeout: 400
# kernels: 6.12 debug newest
# tags: heavy core

exec "$(dirname "$0")/../stress.sh" 8 "${SEED:-1}"
