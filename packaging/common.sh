# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What "make install" and "make deb" share.

# shellcheck source=tests/vm/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../tests/vm/common.sh"

cd "$TOP" || exit
umask 022
VERSION=$(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)

# install_tool ROOT PREFIX: prints the paths that it installed.
install_tool() {
	DESTDIR=$1 cmake --install build/cmake --prefix "$2" --strip >/dev/null
	grep . build/cmake/install_manifest.txt
	# After "sudo make install" it would be root's, and stop the user's next "make deb".
	rm build/cmake/install_manifest.txt
}

# install_source ROOT PREFIX: what DKMS builds from. Prints its directory.
install_source() {
	local directory=$2/src/rdma-dca-$VERSION

	rm -rf "$1$directory"
	mkdir -p "$1$directory"
	{ echo dkms.conf && module_sources Kbuild kmod; } |
		tar -cT - --mode go-w,a+rX | tar -xC "$1$directory" --no-same-owner
	echo "$directory"
}
