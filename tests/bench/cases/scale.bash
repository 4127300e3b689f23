# From 100,000 keys to 1,000,000, and from no past to 1,000,000 revisions. Values have 100 bytes.

small=$(scaled 100000 20) large=$(scaled 1000000 200)
# A cost for each key is flat if ten times the keys raise it by no more than a quarter.
flat=0.8

per_key() { sample "$1-each" "$(calculate "$(median "$1") / $2")"; }
import_keys() {
  bench-load items "$1" "$2" 100 jsonl |
    GITKV_STATE_DIR=$HOME/state-m command time -o peak -f %M gitkv -s "$STORE" import -
}
mount_and_walk() { mount_on n prefetch=0 && find n/.keys -type f -size 100c -printf . >found; }

# measure flat|deep KEYS
measure() {
  new_store "$1-$2" --layout packed
  timed "import-$1-$2" import_keys "$1" "$2"
  sample "import-memory-$1-$2" $(($(<peak) * 1024))
  for round in $(rounds); do timed "put-$1-$2" on m put items/new "$round"; done
  timed "walk-$1-$2" mount_and_walk
  is "$(wc -c <found)" "$2"
  sample "memory-$1-$2" "$(peak_memory "$(daemon_of n)")"
  unmount n
  for series in import import-memory walk; do per_key "$series-$1-$2" "$2"; done
  rm -rf state-m state-n
}

for shape in deep flat; do
  measure "$shape" "$small"
  measure "$shape" "$large"
  what="$(grouped "$large") keys, $shape" peer="at $(grouped "$small")"
  versus "\`import\` of $what, for each" s "import-$shape-$large-each" "$peer" "import-$shape-$small-each" $flat
  versus "Its peak memory, for each key" B "import-memory-$shape-$large-each" "$peer" "import-memory-$shape-$small-each" $flat
  versus "\`put\` among $what" s "put-$shape-$large" "$peer" "put-$shape-$small" $flat
  versus "A new machine to a \`stat\` of $what, for each" s "walk-$shape-$large-each" "$peer" "walk-$shape-$small-each" $flat
  figure "That mount's peak memory" B "memory-$shape-$large" 400e6
  figure "The same $peer" B "memory-$shape-$small" 100e6
done

serve_http
for _ in $(rounds); do
  : >host/requests
  timed get fresh get items/item-7919.txt
  sample get-bytes "$(bytes_moved)"
done
go_offline
figure "A new machine to one value among $(grouped "$large"): bytes moved" B get-bytes 2e6
figure "The same: time" s get

# Both stores hold the same keys.
keys=$(scaled 1000 10)
new_store young --layout packed
bench-history "$REPO" "$keys" "$keys"
new_store old --layout packed
bench-history "$REPO" "$keys" "$large"
mount_and_list() { mount_on n prefetch=0 && ls -l n/.keys >listing; }
for _ in $(rounds); do
  for age in young old; do
    STORE=$HOME/$age.git
    timed "$age" mount_and_list
    is "$(grep -c key- listing)" "$keys"
    unmount n
    rm -rf state-n
  done
done
versus "A new machine to \`ls -l\`, after $(grouped "$large") revisions" s old "after $(grouped "$keys")" young $flat
