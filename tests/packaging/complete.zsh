# Usage: zsh complete.zsh DIRECTORY TEXT. Prints what a tab after TEXT offers, in a real zsh.
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "PS1=''; LISTMAX=1000; COLUMNS=200; LINES=1000; unsetopt list_ambiguous; fpath=(${(q)1} \$fpath); autoload compinit; compinit -u -D; echo RE''ADY"
zpty -r shell text '*READY*'
zpty -w shell "$2"$'\t\C-u'"echo EN''DED"
zpty -r shell text '*ENDED*'
print -r -- $text
