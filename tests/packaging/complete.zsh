# Usage: zsh complete.zsh DIRECTORY TEXT. Prints the completions of TEXT, in a real zsh.
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "stty cols 200 rows 1000; LISTMAX=1000; fpath=(${(q)1} \$fpath); autoload compinit; compinit -u -d ./zcompdump; PS1=RE''ADY"
zpty -r shell text '*READY*'$'\e\\[\\?2004h'
zpty -w shell "$2"$'\C-d\C-u'"echo EN''DED"
zpty -r shell text '*ENDED*'
print -r -- $text | sed -E $'s/\e\\[[0-9;?]*[a-zA-Z]|\r/ /g'
