# Completion for bash. gitkv itself knows the candidates.

_gitkv() {
  # shellcheck disable=SC2034 # _init_completion sets them all.
  local cur prev words cword word kind candidate typed=()
  _init_completion -n =: || return
  for word in "${words[@]:0:cword}" "$cur"; do
    word=${word//[\\\"\']/}
    typed+=("${word/#\~\//$HOME/}")
  done
  COMPREPLY=()
  {
    read -r kind
    while IFS=$'\t' read -r word _; do
      candidate=$word
      # Anyone may have written a key, so it must stay a word. Within quotes, that leaves only the plain ones.
      [[ $kind != keys ]] || printf -v candidate %q "$word"
      [[ $cur == *[\"\']* && $candidate != "$word" ]] || COMPREPLY+=("${candidate#"${cur%"$2"}"}")
    done
  } < <("${typed[0]}" --complete "${typed[@]:1}" 2>/dev/null)

  case $kind in
    files) _filedir ;;
    directories) _filedir -d ;;
    *) [[ ${COMPREPLY[0]:-} != *[/=] ]] || compopt -o nospace ;;
  esac
}

complete -F _gitkv gitkv
