#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Usage: node-shell.sh HOST WORD...
#
# Stands in for ssh, for launchers such as mpirun: a shell on that node runs the words.

host=${1:?give a node}
shift
exec rdma-dca-stat cluster exec "$host" -- sh -c "$*"
