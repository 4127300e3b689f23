load ../support/common

# The clock is libfaketime's, for gitkv and for the HTTP host. `set_clock` moves it while they run.
setup() {
  common_setup
  set_clock '2027-03-01 12:00:00'
  local library=(/usr/lib/*/faketime/libfaketimeMT.so.1)
  mkdir bin
  for program in gitkv git-host; do
    printf '#!/bin/sh\nexec env TZ=UTC NO_FAKE_STAT=1 FAKE_UTIME=0 LD_PRELOAD=%s FAKETIME_TIMESTAMP_FILE="%s" FAKETIME_NO_CACHE=1 FAKETIME_DONT_FAKE_MONOTONIC=1 %s "$@"\n' \
      "${library[0]}" "\${CLOCK:-$HOME/clock}" "$(command -v $program)" >bin/$program
  done
  chmod +x bin/*
  PATH=$HOME/bin:$PATH
}

# set_clock TIME [FILE]
set_clock() {
  printf '%+d\n' $(($(date -u -d "$1" +%s) - $(date +%s))) >clock.new
  mv clock.new "${2:-clock}"
}
set_ttl() { setfattr -n user.gitkv.ttl -v "$2" "$1"; }
expiry() { getfattr --only-values -n user.gitkv.expires "$1" 2>/dev/null || echo never; }
tags() { in_repo for-each-ref --format='%(refname:lstrip=2)' refs/tags; }
tag_of() { echo "$(gitkv uuid "$1")-$(($(date -u -d "$2" +%s) / 86400))"; }
stored() { in_repo cat-file --batch-all-objects --batch | grep -aF -- "$1" >/dev/null; }

@test "a record exists through its last UTC day, and then is absent everywhere, uncollected" {
  on m init
  on m put dir/k value --ttl 36h
  mount_on n ro
  is "$(expiry n/dir/k)" 2027-03-03
  set_clock '2027-03-03 23:58:00'
  holds n/dir/k value
  set_clock '2027-03-04 00:00:01'
  eventually test ! -e n/dir/k
  is "$(ls n n/.keys)" $'n:\n\nn/.keys:'
  run -1 fresh get dir/k
  is "$(on m ls)$(on m export)" ""
  run -1 on m put dir/k x --if-present
  holds n/.at/2027-03-02/dir/k value
  test ! -e n/.at/2027-03-04T00:00:00Z/dir/k
  is_packed || is "$(tags)" "$(tag_of dir/k 2027-03-03)"
  on m put dir/k again --if-absent
  is_packed || is "$(fresh get dir/k)$(tags)$(on m conflicts)" again
}

# bats test_tags=branches
@test "a ttl starts again at each write, and there is always exactly one tag" {
  mount_on m
  echo 1 >m/k
  set_ttl m/k 2w
  gitkv -s m sync
  is "$(tags)" "$(tag_of k 2027-03-15)"
  is "$(in_repo rev-parse "refs/tags/$(tags)^{tree}")" "$(in_repo ls-tree "$(branch_of k)" key.json | in_repo mktree)"
  set_clock '2027-03-05 12:00:00'
  chmod 600 m/k
  is "$(expiry m/k) $(getfattr --only-values -n user.gitkv.ttl m/k)" "2027-03-15 14d"
  echo 2 >>m/k
  gitkv -s m sync
  is "$(tags)" "$(tag_of k 2027-03-19)"
  setfattr -n user.gitkv.expires -v 2027-03-06 m/k
  echo 3 >m/k
  gitkv -s m sync
  is "$(tags)" "$(tag_of k 2027-03-06)"
  setfattr -x user.gitkv.expires m/k
  gitkv -s m sync
  is "$(tags)" ""
  gitkv -s m set k ttl=3
  is "$(expiry m/k)" 2027-03-08
  gitkv -s m set k ttl=never
  is "$(expiry m/k)$(tags)" never
}

@test "a ttl or date that can't be meant is refused" {
  mount_on m
  touch m/k
  for ttl in 23h 366 3600 -1 1.5d soon ''; do
    run ! set_ttl m/k "$ttl"
    has "$output" "Invalid argument"
  done
  for date in 2027-02-28 2027-02-30 03/04/2027; do run ! setfattr -n user.gitkv.expires -v $date m/k; done
  run -2 gitkv -s m put k v --ttl 3600
  has "$output" "a bare number is days"
  run -2 gitkv -s m set k tll=7d
  run -1 gitkv -s m set missing ttl=7d
  is "$(expiry m/k)" never
}

@test "a directory's ttl is the default for new files beneath it" {
  mount_on m
  mkdir -p m/.keys/cache/deep m/.keys/cache/kept
  echo old >m/cache/old
  gitkv -s m sync
  set_ttl m/cache 7d
  gitkv -s m set cache/kept/ ttl=never
  echo x >m/cache/deep/new
  echo x >m/cache/kept/new
  echo new >m/cache/old
  sed -i s/new/edited/ m/cache/old
  gitkv -s m sync
  on n put cache/by-command x
  on n incr cache/counter
  gitkv -s m sync
  is "$(for name in deep/new by-command counter kept/new old; do expiry m/cache/$name && echo; done | xargs)" \
    "2027-03-08 2027-03-08 2027-03-08 never never"
}

@test "a key keeps its expiry through every way of saving, and starts afresh after rm" {
  mount_on m
  local uuid
  uuid=$(gitkv uuid k)
  echo 1 >m/k
  setfattr -n user.gitkv.expires -v 2027-04-01 m/k
  gitkv -s m sync
  echo new >source
  for save in 'echo 2 >m/k' 'sed -i s/2/3/ m/k' "sed -i s/3/4/ m/$uuid" 'echo 5 >m/k.tmp && mv m/k.tmp m/k' 'rsync source m/k' \
    "vim -u NONE -i NONE -es '+set nocp backupskip= backupcopy=no writebackup' '+s/new/vim/' +wq m/k" 'gitkv -s m put k 6'; do
    bash -c "$save"
    gitkv -s m sync
    is_packed || is "$save: $(tags)" "$save: $(tag_of k 2027-04-01)"
  done
  mv m/k m/moved
  cp -a m/moved m/copy
  gitkv -s m sync
  is "$(expiry m/moved) $(expiry m/copy)" "2027-04-01 2027-04-01"
  is_packed || is "$(tags | wc -l)" 2
  rm m/moved
  echo 7 >m/moved
  gitkv -s m sync
  is "$(expiry m/moved)" never
}

@test "export and import keep expiry" {
  on m init
  on m set cache/ ttl=2w
  on m put cache/k v
  on m put cache/kept v --ttl never
  on m put fixed v
  on m set fixed expires=2027-06-01
  on m export first.jsonl
  on m export tree
  set_clock '2027-03-03 12:00:00'
  for source in first.jsonl tree; do
    export STORE=$HOME/$source.git
    on m init
    on m import $source
    on m export | cmp first.jsonl -
  done
}

@test "gc removes what has expired, missed days included, with its history, and fetches no value" {
  serve_http
  on m init
  head -c 500000 /dev/urandom | on m put large --ttl 1d
  on m put early first-value
  on m put early second-value --ttl 2d
  on m put late kept --ttl 30d
  set_clock '2027-03-20 12:00:00'
  : >host/requests
  has "$(fresh gc)" "2 expired records"
  (($(awk '{ bytes += $3 } END { print bytes }' host/requests) < 100000))
  is_packed || is "$(tags)" "$(tag_of late 2027-03-31)"
  in_repo gc -q --prune=now
  for text in first-value second-value '"early"'; do run ! stored "$text"; done
  run -1 on m log early
  is "$(on m ls) $(on m get late)" "late kept"
  repo_is_sound
}

@test "what gc moves follows what it removes, not the store's size" {
  serve_http
  on m init
  seq 30000 | jq -c '{key: "d\(.)", kind: "directory"}' | on m import -
  # The first erasure also folds the tail into the checkpoint.
  on m put warm-up v --ttl 1d
  set_clock '2027-03-03 12:00:00'
  on m gc
  on m put k v --ttl 1d
  set_clock '2027-03-05 12:00:00'
  moved() { awk '{ bytes += $2 + $3 } END { print bytes }' host/requests && : >host/requests; }
  moved
  has "$(on m gc)" "1 expired record"
  local by_gc
  by_gc=$(moved)
  fresh ls
  ((by_gc * 3 < $(moved)))
}

# bats test_tags=branches
@test "gc can't remove a record that is renewed while it runs" {
  serve_http
  on m init
  on m put k precious --ttl 1d
  set_clock '2027-03-02 23:59:00' slow-clock
  set_clock '2027-03-03 00:01:00'
  touch host/stall-push
  : >host/requests
  on m gc >result &
  local collector=$!
  # By then it has chosen, and has checked the record's refs.
  has_looked() { (($(requests ls-refs) >= 5)); }
  eventually has_looked
  CLOCK=$HOME/slow-clock GITKV_STATE_DIR=$HOME/state-n gitkv -s "$REPO" set k ttl=7d
  rm host/stall-push
  wait $collector
  is "$(requests push)" 1
  has "$(<result)" "0 expired records"
  is "$(fresh get k)" precious
}

@test "gc doesn't act on a clock that runs ahead of the host's, or on one that it can't check" {
  serve_http
  on m init --history 30d
  on m put k old
  on m put k precious --ttl 7d
  set_clock '2028-01-01 12:00:00' fast-clock
  has "$(CLOCK=$HOME/fast-clock on n gc)" "0 expired records and 0 old versions"
  touch host/no-date
  CLOCK=$HOME/fast-clock run -3 on n gc
  has "$output" "--trust-clock"
  is "$(fresh get k) $(fresh get k --at r3)" "precious old"
  has "$(CLOCK=$HOME/fast-clock on n gc --trust-clock)" "1 expired record"
}

@test "a writable mount collects once a day" {
  mount_on m
  gitkv -s m put k short-lived --ttl 1d
  set_clock '2027-03-03 00:10:00'
  is_gone() { ! stored short-lived; }
  eventually is_gone
  is_packed || is "$(tags)" ""
}

# bats test_tags=branches
@test "a tag from an old clone never expires a live record, and one added by hand does" {
  on m init
  on m put past v --ttl 1d
  on m put future v --ttl 20d
  git clone -q --mirror "$REPO" old.git
  on m set past ttl=never
  on m set future ttl=never
  set_clock '2027-03-10 12:00:00'
  git -C old.git push -q --tags "$REPO"
  printf v | put_by_hand '"by-hand"' $(($(date -u -d 2027-03-12 +%s) / 86400))
  on m sync
  is "$(tags)" "$(tag_of by-hand 2027-03-12)"
  set_clock '2027-04-10 12:00:00'
  on m gc
  is "$(fresh ls | xargs)" "future past"
}

@test "gc and purge erase an expired value under its earlier names too" {
  on m init
  for key in collected purged; do
    on m put earlier "SECRET $key" --ttl 1d
    on m mv earlier $key
  done
  set_clock '2027-03-05 12:00:00'
  on m purge purged
  run ! stored "SECRET purged"
  on m gc
  run ! stored SECRET
}

# bats test_tags=branches
@test "a write that brings back a key that has gone still expires" {
  on m init
  on m put k v --ttl 7d
  on m put k offline --no-wait
  on n rm k
  on m sync
  is "$(fresh get k) $(tags)" "offline $(tag_of k 2027-03-08)"
}

# bats test_tags=branches
@test "a stale tag for a deleted key doesn't block it" {
  on m init
  on m put k v --ttl 7d
  git clone -q --mirror "$REPO" old.git
  on m rm k
  git -C old.git push -q --tags "$REPO"
  on m put k again --ttl 7d
  is "$(fresh get k) $(tags)" "again $(tag_of k 2027-03-08)"
}

@test "a directory keeps its ttl when it replaces another, and a link beneath it can be copied" {
  mount_on m
  mkdir m/.keys/d m/.keys/empty
  set_ttl m/d 2d
  mv -T m/.keys/d m/.keys/empty
  echo x >m/empty/file
  is "$(expiry m/empty/file)" 2027-03-03
  ln -s file m/empty/link
  is "$(getfattr -hd m/empty/link 2>&1)" ""
}

@test "an append joins a record that was renewed elsewhere, though it has expired here" {
  serve_http
  on m init
  echo one | on m put log --ttl 1d
  on n set log ttl=never
  go_offline
  set_clock '2027-03-05 12:00:00'
  mount_on m
  echo two >>m/log
  go_online
  gitkv -s m sync
  is "$(fresh get log)" $'one\ntwo'
}

@test "a fast clock doesn't take a lock that is live at the host" {
  serve_http
  on m init
  on m put lock m --ttl 1d
  set_clock '2027-03-09 12:00:00' fast-clock
  CLOCK=$HOME/fast-clock run -1 on n put lock n --if-absent
}

@test "an open file keeps through a rename the expiry that it has yet to save" {
  mount_on m
  echo old >m/k
  exec 5<>m/k
  echo new >&5
  set_ttl m/k 2d
  mv m/k m/moved
  is "$(expiry m/moved)" 2027-03-03
  exec 5>&-
  gitkv -s m sync
  is_packed || is "$(tags)" "$(tag_of moved 2027-03-03)"
}
