# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What the host-side scripts share: paths, exit statuses and the cache.

set -euo pipefail
shopt -s inherit_errexit

VM=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)
TOP=${VM%/tests/vm}
CACHE=${RDMA_DCA_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rdma-dca}
PATH=$PATH:/usr/sbin:/sbin

readonly EXIT_KERNEL=123 EXIT_TIMEOUT=124 EXIT_HARNESS=125

say() {
	echo "${0##*/}: $*" >&2
}

die() {
	say "$@"
	exit "$EXIT_HARNESS"
}

# Prints the calling script's opening comment.
usage() {
	sed -n '3,/^$/s/^# \?//p' "$0"
}

as_root() {
	if ((EUID == 0)); then
		"$@"
	else
		command -v sudo >/dev/null || die "'$1' needs root, and there is no sudo"
		sudo "$@"
	fi
}

# cached DIR RECIPE CMD...: runs CMD in an empty DIR, unless DIR was completed
# from the same RECIPE before. Safe against interruption and parallel callers.
cached() {
	local dir=$1 recipe
	recipe=$(cksum <<<"$2")
	shift 2

	mkdir -p "${dir%/*}"
	(
		flock 9
		[[ $(cat "$dir/.complete" 2>/dev/null) != "$recipe" ]] || exit 0
		rm -rf "$dir"
		mkdir "$dir"
		cd "$dir"
		"$@" >&2 9>&-
		echo "$recipe" >.complete
	) 9>"$dir.lock"
}
