#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Other people's programs pass in strict mode, with no finding but those that known-misuses.txt explains.
# kernels: 6.12 newest
# tags: heavy
# timeout: 600

. "$(dirname "$0")/../lib.sh"

topology_local
ADDRESS=$(address_of dca0) GID=$(gid_index dca0)
readonly ADDRESS GID
readonly STRICT=(rdma-dca-stat run --timeout 100 --strict --seed "${SEED:-1}" --fail-on misuse
	--suppress "$TOP/tests/guest/known-misuses.txt" --)

# both PORT COMMAND...: the client also gets the server's address.
both() {
	local server

	"${STRICT[@]}" "${@:2}" >"$WORK/server.log" 2>&1 &
	server=$!
	wait_until 60 is_listening dca0 "$1"
	# shellcheck disable=SC2086
	assert_status 0 "${STRICT[@]}" ${client:-${*:2}} "$ADDRESS"
	wait "$server" || fail "$(<"$WORK/server.log")"
}

# two PORT SERVER CLIENT: command lines.
two() {
	# shellcheck disable=SC2086
	client=$3 both "$1" $2
}

ucx() {
	export UCX_TLS=$1 UCX_NET_DEVICES=dca0:1
	two 13337 ucx_perftest "ucx_perftest -t $2 -n 100 -w 2 -s 20000"
}

collectives() {
	assert_status 0 env UCX_TLS=rc_verbs,ud_verbs,self UCX_NET_DEVICES=dca0:1 HWLOC_PLUGINS_PATH="$WORK" \
		"${STRICT[@]}" mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none -n 3 \
		--mca plm isolated --mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any \
		--mca btl self --mca osc ucx --mca coll basic,libnbc,self,tuned --mca mpi_yield_when_idle 1 \
		"$BIN/mpi-collectives"
	assert_eq "$(grep -c '^rank [0-2] of 3: verified$' <<<"$OUTPUT")" 3 "ranks that finished"
}

rdma_cores_suite() {
	cp -r /usr/share/doc/rdma-core/tests "$WORK/tests"
	rm "$WORK"/tests/test_{mlx5,efa}*
	gunzip "$WORK"/tests/*.gz
	assert_status 0 "${STRICT[@]}" /usr/bin/python3 "$TOP/tests/guest/pyverbs/run.py" "$WORK/tests" \
		"$WORK/results" --dev dca0 --gid "$GID"
	assert_match "$(<"$WORK/results")" $'rc_traffic\tpass'
	assert_eq "$(awk -F '\t' '$2 == "fail"' "$WORK/results")" '' 'what failed'
}

for program in ibv_{rc,uc,ud,srq}_pingpong 'ibv_rc_pingpong -e -N'; do
	# shellcheck disable=SC2086
	check "$program" both 18515 $program -d dca0 -g "$GID" -n 200
done
for program in ib_{send,write,read,atomic}_{bw,lat} 'ib_send_bw -e' 'ib_send_bw -c UD' 'ib_write_bw -R -q 2'; do
	# shellcheck disable=SC2086
	check "$program" both 18515 $program -d dca0 -x "$GID" -F -n 300
done
check rping two 7174 'rping -s -V -C 20' 'rping -c -V -C 20 -a'
check 'rdma_server and rdma_client' two 7471 rdma_server 'rdma_client -s'
check ucmatose two 7471 'ucmatose -c 4' 'ucmatose -c 4 -s'
check rsocket two 7471 'rstream -T v -C 50 -S 5000' 'rstream -T v -C 50 -S 5000 -s'
check 'libfabric, connected' both 47592 fi_pingpong -p verbs -e msg -d dca0 -c -I 50 -S 20000
check 'libfabric, reliable datagrams' both 47592 fi_pingpong -p 'verbs;ofi_rxm' -e rdm -d dca0 -c -I 50 -S 20000
check 'UCX, UD' ucx ud_verbs tag_lat
check 'UCX, RC' ucx rc_verbs,ud_verbs tag_bw
check 'Open MPI' collectives
check "rdma-core's suite" rdma_cores_suite
check 'our own load' assert_status 0 "${STRICT[@]}" rdma-dca-stat load --no-memory --qps 8 --messages 200 \
	--op send,write,read,fetch-add
