# Runs one case: bash harness.bash CASE_FILE EMPTY_DIRECTORY ROWS_FILE
#
# A case is a script that takes samples, and then reports rows. It starts in an empty directory, which is its home, and
# has the functions below and those of tests/support/common.bash. Any command that fails ends it.
set -Eeuo pipefail
shopt -s inherit_errexit
BATS_TEST_TMPDIR=$2 ROWS=$3 SAMPLES=$2/.samples

bats_require_minimum_version() { :; }
# shellcheck source=tests/support/common.bash
source "$(dirname "$0")/../support/common.bash"

# Sizes and repeats.

# scaled N [LEAST]: N, less what --shrink takes.
scaled() { echo $(($1 / SHRINK > ${2:-1} ? $1 / SHRINK : ${2:-1})); }
# rounds [MOST]: the numbers of the rounds. Measure gitkv and its peers within each, so that both meet the same noise.
rounds() { seq $((${1:-ROUNDS} < ROUNDS ? ${1:-ROUNDS} : ROUNDS)); }
# grouped N: with commas.
grouped() { sed -E ':more; s/([0-9])([0-9]{3})\b/\1,\2/; t more' <<<"$1"; }
# calculate EXPRESSION
calculate() { awk "BEGIN { printf \"%.9g\n\", ($1) }"; }

# Samples. A series is named by a word.

# sample SERIES NUMBER
sample() { echo "${2:?no number for $1}" >>"$SAMPLES/$1"; }
# timed SERIES COMMAND...: samples the seconds that it takes, and drops its output.
timed() {
  local start=$EPOCHREALTIME
  "${@:2}" >/dev/null
  sample "$1" "$(calculate "$EPOCHREALTIME - $start")"
}
median() {
  sort -g "$SAMPLES/$1" | awk '{ at[NR] = $1 } END { printf "%.9g\n", (at[int((NR + 1) / 2)] + at[int(NR / 2) + 1]) / 2 }'
}
# peak_memory PROCESS_ID: in bytes.
peak_memory() { awk '$1 == "VmHWM:" { printf "%.0f\n", $2 * 1024 }' "/proc/$1/status"; }
# bytes_moved: to and from the host of serve_http, since host/requests was last emptied.
bytes_moved() { awk '{ bytes += $2 + $3 } END { printf "%.0f\n", bytes }' "$HOME/host/requests"; }

# Rows, from the medians of series. The units s and B are shown with a fitting prefix. More is better if the unit ends
# in /s, and less otherwise.

# versus WORK UNIT SERIES PEER PEER_SERIES [GOAL]: the goal is how many times better than the peer gitkv should be.
versus() { add_row "$1" "$2" "$3" "$4" "$5" "${6:-}"; }
# figure WORK UNIT SERIES [GOAL]: the goal is the worst that will do, in that unit.
figure() { add_row "$1" "$2" "$3" '' '' "${4:-}"; }

add_row() {
  local ours theirs=''
  ours=$(median "$3")
  [[ -z $5 ]] || theirs=$(median "$5")
  printf '%s\t%s\t%s\t%s\t%s\t%s\n' "$1" "$2" "$ours" "$4" "$theirs" "$6" >>"$ROWS"
}

# Stores.

# new_store NAME [INIT_OPTION...]: makes NAME.git, and has $STORE and $REPO name it.
new_store() {
  REPO=$HOME/$1.git STORE=$HOME/$1.git
  fresh init "${@:2}" >/dev/null
}
# unmount MACHINE: returns once its daemon has ended.
unmount() {
  local daemon
  daemon=$(daemon_of "$1")
  on "$1" unmount "$HOME/$1" --timeout 10m
  eventually has_ended "$daemon"
}
# new_git NAME: makes a work tree NAME, whose origin is NAME.git. Neither stops to collect garbage.
new_git() {
  git config --global gc.auto 0
  git config --global receive.autogc false
  git init -q --bare -b main "$1.git"
  git init -q -b main "$1"
  git -C "$1" remote add origin "$HOME/$1.git"
}

finish() {
  trap - ERR
  common_teardown
  findmnt -rn -o TARGET | { grep -F "$HOME/" || true; } | xargs -r -n 1 fusermount3 -uz
}
common_setup
trap finish EXIT
trap 'echo "${BASH_SOURCE[0]}:$LINENO: this failed: $BASH_COMMAND" >&2' ERR
mkdir "$SAMPLES"
# shellcheck source=/dev/null
source "$1"
