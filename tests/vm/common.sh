# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What the host-side scripts share: paths, exit statuses and the cache.

set -euo pipefail
shopt -s inherit_errexit

VM=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)
TOP=${VM%/tests/vm}
CACHE=${RDMA_DCA_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rdma-dca}
UNPACKED=$CACHE/unpacked
PATH=$PATH:/usr/sbin:/sbin:$UNPACKED/usr/bin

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

# require_count OPTION VALUE
require_count() {
	[[ $2 =~ ^[1-9][0-9]{0,7}$ ]] || die "$1 takes a positive whole number, not '$2'"
}

require_assignments() {
	local word

	for word; do
		[[ $word =~ ^[A-Za-z_][A-Za-z_0-9]*= ]] || die "'$word' is not of the form NAME=VALUE"
	done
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

# download PACKAGE...: into the current directory, which apt's own user may not reach.
download() {
	apt-get download -qq -o APT::Sandbox::User=root -o Acquire::Retries=3 "$@"
}

unpack_linux_source() {
	"$VM/packages" --lists
	say "unpacking Linux 6.12's source into $PWD"
	download linux-source-6.12
	dpkg-deb --fsys-tarfile ./*.deb | tar -xO ./usr/src/linux-source-6.12.tar.xz |
		tar -xJ --strip-components 1 --exclude 'drivers/gpu/*.[ch]' --exclude 'arch/*/boot/dts'
	rm ./*.deb
}

# Prints the directory of the source of the checking kernel and of checkpatch.
linux_source() {
	cached "$CACHE/linux-source-6.12" 1 unpack_linux_source
	echo "$CACHE/linux-source-6.12"
}

# module_sources PATH...: the files there that Kbuild reads, not those it writes.
module_sources() {
	find "$@" -type f \( -name '*.[ch]' -o -name '*.sh' -o -name Kbuild \) ! -name '*.mod.c'
}
