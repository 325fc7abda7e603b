# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Runs tests/guest/gallery in strict mode.

# shellcheck source=tests/guest/lib/run.sh
. "$TOP/tests/guest/lib/run.sh"

# expected_findings GALLERY: "PROGRAM KIND FILE LINE" for each program that has a kind.
expected_findings() {
	local unseen=''

	# Without MMU notifiers, as on the checking kernel, a peer's use of a stale MR cannot be seen.
	grep -qw mmu_interval_notifier_insert /proc/kallsyms || unseen=cached_rkey
	"$1" | awk -v unseen="$unseen" '$2 != "none" && $1 != unseen' | sort | join - <(
		cd "$TOP/tests/guest/gallery" || exit
		awk '$2 == "named:" { for (i = 3; i < NF; i++) print $i, FILENAME, FNR + 1 }' ./*.c styles/*.c | sed 's| [^ ]*/| |' | sort
	)
}

# names_each_line GALLERY SEED: and nothing else.
names_each_line() {
	run 3 --strict --seed "$2" --fail-on misuse -- "$1" dca0 "$(gid_index dca0)" bug
	assert_eq "$(jq -r '.misuse[] | "\(.comm) \(.kind) \(.file | sub(".*/"; "")) \(.line)"' <<<"$REPORT" | sort -u)" \
		"$(expected_findings "$1")"
}

# names_every_bug GALLERY SEED: and one that cannot be named goes wrong.
names_every_bug() {
	names_each_line "$@"
	assert_eq "$(grep -cE '^(early_look|flushed_opcode|reused_send|forwarded_read|read_then_reset|armed_late) fails$' \
		<<<"$OUTPUT")" 6 'bugs that went wrong'
}

# passes_every_twin GALLERY SEED
passes_every_twin() {
	run 0 --strict --seed "$2" --fail-on misuse,qp-error -- "$1" dca0 "$(gid_index dca0)" twin
	assert_eq "$(grep -c ' works$' <<<"$OUTPUT")" "$("$1" | wc -l)" 'twins that work'
}
