# What is shown while the origin is down.

load sources

@test "a new machine lists and reads what the raw cache holds, and catches up afterwards" {
  stock private
  on w rm k3
  github_freeze raw
  on w put k1 unseen
  fail origin
  run -0 --separate-stderr fresh get k1
  is "$output" v1
  # shellcheck disable=SC2154
  has "$stderr" "using revision 4 from raw"
  is "$(fresh ls 2>/dev/null | xargs)" "k1 k2"
  run -3 fresh get k3
  has "$output" "cannot tell whether"

  mount_on m
  is "$(cat m/.keys/*)" v1v2
  is "$(getfattr --only-values -n user.gitkv.state m/k1)" published
  status_is m '"\(.revision) \(.stale.revision) \(.stale.source)"' "0 4 raw"
  run -3 on m status
  has "$output" "showing revision 4 from raw"
  mend origin
  eventually holds m/k1 unseen
  status_is m '"\(.revision) \(.stale)"' "5 null"
}

@test "the checkpoint is read through the cache too" {
  stock public 3000
  on w put k1 second
  on w purge k1
  on w put k2 later
  fail origin
  unset GITKV_TOKEN
  is "$(on m ls 2>/dev/null | wc -l)" 3000
  is "$(on m get k1 2>/dev/null) $(on m get k2 2>/dev/null) $(on m get k3000 2>/dev/null)" "second later v3000"
  (($(github_requests raw '.path | contains("/latest/")') > 1))
}

@test "a long tail is read from its digests, from any revision, unless the log has been rewound" {
  stock public
  cp -r "$REPO" before
  grow() { for at in $(seq "$1" "$2"); do on "$3" put "k$((at % 5))" "$3$at"; done; }
  grow 4 6 w
  on within ls
  grow 7 8 w
  on at-its-end ls
  grow 9 17 w
  on after ls
  grow 18 20 w
  fail origin
  github_forget_requests
  for machine in new within at-its-end after; do
    is "$(on $machine ls --json 2>/dev/null | jq .revision | xargs)" '20 16 17 18 19'
  done
  is "$(github_requests raw '.path | endswith("/digest.tsv")') $(github_requests raw '.path | endswith("/head.json")')" '6 19'

  mend origin
  rm -rf "$REPO"
  cp -r before "$REPO"
  grow 4 6 x
  on witness get k1
  rm -rf "$REPO"
  mv before "$REPO"
  grow 4 10 y
  fail origin
  is "$(on witness get k1 2>/dev/null) $(fresh get k1 2>/dev/null)" 'x6 y6'
}

@test "a mount follows a cache, across an erasure too, and an open file keeps its version" {
  stock private
  mount_on m max_age=100ms
  holds m/k1 v1
  exec 5<m/k1
  # Git fails for all who read, so the writer gets through only while the mount is stopped.
  meanwhile() {
    local daemon
    daemon=$(daemon_of m)
    fail origin
    eventually status_is m '.last_error != null' true
    kill -STOP "$daemon"
    mend origin
    "$@"
    fail origin
    kill -CONT "$daemon"
  }
  meanwhile on w put k1 second
  eventually holds m/k1 second
  is "$(cat <&5)" v1
  erase() { on w rm k2 && on w purge k2; }
  meanwhile erase
  eventually test ! -e m/k2
  is "$(cat m/.keys/*)" secondv3
  status_is m .revision 3
}

@test "of the caches the highest revision is shown, and never one older than this machine has" {
  stock private
  export GITKV_GATEWAY=$GATEWAY
  github_freeze raw
  on w put k1 second
  github_freeze gateway
  on w put k1 third
  fail origin
  is "$(fresh get k1 2>/dev/null)" second
  is "$(on w get k1 2>/dev/null)" third
  is "$(on w status --json 2>/dev/null | jq .stale)" null
  github_thaw raw
  is "$(fresh get k1 2>/dev/null)" third
  fail raw
  is "$(fresh get k1 2>/dev/null)" second
}

@test "what a cache showed is dropped once the origin disagrees" {
  stock private
  on m ls
  cp -r "$REPO" before
  on w put k1 undone
  on w put extra undone
  fail origin
  is "$(on m get extra 2>/dev/null)" undone
  rm -rf "$REPO"
  mv before "$REPO"
  mend origin
  is "$(on m get k1)" v1
  run -1 on m get extra
  is "$(on m status --json | jq .stale)" null
}

@test "a value that was read from a cache, and then erased, leaves this machine too" {
  stock private
  on w put leaked a-secret-to-be-erased
  fail origin
  is "$(on m get leaked 2>/dev/null)" a-secret-to-be-erased
  mend origin
  on w rm leaked
  on w purge leaked
  on m sync
  run -1 grep -r a-secret-to-be-erased state-m
}

@test "a cache's word releases no write, and decides no condition or erasure" {
  stock private
  mount_on m
  github_fault push '{lose_reply: true}'
  # The push lands, and the origin goes down before the machine can learn of it.
  hook "cat >/dev/null; echo '{\"down\": true}' >$HOME/github/faults/origin"
  printf +more >>m/k1
  eventually status_is m .stale.revision 4
  status_is m .queue.length 1
  holds m/k1 v1+more
  run -3 on m incr counter --timeout 0.3
  run -4 on m gc --timeout 0.3
  hook ''
  mend origin push
  gitkv -s m sync
  is "$(fresh get k1)" v1+more
}

@test "a write made on a cache's state is published when the origin is back" {
  stock private
  fail origin
  mount_on m
  printf +more >>m/k1
  mv m/k2 m/moved
  rm m/k3
  mend origin
  gitkv -s m sync
  is "$(fresh export | jq -r '.key + "=" + .value' | xargs)" "k1=v1+more moved=v2"
  status_is m '.conflicts | length' 0
  repo_is_sound
}

@test "a cache that alters the log shows nothing wrong" {
  stock private
  on w put k1 second
  fail origin
  local fault
  for fault in '{corrupt: true}' '{replace: ["644", "600"]}' '{replace: ["\"records\":3", "\"records\":2"]}' '{status: 404}'; do
    github_fault raw "$fault"
    run -3 --separate-stderr fresh ls -l
    is "$output" ""
  done
  # Only the last revision is altered, so the one before it can be shown.
  github_fault raw '{replace: ["\"revision\":4,\"runs\"", "\"revision\":4 ,\"runs\""]}'
  is "$(fresh ls 2>/dev/null | xargs)" "k1 k2 k3"
}

@test "GraphQL confirms the state while git is down, and names the newest for a cache that is behind" {
  stock private
  on m ls
  github_freeze raw
  fail git
  run -0 still 0 on m get k1
  is "$output" v1
  mend git
  on w put k1 second
  fail git
  is "$(still 0 on m get k1 2>/dev/null)" second
  has "$(on m status 2>&1)" "showing revision 4"
}

@test "a token that the origin refuses is not made up for by a cache" {
  stock public
  GITKV_TOKEN=revoked run -3 fresh get k1
  has "$output" "refused the token"
}

@test "encrypted values are read, and new ones encrypted, on a cache's state" {
  serve_github
  export GITKV_PASSWORD=correct-horse
  on w init --encrypt
  on w put k hush
  fail origin
  is "$(on m get k 2>/dev/null)" hush
  on m put other whisper --no-wait
  mend origin
  on m sync
  is "$(fresh get other)" whisper
  run ! grep -a whisper <(in_repo cat-file --batch-all-objects --batch)
}
