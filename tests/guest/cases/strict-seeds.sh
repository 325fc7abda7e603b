#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The gallery on 20 seeds. Its log ends with how often each bug fails on rxe, and by default.
# tags: slow
# timeout: 1200

. "$(dirname "$0")/../lib.sh"
. "$TOP/tests/guest/lib/gallery.sh"

# failures DEVICE: of 10 runs.
failures() {
	for _ in {1..10}; do
		gallery-O2 "$1" "$(gid_index "$1")" bug || true
	done | awk '{ failed[$1] += $2 == "fails" } END { for (name in failed) print name, failed[name] }' | sort
}

twins_work_on() {
	assert_status 0 gallery-O2 "$1" "$(gid_index "$1")" twin
}

topology_local dca0 rxe0
for seed in {1..20}; do
	check "seed $seed names every bug" names_every_bug "gallery-O$((seed % 2 * 2))" "$seed"
	check "seed $seed passes every twin" passes_every_twin "gallery-O$((seed % 2 * 2))" "$seed"
	check "seed $seed names those of other styles" names_each_line gallery-styles "$seed"
	check "seed $seed passes their twins" passes_every_twin gallery-styles "$seed"
done
check 'the twins work on rxe' twins_work_on rxe0
join <(failures rxe0) <(failures dca0)
