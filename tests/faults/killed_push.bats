# A push to a local store is killed while it holds its locks, with some of its refs moved.

load ../support/common
load faults

setup() {
  common_setup
  on m init
  for key in a b c doomed; do on m put "$key" old; done
}

# kill_next_push COUNT [SCRIPT]: the next push dies once COUNT of its refs have moved, and then SCRIPT runs.
#
# No hook runs between two refs, so this one takes over when all are locked, and moves them as git would: by renaming
# each lock into place, in order. Deletions come last, and it leaves those. Its parent is the `receive-pack`.
kill_next_push() {
  cat >"$REPO/hooks/reference-transaction" <<HOOK
#!/bin/sh
updates=\$(cat)
[ "\$1" = prepared ] && echo "\$updates" | grep -q ' refs/heads/gitkv\$' || exit 0
rm "\$0"
echo "\$updates" | grep -v ' 00000000000* refs/' | head -n $1 | while read -r _ _ ref; do mv "\$ref.lock" "\$ref"; done
kill -9 \$PPID
${2:-}
HOOK
  chmod +x "$REPO/hooks/reference-transaction"
}

locks() { find "$REPO" -name '*.lock'; }

# die_pushing COUNT: m's daemon dies with a push that changes a, b and c, adds d and removes doomed.
die_pushing() {
  mount_on m
  local daemon
  daemon=$(daemon_of m)
  kill_next_push "$1" "kill -9 $daemon"
  # Stopped until they have all lingered, so that they make one push.
  kill -STOP "$daemon"
  for key in a b c d; do on m put "$key" new --no-wait; done
  on m rm doomed --no-wait
  sleep 0.4
  kill -CONT "$daemon"
  eventually has_ended "$daemon"
  fusermount3 -uz m
  test -n "$(locks)"
}

is_repaired() {
  is "$(contents)" "$1"
  branches_match_log
  is "$(locks)" ""
  repo_is_sound
}

@test "another writer rolls a half-applied push forward, and takes none of it for a change by hand" {
  local moved revision
  cp -a "$REPO" seed.git
  # The first two refs are the log's, and the next four are records.
  for moved in 2 3 5 6; do
    rm -rf "$REPO" state-m state-n
    cp -a seed.git "$REPO"
    die_pushing "$moved"
    is "$(contents)" "a=new b=new c=new d=new "
    revision=$(in_repo rev-parse gitkv)
    on n sync
    is_repaired "a=new b=new c=new d=new "
    on m sync
    is "$(in_repo rev-parse gitkv)" "$revision"
  done
}

@test "a push killed before the log moved blocks nobody, and is sent again" {
  local moved
  cp -a "$REPO" seed.git
  for moved in 0 1; do
    rm -rf "$REPO" state-m state-n
    cp -a seed.git "$REPO"
    die_pushing "$moved"
    on n put e new
    is_repaired "a=old b=old c=old doomed=old e=new "
    on m sync
    is_repaired "a=new b=new c=new d=new e=new "
  done
}

@test "a write to a key that a killed push left behind builds on that push" {
  die_pushing 2
  on n put a newer --if-value new
  on m sync
  is_repaired "a=newer b=new c=new d=new "
  is "$(on m status --json | jq '.conflicts | length')" 0
}

@test "a real change by hand is still taken in after a killed push" {
  on m put untouched old
  die_pushing 3
  printf by-hand | put_by_hand '"untouched"'
  on n sync
  is_repaired "a=new b=new c=new d=new untouched=by-hand "
}

@test "a command whose own push is killed tries again, and counts once" {
  local moved
  for moved in 0 1 2 3 4; do
    kill_next_push "$moved"
    is "$(on m incr count)" $((moved + 1))
    test ! -e "$REPO/hooks/reference-transaction"
  done
  on m sync
  is_repaired "a=old b=old c=old count=5 doomed=old "
}

@test "the lock of a plain git that is at work is left alone" {
  fresh init
  fresh put k old
  lock=$REPO/$(branch_of k).lock
  in_repo rev-parse "$(branch_of k)" >"$lock"
  # It ends as git does, by renaming the lock, once our push has been refused.
  hook "touch '$HOME/pushed'; cat >/dev/null"
  background on m put k ours
  eventually test -e pushed
  sleep 0.3
  mv "$lock" "${lock%.lock}"
  wait $!
  is "$(fresh get k)" ours
  repo_is_sound
}
