# What the tests of encryption share. The machines have the password, unless `without_password` says otherwise.

export MARKER=pl4intext-m4rker
export GITKV_PASSWORD

setup() {
  common_setup
  export GITKV_PASSWORD='correct horse'
}

without_password() { GITKV_PASSWORD='' "$@"; }
new_store() { without_password on m init "$@" && on m passwd; }
set_encrypt() { setfattr -n user.gitkv.encrypt -v "$2" "$1"; }
encryption() { getfattr --only-values -n user.gitkv.encrypt "$1"; }

# These look at every object, reachable or not, and at every byte of every machine's state.
in_objects() { in_repo cat-file --batch-all-objects --batch | grep -aF -- "$1" >/dev/null; }
in_state() { grep -rlasF -e "$1" -e "$(printf %s "$1" | basenc --base64url | tr -d = | sed 's/.$//')" "$HOME"/state-* "$HOME"/*.log | grep .; }
nowhere() {
  run -1 in_objects "$1"
  eventually not_in_state "$1"
}
not_in_state() { is "$(in_state "$1" )" ""; }

# fails_with WORDS COMMAND...
fails_with() {
  run ! "${@:2}"
  # shellcheck disable=SC2154
  has "$output" "$1"
}
write() { printf %s "$2" >"$1"; }

# forge JQ_FILTER [ENTRY]: pushes a revision as somebody without the password could. The filter changes the head, and the
# entry, if there is one, is a line from `entry_of`.
forge() {
  local tip head files commit
  tip=$(in_repo rev-parse gitkv)
  head=$(in_repo show gitkv:head.json | jq -c --arg tip "$tip" ".revision += 1 | .previous = \$tip | .receipts = [] | $1")
  files=$(printf '100644 blob %s\thead.json' "$(in_repo hash-object -w --stdin <<<"$head")")
  if [[ -n ${2:-} ]]; then
    files+=$(printf '\n100644 blob %s\tchanges.tsv' "$(awk -F '\t' -v OFS='\t' -v revision="$(jq .revision <<<"$head")" \
      '{ $2 = revision; $3 = 0; print }' <<<"$2" | in_repo hash-object -w --stdin)")
  fi
  commit=$(in_repo commit-tree -p "$tip" -m forged "$(in_repo mktree <<<"$files")")
  in_repo update-ref refs/heads/gitkv "$commit"
  in_repo update-ref refs/heads/gitkv-applied "$commit"
}

# entry_of KEY_TEXT: the key's line in the newest revision, which must have one.
entry_of() { in_repo show gitkv:changes.tsv | awk -F '\t' -v key="$1" '$10 == key' | tail -n 1 | grep .; }
# with_value ENTRY BYTES [EXTRAS]
with_value() {
  awk -F '\t' -v OFS='\t' -v size="${#2}" -v blob="$(printf %s "$2" | in_repo hash-object -w --stdin)" -v extras="${3:-}" \
    '{ $8 = size; $9 = blob; $11 = extras; NF = extras == "" ? 10 : 11; print }' <<<"$1"
}
