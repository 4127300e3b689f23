# mount(8), umount(8) and fstab, after `cmake --install`.

load system

setup_file() { DESTDIR=$BATS_FILE_TMPDIR cmake --install "$BUILD" --prefix /usr/local; }

setup() {
  common_setup
  start_system "$BATS_FILE_TMPDIR"
}

# crash_at USER DIR
crash_at() {
  as "$1" kill -9 "$(as "$1" jq .pid "$2/.status")"
  eventually is_dead "$@"
}
is_dead() { ! as "$1" stat -f "$2"; }

@test "mount -t gitkv and umount work with an empty environment, and what was written is published" {
  as root mkdir 'my kv'
  as root mount -t gitkv /mnt/root/store.git 'my kv' -o names=keys,noatime
  as root sh -c 'echo hi >"my kv/greeting"'
  is "$(as root ls 'my kv')" greeting
  as root umount 'my kv'
  is "$(as root ls 'my kv')" ''
  eventually published root store.git greeting
  [[ -d home/root/.local/state/gitkv ]]
}

@test "a user mounts and unmounts a line of fstab, also over the dead mount of a crash" {
  fstab <<<'/mnt/ann/my\040store.git /mnt/ann/kv gitkv _netdev,nofail,noauto,user 0 0'
  as ann mkdir kv
  as ann mount kv
  as ann sh -c 'echo hi >kv/greeting'
  is "$(as ann stat -c %u kv/greeting)" "$(id_of ann)"

  crash_at ann kv
  as ann mount /mnt/ann/kv
  is "$(as ann cat kv/greeting)" hi
  is "$(as root grep -c fuse.gitkv /proc/mounts)" 1
  as ann umount kv
  run ! is_mounted /mnt/ann/kv
  eventually published ann 'my store.git' greeting

  as ann mount kv
  crash_at ann kv
  as ann umount /mnt/ann/kv
  run ! is_mounted /mnt/ann/kv
}

@test "mount -a may be repeated, clears a dead mount, and takes the mount table's own type too" {
  fstab <<END
file:///mnt/root/a.git /mnt/root/a gitkv defaults,x-systemd.automount,comment=x 0 0
/mnt/root/b.git /mnt/root/b fuse.gitkv defaults 0 0
END
  as root mkdir a b
  as root mount -a
  as root mount -a
  as root sh -c 'echo hi >a/greeting'
  crash_at root a
  as root mount -a
  is "$(as root cat a/greeting)" hi
  is "$(as root grep -c fuse.gitkv /proc/mounts)" 2
}

@test "a user's credential helper and password file are found" {
  serve_http
  echo secret >host/token
  GITKV_TOKEN=secret GITKV_PASSWORD=sesame on m init --encrypt
  GITKV_TOKEN=secret GITKV_PASSWORD=sesame on m put greeting hi
  fstab <<<"$STORE /mnt/ann/kv gitkv noauto,user,password_file=/mnt/ann/password 0 0"
  as ann sh -c 'mkdir kv && echo sesame >password'
  run -32 as ann mount kv
  has "$output" credential

  as ann git config --file .gitconfig credential.helper '!printf "username=ann\npassword=secret\n"; :'
  as ann mount kv
  is "$(as ann cat kv/greeting)" hi
}

@test "it fails with mount's exit codes and its own words, and -f mounts nothing" {
  as root mkdir kv
  run -1 as root mount -s -t gitkv /mnt/root/store.git kv -o nmaes=keys
  has "$output" 'there is no mount option nmaes'
  run -32 as root mount -t gitkv /mnt/root/store.git kv -o ro
  has "$output" store.git
  as root mount -fnv -t gitkv /mnt/root/store.git kv
  run ! is_mounted /mnt/root/kv

  as root mount -t gitkv /mnt/root/store.git kv
  run -32 as root mount -t gitkv /mnt/root/store.git kv -o ro
  has "$output" 'already mounted'
  run -32 as root mount -t gitkv /mnt/root/other.git kv
  run -1 as root mount -o remount,ro kv
  has "$output" "can't be changed"
}

@test "the SIGTERM that systemd sends after umount doesn't cut the last push short" {
  serve_http
  background gitkv mount -f "$STORE" m
  local daemon=$!
  eventually test -e m/.status
  touch host/stall-push
  echo hi >m/greeting
  fusermount3 -u m
  eventually has_stopped_serving "$daemon"
  kill "$daemon"
  rm host/stall-push
  wait "$daemon"
  is "$(fresh get greeting)" hi
}
# It no longer catches SIGINT.
has_stopped_serving() { ! ((0x$(ps -o caught= -p "$1" | xargs) & 2)); }
