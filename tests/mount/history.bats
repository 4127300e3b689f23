load ../support/common

revision() { gitkv -s m sync && jq .revision m/.status; }

# reachable TEXT, stored TEXT: whether an object that a ref reaches has it, and whether any object does.
reachable() { in_repo rev-list --objects --all | cut -c 1-40 | in_repo cat-file --batch | grep -aF -- "$1" >/dev/null; }
stored() { in_repo cat-file --batch-all-objects --batch | grep -aF -- "$1" >/dev/null; }

@test ".at shows the whole store as it was, deleted keys included, on a new machine too" {
  mount_on m
  mkdir -p m/.keys/dir/empty
  echo one >m/k
  echo gone >m/.keys/dir/gone
  echo number >m/.json/7
  ln -s k m/link
  local old
  old=r$(revision)
  cp -a m/.keys before
  echo two >m/k
  rm -r m/.keys/dir
  echo new >m/new
  gitkv -s m sync
  mount_on n
  diff -r --no-dereference before "n/.at/$old/.keys"
  is "$(diff -rq --no-dereference "n/.at/$old/.keys" n/.keys | wc -l)" 3
  is "$(find "n/.at/$old" -mindepth 1 | wc -l)" 4
  holds "n/.at/$old/$(gitkv uuid k)" one
  holds "n/.at/$old/dir/gone" gone
  holds "n/.at/$old/.json/7.0" number
  test ! -e "n/.at/$old/new"
  is "$(fresh get dir/gone --at "$old")" gone
  run -1 fresh get new --at "$old"
}

@test "a time gives the latest version published by then, however it is written, and cp restores it" {
  shifted '@2026-03-01 10:00:00' on m init
  shifted '@2026-03-01 12:00:00' on m put k noon
  shifted '@2026-03-02 12:00:00' on m put k next
  shifted -2h on m put k recent
  on m rm k
  mount_on m
  local time
  for time in 2026-03-01T12:30:00Z '2026-03-01 12:30' 2026-03-01T14:30:00.5+02:00 2026-03-02 1772368200; do
    holds "m/.at/$time/k" noon
    is "$(on n get k --at "$time")" noon
  done
  is "$(TZ=EST5 on n get k --at 2026-03-02T07:30)" next
  is "$(on n get k --at -3h) $(on n get k --at "$(on n log k --json | jq -r 'select(.revision == 2).time')")" "next noon"
  run -1 on n get k --at 2026-03-01T11:00:00Z
  run -1 on n get k --at 2020-01-01
  run -2 on n get k --at yesterday
  run -2 on n get k --at 12
  run -3 on n get k --at 2199-01-01
  has "$output" "in the future"
  run -3 on n get k --at r99
  cp m/.at/-1h/k m/k
  holds m/k recent
}

@test "an answer about this very second doesn't change" {
  on m init
  on m put k first
  local time
  time=$(date +%s)
  is "$(on m get k --at "$time")" first
  on m put k second
  is "$(fresh get k --at "$time")" first
}

@test ".history and log list a key's versions in order, and the past is read-only" {
  mount_on m
  mkdir m/dir
  for version in 1 2 3; do echo $version >m/dir/k && gitkv -s m sync; done
  mv m/dir/k m/moved
  gitkv -s m sync
  mount_on n
  is "$(cat n/.history/dir/k/* | xargs)" "1 2 3"
  is "$(cat "n/.history/$(gitkv uuid dir/k)"/* | xargs)" "1 2 3"
  is "$(ls n/.history)" $'dir\nmoved'
  test ! -e n/.history/never
  is "$(fresh log dir/k | awk '{ print $3 }' | xargs)" "put put put delete"
  has "$(fresh log moved)" "(was dir/k)"
  is "$(fresh log | wc -l)" 5
  run -1 fresh log never
  local versions=(n/.history/dir/k/*)
  for change in "echo x >${versions[0]}" "rm ${versions[0]}" "chmod 600 n/.at/r2/dir/k" "touch n/.at/r2/new" "mv n/moved n/.at/r2/"; do
    run ! bash -c "$change"
  done
  holds "${versions[0]}" 1
  holds n/moved 3
}

@test "versions that were queued together are all in the history" {
  on m init
  for hours in 3 2 1; do shifted "-${hours}h" on m put --no-wait k "$hours"; done
  mount_on m
  gitkv -s m sync
  is "$(cat m/.history/k/*)" 321
}

@test "one writer's wrong clock spoils neither the order nor later times" {
  local where
  for where in local http; do
    export REPO=$HOME/$where.git STORE=$HOME/$where.git
    [[ $where == local ]] || serve_http
    on m init
    on m put k 1
    shifted +400d on fast put k 2
    on m put k 3
    shifted -400d on slow put k 4
    on m put k 5
    fresh log k --json >"$where.log"
    is "$(jq -s 'map(.time) | . == sort and all(fromdate - now | fabs < 600)' "$where.log")" true
    is "$(fresh get k --at "$(date +%s)")" 5
  done
}

@test "history is kept for ever unless a setting says otherwise" {
  shifted -900d on m init
  shifted -800d on m put k old
  shifted -700d on m put k new
  is "$(on m config history)" forever
  on m gc
  is "$(fresh get k --at -750d)" old
  run -2 on m config history 0
}

@test "gc applies the retention, and what is before it is an error, for watch too" {
  shifted -100d on m init --history 30d
  shifted -90d on m put k outdated-value
  shifted -80d on m put deleted-key deleted-value
  shifted -70d on m rm deleted-key
  shifted -60d on m put k needed-value
  shifted -10d on m put k present-value
  is "$(on n get k --at -85d)" outdated-value
  has "$(on m gc)" "3 old versions"
  for text in outdated-value deleted-value deleted-key; do run ! stored $text; done
  is "$(on n get k --at -29d) $(fresh get k --at -11d)" "needed-value needed-value"
  run -3 on n get k --at -85d
  has "$output" "no longer retained"
  run -3 fresh watch --since 2
  has "$output" "gap after revision 2"
  mount_on m
  run ! cat m/.at/r2/k
  has "$output" "No data available"
  is "$(cat m/.history/k/*)" needed-valuepresent-value

  gitkv -s m config history off
  gitkv -s m gc
  run ! stored needed-value
  is "$(fresh get k)" present-value
  repo_is_sound
}

@test "a conflict's loser is kept whatever the retention" {
  on m init --history off
  on n sync
  on n put --no-wait k winner
  on m put k loser
  on n sync
  on m gc
  is "$(fresh get "$(on m conflicts --json | jq -r .path)")" loser
}

@test "purge erases a key's past under all its names, from the repository and from other machines" {
  mount_on m
  echo unrelated >m/first-name
  gitkv -s m sync
  rm m/first-name
  gitkv -s m sync
  for name in first-name second-name; do
    echo "SECRET in $name" >m/$name
    gitkv -s m sync
    mv m/$name m/k
    gitkv -s m sync
  done
  echo clean >m/k
  echo other >m/other
  gitkv -s m sync
  mount_on n
  has "$(cat n/.history/k/*)" SECRET
  grep -rq SECRET state-n

  run -0 gitkv -s m purge k
  has "$output" "4 past versions"
  has "$output" "its present value"
  run ! stored SECRET
  run ! stored second-name
  gitkv -s n sync
  is "$(cat n/.history/k/* n/.history/first-name/* n/other | xargs)" "clean unrelated other"
  run ! grep -r SECRET state-m state-n
  is "$(fresh ls | xargs)" "k other"
  repo_is_sound
  run -1 gitkv -s m purge never
}

# bats test_tags=branches
@test "purge reaches conflicts, and commits that were made by hand" {
  on m init
  on n sync
  on n put --no-wait k SECRET-winner
  on m put k SECRET-loser
  on n sync
  local branch tree
  branch=$(branch_of k)
  tree=$({ in_repo ls-tree "$branch" key.json && printf '100644 blob %s\tvalue.txt\n' "$(echo clean | in_repo hash-object -w --stdin)"; } | in_repo mktree)
  in_repo update-ref "$branch" "$(in_repo commit-tree -p "$branch" -m edit "$tree")"
  on m purge k
  run ! stored SECRET
  is "$(fresh get k)" clean
}

@test "purge says what it could not erase" {
  serve_http
  on m init
  on m put k shared-value
  on m put twin shared-value
  on m put k own-value
  on m rm k
  run -0 on m purge k
  has "$output" "a value that twin has"
  has "$output" "unreachable objects on the host"
  run ! reachable own-value
  is "$(fresh get twin)" shared-value
}

@test "a machine that was offline can't bring erased data back" {
  serve_http
  on m init
  for key in moved appended touched; do echo "SECRET $key" | on m put $key; done
  mount_on n
  gitkv -s n sync --all
  go_offline
  mv n/moved n/elsewhere
  echo more >>n/appended
  chmod 600 n/touched
  crash n
  go_online
  for key in moved appended touched; do on m rm $key && on m purge $key; done
  mount_on n
  gitkv -s n sync
  run ! reachable SECRET
  is "$(gitkv -s n ls) $(<n/appended)" "appended more"
  run ! grep -r SECRET state-n
}

@test "a thousand keys with one value store it once" {
  serve_http
  head -c 20000 /dev/urandom >value
  mount_on m
  for key in {1..1000}; do cp value "m/$key"; done
  gitkv -s m sync --timeout 120
  is "$(fresh ls | wc -l)" 1000
  in_repo repack -adq
  is "$(in_repo cat-file --batch-all-objects --batch-check='%(objectsize)' | grep -cx 20000)" 1
  (($(awk '$1 == "push" { bytes += $2 - 25000 } END { print bytes }' host/requests) < 1000000)) # Once in each push.
}

@test "an erasure elsewhere spares queued renames, even of equal values" {
  on m init
  for key in a c unrelated; do on m put $key same; done
  on m rm unrelated
  on m mv a b --no-wait
  on m mv c d --no-wait
  on n put a other
  on n purge unrelated
  on m sync
  is "$(fresh export | jq -r '.key + "=" + .value' | xargs)" "a=other b=same d=same"
}

@test "purging twice leaves alone what an earlier name held before" {
  on m init
  on m put a unrelated
  on m rm a
  on m put a SECRET
  on m mv a b
  on m purge b
  on m purge b
  is "$(fresh get a --at r2)" unrelated
}

@test "a process can stay in the past while something else is erased" {
  on n init
  on n put dir/k kept
  on n put z SECRET
  on n put z clean
  mount_on m
  cd m/.at/r2/.keys/dir
  on n purge z
  gitkv -s "$HOME/m" sync
  sleep 1.1 # The kernel trusts a directory's attributes for a second.
  is "$(ls) $(<k)" "k kept"
}

@test "where the host tells no time, a fast clock is corrected, and a slow one rewrites nothing" {
  serve_http
  touch host/no-date
  shifted -50d on m init
  for days in 10 5 1; do shifted "-${days}d" on m put k $days; done
  shifted -40d on slow put other x
  shifted +400d on fast put k fast
  on m put k now
  is "$(fresh get k --at -7d) $(fresh get k --at "$(date +%s)")" "10 now"
}

@test "purge follows a record through names that it had only while queued" {
  on m init
  on m put a SECRET
  on m put t temporary --no-wait
  on m mv a t --no-wait
  on m put a unrelated --no-wait
  on m mv t b --no-wait
  on m put b clean
  on m purge b
  run ! stored SECRET
  is "$(fresh get a)" unrelated
}
