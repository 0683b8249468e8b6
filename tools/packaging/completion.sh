# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Completes from the tool's own help. For anything else, bash offers files.

_wsx()
{
	local word=${COMP_WORDS[COMP_CWORD]} words='' tool=${1/#\~/$HOME}

	if ((COMP_CWORD == 1)); then
		words=$("$tool" --help 2>/dev/null | sed -n 's/^  \([a-z]\+\) .*/\1/p')
	elif [[ $word == -* && " ${COMP_WORDS[*]:0:COMP_CWORD} " != *' -- '* ]]; then
		words=$("$tool" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oe '--[a-z][a-z0-9-]*')
	fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _wsx wsx
