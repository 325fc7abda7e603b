#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Usage: installed.sh staged_tree|packages
#
# Installs from the current directory, and uses the result with the checkout hidden.

. "$(dirname "$0")/../../guest/lib.sh"

modules=/lib/modules/$(uname -r)

# depmod reads every module, which is slow here, so keep only those that we need.
prune_modules() {
	local keep=$WORK/modules

	mkdir "$keep"
	modprobe --show-depends -a dummy rdma_ucm |
		sed -n "s|^insmod $modules/\([^ ]*\).*|\1|p" | sort -u |
		(cd "$modules" && xargs cp --parents -t "$keep" modules.{order,builtin*})
	mount --bind "$keep" "$modules"
	depmod
}

runs_by_alias() {
	ip link add dummy9 type dummy
	configure_netdev dummy9 9 1
	mount -t tmpfs hidden "$TOP"
	! is_loaded rdma_dca || fail "the module was loaded beforehand"
	rdma link add dca0 type dca netdev dummy9
	wait_for_devices dca0
	rdma-dca-stat load -d dca0 --no-memory --qps 4 --messages 100
	assert_num "$(counter dca0 rx_pkts)" -gt 0 'packets received'
	umount "$TOP"
	teardown
}

staged_tree() {
	cp -r staged/opt/dca /opt
	cp -r "staged$modules/updates" "$modules"
	depmod
	PATH=/opt/dca/bin:$PATH runs_by_alias
}

packages() {
	local path

	cp -r dkms/rdma-dca /var/lib/dkms
	ln -sfn "/usr/src/$(basename unpacked/usr/src/rdma-dca-*)" /var/lib/dkms/rdma-dca/*/source
	ln -sfn "$(realpath headers)" "$modules/build"

	dpkg --force-unsafe-io --no-triggers --install ./*.deb
	assert_match "$(dkms status rdma-dca)" ': installed'
	runs_by_alias

	dpkg --force-unsafe-io --no-triggers --purge rdma-dca-dkms rdma-dca-tools
	assert_fails 'not found' modprobe rdma_dca
	for path in {/usr/bin,/usr/src,/usr/share/{doc,man/man[18],bash-completion/completions},/var/lib/dkms}/rdma?dca*; do
		[[ ! -e $path && ! -L $path ]] || fail "$path is left"
	done
	assert_eq "$(find "$modules/" -name 'rdma_dca*')" '' 'what is left'
}

prune_modules
"$1"
