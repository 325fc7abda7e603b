# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Sourced by every script that runs in a guest. The script stops at its first
# failing command, and whatever it set up is taken down when it exits.
#
#   TOP     the checkout            BIN      built programs, also on PATH
#   WORK    an empty directory      MODULES  this kernel's build of our modules
#   PARAMS  the module's parameters DEBUGFS  the module's debugfs directory

if [[ -z ${GUEST_KERNEL-} ]]; then
	echo "${0##*/} loads kernel modules, so it runs only in a guest: see tests/vm/guest" >&2
	exit 2
fi

set -Eeuo pipefail
shopt -s inherit_errexit

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BIN=$GUEST_BIN
MODULES=$GUEST_MODULES
PARAMS=/sys/module/rdma_dca/parameters
DEBUGFS=/sys/kernel/debug/rdma_dca
WORK=$(mktemp -d /run/work.XXXX)
chmod 1777 "$WORK"

# shellcheck source=tests/guest/lib/assert.sh
. "$TOP/tests/guest/lib/assert.sh"
# shellcheck source=tests/guest/lib/network.sh
. "$TOP/tests/guest/lib/network.sh"

is_loaded() {
	[[ -d /sys/module/$1 ]]
}

# load_module [PARAMETER=VALUE...]
load_module() {
	local depends

	if is_loaded rdma_dca; then
		(($# == 0)) || fail "rdma_dca is already loaded, so it cannot take $*"
		return
	fi
	[[ -e $MODULES/rdma_dca.ko ]] || fail "no module: run 'make module KERNEL=$GUEST_KERNEL'"
	IFS=, read -ra depends < <(modinfo -F depends "$MODULES/rdma_dca.ko")
	modprobe -a ib_uverbs rdma_ucm "${depends[@]}"
	insmod "$MODULES/rdma_dca.ko" "$@"
}

unload_module() {
	rmmod rdma_dca
}

load_rxe() {
	is_loaded rdma_rxe && return
	# Older kernels' rxe asks the crypto API for CRC-32 without depending on it.
	modprobe -q crc32_generic || true
	modprobe -a rdma_ucm rdma_rxe
}

# load_test_module NAME [PARAMETER=VALUE...]: one of tests/guest/modules.
load_test_module() {
	insmod "$MODULES/tests/guest/modules/$1.ko" "${@:2}"
}

# set_param NAME VALUE
set_param() {
	echo "$2" >"$PARAMS/$1"
}

# counter DEVICE NAME: a port counter.
counter() {
	cat "/sys/class/infiniband/$1/ports/1/hw_counters/$2"
}

# as_nobody COMMAND...: runs it without privileges.
as_nobody() {
	setpriv --reuid nobody --regid nogroup --clear-groups "$@"
}

# defer COMMAND...: runs it at teardown, the latest first.
defer() {
	echo "${*@Q}" >>"$WORK/.deferred"
}

# Succeeds once the script has no process left but this shell and its ancestors.
kill_children() {
	local pid=$BASHPID ancestors=' ' stat pids survivors=0

	while ((pid > 1)); do
		ancestors+="$pid "
		read -r stat <"/proc/$pid/stat"
		read -r _ pid _ <<<"${stat##*) }"
	done
	mapfile -t pids </sys/fs/cgroup/case/cgroup.procs
	for pid in "${pids[@]}"; do
		[[ $ancestors != *" $pid "* ]] || continue
		kill -KILL "$pid" 2>/dev/null && survivors=1
	done
	((survivors == 0))
}

unload_our_modules() {
	local holder

	for holder in /sys/module/rdma_dca/holders/*; do
		[[ ! -e $holder ]] || rmmod "${holder##*/}" || return
	done
	! is_loaded rdma_dca || unload_module
}

# Returns the guest to its state at boot, but for stock modules other than rxe.
# A script may call it to start afresh. It fails if rdma_dca does not unload.
teardown() {
	if [[ -e $WORK/.deferred ]]; then
		eval "$(tac "$WORK/.deferred" | sed 's/$/ || true/')"
		rm "$WORK/.deferred"
	fi
	disown -a
	wait_until 30 kill_children
	remove_rdma_links
	wait_until 10 unload_our_modules
	! is_loaded rdma_rxe || rmmod rdma_rxe
	remove_netdevs
}

finish() {
	local status=$?

	trap - EXIT
	((status != 0)) || ! has_failed || status=1
	teardown
	exit "$status"
}

mkdir -p /sys/fs/cgroup/case
echo $$ >/sys/fs/cgroup/case/cgroup.procs
trap finish EXIT
trap 'note_error $?' ERR
