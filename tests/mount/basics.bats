load ../support/common

@test "a key written by name is listed by UUID, and reaches its branch" {
  mount_on m
  echo hi >m/greeting
  is "$(ls -A m)" GR6qhh0hVQuSA8L1_CnMSHM3vQs
  holds m/GR6qhh0hVQuSA8L1_CnMSHM3vQs hi
  gitkv -s m sync
  is_packed || is "$(in_repo show refs/heads/GR6qhh0hVQuSA8L1_CnMSHM3vQs:value.txt)" hi
  is "$(in_repo fsck --strict --no-progress 2>&1)" ""
  is "$(in_repo symbolic-ref HEAD)" refs/heads/main
  has "$(in_repo show main:README.md)" gitkv
}

@test "a real tree copied in over HTTP compares equal on a new machine" {
  local tree
  tree=$(dirname "$(find /usr/include/c++ -maxdepth 2 -name vector | head -n 1)")
  serve_http
  mount_on m
  cp -r "$tree" m/.keys/c++
  cp -r /usr/include/openssl /usr/include/git2 m/.keys/
  gitkv -s m sync
  mount_on n
  (($(find n -type f | wc -l) >= 1000))
  diff -r "$tree" n/.keys/c++
  diff -r /usr/include/openssl n/.keys/openssl
  diff -r /usr/include/git2 n/.keys/git2
  repo_is_sound
}

@test "mounting fetches no value, and a value is fetched once" {
  serve_http
  on m init
  head -c 2000000 /dev/urandom | tee big | on m put big
  : >host/requests
  mount_on n prefetch=0
  is "$(stat -c %s n/big)" 2000000
  (($(awk '{ bytes += $3 } END { print bytes }' host/requests) < 100000))
  cmp big n/big
  gitkv unmount n
  go_offline
  mount_on n prefetch=0
  cmp big n/big
}

@test "writes at any offset, appends and truncation match a plain file" {
  mount_on m
  for file in plain m/k; do
    printf 0123456789 >$file
    printf abc | dd of=$file bs=1 seek=4 conv=notrunc status=none
    printf far | dd of=$file bs=1 seek=300000 conv=notrunc status=none
    echo tail >>$file
    truncate -s 300005 $file
    truncate -s 300020 $file
  done
  cmp plain m/k
  gitkv unmount m
  fresh get k | cmp plain -
}

@test "a slash in a key is a directory, and empty directories are kept" {
  mount_on m
  gitkv -s m put users/ann.json '{}'
  mkdir -p m/.keys/empty/nested
  is "$(cd m/.keys && find . | sort | xargs)" ". ./empty ./empty/nested ./users ./users/ann.json"
  holds m/users/ann.json '{}'
  is "$(ls -A m)" "$(gitkv uuid users/ann.json)"
  touch m/users/ann
  is "$(ls m/users)" $'ann\nann.json'
  run ! rmdir m/.keys/users
  gitkv -s m sync
  mount_on n
  test -d n/.keys/empty/nested
  rm -r n/.keys/users n/.keys/empty
  gitkv -s n sync
  gitkv -s m sync
  is "$(ls -A m/.keys)" ""
}

@test "a rename changes the key in one revision, and a directory takes its keys along" {
  mount_on m
  mkdir m/.keys/d
  echo 1 >m/.keys/d/a
  echo 2 >m/old
  gitkv -s m sync
  local before
  before=$(jq .revision m/.status)
  mv m/old m/new
  gitkv -s m sync
  status_is m .revision $((before + 1))
  is_packed || run ! in_repo rev-parse -q --verify "$(branch_of old)"
  mv m/.keys/d m/.keys/e
  gitkv -s m sync
  is "$(fresh ls | xargs)" "e/a new"
  is "$(fresh get e/a)" 1
}

@test "a change through one name shows through every other at once" {
  mount_on m
  local uuid round
  uuid=$(gitkv uuid k)
  for round in {1..20}; do
    echo "$round" >m/k
    for name in m/k m/.keys/k "m/$uuid" 'm/.json/"k"'; do holds "$name" "$round"; done
    echo "by uuid $round" >"m/$uuid"
    holds m/.keys/k "by uuid $round"
    ls -l m m/.keys >/dev/null
    if ((round % 2)); then rm m/.keys/k; else mv "m/$uuid" m/other; fi
    for name in m/k m/.keys/k "m/$uuid" 'm/.json/"k"'; do test ! -e "$name"; done
  done
}

@test ".json takes a key in any spelling, and lists the keys that have no path" {
  mount_on m
  echo object >'m/.json/{"b": 1, "a": 2.0}'
  holds 'm/.json/{"a":2,"b":1}' object
  echo number >m/.json/1
  echo string >m/1
  holds m/.json/1.0 number
  holds 'm/.json/"1"' string
  echo odd >'m/.json/"\u002fetc"'
  gitkv -s m put a hidden
  gitkv -s m put a/b beneath
  test -d m/.keys/a
  is "$(ls m/.json)" $'"\\u002fetc"\n"a"\n1\n{"a":2,"b":1}'
  holds 'm/.json/"a"' hidden
  is "$(gitkv -s m get /etc)" odd
}

@test "what can't be stored is refused at once" {
  mount_on m
  refused() { run ! bash -c "$1" && has "$output" "$2"; }
  refused "echo x >m/AAAAAAAAAAAAAbbbbbbbbbbbbbA" "Required key not available"
  refused "echo x >m/.json/9007199254740993" "Invalid argument"
  refused "echo x >'m/.json/{\"a\":1,\"a\":2}'" "Invalid argument"
  refused "echo x >m/$'\xff'" "Invalid or incomplete multibyte"
  refused "echo x >m/$(printf %0256d 0)" "File name too long"
  refused "truncate -s 96M m/huge" "File too large"
  refused "mkdir m/.at/r1/new" "Read-only file system"
  refused "mkfifo m/pipe" "Operation not permitted"
  refused "ln m/huge m/link" "Operation not permitted"
  echo x >m/.keys/AAAAAAAAAAAAAbbbbbbbbbbbbbA
  echo x >m/.keys/.status
  is "$(gitkv -s m ls | xargs)" ".status AAAAAAAAAAAAAbbbbbbbbbbbbbA huge"
}

@test "a UUID that the store has known can be created again" {
  mount_on m
  echo one >m/greeting
  gitkv -s m sync
  rm m/greeting
  gitkv -s m sync
  mount_on n
  echo two >n/GR6qhh0hVQuSA8L1_CnMSHM3vQs
  holds n/greeting two
}

@test "names=keys lists keys at the top, and ro refuses writes" {
  on m init
  on m put greeting hi
  on m put dir/k v
  mount_on m names=keys,ro,nofail,_netdev
  is "$(ls -A m)" $'dir\ngreeting'
  run ! touch m/new
  has "$output" "Read-only file system"
}

@test "gitkv's xattrs describe a record, and can't be set" {
  mount_on m
  printf hello >m/greeting
  gitkv -s m sync
  xattr() { getfattr --only-values -n "user.gitkv.$1" m/greeting; }
  is "$(xattr key)" '"greeting"'
  is "$(xattr uuid)" GR6qhh0hVQuSA8L1_CnMSHM3vQs
  is_packed || is "$(xattr commit)" 7324fc245963282d3d7fcf2335d23fe1d1729058
  is "$(xattr revision)" "$(jq .revision m/.status)"
  is "$(xattr state)" published
  run ! setfattr -n user.gitkv.uuid -v x m/greeting
}

@test "writes made offline, or just before kill -9, reach the repository after a remount" {
  serve_http
  mount_on m
  echo before >m/killed
  crash m
  go_offline
  mount_on m
  holds m/killed before
  echo offline >m/unsent
  run -4 gitkv unmount m --timeout 0.5
  has "$output" "queued here"
  go_online
  mount_on m
  eventually status_is m .queue.length 0
  is "$(fresh get killed) $(fresh get unsent)" "before offline"
}

@test "the cache keeps to its limit" {
  on n init
  for key in {1..12}; do head -c 1000000 /dev/urandom | tee "value-$key" | on n put "$key"; done
  mount_on m cache_size=2M
  for key in {1..12}; do cmp "value-$key" "m/$key"; done
  is_small() { (($(du -sk state-m | cut -f 1) < 3000)); }
  eventually is_small
}

@test "a copy of a state directory loses no write and repeats none" {
  serve_http
  mount_on m
  go_offline
  echo once >>m/log
  crash m
  cp -a state-m state-n
  mount_on m
  mount_on n
  echo m >m/from-m
  echo n >n/from-n
  go_online
  gitkv -s m sync
  gitkv -s n sync
  is "$(fresh get log) $(fresh get from-m) $(fresh get from-n)" "once m n"
}

@test "a directory can be moved through one view, and then through the other" {
  mount_on m
  mkdir m/.keys/x m/.keys/p m/.keys/d
  rename() { perl -e 'rename $ARGV[0], $ARGV[1] or die $!' "$@"; }
  rename m/x m/p/x
  rename m/.keys/p/x m/.keys/y
  rename m/.keys/y m/y
  rename m/.keys/y m/.keys/d
  rmdir m/.keys/d
  gitkv -s m sync
  is "$(ls m/.keys)" p
}

@test "inode numbers and ctimes outlast the kernel's memory of a file" {
  mount_on m
  mkdir m/d
  echo x >m/d/k
  local before
  before=$(stat -c '%i %z' m/d m/d/k)
  gitkv -s m sync
  # A remount drops the names that aren't in use. It takes root; anyone else only checks across publishing.
  ((EUID != 0)) || mount -i -o remount "$PWD/m"
  is "$(stat -c '%i %z' m/d m/d/k)" "$before"
}

@test "a scan fetches its values in bulk, and single reads fetch nothing more" {
  serve_http
  on m init
  for n in {1..600}; do echo "{\"key\": \"d$((n % 30))/k$n\", \"value\": \"value $n\"}"; done | on m import -
  mount_on n prefetch=0
  for n in 1 2 3 4; do holds "n/d$n/k$n" "value $n"; done
  status_is n .sources.git.values 4
  before=$(requests fetch)
  is "$(grep -r value n/.keys | wc -l)" 600
  (($(requests fetch) - before <= 20))
}

@test "files keep their inode numbers, and stay usable, through a listing of more than the daemon keeps awake" {
  on m init --layout packed
  seq 21000 | sed 's|.*|{"key": "d/&", "value": "&"}|' | on m import -
  mount_on m prefetch=0
  before=$(stat -c '%i %Z' m/.keys/d/{1,2})
  is "$(find m/.keys -type f -size -2 | wc -l)" 21000
  on n put d/10 changed
  gitkv -s m sync
  is "$(stat -c '%i %Z' m/.keys/d/{1,2})" "$before"
  is "$(cat m/.keys/d/{1,10})" 1changed
}
