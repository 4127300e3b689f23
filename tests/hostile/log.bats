# A log that can't be believed is an error that names the way on, and changes nothing on a machine that knows the store.

load ../support/common
load ../serve/serve
load hostile

setup_file() { make_bomb; }

setup() {
  common_setup
  cap_memory
  on m init
  on m put good value
  SOUND=$(in_repo rev-parse gitkv)
}

# is_refused WORDS: by a new machine, either way, and by one that knows the store. It then puts the log back.
is_refused() {
  both_ways refuses "$1" fresh ls
  refuses "$1" on m get good
  # shellcheck disable=SC2154
  has "$output" "gitkv repair"
  move_log "$SOUND"
  is "$(on m get good)" value
}

# add_run SHARD_BLOB...: makes the next revision a checkpoint with these shards.
add_run() {
  local manifest
  manifest=$(printf '%s\n' "$@" | jq -Rnc --arg times "$(printf '1\n1\n1\n' | blob)" --arg none "$(blob </dev/null)" '
    {latest: [inputs | {first: ("A" * 27), last: ("_" * 26 + "8"), blob: ., values: $none}], past: [], times: $times,
     receipts: $none, receipts_after: 0}' | blob)
  add_manifest "$manifest"
}
add_manifest() {
  add_revision "$(next_head ".epoch = .revision | .runs = [{first: 1, last: .revision, weight: 1, commit: .keep, manifest: \"$1\"}]")"
}

@test "a compression bomb anywhere in the log is never unpacked" {
  add_bomb
  add_revision "$BOMB"
  is_refused "larger than it may be"
  add_revision "$(next_head)" "$BOMB"
  is_refused "larger than it may be"
  add_manifest "$BOMB"
  is_refused "larger than it may be"
  add_run "$BOMB"
  is_refused "larger than it may be"
}

@test "many small bombs count together" {
  local files=()
  for number in {10..79}; do truncate -s "40000$number" "zeros$number"; done
  for id in $(packed_blobs zeros*); do files+=("$id" "$id"); done
  move_log "$(commit_of "$SOUND" head.json "$(next_head)" "${files[@]}")"
  refuses "unpacks to over 256 MiB" on m get good
}

@test "a head or manifest that is huge, deep or no JSON is refused" {
  add_revision "$(repeated 1000000 '[' | blob)"
  is_refused "nests too deeply"
  add_revision "$({ printf '[' && repeated 1000000 '{},' && printf '{}]'; } | blob)"
  is_refused "too many values"
  add_revision "$(printf '\e[2J\0\xff' | blob)"
  is_refused "the log's head is damaged"
  add_revision "$(next_head '.time = -1')"
  is_refused "a time is out of range"
  add_manifest "$({ printf '[' && repeated 500000 '{},' && printf '{}]'; } | blob)"
  is_refused "a manifest of the log is damaged"
  local shard
  shard=$(record '"k"' file v | blob)
  add_run "$shard" "$shard"
  is_refused "repeats a shard"
  move_log "$(commit_of "$SOUND" README "$shard")"
  is_refused "not part of a gitkv log"
}

@test "an entry that is huge, deep or at odds with itself is refused" {
  record "\"$(repeated 5000 k)\"" file v | add_entries
  is_refused "the limit is 4096"
  record "$(repeated 1000 '[')$(repeated 1000 ']')" file v | add_entries
  is_refused "nests deeper than 128"
  record '"k"' file v "$(repeated 100000 '[')" | add_entries
  is_refused "nests too deeply"
  record '"k"' file v "{\"xattrs\": {\"user.a\": \"$(repeated 2000000 A)\"}}" | add_entries
  is_refused "attributes are too large"
  record '"k"' file v '{"xattrs": {"security.capability": "AAAA"}}' | add_entries
  is_refused "bad xattr name"
  record '"k"' file v '{"expires": 1e308}' | add_entries
  is_refused "must be number"
  entry '"k"' file 999999999999 "$SOUND" | add_entries
  is_refused "contradict each other"
  entry '"../up"/' directory 0 - | add_entries
  is_refused "can't name a directory"
  record '"k"' file v | sed 's/"k"$/"good"/' | add_entries
  is_refused "contradict each other"
}

@test "a log of a later format asks for an upgrade, and is never repaired" {
  add_revision "$(next_head '.format = 99')"
  refuses "upgrade gitkv" fresh ls
  refuses "upgrade gitkv" on m repair
  is "$(revision)" 3
}

@test "a mount and a server outlast a hostile log, and go on once it is repaired" {
  add_bomb
  serve_http
  mount_on n max_age=100ms
  start_server s
  holds n/good value
  add_revision "$(next_head)" "$BOMB"
  eventually status_is n '.last_error | contains("gitkv repair")' true
  holds n/good value
  echo queued >n/mine
  run ! gitkv -s n sync --timeout 1
  put served x
  answered 202 queued
  refuses "gitkv repair" on o mount o

  on m repair
  gitkv -s n sync
  status_is n .last_error null
  eventually on m get served
  is "$(fresh get good) $(fresh get mine)" "value queued"
  ask /kv/mine
  answered 200 queued
}
