# shellcheck shell=bash
# Reads the tables of `kwork help moving`, and tries command lines without measuring anything.

# Without capabilities, a line that measures is parsed and checked, and then fails with status 1.
unprivileged() {
	if ((EUID)); then
		"$KWORK" "$@"
	else
		setpriv --bounding-set=-all --inh-caps=-all "$KWORK" "$@"
	fi
}

# Prints I|J|TOOL|OPTION|ANSWER for the Ith tool and the Jth option of each row. OPTION may have a value.
table_options() {
	kwork help moving | awk -F ' [|] ' '/^## Options/ { inside = 1 } !inside || $2 !~ /^`/ { next }
		{ sub(/^[|] /, "", $1); sub(/ [|]$/, "", $3); gsub(/^`|`$/, "", $2)
			tools = split($1, tool, ", "); names = split($2, name, "` `")
			for (i = 1; i <= tools; i++) for (j = 1; j <= names; j++) print i "|" j "|" tool[i] "|" name[j] "|" $3 }'
}
