# Runs the examples on a page of the manual, in order and in one shell.
#
#   ```sh       must succeed
#   ```console  each command after "$ " must print the lines that follow it, in which … stands for any text. It must
#               succeed too, unless it prints something
#   ```js       joined into one module, in which `EXPRESSION; // → VALUE` is an assertion

ROOT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")

# What stands in for a name in the examples, such as that of a host.
declare -gA STAND_INS=()

# run_examples PAGE [TEXT...]: leaves out the blocks that hold one of the texts. Each text must be in one.
run_examples() {
  local block text blocks
  blocks=$(mktemp -d -p "$BATS_TEST_TMPDIR")
  awk -v to="$blocks" '/^```(sh|console|js)$/ { file = sprintf("%s/%04d.%s", to, NR, substr($0, 4)); next }
    /^```/ { file = "" } file { print >file }' "$ROOT/$1"
  for text in "${@:2}"; do
    grep -lF -- "$text" "$blocks"/* | xargs rm -- || { echo "no example in $1 has: $text" >&2 && return 1; }
  done
  for block in "$blocks"/*; do
    echo "$1, at line ${block##*/}"
    localize "$block"
    "run_${block##*.}" "$block"
  done
  [[ ! -e $blocks.js ]] || js <"$blocks.js"
}

# localize FILE: puts in the stand-ins, and fails if a host elsewhere is left.
localize() {
  local text name
  text=$(<"$1")
  for name in "${!STAND_INS[@]}"; do text=${text//"$name"/"${STAND_INS[$name]}"}; done
  echo "$text" >"$1"
  if grep -P '://(?!(\S+@)?127\.0\.0\.1[:/])|\bgit@' "$1"; then echo "that host has no stand-in" >&2 && return 1; fi
  [[ $text != *gh:* || -n ${GITKV_GITHUB_URL:-} ]]
}

# perform CODE: what it leaves running is ended with the test.
perform() {
  eval "$1" 3>&- </dev/null
  jobs -p >>"$BATS_TEST_TMPDIR/started"
  disown -a
}

run_sh() { perform "$(<"$1")"; }

run_js() { sed -E 's|^(.*); +// → (.*)|is(\1, \2);|' "$1" >>"${1%/*}.js"; }

run_console() {
  local lines line command='' shown=''
  mapfile -t lines <"$1"
  for line in "${lines[@]}" '$ '; do
    if [[ $line == '$ '* ]]; then
      [[ -z $command ]] || prints "$command" "${shown%$'\n'}"
      command=${line#$ } shown=''
    else
      shown+=$line$'\n'
    fi
  done
}

# prints COMMAND SHOWN
prints() {
  local status=0 printed=$BATS_TEST_TMPDIR/printed pattern
  echo "\$ $1"
  eval "$1" >"$printed" 2>&1 3>&- </dev/null || status=$?
  # shellcheck disable=SC2001
  pattern=$(sed 's/[^[:alnum:]…]/\\&/g; s/…/*/g' <<<"$2")
  # shellcheck disable=SC2053
  [[ $(<"$printed") == $pattern ]] || is "$(<"$printed")" "$2" || return
  [[ -n $2 ]] || is "exit code $status" 'exit code 0'
}
