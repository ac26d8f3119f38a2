# shellcheck shell=bash
# Completes kwork's commands, options and their words. All of them come from the program itself.

_kwork_commands() {
	"$1" --help | sed -nE '/^Commands:/,/^$/s/^  ([a-z]+) .*/\1/p'
}

_kwork_options() {
	ARGP_HELP_FMT=rmargin=10000,opt-doc-col=60 "$1" ${2:+"$2"} --help 2>/dev/null | grep -E '^ {2,6}-' | sed -E 's/^ +//; s/  .*//' |
		grep -oE -- '(^|, )--?[[:alnum:]][-_a-z]*' | sed 's/^, //'
}

# An option that is given an unknown word names those that it knows.
_kwork_choices() {
	"$1" "${2:-top}" "$3" '?' --help 2>&1 | sed -n 's/.*choose from //p' | tr -d ,
}

_kwork() {
	local word=$2 option=$3 command='' words='' lead='' at
	COMPREPLY=()
	for ((at = 1; at < COMP_CWORD; at++)); do
		case ${COMP_WORDS[at]} in
		--)
			((at + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
			return
			;;
		-k | --kwork) ((++at)) ;;
		help) ;;
		[a-z]*) command=${command:-${COMP_WORDS[at]}} ;;
		esac
	done
	[ "$option" != = ] || option=${COMP_WORDS[COMP_CWORD - 2]}
	[ "$word" != = ] || word=''
	case $option in
	-k | --kwork | --by | -s | --sort | --fields | --format | --unwind)
		lead=${word%"${word##*,}"}
		words=$(_kwork_choices "$1" "$command" "$option")
		;;
	*)
		if [[ $word == -* ]]; then
			words=$(_kwork_options "$1" "$command")
		elif [ -z "$command" ]; then
			words=$(_kwork_commands "$1")
		fi
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -P "$lead" -W "$words" -- "${word#"$lead"}")
}

complete -o default -F _kwork kwork
