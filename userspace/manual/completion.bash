# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Bash completion for rdma-dca-stat. The build fills in the commands and the table.

# Offers a list of words, or for @KIND the values of that kind.
_rdma_dca_stat_offer() {
	local words=$1 current=$2 path

	case $words in
	@FILE | @DIR)
		compopt -o filenames 2>/dev/null
		[[ $words == @DIR ]] && words='directory' || words='file'
		mapfile -t COMPREPLY < <(compgen -A "$words" -- "$current")
		return
		;;
	@DEVICE | @PID)
		[[ $words == @PID ]] && path='/proc/[0-9]*' || path='/sys/class/infiniband/*'
		words=$(compgen -G "$path" | sed 's|.*/||')
		;;
	@COMMAND) words=$commands ;;
	@*) return ;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

_rdma_dca_stat() {
	local commands='@NAMES@'
	local -A table=(
		# @TABLE@
	)
	local current=${COMP_WORDS[COMP_CWORD]} command='' value='' word

	COMPREPLY=()
	[[ $current != = ]] || current=''
	# "value" is what the next word has to be, if the last one was an option that takes one.
	for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		if [[ $word == -- ]]; then
			mapfile -t COMPREPLY < <(compgen -c -- "$current")
			return
		elif [[ -n $value ]]; then
			[[ $word == = ]] || value=''
		elif [[ $word == -* ]]; then
			value=${table["$command $word"]-${table["any $word"]-}}
		elif [[ -z $command && " $commands " == *" $word "* ]]; then
			command=$word
		fi
	done

	if [[ -n $value ]]; then
		_rdma_dca_stat_offer "$value" "$current"
	elif [[ $current == -* ]]; then
		_rdma_dca_stat_offer "${command:+${table[$command]}} ${table[any]} --help" "$current"
	elif [[ -z $command ]]; then
		_rdma_dca_stat_offer "$commands" "$current"
	else
		_rdma_dca_stat_offer "${table["$command @"]-}" "$current"
	fi
}

complete -F _rdma_dca_stat rdma-dca-stat
