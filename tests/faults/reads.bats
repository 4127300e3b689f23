# Hosts that don't answer reads, or answer them wrongly.

load ../support/common
load faults

# m has `cached` in its cache, and only knows of `uncached`.
setup() {
  common_setup
  serve_http
  on n init
  on n put cached here
  head -c 75000 /dev/urandom | base64 -w 0 | tee value | on n put uncached
  mount_on m prefetch=0
  holds m/cached here
}

is_waiting() { [[ $(<"/proc/$1/comm") == cat && $(ps -o stat= -p "$1") == [SD]* ]]; }

@test "a silent host holds up only the read that needs it, which ends in EIO" {
  touch host/silent
  background cat m/uncached >received 2>errors
  local reader=$!
  eventually is_waiting "$reader"
  has "$(ls -l m/.keys)" " 100000 "
  df m
  holds m/cached here
  printf new >m/new
  holds m/new new
  # All of that came back while the reader was still waiting.
  is_waiting "$reader"

  PATIENCE=60 eventually has_ended "$reader"
  has "$(<errors)" "Input/output error"
  test ! -s received
  eventually complains m 127.0.0.1
  rm host/silent
  eventually cmp value m/uncached
  eventually is_healthy m
}

@test "a blocked read can be interrupted" {
  touch host/silent
  local signal reader
  for signal in TERM KILL; do
    background cat m/uncached
    reader=$!
    eventually is_waiting "$reader"
    kill -s "$signal" "$reader"
    eventually has_ended "$reader"
  done
  # Had either stayed until the host was given up on, that would count as a failure.
  status_is m .sources.git.failures 0
  rm host/silent
  cmp value m/uncached
}

@test "a silent host doesn't hang a mount, an unmount or a command" {
  touch host/silent
  printf new >m/new
  run -4 gitkv unmount m --timeout 0.3
  run -3 on m get uncached --timeout 0.3
  run -3 fresh get uncached --timeout 0.3
  run -3 on n status --timeout 0.3
  mount_on m prefetch=0
  holds m/cached here
  holds m/new new
  rm host/silent
  gitkv -s m sync
  is "$(fresh get new)" new
}

@test "offline, an uncached value is an error and not a missing key" {
  go_offline
  test -f m/uncached
  run -1 cat m/uncached
  is "$output" "cat: m/uncached: Input/output error"
  run -3 gitkv -s m get uncached --timeout 0.3
  run -3 fresh get uncached --timeout 0.3
  go_online
  eventually cmp value m/uncached
}

@test "a corrupt value gives EIO, never wrong bytes, and isn't kept" {
  touch host/corrupt
  run -1 cat m/uncached
  is "$output" "cat: m/uncached: Input/output error"
  is "$(stat -c %s m/uncached)" 100000
  run -3 --separate-stderr gitkv -s m get uncached --timeout 1
  is "$output" ""
  complains m "error:"
  rm host/corrupt
  eventually cmp value m/uncached
  eventually is_healthy m
}

@test "a corrupt log is an error, never a missing key" {
  touch host/corrupt
  on n -s "$REPO" put later x
  run -3 fresh get cached --timeout 1
  run -3 fresh ls --timeout 1
  run -3 gitkv -s m sync --timeout 1
  eventually complains m "error:"
  is "$(ls m/.keys)" $'cached\nuncached'
  holds m/cached here
  rm host/corrupt
  eventually holds m/later x
  eventually is_healthy m
}
