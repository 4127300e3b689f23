# Writes that reach the repository long after they were made, when things have changed.

load relay

setup() { relay_setup redis; }

# send_large: m sends an append by Redis that is too large for a workflow.
send_large() {
  as_owner fresh put log start
  resend_soon
  add_workflows
  head -c 100000 /dev/urandom >large
  mount_on m
  cat large >>m/log
  eventually is_waiting
  crash m
}
is_waiting() { (($(redis xlen "$(stream)") > 0)); }
log_size() { fresh get log | wc -c; }

@test "a write that went by Redis and is too large for a workflow never lands once it is reported as rejected" {
  send_large
  STRATEGY=workflow start_publisher
  GITKV_PUBLISH=workflow run -3 on m sync
  has "$output" 'make it smaller, or publish in another way'
  start_publisher
  eventually publisher_is_idle
  is "$(log_size)" 5
  on m sync
  is "$(log_size)" 100005
}

@test "until the log has settled it, such a write is only late, and it lands once" {
  send_large
  GITKV_PUBLISH=workflow on m sync --timeout 2s && false
  is "$(on m status --json | jq '.rejected | length')" 0
  start_publisher
  eventually publisher_is_idle
  STRATEGY=workflow start_publisher
  on m sync
  STRATEGY=workflow eventually publisher_is_idle
  is "$(log_size)" 100005
}

# encrypt KEY...: gives the store a password and these records, whose values m has.
encrypt() {
  export GITKV_PASSWORD='correct horse'
  as_owner on o passwd
  jq -nc '$ARGS.positional[] | {key: ., value: "secret \(.)"}' --args "$@" | as_owner on o import -
  on m sync --all
}
erase() { for key; do as_owner on o rm "$key" && as_owner on o purge "$key"; done; }
values() { fresh export | jq -j '"\(.key)=\(.value), "'; }

@test "an offline rename of an encrypted record doesn't bring back what was purged meanwhile" {
  encrypt twice rewritten spared
  mount_on m
  github_fault all '{down: true}'
  mv m/twice m/between
  mv m/between m/moved
  printf new >m/rewritten
  mv m/rewritten m/new
  mv m/spared m/kept
  crash m
  redis del "$(stream)"
  github_fault all
  erase twice rewritten
  as_owner on m sync
  is "$(values)" 'kept=secret spared, new=new, '
}

@test "nor does one that waited in a relay" {
  encrypt purged spared
  send m mv spared kept
  send m mv purged moved
  erase purged
  start_publisher
  eventually publisher_is_idle
  run -3 on m sync
  has "$output" 'it renames a value that has been erased'
  on m sync
  is "$(on m ls) $(values)" 'kept kept=secret spared, '
}
