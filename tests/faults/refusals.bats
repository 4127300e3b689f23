# Hosts that turn pushes down.

load ../support/common
load faults

# cap_refs COUNT
cap_refs() { hook "[ \$(wc -l) -le $1 ] || { echo 'too many refs in one push'; exit 1; }"; }

# Like a host's secret scanning, it looks at every object that a push brings.
scan_for_secrets() {
  hook "if cut -d ' ' -f 2 | grep -v '^0*\$' | git rev-list --objects --stdin --not --all | cut -d ' ' -f 1 |
    git cat-file --batch | grep -aq SECRET; then echo 'push protection found a secret'; exit 1; fi"
}

state_of() { getfattr --only-values -n user.gitkv.state "$1"; }
is_rejected() { is "$(state_of "$1")" rejected; }

# A mount with one write that the host has rejected.
reject_one() {
  serve_http
  mount_on m
  scan_for_secrets
  printf SECRET >m/bad
  eventually is_rejected m/bad
}

@test "when every push is refused, status gives the queue and the host's words, and writing still works" {
  serve_http
  mount_on m
  hook "echo closed for repairs; exit 1"
  write_keys m 2
  eventually complains m "closed for repairs"
  printf 3 >m/k3
  holds m/k3 3
  eventually complains m "3 changes, the oldest"
  eventually status_is m '.queue.age_seconds > 0' true
  status_is m '.rejected | length' 0
  is "$(state_of m/k1)" queued
  run -4 gitkv -s m sync --timeout 1
  hook ""
  eventually status_is m .queue.length 0
  is_healthy m
  has_keys 3
}

@test "500 keys all arrive though a push may move only 5 refs" {
  serve_http
  mount_on m
  cap_refs 5
  write_keys m 500
  gitkv -s m sync --timeout 300
  has_keys 500
  branches_match_log
  is_healthy m
}

@test "a txn too big for the host is refused whole" {
  serve_http
  on m init
  on m put kept x
  cap_refs 5
  run -3 on m txn < <(seq 20 | jq -s '{put: map({key: "k\(.)", value: "x"}), delete: ["kept"]}')
  has "$output" "too many refs"
  on m put next x
  hook ""
  on m sync
  is "$(contents)" "kept=x next=x "
  is "$(on m ls | xargs)" "kept next"
  is_healthy "$STORE"
}

@test "a rejected value stays readable, is reported, and blocks no other key" {
  serve_http
  mount_on m
  scan_for_secrets
  go_offline
  write_keys m 5
  printf SECRET >m/bad
  for key in {6..10}; do printf %s "$key" >"m/k$key"; done
  go_online
  run -3 gitkv -s m sync
  has "$output" "found a secret"
  has_keys 10
  holds m/bad SECRET
  is_rejected m/bad
  is "$(state_of m/k6)" published
  complains m "found a secret"
  status_is m '[.rejected[].key] | join(" ")' bad

  printf 11 >m/k11
  run -3 gitkv unmount m
  has_keys 11
  mount_on m
  holds m/bad SECRET
  is_rejected m/bad
}

@test "overwriting a rejected value clears the report, and the value never arrives" {
  reject_one
  printf clean >m/bad
  gitkv -s m sync
  is_healthy m
  is "$(state_of m/bad)" published
  hook ""
  gitkv -s m sync
  is "$(contents)" "bad=clean "
  run -1 grep -a SECRET <(in_repo cat-file --batch --batch-all-objects)
}

@test "removing a rejected value clears the report" {
  reject_one
  rm m/bad
  gitkv -s m sync
  is_healthy m
  hook ""
  gitkv -s m sync
  test ! -e m/bad
  is "$(fresh ls && echo end)" end
}

@test "sync sends a rejected value once the host relents" {
  reject_one
  hook ""
  gitkv -s m sync
  is "$(state_of m/bad)" published
  is_healthy m
  is "$(contents)" "bad=SECRET "
}

@test "a rejected put fails with the host's words, and the repository keeps the old value" {
  on m init
  on m put k old
  scan_for_secrets
  run -3 on m put k SECRET
  has "$output" "found a secret"
  is "$(on m get k)" SECRET
  complains "$STORE" "found a secret"
  on m put other x
  is "$(contents)" "k=old other=x "
}
