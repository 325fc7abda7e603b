#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Runs in a guest with three nodes, and takes quorum through a partition.
set -e

on() {
	node=$1
	shift
	rdma-dca-stat cluster exec "$node" -- "$@"
}

# expect OUTCOME NODE ARGUMENT...
expect() {
	wanted=$1 node=$2
	shift 2
	outcome=$(on "$node" ./quorum "$@") || true
	echo "node $node: $* -> $outcome"
	[ "$outcome" = "$wanted" ] || { echo "FAIL: expected '$wanted'" && exit 1; }
}

for node in 1 2 3; do
	# head returns once the replica has said that it is ready.
	{ on "$node" ./quorum serve & } | head -n 1
done
expect stored 1 put 10

echo '== node 3 is cut off'
rdma-dca-stat cluster cut 3 1 >/dev/null
rdma-dca-stat cluster cut 3 2
expect stored 1 put 20
expect 'no majority' 3 put 30
expect 20 2 get

echo '== node 3 is back, and node 1 is out of its reach'
rdma-dca-stat cluster heal 3 2
expect 20 3 get
