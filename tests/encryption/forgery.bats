# What somebody who can push, and has no password, can't get away with.

load ../support/common
load encryption

unreadable() {
  fails_with "$2" on m get "$1"
  fails_with "$2" fresh get "$1"
}

@test "ciphertext that is changed, cut short or moved to another key gives EIO" {
  new_store
  for name in changed moved emptied; do on m put $name "$MARKER"; done
  entry=$(entry_of '"emptied"')
  in_repo show "$(branch_of changed):value.txt" >ciphertext
  put_by_hand '"moved"' <ciphertext
  { head -c 30 ciphertext && printf flipped && tail -c +38 ciphertext; } | put_by_hand '"changed"'
  forge . "${entry/'"plain_size":'${#MARKER}/'"plain_size":0'}"
  on m sync
  mount_on n
  for name in changed moved emptied; do fails_with "Input/output error" cat n/$name; done
  unreadable moved "tampered with"
}

@test "plaintext is refused where ciphertext is due, and what is written over it is encrypted" {
  new_store
  on m put by-hand secret
  on m put in-log secret
  forge . "$(with_value "$(entry_of '"in-log"')" planted)"
  printf planted | put_by_hand '"in-log"'
  printf planted | put_by_hand '"by-hand"'
  : | put_by_hand '"new"'
  on m sync
  mount_on m
  for name in by-hand in-log new; do
    fails_with "Input/output error" cat m/$name
    fails_with "ciphertext is due" fresh get $name
  done
  fails_with "Input/output error" mv m/new m/laundered
  write m/by-hand "$MARKER"
  write m/in-log "$MARKER"
  on m set new encrypt=off
  is "$(fresh get by-hand)$(fresh get new)" "$MARKER"
  nowhere "$MARKER"
}

@test "an off can't be made up, moved to another key, or used again" {
  new_store
  on m put --plain k open
  open=$(entry_of '"k"')
  on m set open/ encrypt=off
  directory=$(entry_of '"open"/')
  on m set shut/ encrypt=on
  forge . "$(cut -f 1-10 <<<"$(entry_of '"shut"/')")"$'\t'"$(cut -f 11 <<<"$directory")"
  fresh put shut/a "$MARKER"

  on m set open/ encrypt=on
  forge . "$directory"
  on m put open/a "$MARKER"
  on m set k encrypt=on
  forge . "$(with_value "$open" planted "$(cut -f 11 <<<"$open")")"
  fails_with "ciphertext is due" on m get k
  nowhere "$MARKER"
}

@test "settings are signed, and old ones can't come back" {
  new_store --history off
  old=$(in_repo show gitkv:head.json)
  on m config history forever
  forge '.settings.history = "off"'
  unreadable k "settings were changed without its password"
  forge ".settings_signature = $(jq .settings_signature <<<"$old")"
  fails_with "settings were changed" on m gc
  on m config history forever
  on m gc
}

@test "the keys can't be removed, swapped, rolled back or made too costly" {
  STORE=$HOME/other.git new_store
  theirs=$(git --git-dir other.git show gitkv-keys:keys.json)
  new_store
  earlier=$(in_repo show gitkv-keys:keys.json)
  GITKV_NEW_PASSWORD=$GITKV_PASSWORD on m passwd
  genuine=$(in_repo rev-parse gitkv)
  attempt() {
    in_repo update-ref refs/heads/gitkv "$genuine"
    forge "$1"
    fails_with "$2" on m put k "$MARKER"
  }
  attempt ".keys = $theirs" "keys have been replaced"
  attempt ".keys = $earlier" "keys have been replaced"
  attempt '.keys.scrypt.n = 1073741824' "over the limit"
  attempt 'del(.keys)' "keys have been removed"
  fails_with "this store has none" fresh put k "$MARKER"
  nowhere "$MARKER"
}

@test "a machine with no password believes no forged off or setting" {
  new_store
  on m set / encrypt=on
  forge . "$(cut -f 1-10 <<<"$(entry_of '""/')")"$'\t{"off":[1,"AAAA"]}'
  without_password fails_with password fresh put k "$MARKER"
  forge '.settings.history = "off"'
  without_password fails_with "settings were changed" fresh gc
}

@test "an old off neither decrypts the present value, nor holds again once the log has forgotten it" {
  new_store
  on m put --plain k open
  off=$(entry_of '"k"' | cut -f 11)
  on m rm k
  on m purge k
  on m put k "$MARKER"
  entry=$(entry_of '"k"')
  forge . "$(cut -f 1-10 <<<"$entry")"$'\t'"$(jq -c ".plain_size = ${#MARKER}" <<<"$off")"
  GITKV_NEW_PASSWORD=$GITKV_PASSWORD fresh passwd --rekey
  run -1 in_objects "$MARKER"
  on n sync
  forge . "$(with_value "$entry" planted "$off")"
  fails_with "ciphertext is due" on m get k
}

@test "a sealed record's mode can't be opened up" {
  on m init --encrypt
  on m put k secret
  forge . "$(in_repo show gitkv:changes.tsv | awk -F '\t' -v OFS='\t' '{ $6 = 777; sub(/"user.mode"/, "\"user.other\"", $11); print }')"
  is "$(fresh stat k --json | jq -r .mode)" 600
}
