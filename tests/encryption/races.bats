# Machines that write without having heard of each other's changes to encryption.

load ../support/common
load encryption

@test "a write that is held back stays readable, and isn't lost with the changes that follow it" {
  without_password on m init
  without_password on n sync
  for name in quick slow; do without_password on n put $name "$MARKER" --no-wait; done
  without_password on n set quick ttl=7d --no-wait
  sleep 1.1
  without_password on n set slow ttl=7d --no-wait
  on m passwd
  without_password fails_with "now encrypted" on n sync
  is "$(without_password on n get slow)" "$MARKER"
  on n sync
  for name in quick slow; do is "$(fresh get $name) $(fresh stat $name --json | jq -r .ttl)" "$MARKER 7d"; done
  nowhere "$MARKER"
}

@test "queued plaintext doesn't escape by a rename, or into a directory that was turned on" {
  new_store
  on m put --plain k old
  on m set open/ encrypt=off
  on n sync
  on n put k "$MARKER" --no-wait
  on n mv k moved --no-wait
  on n put open/new "$MARKER" --no-wait
  on m set k encrypt=on
  on m set open/ encrypt=on
  on n sync
  is "$(fresh get moved) $(fresh get open/new)" "$MARKER $MARKER"
  nowhere "$MARKER"
}

@test "turning encryption on keeps a newer value, expiry or deletion, and no plaintext loser" {
  new_store
  on m put --plain value old
  on m put --plain expiry old --ttl 2d
  on m put --plain deleted ""
  on m put --plain rewritten old
  for name in value expiry deleted rewritten; do on m set $name encrypt=on --no-wait; done
  on m put rewritten mine --no-wait
  for name in value rewritten; do on n put $name "$MARKER"; done
  on n set expiry ttl=never
  on n rm deleted
  without_password fails_with "with the password" on m sync
  on m sync
  is "$(fresh ls | xargs) $(fresh get value) $(fresh stat expiry --json | jq .expires)" "expiry rewritten value $MARKER null"
  on n sync
  is "$(fresh get "$(fresh conflicts --json | jq -r .path)")" "$MARKER"
  nowhere "$MARKER"
}

@test "in a plain directory, a secret stays one if it is removed elsewhere or by hand, or copied over its backup" {
  new_store
  on m set open/ encrypt=off
  for name in held by-hand by-hand.bak; do on m put open/$name x; done
  for name in held by-hand; do on m set open/$name encrypt=on; done
  mount_on m
  write m/open/by-hand "$MARKER"
  cat <m/open/by-hand | cat >m/open/by-hand.bak
  exec 7<>m/open/held
  echo "$MARKER" >&7
  on n rm open/held
  on m sync
  exec 7>&-
  on m sync
  in_repo update-ref -d "$(branch_of open/by-hand)"
  on m sync
  on m put open/by-hand "$MARKER"
  is "$(fresh get open/held)" "$MARKER"
  nowhere "$MARKER"
}

@test "a directory that is removed and made again is no longer off" {
  new_store
  on m set open/ encrypt=off
  mount_on m
  rmdir m/.keys/open
  mkdir m/.keys/open
  on m sync
  write m/open/k "$MARKER"
  on m sync
  nowhere "$MARKER"
}
