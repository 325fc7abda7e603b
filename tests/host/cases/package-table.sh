#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each distribution's package manager is asked for its own names. Needs no guest.

. "$(dirname "$0")/../lib.sh"

# on OS-RELEASE COMMAND...: as on such a system, whose manager installs nothing.
on() {
	echo "$1" >os-release
	PATH=$WORK/mocks:$PATH RDMA_DCA_CACHE=$WORK/cache unshare --map-root-user --mount \
		sh -c 'mount --bind os-release /etc/os-release && exec "$@"' - "${@:2}"
}

# asks OS-RELEASE REQUEST
asks() {
	rm -f asked
	assert_status 125 on "$1" vm/packages example
	assert_match "$(tail -n 1 asked)" "^$2\$"
	assert_match "$OUTPUT" '^packages: please install .* \(for absent-1\), .*absent-2'
}

an_unknown_system_gets_a_list() {
	rm -f asked
	assert_status 125 on ID=other vm/packages example
	assert_eq "$OUTPUT" 'packages: please install one (for absent-1), two (for absent-2)'
	[[ ! -e asked ]] || fail "it ran $(<asked)"
}

every_row_is_whole() {
	assert_eq "$(awk '/^[a-z]/ && (NF != 5 || $3 == "=")' "$VM/packages.txt")" ''
}

mkdir -p tests/vm userspace mocks
ln -s tests/vm vm
cp "$VM"/{packages,common.sh} vm
printf '%s\n' 'example sh present = =' 'other,example absent-1 one = uno' 'example absent-2 two deux -' >vm/packages.txt
for manager in apt-get dnf pacman; do
	printf '#!/bin/sh\necho %s "$*" >>%s/asked\n' "$manager" "$WORK" | install /dev/stdin "mocks/$manager"
done

check Ubuntu asks $'ID=ubuntu\nID_LIKE=debian' 'apt-get install .* one two'
check Fedora asks ID=fedora 'dnf install .* deux one'
check 'a rebuild of RHEL' asks $'ID="rocky"\nID_LIKE="rhel centos fedora"' 'dnf install .* deux one'
check Arch asks ID=arch 'pacman -S .* uno'
check 'an unknown system gets a list' an_unknown_system_gets_a_list
check 'every row has its five columns' every_row_is_whole
