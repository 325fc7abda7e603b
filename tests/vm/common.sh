# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What the host-side scripts share: paths, the architecture, exit statuses and the cache.

set -euo pipefail
shopt -s inherit_errexit

VM=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)
TOP=${VM%/tests/vm}
CACHE=${RDMA_DCA_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rdma-dca}
UNPACKED=$CACHE/unpacked
PATH=$PATH:/usr/sbin:/sbin:$UNPACKED/usr/bin

readonly EXIT_KERNEL=123 EXIT_TIMEOUT=124 EXIT_HARNESS=125
# What tests/vm/up adds.
readonly DEVICE=dca0 NETDEV=dummy-dca0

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
		echo "$recipe" >"$dir/.complete"
	) 9>"$dir.lock"
}

# system_field NAME: of os-release(5).
system_field() {
	sed -n "s/^$1=//p" /etc/os-release | tr -d '"'
}

# architecture NAME: in the kernel's words.
architecture() {
	case $1 in
	amd64 | x86) echo x86_64 ;;
	aarch64) echo arm64 ;;
	*) echo "$1" ;;
	esac
}

is_cross() {
	[[ $ARCH != "$HOST_ARCH" ]]
}

# missing_options CONFIG-FILE OPTION...: those that the kernel has neither built in nor as modules.
missing_options() {
	printf 'CONFIG_%s\n' "${@:2}" | grep -vxFf <(sed -n 's/=[ym]$//p' "$1") | paste -sd ' ' || true
}

module_options() {
	sed -n 's/^needs := //p' "$TOP/Kbuild"
}

# debian_mirror SUITE: prints nothing where debootstrap's own will do.
debian_mirror() {
	if [[ -n ${DEBIAN_MIRROR-} ]]; then
		[[ $1 == *-security ]] && echo "${DEBIAN_MIRROR%/}-security" || echo "$DEBIAN_MIRROR"
	elif command -v apt-get >/dev/null; then
		# shellcheck disable=SC2016
		apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Codename: $1" | sed -n '1{/^http/p}'
	fi
}

unpack_linux_source() {
	say "unpacking Linux 6.12's source into $PWD"
	"$VM/debian" --only '^linux-source' bookworm-security "$HOST_ARCH" linux-source-6.12
	mv usr package
	tar -xJf package/src/linux-source-6.12.tar.xz --strip-components 1 \
		--exclude 'drivers/gpu/*.[ch]' --exclude 'arch/*/boot/dts'
	rm -r package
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

HOST_ARCH=$(architecture "$HOSTTYPE")
ARCH=$(architecture "${ARCH:-$HOST_ARCH}")

# An installed copy has no source of the tool, and builds the module in the cache.
BUILD=$TOP/build
[[ -d $TOP/userspace ]] ||
	BUILD=$CACHE/builds/$(cd "$TOP" && module_sources Kbuild kmod | sort | xargs cat | cksum | tr ' ' -)
BIN=$BUILD/bin
! is_cross || BIN=$BUILD/$ARCH/bin
