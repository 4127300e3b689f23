# Copying a store to an empty repository on a host, against plain git.

# compare LAYOUT KEYS
compare() {
  new_store "$1" --layout "$1"
  bench-load items flat "$2" 1024 jsonl | on m import - >/dev/null
  for round in $(rounds 3); do
    git init -q --bare -b main "ours-$1-$round.git"
    git init -q --bare -b main "theirs-$1-$round.git"
    timed "copy-$1" on m copy "$host/ours-$1-$round.git"
    timed "push-$1" in_repo push -q --mirror "$host/theirs-$1-$round.git"
    is "$(git -C "ours-$1-$round.git" show-ref)" "$(in_repo show-ref)"
  done
  versus "\`copy\` of $(grouped "$2") keys, $1" s "copy-$1" "\`git push --mirror\`" "push-$1"
}

serve_http
host=${STORE%/*}
compare packed "$(scaled 50000 20)"
compare branches "$(scaled 5000 5)"
