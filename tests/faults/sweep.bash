# Runs a short workload against a fault at each point in turn, and checks that every acknowledged write survives.
#
# By default a test tries a sample of its points, evenly spaced from an offset that FAULT_SEED gives. FAULT_STRIDE=1
# tries them all, and FAULT_POINTS, a list of points as a failure names them, just those.

# seed_store: the records that the workload starts from.
seed_store() {
  fresh init
  fresh txn <<<'{"put": [{"key": "count", "value": "100"}, {"key": "doomed", "value": "x"}, {"key": "log", "value": "0"},
    {"key": "name1", "value": "x"}, {"key": "over", "value": "old"}, {"key": "put", "value": "old"}]}'
}

# step NAME PROMISE COMMAND...: if the command succeeds, notes in the ledger that the write is `kept` on this machine,
# or `sent` to the repository. A fault may make it fail, and then it may or may not have happened.
step() { if "${@:3}"; then echo "$2 $1" >>control/ledger; fi; }

# all_sent: what was kept or closed is now in the repository.
all_sent() {
  local sent
  sent=$(sed 's/^[a-z]*/sent/' control/ledger)
  echo "$sent" >>control/ledger
}

overwrite() { printf %s "$2" | dd of="$1" conv=fsync status=none; }
append() { printf %s "$2" | dd of="$1" oflag=append conv="notrunc${3:+,$3}" status=none; }
rename() { mv "$1" "$2" && sync "${2%/*}"; }
delete() { rm "$1" && sync "${1%/*}"; }

workload() {
  : >control/ledger
  # There is only one fault, so a second try must work. The options keep the background quiet.
  mount_on m max_age=1h,prefetch=0 || mount_on m max_age=1h,prefetch=0
  local daemon
  daemon=$(daemon_of m)
  step overwrite kept overwrite m/over new
  step append-1 kept append m/log 1 fsync
  step rename kept rename m/name1 m/name2
  step delete kept delete m/doomed
  if on m -s m sync; then all_sent; fi
  step incr-1 sent on m -s m incr count 1
  step append-2 closed append m/log 2
  if on m unmount m; then all_sent; else fusermount3 -uz m || true; fi
  eventually has_ended "$daemon"

  step no-wait kept on m put --no-wait queued new
  step incr-10 sent on m incr count 10
  step put sent on m put put new
}

# allowed LEDGER PROMISES: a pattern for `contents`. A step must have happened if the ledger has one of the promises
# for it, and no step may have happened twice or in part.
allowed() {
  local ledger promises=$2
  ledger=$(<"$1")
  either() { if [[ $ledger$'\n' =~ ($promises)\ $1$'\n' ]]; then printf %s "$3"; else printf '(%s|%s)' "$2" "$3"; fi; }
  printf '^count=1' && either incr-10 0 1 && either incr-1 0 1
  printf ' ' && either delete 'doomed=x ' ''
  printf 'log=0' && either append-1 '' 1 && either append-2 '' 2
  printf ' name' && either rename 1 2
  printf '=x over=' && either overwrite old new
  printf ' put=' && either put old new
  printf ' ' && either no-wait '' 'queued=new '
  printf '$'
}

matches() { [[ $1 =~ $2 ]] || { printf 'a write was lost or repeated\nexpected: %s\n  actual: %s\n' "$2" "$1" >&2 && false; }; }

# survives CUT: restores a directory in control/cuts, recovers from it, and checks all that its ledger promises.
survives() {
  restore "$1/disk"
  repo_is_sound
  matches "$(contents)" "$(allowed "$1/ledger" sent)"
  is "$(on m sync --json | jq -c '[.queue.length, .conflicts, .last_error]')" '[0,[],null]'
  matches "$(contents)" "$(allowed "$1/ledger" 'sent|kept')"
  branches_match_log
  # The store takes writes again, and nothing is left to block later ones.
  on m put after x
  is "$(find "$REPO" -name '*.lock')" ""
  repo_is_sound
}

# nothing_failed: the workload ran to its end, and each step was acknowledged.
nothing_failed() { is "$(allowed control/ledger 'sent|kept')" '^count=111 log=012 name2=x over=new put=new queued=new $'; }

# attempt COMMAND...: sets $status and $output like `run`, under which a function would carry on after a failure.
attempt() {
  (
    trap - DEBUG ERR
    "$@"
  ) >"$HOME/attempt.log" 2>&1 &
  status=0
  wait $! || status=$?
  output=$(<"$HOME/attempt.log")
  (trap - DEBUG && stop_everything)
}

# sweep SAMPLE_SIZE FUNCTION POINT...: calls the function with each chosen point, and reports all that fail.
sweep() {
  local check=$2 points=("${@:3}") chosen=() failed=() at point
  local stride=${FAULT_STRIDE:-$(((${#points[@]} + $1 - 1) / $1))}
  for ((at = ${FAULT_SEED:-0} % stride; at < ${#points[@]}; at += stride)); do chosen+=("${points[at]}"); done
  [[ -z ${FAULT_POINTS:-} ]] || read -ra chosen <<<"$FAULT_POINTS"
  for point in "${chosen[@]}"; do
    attempt "$check" "$point"
    if ((status != 0)); then
      failed+=("$point")
      printf 'at %s:\n%s\n' "$point" "$output"
    fi
  done
  echo "# tried ${#chosen[@]} of ${#points[@]} points" >&3
  ((${#chosen[@]} > 0))
  is "${failed[*]}" ""
}
