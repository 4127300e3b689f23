# Queued writes outlast the daemon and the network.

load ../support/common
load faults

@test "the daemon sends its queue after fusermount3 -u, and after SIGTERM" {
  serve_http
  local way daemon
  for way in fusermount sigterm; do
    mount_on m
    daemon=$(daemon_of m)
    # Held up at the host, so that the write can't have arrived before the daemon is told to stop.
    touch host/stall-push
    printf x >"m/$way"
    if [[ $way == sigterm ]]; then kill "$daemon"; else fusermount3 -u m; fi
    eventually test ! -e m/.status
    rm host/stall-push
    eventually has_ended "$daemon"
    is "$(fresh get "$way")" x
  done
}

@test "1,000 keys written offline outlast kill -9, and arrive on reconnecting" {
  serve_http
  mount_on m
  go_offline
  write_keys m 1000
  crash m
  mount_on m
  is "$(find m -type f | wc -l)" 1000
  is "$(cat m/k{1..1000})" "$(printf %s {1..1000})"
  go_online
  eventually status_is m .queue.length 0
  has_keys 1000
}

@test "a small cache evicts no unsent byte" {
  serve_http
  on n init
  for key in {1..6}; do head -c 500000 /dev/urandom | tee "other-$key" | on n put "other-$key"; done
  mount_on m cache_size=1M
  go_offline
  for key in {1..20}; do head -c 1M /dev/urandom | tee "value-$key" >"m/$key"; done
  # Reading others' values puts pressure on the cache while the queue still can't drain.
  echo 1 >host/fail-push
  go_online
  for key in {1..6}; do eventually cmp "other-$key" "m/other-$key"; done
  run -4 gitkv unmount m --timeout 0.2
  mount_on m cache_size=1M
  status_is m .queue.length 20
  rm host/fail-push
  gitkv -s m sync
  for key in {1..20}; do on n get "$key" | cmp "value-$key" -; done
}

@test "offline, the mount takes every kind of write, and status says what is wrong" {
  serve_http
  on n init
  for key in log moved removed; do on n put "$key" 0; done
  mount_on m
  gitkv -s m sync --all
  go_offline
  printf 1 >>m/log
  mv m/moved m/renamed
  rm m/removed
  printf 2 >m/new
  sync m/new
  holds m/log 01
  eventually complains m 127.0.0.1
  run -4 gitkv -s m sync --timeout 0.3
  has "$output" "queued here"
  go_online
  eventually status_is m .queue.length 0
  eventually is_healthy m
  is "$(contents)" "log=01 new=2 renamed=0 "
}

@test "offline, a command queues its write and exits 4, and the next command sends it" {
  serve_http
  on m init
  go_offline
  run -4 on m put first 1 --timeout 0.3
  on m put second 2 --no-wait
  complains "$STORE" "2 changes"
  go_online
  on m put third 3
  is "$(contents)" "first=1 second=2 third=3 "
  is_healthy "$STORE"
}

@test "while the host stalls a push, other writes and cached reads carry on" {
  serve_http
  mount_on m
  printf 1 >m/k1
  gitkv -s m sync
  hook "cat >/dev/null; touch '$HOME/stalled'; while [ -e '$HOME/stall' ]; do sleep 0.1; done"
  touch stall
  printf 2 >m/k2
  eventually test -e stalled
  # The push ends only when the test lets it, so whatever returns didn't wait for it.
  write_keys m 50
  sync m/k50
  is "$(cat m/k{1..50})" "$(printf %s {1..50})"
  is "$(find m -type f -size +0 | wc -l)" 50
  gitkv -s m put k51 51 --no-wait
  has_keys 1
  rm stall
  gitkv -s m sync
  has_keys 51
}

@test "500 keys all arrive though every second push fails" {
  serve_http
  mount_on m
  echo 2 >host/fail-push
  for count in 100 200 300 400 500; do
    write_keys m "$count"
    gitkv -s m sync
  done
  grep -q '^push .* 0$' host/requests
  has_keys 500
  branches_match_log
}

@test "an append and an incr are applied once though the replies are lost" {
  serve_http
  mount_on m
  printf 0 >m/log
  gitkv -s m sync
  : >host/requests
  touch host/lose-reply
  for round in 1 2 3; do
    printf %s "$round" >>m/log
    gitkv -s m sync
    is "$(on n incr count)" "$round"
  done
  (($(grep -c '^push .* 0$' host/requests) >= 6))
  is "$(contents)" "count=3 log=0123 "
  holds m/log 0123
  status_is m '.conflicts | length' 0
  branches_match_log
}

@test "an append is applied once when its writer is killed before the reply, and others write on" {
  serve_http
  mount_on m
  printf 0 >m/log
  gitkv -s m sync
  local daemon
  daemon=$(daemon_of m)
  hook "cat >/dev/null; rm '$REPO/hooks/pre-receive'; kill -9 $daemon"
  printf 1 >>m/log
  eventually has_ended "$daemon"
  has_landed() { is "$(contents)" "log=01 "; }
  eventually has_landed
  mount_on n
  printf 2 >>n/log
  gitkv -s n sync
  mount_on m
  gitkv -s m sync
  is "$(contents)" "log=012 "
  holds m/log 012
}

@test "a conditional write that timed out unsent is withdrawn" {
  serve_http
  on m init
  go_offline
  run -3 on m put offline x --if-absent --timeout 0.3
  go_online

  # This one is queued behind a push that hangs.
  mount_on m
  touch host/stall-push
  gitkv -s m put plain x --no-wait
  run -3 gitkv -s m put behind x --if-absent --timeout 1
  rm host/stall-push
  gitkv -s m sync
  is "$(contents)" "plain=x "
  is "$(gitkv -s m ls)" plain
}

@test "a conditional write that timed out waiting for its turn at a local store is withdrawn" {
  on m init
  local lock
  exec {lock}>"$REPO/gitkv-turn"
  flock "$lock"
  run -3 on m incr count --timeout 2
  has "$output" "nothing was written"
  exec {lock}>&-
  on m put plain x
  is "$(contents)" "plain=x "
}

@test "a conditional write that timed out after it was sent says so, and happens once" {
  serve_http
  on m init
  on m put count 0
  touch host/stall-push
  run -4 on m incr count --timeout 5
  has "$output" "may or may not"
  rm host/stall-push
  on m sync
  is "$(contents)" "count=1 "
}
