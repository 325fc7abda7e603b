# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What "make install" and "make deb" share.

# shellcheck source=tests/vm/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../tests/vm/common.sh"

cd "$TOP" || exit
umask 022
! is_cross || die "only this machine's own architecture can be installed or packaged, not $ARCH"
VERSION=$(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)

# copy_tree DIR: replaces it with the files that standard input names.
copy_tree() {
	rm -rf "$1"
	mkdir -p "$1"
	tar -cT - --mode go-w,a+rX | tar -xC "$1" --no-same-owner
}

# install_tool ROOT PREFIX: prints the paths that it installed.
install_tool() {
	DESTDIR=$1 cmake --install build/cmake --prefix "$2" --strip >/dev/null
	grep . build/cmake/install_manifest.txt
	# After "sudo make install" it would be root's, and stop the user's next "make deb".
	rm build/cmake/install_manifest.txt

	# rdma-dca-run builds the module for its guests.
	copy_tree "$1$2/lib/rdma-dca" < <(module_sources Kbuild kmod && find tests/vm -type f)
	ln -sf ../lib/rdma-dca/tests/vm/run "$1$2/bin/rdma-dca-run"
	printf '%s\n' "$2"/{lib/rdma-dca,bin/rdma-dca-run}
}

# install_source ROOT PREFIX: what DKMS builds from. Prints its directory.
install_source() {
	local directory=$2/src/rdma-dca-$VERSION

	copy_tree "$1$directory" < <(echo dkms.conf && module_sources Kbuild kmod)
	echo "$directory"
}
