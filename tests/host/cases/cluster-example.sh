#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The partition of docs/cluster.md under "make run NODES=3", on its program as it is and with a bug put in.
# timeout: 600
# tags: heavy
# shellcheck disable=SC2016

. "$(dirname "$0")/../lib.sh"

# build DIRECTORY SED-SCRIPT
build() {
	mkdir "$1"
	sed "$2" "$TOP/docs/example/quorum.c" | cc -Wall -Werror -o "$1/quorum" -x c - -lrdmacm -libverbs
	cp "$TOP/docs/example/partition.sh" "$1"
}

# One guest serves for both.
run_both() {
	make -sC "$TOP" run NODES=3 CMD='echo "$DCA_NODES" >nodes
		(cd sound && ./partition.sh; echo "status $?") >sound.log
		rdma-dca-stat cluster down && rdma-dca-stat cluster up 3
		(cd split && ./partition.sh; echo "status $?") >split.log'
	assert_eq "$(<nodes)" '198.51.100.1 198.51.100.2 198.51.100.3'
}

bad_input_is_refused() {
	assert_fails "not 'three'" make -sC "$TOP" run CMD=true NODES=three
	assert_fails 'only root can enter a node' "$VM/run" --nodes 2 --user nobody -- true
}

build sound ''
build split 's|majority = total / 2 + 1|majority = total / 2|'
check 'make run starts with a cluster' run_both
cat sound.log split.log
check 'the example passes' assert_eq "$(tail -n 2 sound.log)" $'node 3: get -> 20\nstatus 0'
check 'the example finds a split brain' assert_eq "$(tail -n 3 split.log)" \
	$'node 3: put 30 -> stored\nFAIL: expected \'no majority\'\nstatus 1'
check 'bad input is refused' bad_input_is_refused
