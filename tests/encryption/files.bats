load ../support/common
load encryption

@test "a secret that is edited, renamed over plaintext and caught in a conflict is in no object and no local file" {
  serve_http
  without_password on m init
  without_password on m put open/plain "public text"
  on m passwd
  on m set open/ encrypt=off
  mount_on m
  mount_on n
  # Where the default is off, only the record itself can protect its temp files.
  : >m/open/k
  set_encrypt m/open/k on
  echo "$MARKER one" >m/open/k
  uuid=$(gitkv uuid open/k)
  sed -i s/one/two/ m/open/k
  sed -i s/two/three/ "m/$uuid"
  vim -N -u NONE -i NONE -es --cmd 'set backupskip= updatecount=1' -c "normal o$MARKER vim" -c preserve -c 'sleep 600m' -c wq m/open/k
  tr v V <m/open/k >m/open/scratch
  cat <m/open/k | cat >m/open/k.tmp
  on m sync
  mv m/open/scratch m/open/k
  mv m/open/k m/open/plain
  is "$(encryption m/open/plain)" on
  on m sync
  on n sync --all
  holds n/open/plain "$MARKER three"$'\n'"$MARKER Vim"

  go_offline
  write m/open/plain "$MARKER from m"
  write n/open/plain "$MARKER from n"
  go_online
  on m sync && on n sync && on m sync
  loser=$(jq -r '.conflicts[0].path' m/.status)
  is "$(printf '%s\n' "$(<"m/$loser")" "$(<m/open/plain)" | sort | xargs)" "$MARKER from m $MARKER from n"
  in_objects "public text"
  nowhere "$MARKER"
  repo_is_sound
}

@test "new files are encrypted unless their directory or put --plain says otherwise" {
  without_password on m init
  without_password on m put old before
  without_password fails_with "gitkv passwd" on m set old encrypt=on
  on m passwd
  mount_on m
  mkdir -p m/.keys/open/shut
  set_encrypt m/open No
  set_encrypt m/open/shut TRUE
  for name in new open/new open/shut/new old; do write "m/$name" "text of $name"; done
  on m put --plain chosen "text of chosen"
  on m put --json-key '{"id": 7}' "text of id"
  ln -s "text of link" m/link
  on m sync
  for name in open/new old chosen; do in_objects "text of $name" && is "$(encryption "m/$name")" off; done
  for name in new open/shut/new id link; do nowhere "text of $name"; done
  is "$(encryption m) $(encryption m/new) $(stat -c %s m/new) $(readlink m/link)" "on on 11 text of link"
  is "$(fresh ls -l new | awk '{ print $3 }') $(fresh get new)" "11 text of new"
  fails_with "Invalid argument" set_encrypt m/new maybe

  # Neither an overwrite nor the tools that replay xattrs undo it.
  write source plain
  rsync -aX source m/new
  cp -a m/chosen m/new
  is "$(encryption m/new)" on
  cp -a m/new m/open/copy
  mv m/open/new m/moved
  is "$(encryption m/open/copy) $(encryption m/moved)" "on off"
  rm m/open/copy
  write m/open/copy afresh
  on m sync
  is "$(without_password fresh get open/copy) $(fresh get moved)" "afresh text of open/new"
}

@test "without the password, plaintext can be used, and nothing that is encrypted can be read, made or replaced" {
  new_store
  on m put secret "$MARKER"
  on m set open/ encrypt=off
  without_password mount_on n
  is "$(stat -c %s n/secret)" ${#MARKER}
  write n/open/k plain
  for command in 'cat n/secret' 'write n/secret x' 'write n/new x' 'truncate -s 0 n/secret' 'rm n/secret' 'mv n/open/k n/secret' \
    'mv n/secret n/open/x' 'mv n/open/k n/k' 'set_encrypt n/secret off' 'set_encrypt n/open/k on' 'set_encrypt n off'; do
    # shellcheck disable=SC2086
    fails_with "Required key not available" $command
  done
  for command in 'get secret' 'put secret x' 'put --plain new x' 'incr count' 'config history off' export; do
    # shellcheck disable=SC2086
    without_password fails_with "password" on n $command
  done
  without_password on n sync
  is "$(on m get secret) $(on m get open/k)" "$MARKER plain"
  # It was plaintext by its directory's leave, and stays readable when that ends.
  on m set open/ encrypt=on
  is "$(fresh get open/k)" plain
}

@test "turning encryption on erases the plaintext versions, published or queued, on every machine" {
  without_password on m init
  without_password on m put draft "$MARKER 1"
  without_password on m mv draft k
  without_password on m put other kept
  on m passwd
  on n sync --all
  in_state "$MARKER"
  on m put k "$MARKER 2" --no-wait
  hook "git cat-file --batch-all-objects --batch >>'$HOME/pushed'"
  on m set k encrypt=on
  on n sync
  nowhere "$MARKER"
  run -1 grep -aF "$MARKER 2" pushed
  is "$(fresh get k) $(fresh get other) $(fresh log k | wc -l)" "$MARKER 2 kept 1"

  on m set k encrypt=off
  is "$(without_password fresh get k)" "$MARKER 2"
  repo_is_sound
}

@test "plaintext that is renamed over a secret, or encrypted while it is open, leaves no trace" {
  new_store
  on m set / encrypt=off
  mount_on m
  write m/k old
  set_encrypt m/k on
  write m/unrelated "$MARKER 1"
  on m sync
  mv m/unrelated m/k
  exec 7>m/held
  echo "$MARKER 2" >&7
  (exec 7>&-)
  set_encrypt m/held on
  exec 7>&-
  on m sync
  nowhere "$MARKER"
  is "$(fresh get k) $(fresh get held)" "$MARKER 1 $MARKER 2"
}

@test "a machine that hasn't heard of the encryption publishes no plaintext, and loses nothing" {
  without_password on m init
  without_password on m put k old
  for machine in n o; do without_password on $machine sync; done
  without_password on n put k "$MARKER n" --no-wait
  without_password on o put new "$MARKER o" --no-wait
  on m passwd
  on m set k encrypt=on
  on n sync
  without_password fails_with "now encrypted" on o sync
  run -1 in_objects "$MARKER"
  on o sync
  is "$(fresh get k), $(fresh get new)" "$MARKER n, $MARKER o"
  nowhere "$MARKER"
}

@test "appends to a secret from two machines both land, and exact writes see its plaintext" {
  serve_http
  new_store
  on m put log $'first\n'
  mount_on m
  mount_on n
  cat m/log n/log
  go_offline
  for line in 1 2; do echo "m$line" >>m/log && echo "n$line" >>n/log; done
  go_online
  on m sync && on n sync && on m sync
  is "$(sort m/log | xargs)" "first m1 m2 n1 n2"
  is "$(on m conflicts)" ""
  is "$(on m incr count 41) $(on n incr count)" "41 42"
  run -1 on m put count 0 --if-value 41
  on m put count 0 --if-value 42
  is "$(fresh get count --at "r$(($(jq .revision m/.status) - 1))")" 42
}

@test "a renamed secret is readable through its new name, its old descriptor, and in a moved directory" {
  new_store
  on m put dir/a one
  on m put dir/b two
  mount_on n prefetch=0
  exec 7<n/dir/a
  mv n/.keys/dir n/.keys/moved
  mv n/moved/a n/c
  is "$(cat <&7) $(<n/c) $(<n/moved/b)" "one one two"
  exec 7<&-
  on n sync
  is "$(fresh get c) $(fresh get moved/b) $(fresh conflicts)" "one two "
}

@test "export and import keep what is encrypted, and never make it plaintext in another store" {
  new_store
  on m put secret "$MARKER"
  on m put --plain open text
  on m export all.jsonl
  export REPO=$HOME/second.git STORE=$HOME/second.git
  without_password on m init
  without_password fails_with "gitkv passwd" on m import all.jsonl
  on m passwd
  on m import all.jsonl
  is "$(fresh export)" "$(<all.jsonl)"
  nowhere "$MARKER"
}
