#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The filters and options of "rdma-dca-stat capture", and what Wireshark makes of its files.
# kernels: 6.12
# tags: heavy
# shellcheck disable=SC2016 # the dollars are awk's
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/capture.sh
. "$TOP/tests/guest/lib/capture.sh"
# shellcheck source=tests/guest/lib/load.sh
. "$TOP/tests/guest/lib/load.sh"
# shellcheck source=tests/guest/lib/tshark.sh
. "$TOP/tests/guest/lib/tshark.sh"
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

readonly LOAD=(rdma-dca-stat load --quiet --no-memory --qps 2)

wireshark_decodes_local_traffic() {
	local before size

	before=$(sent dca0 dca1)
	start_capture all
	verbs_workload dca0 dca0 4 "$EVERY_OPCODE_SUITES"
	verbs_workload dca0 dca1 6 "$EVERY_OPCODE_SUITES"
	for size in 64 9000; do
		client_server 7174 dca0 rping -s -C 1 -S "$size" -- \
			dca0 rping -c -C 1 -S "$size" -a "$(address_of dca0)"
	done
	stop_capture all
	assert_eq "$(packets all)" $(($(sent dca0 dca1) - before)) packets

	dissect "$WORK/all.pcapng" -o udp.check_checksum:TRUE
	assert_eq "$(wc -l <"$WORK/fields")" "$(packets all)" 'what tshark read'
	nothing_was_wrong
	every_opcode_was_seen
}

# rping READs a text and WRITEs it back.
payload_is_the_programs() {
	local text

	text=$(awk 'BEGIN { printf "rdma-ping-0: "; for (i = 0; i < 8986; i++) printf "%c", 65 + i % 58 }')
	assert_eq "$(list-packets --payloads <"$WORK/all.pcapng" | grep -aoF "$text" | wc -l)" 2 copies
}

selects_a_device() {
	start_capture one -d dca1
	start_capture both -d dca0,dca1
	start_capture received -d dca1 --direction in
	verbs_workload dca0 dca1 4 'RcAtomics.Fetch*'
	"${LOAD[@]}" -d dca0 --messages 1 >/dev/null
	stop_capture one both received
	assert_eq "$(values one '$1, $2, $6')" 'dca1 in 20,dca1 out 18'
	assert_eq "$(values both '$1, $2, $6')" 'dca0 out 10,dca0 out 17,dca0 out 20,dca1 out 18'
	assert_eq "$(packets both '$6 >= 18')" "$(packets one)" 'packets between the two'
	assert_eq "$(values received '$6')" 20
}

selects_a_process_or_a_qp() {
	local writer reader qpns

	"${LOAD[@]}" -d dca0 --op write --rate 50 --duration 100 >/dev/null &
	writer=$!
	"${LOAD[@]}" -d dca0 --op read --rate 50 --duration 100 >/dev/null &
	reader=$!
	wait_until 30 has_qps "$writer"
	wait_until 30 has_qps "$reader"
	mapfile -t qpns < <(qps_of "$writer")

	rdma-dca-stat capture -w "$WORK/process.pcapng" -p "$reader" -c 20
	rdma-dca-stat capture -w "$WORK/qp.pcapng" --qp "${qpns[0]}" -c 20
	rdma-dca-stat capture -w "$WORK/neither.pcapng" --qp "${qpns[0]}" -p "$reader" --duration 500ms
	kill "$writer" "$reader"
	wait "$writer" "$reader"

	list_capture process
	assert_eq "$(packets process) $(values process '$6')" '20 12,16'
	list_capture qp
	assert_eq "$(values qp '$2, $7')" "in ${qpns[0]},out ${qpns[1]}"
	list_capture neither
	assert_eq "$(packets neither)" 0 packets
}

qps_of() {
	awk -v pid="$1" '$3 == pid { print $1 }' "$DEBUGFS/dca0/dca/qp"
}

has_qps() {
	(($(qps_of "$1" | wc -l) == 2))
}

follows_a_command() {
	rdma-dca-stat capture -w - -s 128 -- "${LOAD[@]}" -d dca0 --messages 3 >"$WORK/pipe.pcapng"
	list_capture pipe
	assert_eq "$(packets pipe) $(values pipe '$6, $9, $10')" '12 10 1098 128,17 62 62'

	assert_status 7 rdma-dca-stat capture -w "$WORK/status.pcapng" --json -- sh -c 'exit 7'
	assert_json "$(grep '^{' <<<"$OUTPUT")" '. == {packets: 0, missed: 0}'
	list_capture status
	assert_status 127 rdma-dca-stat capture -w "$WORK/status.pcapng" -- no-such-program
}

ends_with_its_reader() {
	"${LOAD[@]}" -d dca0 --rate 200 --duration 100 >/dev/null &
	assert_eq "$(rdma-dca-stat capture -w - | head -c 10000 | wc -c)" 10000 bytes
	kill $!
	wait $!
}

takes_in_a_later_device() {
	start_capture later
	topology_veth rxe0 far
	run_pair rxe0 far 4 ibv_rc_pingpong --iters 5
	stop_capture later
	assert_eq "$(values later '$1, $2')" 'far in,far out'
	assert_eq "$(packets later '$2 == "in"')" "$(counter far rx_pkts)" 'packets from rxe'
}

belongs_to_sudos_caller() {
	SUDO_UID=1234 SUDO_GID=1234 rdma-dca-stat capture -w "$WORK/sudo.pcapng" --duration 0
	assert_eq "$(stat -c '%u %a' "$WORK/sudo.pcapng")" '1234 600'
}

keeps_what_fits_on_the_disk() {
	mkdir "$WORK/small"
	mount -t tmpfs -o size=256k none "$WORK/small"
	defer umount "$WORK/small"
	assert_fails 'No space left' rdma-dca-stat capture -w "$WORK/small/cut.pcapng" -- \
		rdma-dca-stat load -q -d dca0 --no-memory --qps 2 --messages 500
	assert_num "$(stat -c %s "$WORK/small/cut.pcapng")" -gt 200000 'bytes saved'
}

refuses_bad_requests() {
	assert_fails 'no dca device named rxe0' rdma-dca-stat capture -w "$WORK/bad" -d dca0,rxe0
	assert_fails 'no process 4000000' rdma-dca-stat capture -w "$WORK/bad" -p 4000000
	assert_fails 'cannot create' rdma-dca-stat capture -w "$WORK/no/such"
	assert_fails 'Protocol error' tee "${DEBUGFS}_test/capture" <<<start
	[[ ! -e $WORK/bad ]] || fail 'a refused capture left a file'
}

topology_local dca0 dca1
check "tshark decodes every kind of local packet" wireshark_decodes_local_traffic
check "the payload is the program's" payload_is_the_programs
check "--device and --direction" selects_a_device
check "--pid, --qp, --count and --duration" selects_a_process_or_a_qp
check "a command, a pipe and a snap length" follows_a_command
check "a closed pipe ends it" ends_with_its_reader
check "a device that comes later, with rxe as its peer" takes_in_a_later_device
check "the file is private to sudo's caller" belongs_to_sudos_caller
check "a full disk keeps what was saved" keeps_what_fits_on_the_disk
check "bad requests" refuses_bad_requests
