#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# NFS 4.1 over RDMA carries verified I/O, direct and cached, through a failed QP at each end.
# tags: heavy stack
# kernels: 6.1 6.12 debug
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/stacks.sh
. "$TOP/tests/guest/lib/stacks.sh"

readonly NFSD=/proc/fs/nfsd PORT=20049 EXPORT=$WORK/export MOUNT=$WORK/mount

# mount_on DIRECTORY ARG...: until teardown.
mount_on() {
	mkdir -p "$1"
	mount --internal-only "${@:2}" "$1"
	defer umount "$1"
}

# It listens on RDMA alone.
start_server() {
	modprobe -a nfsd nfsv4
	use_modules rpcrdma
	mount_on "$NFSD" -t nfsd nfsd
	mount_on "$EXPORT" -t tmpfs export
	mount_on /var/lib/nfs -t tmpfs state
	mkdir /var/lib/nfs/v4recovery
	touch /var/lib/nfs/{etab,rmtab}
	exportfs -i -o rw,fsid=0,insecure,no_root_squash,no_subtree_check "$(address_of dca0):$EXPORT"
	defer exportfs -f
	start_daemon rpc.mountd --foreground --no-nfs-version 2 --no-nfs-version 3
	echo -3 >"$NFSD/versions"
	echo "rdma $PORT" >"$NFSD/portlist"
	echo 4 >"$NFSD/threads"
	defer stop_server
	echo Y >"$NFSD/v4_end_grace"
}

stop_server() {
	echo 0 >"$NFSD/threads"
}

is_over_rdma() {
	assert_match "$(</proc/mounts)" " $MOUNT nfs4 .*,proto=rdma,"
}

# Each copy is compared where the other side sees it.
copies_files() {
	head -c 3000001 /dev/urandom >"$WORK/original"
	cp "$WORK/original" "$MOUNT/written"
	cmp "$WORK/original" "$EXPORT/written"
	cp "$WORK/original" "$EXPORT/read"
	cmp "$WORK/original" "$MOUNT/read"
}

# A reply this long needs a reply chunk.
lists_a_directory() {
	mkdir "$EXPORT/many"
	touch "$EXPORT"/many/a-name-of-some-length-{1..300}
	assert_eq "$(ls "$MOUNT/many")" "$(ls "$EXPORT/many")" "the listing"
}

use_unpacked_programs
topology_local
start_server
address=$(address_of dca0)
mount_on "$MOUNT" -t nfs4 -o "vers=4.1,proto=rdma,port=$PORT,addr=$address,clientaddr=$address" "$address:/"
check "the mount has proto=rdma" is_over_rdma
check "a file each way" carries 6000000 copies_files
check "a long directory" carries 10000 lists_a_directory
check "fio, through two reconnects" survives 'break_client break_server' fio_until_stopped "$MOUNT/fio"
