#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each folder of userspace/ includes only itself and those before it.
set -euo pipefail

cd "$(dirname "$0")/../../../userspace"
readonly ORDER=(util cli model sources views doctor top workload commands manual)

diff <(printf '%s/\n' "${ORDER[@]}" | sort) <(printf '%s\n' */ | sort)
allowed=diag # the module's dump_format.h
for folder in "${ORDER[@]}"; do
	allowed+="|$folder"
	includes=$(grep -rn '^#include "' "$folder")
	if grep -vE "#include \"($allowed)/" <<<"$includes"; then
		echo "$folder/ may include only $allowed" && exit 1
	fi
done
