load ../support/common

# changes_since REVISION [OPTION]: a busy machine may need a longer timeout to catch up.
changes_since() {
  for seconds in 0.3 2 30; do fresh watch --timeout $seconds --since "$@" >changes && break; done
  cat changes
}

# Every key that was ever published, or deleted.
keys_in_history() { changes_since 0 | cut -d ' ' -f 3- | sort -u | xargs; }

# The size of each version of a key that was ever published.
sizes_in_history() { changes_since 0 --json | jq --arg key "$1" 'select(.key == $key).size' | xargs; }

# listing DIRECTORY: all that a faithful copy keeps, but the bytes.
listing() (
  cd "$1" || return
  find . -mindepth 1 -printf '%p %y %m %T@ %l\n' | sort
  find . -mindepth 1 ! -type l -print0 | sort -z | xargs -0 getfattr -d
)

same_trees() { diff -r --no-dereference "$1" "$2" && diff <(listing "$1") <(listing "$2"); }

make_tree() {
  mkdir -p src/{bin,empty/nested,private,sealed}
  echo text >'src/a name with spaces é'
  : >src/nothing
  head -c 300000 /dev/urandom >src/bin/random
  echo 'echo ran' >src/bin/script
  echo secret >src/private/.hidden
  echo fixed >src/sealed/fixed
  ln -s bin/script src/link
  ln -s /no/such/place src/dangling
  setfattr -n user.colour -v blue src/bin/script src/private
  setfattr -n user.bytes -v 0x00ff0a src/nothing
  chmod 755 src/bin/script
  chmod 700 src/private
  chmod 444 src/sealed/fixed
  find src -exec touch -h -d '2001-02-03 04:05:06.123456789' {} +
}

# vim_appends FILE LINE [SETTING]: with a swap file, and the backup that vim leaves out under /tmp.
vim_appends() {
  vim -N -u NONE -i NONE -es --cmd "set backupskip= updatecount=1 ${3:-}" \
    -c "call append('\$', '$2')" -c preserve -c "call writefile([swapname('%')], '$HOME/swap-name')" -c wq "$1" </dev/null
  has "$(<swap-name)" .swp
}

# fcntl_lock FILE read|write START LENGTH [COMMAND...]: runs the command under that lock, or exits 1 if it is taken.
fcntl_lock() {
  perl -MFcntl -e '
    my ($name, $type, $start, $length, @command) = @ARGV;
    open(my $file, "+<", $name) or die "$name: $!";
    my $lock = pack("s s x![q] q q i x![q]", $type eq "read" ? F_RDLCK : F_WRLCK, 0, $start, $length, 0);
    fcntl($file, F_SETLK, $lock) or $!{EAGAIN} ? exit 1 : die "$name: $!";
    exit(@command ? system(@command) >> 8 : 0)' "$@"
}

# four_sqlite_writers DATABASE: each adds 25 rows, numbered by what it has just read.
four_sqlite_writers() {
  local writer writers=()
  for writer in 1 2 3 4; do
    yes "BEGIN IMMEDIATE; INSERT INTO t SELECT count(*) + 1, randomblob(2000) FROM t; COMMIT;" | head -n 25 >"$writer.sql"
    background sqlite3 -bail -cmd '.timeout 60000' "$1" ".read $writer.sql"
    writers+=($!)
  done
  for writer in "${writers[@]}"; do wait "$writer"; done
}
has_100_rows() { is "$(sqlite3 "$1" 'PRAGMA integrity_check; SELECT count(DISTINCT n), max(n) FROM t' | xargs)" "ok 100|100"; }

@test "vim saves by key and by UUID, and publishes no swap or backup file" {
  mount_on m
  echo first >m/k
  chmod 640 m/k
  setfattr -n user.colour -v blue m/k
  gitkv -s m sync
  vim_appends m/.keys/k by-key
  vim_appends m/k at-top
  vim_appends "m/$(gitkv uuid k)" by-uuid
  vim_appends m/.keys/k in-place backupcopy=yes
  gitkv -s m sync
  mount_on n
  is "$(xargs <n/k)" "first by-key at-top by-uuid in-place"
  is "$(ls -A n)" "$(gitkv uuid k)"
  is "$(stat -c %a n/k)" 640
  is "$(keys_in_history)" k
  status_is m '.conflicts | length' 0
}

@test "sed -i works by key and by UUID, with no warning and no temp file in history" {
  mount_on m
  echo a >m/k
  chmod 640 m/k
  gitkv -s m sync
  for name in m/.keys/k m/k "m/$(gitkv uuid k)"; do
    run -0 sed -i 's/$/+/' "$name"
    is "$output" ""
    gitkv -s m sync
  done
  mount_on n
  holds n/k a+++
  is "$(ls -A n)" "$(gitkv uuid k)"
  is "$(stat -c %a n/k)" 640
  is "$(keys_in_history)" k
  status_is m '.conflicts | length' 0
}

@test "readers on both machines always find a whole value while jq and mv replace it" {
  mount_on m
  mount_on n max_age=50ms
  echo '{"n":0}' >m/.keys/k
  gitkv -s m sync
  gitkv -s n sync
  read_to_the_end() {
    local n
    until [[ ${n:-} == 30 ]]; do
      n=$(jq -e .n "$1/.keys/k") && [[ $n ]] || return
      echo "$n" >>"seen-$1"
    done
  }
  background read_to_the_end m
  local here=$!
  background read_to_the_end n
  local there=$!
  for round in {1..30}; do
    jq '.n+=1' m/.keys/k >m/.keys/k.tmp
    mv m/.keys/k.tmp m/.keys/k
    ((round % 5)) || gitkv -s m sync
  done
  for reader in $here $there; do eventually has_ended "$reader" && wait "$reader"; done
  sort -nc seen-m
  sort -nc seen-n
  is "$(tail -qn 1 seen-m seen-n | xargs)" "30 30"
  is "$(fresh ls)" k
}

@test "rsync -aX has nothing to copy after a remount, or on another machine" {
  make_tree
  mount_on m
  rsync -aX src/ m/.keys/
  is "$(rsync -aXi src/ m/.keys/)" ""
  gitkv unmount m
  mount_on m
  is "$(rsync -aXi src/ m/.keys/)" ""
  mount_on n
  is "$(rsync -aXic src/ n/.keys/)" ""
  same_trees src n/.keys
}

@test "rsync --delete brings a copy up to date, and its temp files stay out of history" {
  mkdir src
  echo 1 | tee src/changed src/kept src/removed
  mount_on m
  rsync -a src/ m/.keys/
  gitkv -s m sync
  echo longer | tee src/added src/changed
  rm src/removed
  rsync -a --delete src/ m/.keys/
  gitkv -s m sync
  mount_on n
  same_trees src n/.keys
  is "$(keys_in_history)" "added changed kept removed"
}

@test "cp -a carries modes, mtimes, symlinks, empty directories and xattrs to another machine, and out again" {
  make_tree
  mount_on m
  run -0 cp -a src m/.keys/copy
  is "$output" ""
  same_trees src m/.keys/copy
  gitkv -s m sync
  same_trees src m/.keys/copy
  mount_on n
  cp -a n/.keys/copy out
  same_trees src out
  is "$(n/.keys/copy/link)" ran
}

@test "tar unpacks into the mount, and packs the same tree on another machine" {
  make_tree
  mount_on m
  tar -c --format=posix --xattrs -f in.tar src
  run -0 tar -xp --xattrs -f in.tar -C m/.keys
  is "$output" ""
  gitkv -s m sync
  mount_on n
  run -0 tar -c --format=posix --xattrs -f out.tar -C n/.keys src
  is "$output" ""
  mkdir out
  tar -xp --xattrs -f out.tar -C out
  same_trees src out/src
}

@test "later changes of mode, mtime, link and xattrs reach a machine that has seen the old ones" {
  make_tree
  mount_on m
  cp -a src m/.keys/
  gitkv -s m sync
  mount_on n
  same_trees src n/.keys/src
  for tree in src m/.keys/src; do
    chmod 600 $tree/bin/random
    chmod 750 $tree/empty
    ln -sfn nothing $tree/link
    rmdir $tree/empty/nested
    setfattr -x user.colour $tree/bin/script
    setfattr -n user.colour -v red $tree/private $tree/bin/random
    touch -h -d '1969-07-20 20:17:40.5' $tree/{link,empty,nothing}
  done
  gitkv -s m sync
  gitkv -s n sync
  same_trees src n/.keys/src
}

@test "cp --preserve=xattr copies the user's xattrs, and none that describe the record" {
  mount_on m
  echo x >m/a
  setfattr -n user.colour -v blue m/a
  gitkv -s m sync
  cp --preserve=xattr m/a m/b
  is "$(getfattr -d m/b)" $'# file: m/b\nuser.colour="blue"'
  is "$(getfattr --only-values -n user.gitkv.key m/b)" '"b"'
}

@test "git clones, commits and repacks inside the mount, and the clone is sound on another machine" {
  make_tree
  git init -q src
  git -C src add .
  git -C src commit -qm first
  mount_on m
  git clone -q src m/.keys/clone
  git -C m/.keys/clone fsck --strict
  echo more >>m/.keys/clone/nothing
  git -C m/.keys/clone commit -qam second
  git -C m/.keys/clone gc -q
  gitkv -s m sync
  mount_on n
  git -C n/.keys/clone fsck --strict
  is "$(git -C n/.keys/clone log --format=%s | xargs)" "second first"
  run -0 git -C n/.keys/clone status --porcelain
  is "$output" ""
}

@test "concurrent sqlite3 processes lose no row with a rollback journal" {
  mount_on m
  sqlite3 m/.keys/db 'CREATE TABLE t (n, padding)'
  four_sqlite_writers m/.keys/db
  sqlite3 m/.keys/db 'PRAGMA cache_size = 1; BEGIN; DELETE FROM t; ROLLBACK'
  has_100_rows m/.keys/db
  gitkv -s m sync
  mount_on n
  is "$(ls n/.keys)" db
  has_100_rows n/.keys/db
  status_is m '.conflicts | length' 0
}

@test "concurrent sqlite3 processes lose no row in WAL mode, which shares memory through mmap" {
  mount_on m
  is "$(sqlite3 m/.keys/db 'PRAGMA journal_mode = WAL; CREATE TABLE t (n, padding)')" wal
  four_sqlite_writers m/.keys/db
  has_100_rows m/.keys/db
  gitkv -s m sync
  mount_on n
  is "$(ls n/.keys)" db
  has_100_rows n/.keys/db
  status_is m '.conflicts | length' 0
}

@test "a mapped file shows what another process writes to it" {
  mount_on m
  sqlite3 m/db "CREATE TABLE t (v); INSERT INTO t VALUES ('old')"
  echo 'UPDATE t SET v = 42;' >update.sql
  # shellcheck disable=SC2016 # The shell that sqlite3 starts expands $PPID.
  run -0 sqlite3 m/db 'PRAGMA mmap_size = 1000000' 'SELECT v FROM t' '.shell grep -c /m/db /proc/$PPID/maps >mappings' \
    '.shell sqlite3 m/.keys/db <update.sql' 'SELECT v FROM t'
  is "${lines[*]}" "1000000 old 42"
  holds mappings 1
}

@test "a program runs from the mount, on a machine that has yet to fetch it" {
  mount_on m
  cp /bin/echo m/.keys/echo
  is "$(m/.keys/echo here)" here
  gitkv -s m sync
  mount_on n prefetch=0
  is "$(n/.keys/echo there)" there
}

@test "find, du, df and stat meet each record once, with real sizes" {
  mount_on m
  mkdir -p m/.keys/d/e
  head -c 1048576 /dev/zero >m/.keys/d/e/large
  echo small >m/.keys/small
  gitkv -s m sync
  mount_on n prefetch=0
  for machine in m n; do
    is "$(find $machine -type f -printf '%s\n' | sort -n | xargs)" "6 1048576"
    is "$(find $machine/.keys -type f -size +1000k)" $machine/.keys/d/e/large
    is "$(du -sk $machine | cut -f 1) $(du -sk $machine/.keys/d | cut -f 1)" "1025 1024"
    is "$(stat -c '%b %B %h' $machine/.keys/d/e/large)" "2048 512 1"
    is "$(find $machine $machine/.keys -links 0)" ""
    (($(df --output=avail $machine | tail -n 1) > 0))
  done
}

@test "a UUID that starts with a dash works in the mount, as an argument, and in Git" {
  local key uuid
  for key in {1..500}; do uuid=$(gitkv uuid "$key") && [[ $uuid == -* ]] && break; done
  is "${uuid::1}" -
  mount_on m
  echo one >"m/$key"
  is "$(ls m)" "$uuid"
  echo two >"m/$uuid"
  gitkv -s m sync
  is "$(fresh get "$uuid")" two
  fresh put "$uuid" three
  is_packed || is "$(in_repo show "refs/heads/$uuid:value.txt")" three
  git clone -q "$REPO" clone
  is_packed || is "$(git -C clone show "origin/$uuid:key.json")" "\"$key\""
  fresh rm "$uuid"
  run -1 fresh get "$key"
}

@test "flock excludes through every name of a record, and only that record" {
  mount_on m
  touch m/k m/other
  exec 5<m/k
  flock -x 5
  for name in m/k m/.keys/k "m/$(gitkv uuid k)" 'm/.json/"k"'; do run -1 flock -ns "$name" true; done
  flock -n m/other true
  flock -s 5
  flock -ns m/.keys/k true
  run -1 flock -nx m/.keys/k true
  exec 5<&-
  flock -w 30 m/.keys/k true
}

@test "a flock outlasts a change from another machine, and doesn't reach that machine" {
  mount_on m
  echo old >m/k
  gitkv -s m sync
  mount_on n
  exec 5<m/k
  flock 5
  flock -n n/k sh -c 'echo new >n/k'
  gitkv -s n sync
  gitkv -s m sync
  holds m/k new
  run -1 flock -n m/k true
  flock -u 5
  flock -n m/k true
}

@test "processes that wait for a flock under different names lose no update" {
  mount_on m
  echo 0 >m/k
  count() {
    # shellcheck disable=SC2016
    for _ in {1..25}; do flock "$1" sh -c 'n=$(cat "$0") && echo $((n + 1)) >"$0"' "$1"; done
  }
  local counters=()
  for name in m/k m/.keys/k "m/$(gitkv uuid k)" 'm/.json/"k"'; do
    background count "$name"
    counters+=($!)
  done
  for counter in "${counters[@]}"; do wait "$counter"; done
  holds m/k 100
}

@test "a flock follows its file through a rename, and a new file of the old name is free" {
  mount_on m
  touch m/.keys/a
  exec 5<m/.keys/a
  flock 5
  mv m/.keys/a m/.keys/b
  run -1 flock -n m/.keys/b true
  flock -n m/.keys/a true
}

@test "a killed holder frees its flock, and a waiter can give up" {
  mount_on m
  touch m/k
  background flock --no-fork m/k sh -c ': >held; exec sleep 600'
  local holder=$!
  eventually test -e held
  run -1 flock -w 0.1 m/k true
  kill -9 $holder
  flock -w 30 m/k true
}

@test "fcntl locks exclude by range and by kind, through any name, and end with their process" {
  mount_on m
  echo 0123456789 >m/k
  export -f fcntl_lock
  while_holding() { fcntl_lock m/k "$1" 2 4 bash -c "fcntl_lock m/.keys/k $2"; }
  run -1 while_holding write 'write 5 1'
  run -1 while_holding write 'read 0 3'
  run -1 while_holding read 'write 0 0'
  while_holding read 'read 2 4'
  while_holding write 'write 0 2'
  while_holding write 'write 6 0'
  fcntl_lock m/k write 0 0 flock -n m/k true
}

@test "a file unlinked while open can still be read and written, and never comes back" {
  on n init
  on n put k published
  mount_on m prefetch=0
  exec 5<m/k
  exec 6>>m/k 7>m/scratch
  rm m/k m/scratch
  is "$(ls -A m)$(ls -A m/.keys)" ""
  gitkv -s m sync
  echo +more >&6
  echo scratch >&7
  is "$(cat <&5)" published+more
  is "$(stat -L -c '%h %s' /dev/fd/7)" "0 8"
  echo reborn >m/scratch
  exec 5<&- 6>&- 7>&-
  gitkv unmount m
  is "$(fresh ls)" scratch
  is "$(sizes_in_history scratch)" 7
}

@test "a reader keeps its file when another is renamed over it" {
  mount_on m
  echo old >m/k
  exec 5<m/k
  echo newer >m/k.tmp
  mv m/k.tmp m/k
  gitkv -s m sync
  is "$(cat <&5)" old
  holds m/k newer
}

@test "a file held open is published as of its last fsync" {
  mount_on m
  exec 5>m/k
  echo one >&5
  gitkv -s m sync
  run -1 fresh get k
  sync m/k
  echo two >&5
  holds m/k $'one\ntwo'
  gitkv -s m sync
  is "$(fresh get k)" one
  exec 5>&-
  gitkv -s m sync
  is "$(fresh get k)" $'one\ntwo'
}

@test "a swap file held open isn't published, even after fsync" {
  mount_on m
  exec 5>m/.keys/.k.swp 6>m/.keys/k
  echo typing >&5
  echo typing >&6
  sync m/.keys/.k.swp m/.keys/k
  gitkv -s m sync
  rm m/.keys/.k.swp
  exec 5>&- 6>&-
  gitkv -s m sync
  is "$(keys_in_history)" k
}

@test "touch and an empty redirection make empty files" {
  mount_on m
  echo full >m/old
  gitkv -s m sync
  touch m/e
  : >m/old
  gitkv -s m sync
  mount_on n
  is "$(stat -c %F n/e n/old)" $'regular empty file\nregular empty file'
}

@test "a slow redirection is published whole, never empty or in part" {
  mount_on m
  echo old value >m/k
  gitkv -s m sync
  mount_on n
  n_has_the_old_value() { gitkv -s m sync && gitkv -s n sync && holds n/k "old value"; }
  {
    sleep 3
    n_has_the_old_value
    echo a
    n_has_the_old_value
    /bin/echo b
    n_has_the_old_value
  } >m/k
  eventually holds n/k $'a\nb'
  is "$(sizes_in_history k)" "10 4"
}

@test "a file that is written, renamed and removed while queued is never published" {
  mount_on m
  echo x >m/.keys/a
  mv m/.keys/a m/.keys/b
  rm m/.keys/b
  echo x >m/.keys/kept
  gitkv -s m sync
  is "$(keys_in_history)" kept
}
