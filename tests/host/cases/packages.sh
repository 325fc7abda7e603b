#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# "make install" and "make deb": what they install works outside the checkout,
# and removal leaves nothing.
# timeout: 1800
# tags: slow

. "$(dirname "$0")/../lib.sh"

# in_guest SCRIPT KERNEL
in_guest() {
	"$VM/guest" --kernel "$2" --timeout 600 --env PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin -- \
		bash "$TOP/tests/host/in-guest/installed.sh" "$1"
}

# runs_a_guest COMMAND: from a directory of the user's own, with the command's real status.
runs_a_guest() (
	local command

	command=$(realpath -s "$1")
	cd "$(mktemp -dp .)"
	assert_status 7 "$command" --kernel 6.1 -- sh -c 'rdma-dca-stat load --no-memory --qps 2 --messages 10 >report && exit 7'
	assert_match "$(<report)" ^Verified
)

staged_install_honours_prefix() {
	local kernel release

	kernel=$("$VM/kernel" 6.1)
	release=$(<"$kernel/release")
	git clone --quiet "file://$TOP" clone
	make -sC clone install DESTDIR="$WORK/staged" PREFIX=/opt/dca KDIR="$kernel/build"
	assert_eq "$(find staged -type f ! -path 'staged/opt/dca/*')" "staged/lib/modules/$release/updates/rdma_dca.ko"
	assert_match "$(find staged -type f)" '/opt/dca/share/man/man./rdma-dca-stat'
	assert_match "$(staged/opt/dca/bin/rdma-dca-stat --version)" "$version"
	in_guest staged_tree 6.1
	runs_a_guest staged/opt/dca/bin/rdma-dca-run
	runs_a_guest clone/tests/vm/run

	make -sC clone uninstall DESTDIR="$WORK/staged" PREFIX=/opt/dca
	assert_eq "$(find staged ! -type d)" '' 'what uninstall left'
}

# packages_install_and_purge KERNEL
# Compiling under emulation would take many minutes. So DKMS compiles the packaged
# source here, in a private tree, and the guest's DKMS starts from that tree.
packages_install_and_purge() {
	local kernel

	kernel=$("$VM/kernel" "$1")
	mkdir -p "$1/dkms"
	cd "$1"
	make -sC "$TOP" deb
	cp "$TOP"/build/deb/*.deb .
	dpkg-deb -x rdma-dca-dkms_*.deb unpacked
	MAKEFLAGS=CONFIG_DEBUG_INFO_BTF_MODULES= dkms build "rdma-dca/$version" \
		--dkmstree "$PWD/dkms" --sourcetree "$PWD/unpacked/usr/src" --installtree "$PWD/dkms" \
		-k "$(<"$kernel/release")" --kernelsourcedir "$(realpath "$kernel/build")" ||
		fail "$(cat dkms/rdma-dca/*/build/make.log)"
	ln -s "$kernel/build" headers
	in_guest packages "$1"
	dpkg-deb -x rdma-dca-tools_*.deb unpacked
	[[ $1 != 6.1 ]] || runs_a_guest unpacked/usr/bin/rdma-dca-run
}

"$VM/packages" deb package-test
version=$(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' "$TOP/dkms.conf")
check 'make install from a git URL honours PREFIX and DESTDIR, runs, and is undone' staged_install_honours_prefix
for kernel in 6.1 6.12; do
	check "the packages install, run, and leave nothing on $kernel" packages_install_and_purge "$kernel"
done
