# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC2034,SC2086
# A suite script for debootstrap, which tests/vm/debian drives by $WANTED and $ONLY.

# shellcheck source=/dev/null
. "$DEBOOTSTRAP_DIR/scripts/sid"

case $SUITE in
*-security)
	default_mirror "$DEF_MIRROR-security"
	# Its Release file calls this "updates/main".
	extract_release_components() {
		COMPONENTS=main
	}
	;;
esac

work_out_debs() {
	required=
	base=$(resolve_deps $WANTED "$(get_debs Priority: required)" | tr ' ' '\n' | grep -E "$ONLY")
}
