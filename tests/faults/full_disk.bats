# The disk under the local state, or under a local store, fills up.

load ../support/common
load faults

setup() {
  common_setup
  use_disk
  fresh init
  fresh put old x
  head -c 750K /dev/urandom | base64 >big
  plug_disk
}

# The words depend on whether the database or a plain file found no room.
complains_of_space() { complains m " full" || complains m "No space left on device"; }

@test "with no room for the local state, a write is refused at once and earlier ones are safe" {
  mount_on m
  hook "exit 1"
  printf x >m/queued
  sync m/queued
  touch control/full-state
  run -1 cp big m/queued
  has "$output" "No space left on device"
  run -1 cp big m/big
  has "$output" "No space left on device"
  run -3 gitkv -s m put other <big
  has "$output" full
  holds m/old x
  # As on any disk, a file whose close failed may still show its new bytes, until they are lost.
  crash m

  rm control/full-state
  hook ""
  mount_on m
  gitkv -s m sync
  is "$(contents)" "old=x queued=x "
  cp big m/big
  gitkv unmount m
  fresh get big | cmp big -
}

@test "a write that found no room is reported, and is never published in part" {
  mount_on m
  touch control/full-state
  run -1 cp big m/old
  eventually complains_of_space
  rm control/full-state
  printf x >m/next
  gitkv unmount m
  is "$(fresh get next)" x
  fresh get old >found
  cmp -s big found || holds found x
}

@test "with no room for the local state, status says so, and the mount catches up afterwards" {
  mount_on m
  gitkv -s m sync --all
  touch control/full-state
  fresh put theirs x
  eventually complains_of_space
  holds m/old x
  rm control/full-state
  eventually holds m/theirs x
  eventually is_healthy m
}

@test "with no room in a local store, writes stay queued and status says why" {
  mount_on m
  touch control/full-store
  cp big m/big
  printf x >m/small
  sync m/small
  cmp big m/big
  eventually complains_of_space
  run -4 gitkv -s m sync --timeout 1
  run -4 on n put theirs x --timeout 1
  status_is m '[.queue.length, (.rejected | length)] | join(" ")' "2 0"
  is "$(contents)" "old=x "

  rm control/full-store
  eventually status_is m .queue.length 0
  is_healthy m
  on n sync
  is "$(fresh ls | xargs)" "big old small theirs"
  fresh get big | cmp big -
  branches_match_log
  repo_is_sound
}

@test "sync doesn't succeed while a closed file can't be queued" {
  mount_on m
  exec 5>m/k
  printf x >&5
  touch control/full-state
  exec 5>&-
  run -4 gitkv -s m sync
  has "$output" "k is kept here"
  rm control/full-state
  gitkv -s m sync
  is "$(fresh get k)" x
}

@test "with no room for the local state, an open file can be removed, and a crash loses nothing that was closed" {
  mount_on m
  gitkv -s m sync --all
  exec 5>m/held
  printf x >&5
  printf y >m/closed
  exec 6>m/unqueued
  printf z >&6
  touch control/full-state
  rm m/held
  exec 5>&- 6>&-
  holds m/old x
  crash m
  fusermount3 -uz m
  rm control/full-state
  on m sync
  is "$(fresh get closed) $(fresh get unqueued)" "y z"
}
