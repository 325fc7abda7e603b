#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Usage: probe.sh MODULE.SYMVERS COMPILER [FLAG...]
#
# Prints a header that defines HAVE_<NAME> for each probes/<name>.c that
# compiles. Distributions backport freely, so a version number would not do.
set -eu

symbols=$1
shift

compiles() {
	"$@" -fsyntax-only -DMODULE -DKBUILD_MODNAME='"probe"' -DKBUILD_BASENAME='"probe"' \
		-Wno-error -Werror=implicit-function-declaration -Werror=incompatible-pointer-types
}

# Flags that compile nothing would otherwise pass for a very old kernel.
echo '#include <linux/module.h>' | compiles "$@" -x c -

for probe in "$(dirname "$0")"/probes/*.c; do
	if compiles "$@" "$probe" 2>/dev/null; then
		echo "#define HAVE_$(basename "$probe" .c | tr '[:lower:]' '[:upper:]') 1"
	fi
done

# A header does not say whether modules may use a symbol.
if grep -qw int_active_memcg "$symbols"; then
	echo '#define HAVE_INT_ACTIVE_MEMCG 1'
fi
