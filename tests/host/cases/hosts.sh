#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A clone boots its guests from other hosts, and the tool builds with their compilers and fmt.
# timeout: 3600
# tags: slow
# shellcheck disable=SC2016

. "$(dirname "$0")/../lib.sh"

readonly JOB='rdma-dca-stat run --fail-on leak -- rdma-dca-stat load --no-memory --qps 4 --messages 100'

# new_host SUITE GROUP...: a copy of that root, with a clone in it.
new_host() {
	cp -a "$("$VM/root" --suite "$@")" host
	cp --remove-destination /etc/{hosts,resolv.conf} host/etc
	git clone --quiet "file://$TOP" host/clone
}

on_host() {
	"$VM/in-root" "$WORK/host" env -u RDMA_DCA_CACHE -u XDG_CACHE_HOME HOME=/root PWD=/root "$@"
}

# builds_with COMPILER
builds_with() {
	assert_status 0 on_host sh -ec "cmake -S /clone/userspace -B /$1/cmake -G Ninja -DDCA_WERROR=ON -DCMAKE_CXX_COMPILER=$1
		cmake --build /$1/cmake --target rdma-dca-stat; /$1/bin/rdma-dca-stat --version"
}

debian_13() {
	trap 'rm -rf host' EXIT
	new_host trixie build guest debian examples clang
	assert_status 0 on_host make -sC /clone run CMD="$JOB"
	assert_match "$OUTPUT" ^Verified
	builds_with clang++
}

# Debian's testing has the newest compilers. Without apt and dpkg it stands for any other system.
no_apt() {
	trap 'rm -rf host' EXIT
	new_host testing build guest debian examples clang
	rm -r host/usr/bin/{apt*,dpkg*} host/etc/{apt,os-release} host/var/lib/{apt,dpkg}
	echo ID=other >host/etc/os-release

	mv host/usr/bin/ninja .
	assert_fails '^packages: please install ninja-build \(for ninja\)$' on_host make -sC /clone run CMD=true
	mv ninja host/usr/bin
	assert_status 0 on_host make -sC /clone run CMD="$JOB"
	assert_match "$OUTPUT" ^Verified
	builds_with g++
	builds_with clang++
}

check 'Debian 13' debian_13
check 'a host with no apt, and the newest compilers' no_apt
