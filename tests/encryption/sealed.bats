load ../support/common
load encryption

fill() {
  mkdir -p "$1/$MARKER-directory/deep" "$1/$MARKER-empty"
  for name in b a.txt a-1 deep/z; do write "$1/$MARKER-directory/$name" "$MARKER value of $name"; done
  chmod 751 "$1/$MARKER-directory/b"
  setfattr -n "user.$MARKER" -v "$MARKER xattr" "$1/$MARKER-directory/b"
  ln -s "$MARKER-target" "$1/$MARKER-link"
}
describe() { (cd "$1" && find . -mindepth 1 -printf '%p %y %m %l\n' | sort && find . -type f | sort | xargs getfattr -d | grep -v gitkv | grep '='); }

@test "a sealed store works like any other, and keeps names, modes and xattrs from the repository and the disk" {
  on m init --encrypt
  mount_on m
  fill m/.keys
  fill local
  on m put --json-key "{\"$MARKER\": 1}" json
  mv "m/$MARKER-link" "m/$MARKER-moved"
  mv "local/$MARKER-link" "local/$MARKER-moved"
  on m sync
  mount_on n
  diff -r --no-dereference local n/.keys
  is "$(describe n/.keys)" "$(describe local)"
  is "$(on n ls "$MARKER-directory/a" | xargs)" "$MARKER-directory/a-1 $MARKER-directory/a.txt"
  holds "n/.json/{\"$MARKER\":1}" json

  key=$MARKER-directory/b
  uuid=$(on m uuid "$key")
  [[ $uuid != "$(without_password gitkv uuid "$key")" ]]
  holds "n/$uuid" "$MARKER value of b"
  is "$(getfattr --only-values -n user.gitkv.commit "n/$key")" "$(in_repo rev-parse "refs/heads/$uuid")"
  revision=$(jq .revision n/.status)
  rm "n/$key"
  on n sync
  is "$(cat "n/.at/r$revision/$key" "n/.history/$key"/*[0-9] | head -c 27)" "$MARKER value of b"
  has "$(ls "n/.history/$MARKER-directory")" deep
  has "$(fresh log | tail -n 1)" "$key"
  has "$(fresh watch --since 1 --timeout 0.1)" "delete $key"

  fails_with "sealed" on m put --plain k x
  run -1 in_objects $'\t751\t'
  nowhere "$MARKER"
  repo_is_sound
}

@test "two machines' changes to a sealed record merge or conflict as in any other store" {
  on m init --encrypt
  on m put k old
  on n sync
  on n put k "$MARKER n" --no-wait
  mount_on m
  chmod 600 m/k
  write m/k "$MARKER m"
  on m sync
  without_password on n sync
  on m sync
  is "$(stat -c %a m/k) $(<m/k) $(jq -r '.conflicts[0].key' m/.status)" "600 $MARKER n k"
  holds "m/$(jq -r '.conflicts[0].path' m/.status)" "$MARKER m"
  GITKV_NEW_PASSWORD=second on m passwd --rekey
  is "$(GITKV_PASSWORD=second fresh stat k --json | jq -r .mode)" 600
  nowhere "$MARKER"
}

@test "without the password, a sealed store shows only UUIDs, sizes and expiry, and can still be collected" {
  on m init --encrypt --history off
  on m set sessions/ ttl=2d
  on m put sessions/a one
  on m put kept two
  without_password mount_on n
  uuid=$(on m uuid kept)
  is "$(find n -type f | wc -l) $(stat -c %s "n/$uuid")" "2 3"
  fails_with "Required key not available" cat "n/$uuid"
  fails_with "Required key not available" cat n/kept
  fails_with "Required key not available" ls n/.keys
  has "$(without_password shifted +4d fresh gc)" "1 expired record"
  is "$(fresh ls)" kept
}

@test "only a new store can be sealed" {
  without_password on m init
  without_password on m put k x
  fails_with "only a new store" on m init --encrypt
}
