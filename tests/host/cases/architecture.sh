#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The docs name the code as it is, and the check of the module's layers can fail.
# shellcheck disable=SC2016 # the backquotes are Markdown's

. "$(dirname "$0")/../lib.sh"

lock_table_is_whole() {
	local table locks lock

	table=$(sed -n '/^## Locks/,/^## /p' "$TOP/docs/architecture.md" | cut -d '|' -f 2)
	mapfile -t locks < <(grep -rhoP 'DEFINE_(MUTEX|SPINLOCK|XARRAY\w*)\(\K\w+' "$TOP/kmod")
	for lock in "${locks[@]}"; do
		assert_match "$table" "\`$lock\`"
	done
	assert_eq "$(grep -oP '`\w+(->|\.)\w*lock`' <<<"$table" | sort -u | wc -l)" \
		"$(grep -rP '^\t(spinlock_t|struct mutex) \w+;' "$TOP/kmod" | wc -l)" "the number of locks in structures"
}

walk_through_names_real_functions() {
	local steps step

	mapfile -t steps < <(grep -oP '^\| `\K\S+\.c` \| `\w+' "$TOP/docs/send.md" | tr -d '`|')
	assert_num "${#steps[@]}" -gt 15 steps
	for step in "${steps[@]}"; do
		assert_match "$(<"$TOP/kmod/${step%% *}")" "^[a-z_].*[ *]${step##* }\("
	done
}

docs_name_real_files() {
	local paths path

	mapfile -t paths < <(grep -ohP '`\K(kmod|tests|docs|userspace)/[\w/.-]+(?=`)' "$TOP"/{*.md,docs/*.md})
	for path in "${paths[@]}"; do
		[[ -e $TOP/$path ]] || fail "the docs name $path, which does not exist"
	done
}

# layers_of LOW-SOURCE: checks a module of two folders, whose lower one holds that.
layers_of() {
	mkdir -p kmod/{base,top}
	echo 'layers := base top' >Kbuild
	echo 'void dca_observe_it(void);' | tee kmod/base/{observe,intercept}.h >/dev/null
	echo 'void high(void);' >kmod/top/top.h
	echo 'void high(void) {} void dca_observe_it(void) {}' >kmod/top/unit.c
	printf '%b\n' "$1" >kmod/base/unit.c
	for file in kmod/*/*.c; do
		cc -Ikmod -c "$file" -o "${file%.c}.o"
	done
	"$TOP/tests/layers" . .
}

layer_check_finds_breaches() {
	assert_status 0 layers_of '#include "base/observe.h"\nvoid low(void) { dca_observe_it(); }'
	assert_fails 'base/unit.c: includes top/top.h' layers_of '#include "top/top.h"'
	assert_fails 'base/unit.c: includes ../top/top.h' layers_of '#include "../top/top.h"'
	assert_fails 'base/unit.c: uses high of top/unit.c' layers_of 'void high(void); void low(void) { high(); }'
}

check "the tables of locks name every lock" lock_table_is_whole
check "the walk through a SEND names real functions" walk_through_names_real_functions
check "the docs name real files" docs_name_real_files
check "the layer check finds an upward include and an upward call" layer_check_finds_breaches
