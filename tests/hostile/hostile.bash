# What the tests of hostile and damaged repositories share. They change $REPO with plain git, as anybody who can push could.

MEMORY_MAX_KIB=$((256 << 10))

# A file whose tests need `add_bomb` calls this from its setup_file. The blob is larger than the memory that gitkv gets.
make_bomb() {
  git init -q --bare "$BATS_FILE_TMPDIR/bomb.git"
  truncate -s 300M "$BATS_FILE_TMPDIR/zeros"
  BOMB=$(REPO=$BATS_FILE_TMPDIR/bomb.git packed_blobs "$BATS_FILE_TMPDIR/zeros")
  export BOMB
}
add_bomb() { cp "$BATS_FILE_TMPDIR"/bomb.git/objects/pack/* "$REPO/objects/pack/"; }

# From now on, gitkv has little memory. A sanitizer needs more address space than any limit would leave.
cap_memory() {
  [[ -z ${GITKV_SANITIZE:-} ]] || return 0
  mkdir -p "$HOME/capped"
  printf '#!/bin/sh\nulimit -d %s && exec %q "$@"\n' "$MEMORY_MAX_KIB" "$(command -v gitkv)" >"$HOME/capped/gitkv"
  chmod +x "$HOME/capped/gitkv"
  PATH=$HOME/capped:$PATH
}

# both_ways COMMAND...: runs it with the store as a path, and as a URL.
both_ways() {
  [[ -n ${STORE_URL:-} ]] || { serve_http && STORE_URL=$STORE; }
  STORE=$REPO "$@"
  STORE=$STORE_URL "$@"
  STORE=$REPO
}

# refuses WORDS COMMAND...: it fails with one printable line that has the words.
# shellcheck disable=SC2154
refuses() {
  run -3 "${@:2}"
  has "$output" "$1"
  is "${#lines[@]}" 1
  is_printable <<<"$output"
}
is_printable() { is "$(LC_ALL=C grep -acP '[\x00-\x09\x0b-\x1f]|\xc2[\x80-\x9f]')" 0; }

blob() { in_repo hash-object -w --stdin; }
# packed_blobs FILE...: git then sends them as they are, without unpacking them itself.
packed_blobs() { in_repo -c core.bigFileThreshold=1 -c pack.compression=1 hash-object -w "$@"; }
# commit_of PARENT [NAME BLOB]...: the parent may be empty.
commit_of() {
  local parent=$1 tree
  shift
  tree=$(while (($# > 0)); do printf '100644 blob %s\t%s\n' "$2" "$1" && shift 2; done | in_repo mktree --missing)
  in_repo commit-tree ${parent:+-p "$parent"} -m hostile "$tree"
}
move_log() { in_repo update-ref refs/heads/gitkv "$1" && in_repo update-ref refs/heads/gitkv-applied "$1"; }
delete_branches() { for name; do in_repo update-ref -d "refs/heads/$name"; done; }
revision() { in_repo show gitkv:head.json | jq .revision; }

# next_head [JQ_FILTER]: the blob of the next revision's head, changed by the filter.
next_head() {
  in_repo show gitkv:head.json |
    jq -c --arg tip "$(in_repo rev-parse gitkv)" ".revision += 1 | .previous = \$tip | .receipts = [] | ${1:-.}" | blob
}
# add_revision HEAD_BLOB [CHANGES_BLOB]
add_revision() { move_log "$(commit_of "$(in_repo rev-parse gitkv)" head.json "$1" ${2:+changes.tsv "$2"})"; }
# add_entries: makes the next revision of the lines of standard input, which it numbers.
add_entries() {
  add_revision "$(next_head .)" "$(awk -F '\t' -v OFS='\t' -v revision=$(($(revision) + 1)) '{ $2 = revision; $3 = NR - 1; print }' | blob)"
}

uuid_of() {
  local commit
  commit=$(printf '100644 blob %s\tkey.json\n' "$(printf %s "$1" | blob)" | record_commit)
  printf %s "${commit^^}" | basenc -d --base16 | basenc --base64url | tr -d =
}
# entry KEY_TEXT KIND SIZE BLOB [EXTRAS]: a line for add_entries.
entry() { printf '%s\t0\t0\t1798881962250\t%s\t755\t0\t%s\t%s\t%s%s\n' "$(uuid_of "$1")" "$2" "$3" "$4" "$1" "${5:+$'\t'$5}"; }
# record KEY_TEXT KIND VALUE [EXTRAS]
record() { entry "$1" "$2" "$(printf %s "$3" | wc -c)" "$(printf %s "$3" | blob)" "${4:-}"; }

# lose_objects NAME...: takes them off the repository's disk.
lose_objects() {
  local pack
  mv "$REPO/objects/pack" "$HOME/packs"
  for pack in "$HOME"/packs/*.pack; do in_repo unpack-objects -q <"$pack"; done
  mkdir "$REPO/objects/pack"
  in_repo rev-parse "$@" | sed "s|^..|$REPO/objects/&/|" | xargs rm -f
}

# repeated COUNT TEXT
repeated() { yes -- "$2" | head -n "$1" | tr -d '\n'; }
