# A corrupt local state says how to go on, and no unsent write leaves it unannounced.

load ../support/common
load hostile

setup() {
  common_setup
  cap_memory
  serve_http
  on m init
  on m put published value
  on m put first one --no-wait
  on m mv published moved --no-wait
  on m put last two --no-wait
  DATABASE=$(echo state-m/*/state.db)
}

sql() { sqlite3 "$DATABASE" "$1"; }
# spoil TABLE: overwrites its first page.
spoil() {
  local page size
  page=$(sql "SELECT rootpage FROM sqlite_schema WHERE name = '$1'")
  size=$(sql "PRAGMA page_size")
  repeated "$size" x | dd of="$DATABASE" bs="$size" seek=$((page - 1)) iflag=fullblock conv=notrunc status=none
}
published() { fresh export | jq -r '.key + "=" + .value' | paste -sd ' '; }

@test "a corrupt index is renewed, and all that was queued is sent" {
  spoil records
  refuses "gitkv repair" on m ls
  run -1 on m repair --dry-run
  has "$output" "Would renew the local state, with 4 unsent changes"
  refuses "gitkv repair" on m ls
  run -0 on m repair
  [[ $output != *Lost* ]]
  is "$(published)" "first=one last=two moved=value"
  is "$(on m get moved) $(on m repair)" "value The log is sound"
}

@test "a queued write that can't be read is reported, and takes no other with it" {
  sql "UPDATE outbox SET change = x'00' WHERE id = (SELECT min(id) + 1 FROM outbox)"
  run ! on m sync
  has "$output" "gitkv repair"
  has "$(on m repair)" "Lost: whatever else was queued"
  is "$(published)" "first=one last=two published=value"
}

@test "a queued value that has rotted is reported, and holds up no other" {
  sql "UPDATE cached SET bytes = x'00' WHERE bytes = CAST('one' AS BLOB)"
  refuses "its value is damaged" on m sync
  has "$output" first
  is "$(published)" "last=two moved=value"
}

@test "a database that is garbage, empty or gone never passes for a new one" {
  for harm in "repeated 9999 x >$DATABASE" ": >$DATABASE" "rm $DATABASE"; do
    on m put queued x --no-wait
    eval "$harm"
    refuses "gitkv repair" on m sync
    refuses "gitkv repair" on m mount m
    on m repair --json >report
    is "$(jq .state.has_all report)" false
    [[ -d $(jq -r .state.kept_as report) ]]
    is "$(on m get published)" value
  done
}

@test "a file that was open at a crash is saved from the journal, once no mount is using the state" {
  go_offline
  mount_on m
  exec 5>m/open
  echo draft >&5
  sync m/open
  sql "UPDATE records SET published = x'00' WHERE published IS NOT NULL"
  refuses "fusermount3 -u" on m repair
  crash m
  exec 5>&-
  go_online
  on m repair
  is "$(fresh get open) $(fresh get last)" "draft two"
}
