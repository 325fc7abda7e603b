#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# One round of the stress run.
# timeout: 240
# kernels: 6.12 debug newest
# tags: core

exec "$(dirname "$0")/../stress.sh" 8 1
