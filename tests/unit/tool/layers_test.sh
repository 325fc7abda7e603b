#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each folder of userspace/ includes only itself and those before it.
set -euo pipefail

cd "$(dirname "$0")/../../../userspace"
readonly ORDER=(util cli model sources views cluster doctor top workload commands manual)

# preload/ is a library of its own, in C.
diff <(printf '%s/\n' "${ORDER[@]}" preload | sort) <(printf '%s\n' */ | sort)
allowed='diag|base' # the module's dump_format.h and caps.h
for folder in "${ORDER[@]}"; do
	allowed+="|$folder"
	includes=$(grep -rn '^#include ".*\.h"' "$folder")
	if grep -vE "#include \"($allowed)/" <<<"$includes"; then
		echo "$folder/ may include only $allowed" && exit 1
	fi
done
