# Types `gitkv LINE`, a tab and `!` into an interactive shell, for each LINE, and prints the words that result.
# usage: zsh press_tab.zsh bash|zsh LINE...

zmodload zsh/zpty
if [[ $1 == bash ]]; then
  zpty shell bash --norc -i
  zpty -w shell 'set +H; . /usr/share/bash-completion/bash_completion'
else
  zpty shell zsh -f -i
  zpty -w shell 'bindkey -e; setopt no_bang_hist; autoload compinit; compinit -u -D'
fi
zpty -w shell 'show() { shift; local IFS="|"; echo "$*" >>words; }'
: >words
for line in "${@:2}"; do
  # Control-A goes to the start of the line.
  zpty -w shell "gitkv $line"$'\t!\C-ashow '
done
zpty -w shell exit
zpty -r shell >/dev/null
cat words
