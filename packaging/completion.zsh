#compdef kwork
# Completes kwork's commands, options and their words. All of them come from the program itself.

local program=$words[1] command line flag flags action
local -a commands specs

commands=(${(f)"$($program --help | sed -nE '/^Commands:/,/^$/s/^  ([a-z]+) +/\1:/p')"})
command=${${(M)words[2,CURRENT-1]:#(${(j:|:)~commands%%:*})}[1]}
if [[ -z $command && $PREFIX != -* && $words[CURRENT-1] != (-k|--kwork) ]]; then
	_describe command commands
	return
fi
if (( $words[(i)--] < CURRENT )); then
	(( CURRENT -= $words[(i)--] ))
	shift $words[(i)--] words
	_normal
	return
fi

# An option that is given an unknown word names those that it knows.
_kwork_choices() {
	_sequence compadd - $($program ${command:-top} $1 '?' --help 2>&1 | sed -n 's/.*choose from //p' | tr -d ,)
}

for line in ${(f)"$(ARGP_HELP_FMT=rmargin=10000,opt-doc-col=60 $program $command --help | grep -E '^ {2,6}-')"}; do
	line=${line## #}
	flags=${line%%  *}
	for flag in ${${(s:, :)flags}%%[=\[ ]*}; do
		case $flag in
		-k | --kwork | --by | -s | --sort | --fields | --format | --unwind) action="{_kwork_choices $flag}" ;;
		*) action=_files ;;
		esac
		flag+="[${${${line#$flags}## #}//(#m)[\[\]\\]/\\$MATCH}]"
		[[ $flags == *[A-Z][A-Z]* && $flags != *\[* || $flags == *=N ]] && flag+=":value:$action"
		specs+=("*$flag")
	done
done
_arguments $specs '*:file:_files'
