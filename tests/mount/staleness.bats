# shellcheck disable=SC2317 # The functions that `start` runs look unreachable.

load ../support/common

two_mounts() {
  mount_on m "${1:-}"
  mount_on n "${1:-}"
}

# send FROM TO: what one machine has written is on the other when this returns.
send() { gitkv -s "$1" sync && gitkv -s "$2" sync; }

names_of() { printf '%s\n' "m/$1" "m/.keys/$1" "m/$(gitkv uuid "$1")" "m/.json/\"$1\""; }

# start COMMAND... runs it alongside the test, and finish fails unless all that were started succeed.
start() {
  background "$@"
  STARTED+=($!)
}
finish() { for process in "${STARTED[@]}"; do wait "$process"; done; }

@test "every read is one whole version while another machine alternates a small and a large value" {
  two_mounts max_age=50ms
  printf '{"n":  0}\n' >n/k
  send n m
  read_until_done() { until [[ -e stop ]]; do echo "$(jq -ec '[.n, (.pad | length)]' m/.keys/k 2>&1) $?" >>seen || return; done; }
  start read_until_done
  for round in {0..15}; do
    if ((round % 2)); then printf '{"n":%d,"pad":"%0100000d"}\n' "$round" 0; else printf '{"n":%3d}\n' "$round"; fi >n/k
    gitkv -s n sync
    echo "[$round,$((round % 2 * 100000))] 0" >>expected
    eventually grep -q "^.$round," seen
  done
  touch stop
  finish
  uniq seen | diff expected -
}

@test "a key that was missing shows without a sync, in ls too, and so does its removal" {
  two_mounts
  run ! test -e m/.keys/new
  is "$(ls m/.keys)" ""
  echo here >n/.keys/new
  eventually test -e m/.keys/new
  is "$(ls m/.keys) $(ls m)" "new $(gitkv uuid new)"
  holds m/.keys/new here
  rm n/.keys/new
  eventually test ! -e m/.keys/new
  is "$(ls m/.keys)$(ls m)" ""
}

@test "a change shows through every name at once after sync, even with the same size and mtime" {
  two_mounts max_age=1h
  local names
  mapfile -t names < <(names_of k)
  for round in {1..9}; do
    echo "$round" >n/k
    touch -d 2001-01-01 n/k
    send n m
    for name in "${names[@]}"; do holds "$name" "$round"; done
  done
  rm n/k
  send n m
  for name in "${names[@]}"; do test ! -e "$name"; done
}

@test "a name follows another machine from file to directory to symlink" {
  two_mounts max_age=1h
  echo file >n/.keys/x
  send n m
  holds m/.keys/x file
  rm n/.keys/x
  mkdir n/.keys/x
  echo inner >n/.keys/x/y
  send n m
  holds m/.keys/x/y inner
  mv n/.keys/x n/.keys/moved
  ln -s moved n/.keys/x
  send n m
  is "$(readlink m/.keys/x)" moved
  holds m/.keys/x/y inner
}

@test "two machines that wrote one key offline converge, and both can read and report the loser" {
  serve_http
  two_mounts
  go_offline
  echo from m >m/.keys/k
  echo from n >n/.keys/k
  go_online
  send m n
  gitkv -s m sync
  cmp m/k n/k
  for machine in m n; do
    status_is $machine '[.conflicts[].key] | join(" ")' k
    is "$(sort $machine/k "$(gitkv -s $machine conflicts --json | jq -r .path)")" $'from m\nfrom n'
  done
}

@test "appends from two machines all land, and tail -f shows each line once" {
  two_mounts max_age=50ms
  echo start >m/.keys/log
  send m n
  background tail -n +1 -s 0.1 -f m/.keys/log >followed 2>complaints
  disown
  eventually holds followed start
  append() {
    for line in {1..100}; do
      echo "$1 $line" >>"$1/.keys/log"
      ((line % 10)) || gitkv -s "$1" sync
    done
  }
  start append m
  start append n
  finish
  send m n
  cmp m/log n/log
  is "$(wc -l <m/log)" 201
  for machine in m n; do is "$(sed -n "s/^$machine //p" m/log)" "$(seq 100)"; done
  has_every_line() { diff <(sort m/log) <(sort followed); }
  eventually has_every_line
  holds complaints ""
  status_is m '.conflicts | length' 0
}

@test "an open reader keeps its whole version when another machine replaces or removes the key" {
  mount_on n
  head -c 1000000 /dev/urandom | tee old n/replaced n/removed >n/unread
  gitkv -s n sync
  mount_on m prefetch=0
  exec 5<m/replaced 6<m/removed 7<m/unread
  head -c 1000 <&5 >from-replaced
  head -c 1000 <&6 >from-removed
  echo short | tee n/replaced >n/unread
  rm n/removed
  send n m
  holds m/replaced short
  holds m/unread short
  test ! -e m/removed
  cat <&5 >>from-replaced
  cat <&6 >>from-removed
  cmp old from-replaced
  cmp old from-removed
  cmp old - <&7
}

@test "an open reader sees a value grow when another machine only appends" {
  two_mounts
  echo one >n/log
  send n m
  exec 5<m/log
  cat <&5 >seen
  echo two >>n/log
  send n m
  has_grown() { cat <&5 >>seen && holds seen $'one\ntwo'; }
  eventually has_grown
}

@test "an append through a descriptor opened before another machine's write goes to the new value" {
  two_mounts
  echo old >m/log
  send m n
  exec 5>>m/log
  echo replaced >n/log
  send n m
  echo appended >&5
  exec 5>&-
  send m n
  holds n/log $'replaced\nappended'
  holds m/log $'replaced\nappended'
}

@test "a code branch with a name like a UUID is not a record, and is never touched" {
  local branch=fix-flaky-integration-tests commit
  on m init
  commit=$(in_repo commit-tree -p main -m 'Fix the tests' 'main^{tree}')
  in_repo update-ref refs/heads/$branch "$commit"
  mount_on m
  gitkv -s m sync
  is "$(ls m)" ""
  test ! -e m/$branch
  echo value >m/$branch
  gitkv -s m sync
  is "$(ls m)" "$(gitkv uuid $branch)"
  is "$(fresh get $branch)" value
  rm m/$branch
  gitkv -s m sync
  is "$(in_repo rev-parse refs/heads/$branch)" "$commit"
}

@test "mounting on the current directory works" {
  on n init
  on n put k v
  mkdir m
  (cd m && GITKV_STATE_DIR=$HOME/state-m timeout 30 gitkv mount ../store.git . 3>&-)
  holds m/k v
  echo w >m/k
  gitkv unmount m
  is "$(fresh get k)" w
}

@test "local state or a store inside the mount point is refused" {
  run -3 env GITKV_STATE_DIR=m/state timeout 30 gitkv mount "$STORE" m
  has "$output" "inside the mount point"
  run -3 timeout 30 gitkv mount m/store.git m
  has "$output" "inside the other"
  run ! findmnt "$HOME/m"
}

@test "find -delete misses none of 10,000 keys" {
  serve_http
  on m init
  seq 10000 | sed 's/.*/{"key":"d\/&","value":"v"}/' >keys.jsonl
  on m import keys.jsonl --timeout 300
  mount_on m
  is "$(find m -type f -delete -print | sort -u | wc -l)" 10000
  is "$(find m m/.keys -type f)" ""
  gitkv -s m sync --timeout 300
  run -0 fresh ls
  is "$output" ""
}

@test "a listing meets each lasting key once while another machine adds and removes others" {
  serve_http
  two_mounts
  touch n/.keys/{1000..1399}-{lasting,passing}
  send n m
  # Stops part of the way through the directory until the command has run.
  perl -e 'opendir(my $d, shift) or die; print scalar(readdir $d), "\n" for 1 .. 100; system(@ARGV) == 0 or die;
           print "$_\n" for readdir $d' m/.keys \
    bash -c 'rm n/.keys/1[01]*-passing && touch n/.keys/{1000..1199}-added && gitkv -s n sync && gitkv -s m sync' >listed
  is "$(grep lasting listed | sort)" "$(printf '%s-lasting\n' {1000..1399})"
}

@test "processes that append through different names of one record lose no line" {
  mount_on m
  touch m/k
  append() { for line in {1..200}; do echo "$1 $line" >>"$1"; done; }
  while read -r name; do start append "$name"; done < <(names_of k)
  finish
  is "$(wc -l <m/k) $(sort -u m/k | wc -l)" "800 800"
  gitkv -s m sync
  fresh get k | cmp m/k -
}

@test "a reader through one name never misses a record that is being replaced through another" {
  mount_on m
  echo 0 >m/k
  replace() { for round in {1..40}; do seq "$round" 5000 >"m/tmp-$1" && mv "m/tmp-$1" "$2" || return; done; }
  read_until_done() { until [[ -e stop ]]; do tail -n 1 "$1" >>seen || return; done; }
  replace 0 m/k
  start read_until_done 'm/.json/"k"'
  start read_until_done m/.keys/k
  background replace 1 m/.keys/k
  local other=$!
  replace 2 "m/$(gitkv uuid k)"
  wait $other
  touch stop
  finish
  is "$(sort -u seen)" 5000
  is "$(ls m/.keys)" k
}

@test "of processes that create one record exclusively through different names, exactly one succeeds" {
  mount_on m
  claim() {
    perl -MFcntl -e 'for (1 .. 200) {
      my $name = sprintf($ARGV[0], $_);
      sysopen(my $file, $name, O_WRONLY | O_CREAT | O_EXCL) ? print "$_\n" : $!{EEXIST} || die "$name: $!" }' "$1" >>won
  }
  for pattern in m/%d m/.keys/%d 'm/.json/"%d"'; do start claim "$pattern"; done
  finish
  is "$(sort -n won)" "$(seq 200)"
}
