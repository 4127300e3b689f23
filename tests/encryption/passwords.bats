load ../support/common
load encryption

@test "a wrong password fails at mount, and one for a store that has none is an error" {
  without_password on m init
  fails_with "this store has none" mount_on m
  fails_with "this store has none" on m put k "$MARKER" --no-wait
  STORE=$HOME/missing.git fails_with "no store" mount_on m
  on m passwd
  GITKV_PASSWORD=wrong fails_with "wrong password" mount_on n
  GITKV_PASSWORD=wrong fails_with "wrong password" on m put k x
  is "$(findmnt -t fuse.gitkv -no TARGET | grep -c "$HOME")" 0
}

@test "a password file works as editors save it, and the password reaches no other program" {
  new_store
  hook "env >'$HOME/environment'"
  on m put k value
  run -1 grep -F "$GITKV_PASSWORD" environment
  printf '\xef\xbb\xbfcorrect horse\r\n\r\n' >password
  is "$(GITKV_PASSWORD_FILE=password without_password fresh get k)" value
  without_password mount_on n "password_file=password"
  holds n/k value
  run -1 grep horse /proc/mounts
  GITKV_NEW_PASSWORD=$'caf\u00e9' on m passwd
  is "$(GITKV_PASSWORD=$'cafe\u0301' fresh get k)" value
  printf 'one\ntwo\n' >password
  GITKV_PASSWORD_FILE=password without_password fails_with "more than one line" fresh get k
}

@test "on a terminal the password is asked for" {
  without_password on m init
  # A prompt discards what was typed ahead of it.
  answer() { for line in "${@:2}"; do eventually grep -q "${line%%=*}" screen && echo "${line#*=}"; done; }
  converse() { rm -f screen && answer "$@" | GITKV_PASSWORD='' GITKV_STATE_DIR=$HOME/state-m GITKV_STORE=$STORE script -qfec "gitkv $1" screen; }
  run -2 converse passwd New=one again=two
  converse passwd "New=$GITKV_PASSWORD" "again=$GITKV_PASSWORD"
  on m put k value
  has "$(converse 'get k' "Password=$GITKV_PASSWORD")" value
}

@test "passwd rewrites no value, and the old password opens nothing written later" {
  new_store
  on m put early one
  printf %s "$GITKV_PASSWORD" >password
  without_password mount_on n password_file=password
  old_keys=$(in_repo show gitkv-keys:keys.json)
  before=$(in_repo rev-parse "$(branch_of early)")
  GITKV_NEW_PASSWORD=second on m passwd
  is "$(in_repo rev-parse "$(branch_of early)")" "$before"
  fails_with "wrong password" fresh get early
  GITKV_PASSWORD=second on m put late two

  # A mount that still has the old one reads what it could, and writes nothing under it.
  eventually test -e n/late
  holds n/early one
  fails_with "Required key not available" cat n/late
  fails_with "Required key not available" write n/new x
  echo second >password
  eventually holds n/late two

  # The id of the key is in bytes 6 to 13 of a value.
  key_of() { in_repo show "$(branch_of "$1"):value.txt" | head -c 13 | tail -c 8 | basenc --base64url | tr -d =; }
  is "$(jq -r '.ids | join(" ")' <<<"$old_keys")" "$(key_of early)"
  is "$(in_repo show gitkv-keys:keys.json | jq -r '.ids[1]')" "$(key_of late)"
  GITKV_PASSWORD=second GITKV_NEW_PASSWORD=third on m passwd --rekey
  newest=$(in_repo show gitkv-keys:keys.json | jq -r '.ids[2]')
  is "$(key_of early) $(key_of late) $(GITKV_PASSWORD=third fresh get early)" "$newest $newest one"
}

@test "losing the log loses no secret" {
  for option in "" --encrypt; do
    REPO=$HOME/store$option.git STORE=$REPO
    if [[ $option ]]; then on m init --encrypt; else new_store; fi
    on m put dir/k "$MARKER"
    for name in gitkv gitkv-keep gitkv-applied; do in_repo update-ref -d "refs/heads/$name"; done
    without_password fresh init
    is "$(fresh ls) $(fresh get dir/k)" "dir/k $MARKER"
  done
}
