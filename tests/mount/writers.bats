# shellcheck disable=SC2317 # The functions that `start` runs look unreachable.

load ../support/common

# start COMMAND... runs it alongside the test, and finish fails unless all that were started succeed.
start() {
  background "$@"
  STARTED+=($!)
}
finish() { for process in "${STARTED[@]}"; do wait "$process"; done; }

# send FROM TO: what one machine has written is on the other when this returns.
send() { gitkv -s "$1" sync && gitkv -s "$2" sync; }

# changes_since REVISION: a busy machine may need a longer timeout to catch up.
changes_since() {
  for seconds in 0.3 2 30; do fresh watch --timeout $seconds --since "$@" >changes && break; done
  cat changes
}

# apart M_SCRIPT N_SCRIPT: both machines have k, and run their scripts offline; then m pushes, and n after it.
apart() {
  serve_http
  mount_on m
  echo original >m/k
  gitkv -s m sync
  mount_on n
  holds n/k original
  go_offline
  (cd m/.keys && eval "$1")
  (cd n/.keys && eval "$2")
  crash n
  go_online
  gitkv -s m sync
  mount_on n
  send n m
}

both_hold() { holds "m/$1" "$2" && holds "n/$1" "$2" && is "$(fresh get "$1")" "$2"; }
no_conflicts() { for machine; do status_is "$machine" '.conflicts | length' 0 || return; done; }
loser_on() { gitkv -s "$1" conflicts --json | jq -r .path; }

# count_to_the_end MACHINES TIMES: each machine runs incr that often, all at once, and no two get the same number.
count_to_the_end() {
  count() { for _ in $(seq "$2"); do on "$1" incr counter --timeout 120 >>counted || return; done; }
  for machine in $(seq "$1"); do start count "$machine" "$2"; done
  finish
  is "$(fresh get counter)" $(($1 * $2))
  is "$(sort -n counted)" "$(seq $(($1 * $2)))"
  repo_is_sound
}

@test "two mounts and a command that share a state directory see each other's writes, even offline" {
  serve_http
  mount_on m
  on m mount "$HOME/second"
  go_offline
  echo first >m/a
  eventually holds second/a first
  echo second >second/a
  eventually holds m/a second
  is "$(on m get a)" second
  on m put b command --no-wait
  eventually holds m/b command
  eventually holds second/b command
  go_online
  gitkv unmount m
  echo last >second/c
  gitkv unmount second
  is "$(fresh get a) $(fresh get b) $(fresh get c)" "second command last"
  is "$(fresh conflicts)" ""
}

@test "mounts and commands that share a state directory write at once, and each write lands once" {
  mount_on m
  on m mount "$HOME/second"
  append() { for round in {1..30}; do echo "$1 $round" | tee -a "$1/log" >"$1/$1-$round" || return; done; }
  count() { for _ in {1..15}; do on m incr counter >>counted || return; done; }
  start append m
  start append second
  start count
  start count
  finish
  gitkv unmount second
  gitkv unmount m
  is "$(sort -n counted)" "$(seq 30)"
  is "$(fresh get log | sort)" "$(printf '%s\n' {m,second}\ {1..30} | sort)"
  is "$(fresh ls | wc -l)" 62
}

@test "a command's write shows in a mount of the same state directory by the time it returns" {
  mount_on m max_age=1h
  for round in {1..10}; do
    on m put k "$round"
    holds m/k "$round"
    echo "mount $round" >m/k
    is "$(on m get k)" "mount $round"
  done
  on m rm k
  test ! -e m/k
  no_conflicts m
}

@test "a mount sends what another mount of its state directory had queued when it was killed" {
  serve_http
  mount_on m
  on m mount "$HOME/second"
  go_offline
  echo orphan >m/k
  crash m
  go_online
  has_arrived() { is "$(fresh get k)" orphan; }
  eventually has_arrived
}

@test "machines that take turns to write a key have no conflict" {
  mount_on m
  mount_on n
  for round in 1 2 3; do
    echo "m $round" >m/k
    send m n
    echo "n $round" >n/k
    send n m
  done
  both_hold k "n 3"
  no_conflicts m n
}

@test "the later push wins, and both machines report the loser, which can be read but not changed" {
  apart 'echo from m >k' 'echo from n >k'
  both_hold k "from n"
  for machine in m n; do
    has "$(gitkv -s $machine conflicts)" "the value that lost is $(loser_on $machine)"
    holds "$(loser_on $machine)" "from m"
    holds "$machine/$(jq -r '.conflicts[].path' $machine/.status)" "from m"
    is "$(ls $machine) $(ls $machine/.keys)" "$(gitkv uuid k) k"
  done
  run ! tee "$(loser_on m)" <<<changed
  is "$(fresh get "$(fresh conflicts --json | jq -r .path)")" "from m"
}

@test "a value saved through a temp file conflicts like any other" {
  apart 'sed -i s/original/m/ k' 'echo n >k.tmp && mv k.tmp k'
  both_hold k n
  holds "$(loser_on m)" m
}

@test "two machines that create one key conflict, unless they write the same bytes" {
  apart 'echo m >new; echo same >k' 'echo n >new; echo same >k'
  both_hold new n
  both_hold k same
  status_is m '[.conflicts[].key] | join(" ")' new
  holds "$(loser_on n)" m
}

@test "a write beats a delete that was pushed before it" {
  apart 'rm k' 'echo written >k'
  both_hold k written
  for machine in m n; do has "$(gitkv -s $machine conflicts)" "a write beat a delete"; done
}

@test "a write beats a delete that is pushed after it" {
  apart 'echo written >k' 'rm k'
  both_hold k written
  for machine in m n; do has "$(gitkv -s $machine conflicts)" "a write beat a delete"; done
}

@test "a write to a key that another machine has renamed keeps both" {
  apart 'echo written >k' 'mv k moved'
  both_hold k written
  both_hold moved original
}

@test "appends made offline on two machines both land, in the order of their pushes" {
  apart 'echo m | tee -a k >>new' 'echo n | tee -a k >>new'
  both_hold k $'original\nm\nn'
  both_hold new $'m\nn'
  no_conflicts m n
}

@test "a chmod pushed before another machine's write stays" {
  apart 'chmod 600 k; setfattr -n user.colour -v blue k' 'echo written >k'
  both_hold k written
  is "$(stat -c %a m/k n/k | xargs) $(getfattr --only-values -n user.colour n/k)" "600 600 blue"
  no_conflicts m n
}

@test "a chmod pushed after another machine's write leaves its value" {
  apart 'echo written >k' 'chmod 600 k; setfattr -n user.colour -v blue k'
  both_hold k written
  is "$(stat -c %a m/k n/k | xargs) $(getfattr --only-values -n user.colour m/k)" "600 600 blue"
  no_conflicts m n
}

@test "a loser outlasts its key until conflicts --clear forgets it on every machine" {
  apart 'echo m | tee k >other' 'echo n | tee k >other'
  gitkv -s n conflicts --clear other
  rm n/k
  send n m
  status_is m '[.conflicts[].key] | join(" ")' k
  local loser
  loser=$(loser_on m)
  holds "$loser" m
  gitkv -s n conflicts --clear
  gitkv -s m sync
  no_conflicts m n
  test ! -e "$loser"
  both_hold other n
}

@test "8 machines that each incr 50 times count to 400" {
  on m init
  count_to_the_end 8 50
}

@test "4 machines that each incr 10 times over HTTP count to 40" {
  serve_http
  on m init
  count_to_the_end 4 10
}

@test "8 mounts each write 500 keys, and all 4,000 arrive" {
  write() {
    for key in "$1"-{1..500}; do echo "$key" >"$1/.keys/$key" || return; done
    gitkv unmount "$1" --timeout 120
  }
  # In a shell of its own, since bats traces every command of a test.
  export -f write
  for machine in {a..h}; do mount_on "$machine"; done
  for machine in {a..h}; do start bash -c "write $machine"; done
  finish
  diff <(fresh export | jq -j '.key + " " + .value' | sort) <(printf '%s\n' {a..h}-{1..500} | sed 's/.*/& &/' | sort)
  is_packed || is "$(in_repo for-each-ref refs/heads | grep -cE '/[-_[:alnum:]]{27}$')" 4000
  repo_is_sound
}

@test "a large value gets through while other machines push small ones without a pause" {
  serve_http
  on m init
  head -c 10000000 /dev/urandom >large
  keep_busy() { until [[ -e stop ]]; do on "$1" incr "$1" --timeout 120 >>"count-$1" || return; done; }
  for machine in a b c; do start keep_busy $machine; done
  for machine in a b c; do eventually test -s count-$machine; done
  on m put k --timeout 120 <large
  touch stop
  finish
  fresh get k | cmp large -
  for machine in a b c; do holds count-$machine "$(seq "$(fresh get $machine)")"; done
}

# bats test_tags=branches
@test "records added, changed and deleted with plain git are taken in, and entered in the log" {
  mount_on m
  echo old | tee m/changed m/deleted >m/untouched
  chmod 600 m/changed
  gitkv -s m sync
  local before
  before=$(jq .revision m/.status)
  echo new | put_by_hand '"added"'
  echo object | put_by_hand '{"id":7}'
  echo newer | put_by_hand '"changed"'
  in_repo update-ref -d "$(branch_of deleted)"
  gitkv -s m sync
  is "$(cd m/.keys && grep . -- * | xargs)" "added:new changed:newer untouched:old"
  holds 'm/.json/{"id":7}' object
  is "$(stat -c %a m/changed)" 600
  gitkv -s m sync
  is "$(changes_since "$before" | cut -d ' ' -f 2- | sort)" $'delete deleted\nput added\nput changed\nput {"id":7}'
  no_conflicts m
}

# bats test_tags=branches
@test "a change made by hand is found after mounting, without a sync" {
  on m init
  on m put k old
  echo by hand | put_by_hand '"k"'
  mount_on m
  eventually holds m/k "by hand"
}

# bats test_tags=branches
@test "a commit with a parent, as a web editor makes, is a write, and can be written over" {
  serve_http
  mount_on m
  echo old >m/k
  gitkv -s m sync
  git clone -q --branch "$(gitkv uuid k)" "$STORE" clone
  echo edited >clone/value.txt
  git -C clone commit -qam 'Update value.txt'
  git -C clone push -q
  gitkv -s m sync
  holds m/k edited
  is "$(fresh get k)" edited
  is "$(getfattr --only-values -n user.gitkv.commit m/k)" "$(in_repo rev-parse "$(branch_of k)")"
  echo appended >>m/k
  gitkv -s m sync
  is "$(in_repo show "$(branch_of k):value.txt")" $'edited\nappended'
  no_conflicts m
  repo_is_sound
}

# bats test_tags=branches
@test "a repository with records and no log mounts, and takes writes" {
  git init -q --bare -b main "$REPO"
  echo one | put_by_hand '"a"'
  echo two | put_by_hand '"dir/b"'
  mount_on m
  holds m/a one
  holds m/.keys/dir/b two
  echo three >m/c
  rm m/a
  gitkv unmount m
  is "$(fresh ls | xargs)" "c dir/b"
  run ! in_repo rev-parse -q --verify "$(branch_of a)"
  repo_is_sound
}

# bats test_tags=branches
@test "a read-only mount of a repository with no log follows it, and changes no ref" {
  git init -q --bare -b main "$REPO"
  echo one | put_by_hand '"a"'
  echo two | put_by_hand '"b"'
  mount_on m ro
  is "$(cat m/.keys/* | xargs)" "one two"
  echo changed | put_by_hand '"a"'
  in_repo update-ref -d "$(branch_of b)"
  gitkv -s m sync
  is "$(cat m/.keys/*)" changed
  gitkv unmount m
  is "$(in_repo for-each-ref --format '%(refname)')" "$(branch_of a)"
}

# bats test_tags=branches
@test "a read-only mount shows a change made by hand to a store with a log, and changes no ref" {
  on n init
  on n put k old
  echo by hand | put_by_hand '"k"'
  in_repo for-each-ref >before
  mount_on m ro
  gitkv -s m sync
  holds m/k "by hand"
  gitkv unmount m
  in_repo for-each-ref | diff before -
}

# bats test_tags=branches
@test "a write that races a change by hand wins, and the other is kept as the loser" {
  mount_on m
  echo old >m/k
  gitkv -s m sync
  exec 5>m/k
  echo mounted >&5
  echo by hand | put_by_hand '"k"'
  exec 5>&-
  eventually status_is m '.conflicts | length' 1
  is "$(in_repo show "$(branch_of k):value.txt")" mounted
  holds m/k mounted
  holds "$(loser_on m)" "by hand"
}

# bats test_tags=branches
@test "incr and a conditional put count a change by hand that no scan has found" {
  on m init
  on m put counter 1
  on m put k old
  printf 41 | put_by_hand '"counter"'
  printf 'by hand' | put_by_hand '"k"'
  is "$(on m incr counter)" 42
  run -1 on m put k new --if-value old
  is "$(fresh get k)" "by hand"
}

@test "a store that fits prefetch is kept whole in the background, and reads offline" {
  serve_http
  on n init
  mkdir values
  for key in {1..20}; do head -c 20000 /dev/urandom >"values/$key"; done
  on n import values
  mount_on m
  has_fetched() { status_is m '[.sources[].values] | add' "$1"; }
  eventually has_fetched 20
  echo later | tee values/later | on n put later
  eventually has_fetched 21
  go_offline
  diff -r values m/.keys
}

@test "a store too large for prefetch reads offline only after sync --all" {
  serve_http
  on n init
  mkdir values
  for key in {1..20}; do head -c 20000 /dev/urandom >"values/$key"; done
  on n import values
  mount_on m prefetch=100K
  gitkv -s m sync
  go_offline
  run -1 cat m/1
  has "$output" "Input/output error"
  go_online
  gitkv -s m sync --all
  go_offline
  diff -r values m/.keys
}
