# What the tests of copy and rotate share.

load ../support/common
load ../support/github

refs_in() { git --git-dir "$1" for-each-ref --format '%(objectname) %(refname)'; }
blob_of() { printf %s "$1" | git hash-object --stdin; }
repositories() { (cd github/repositories/ann && echo *); }
old_repository() { echo github/repositories/ann/store-old-*.git; }
fact() { jq -r "$2" "$(github_path "ann/$1")/github.json"; }
is_frozen() { in_repo show gitkv:head.json | jq -e .frozen >/dev/null; }

# import_keys COUNT [BYTES]: writes the keys k1, k2... on m, with random values.
import_keys() {
  head -c $(($1 * ${2:-30})) /dev/urandom | base64 -w $((${2:-30} * 4 / 3)) |
    jq -Rnc 'foreach inputs as $value (0; . + 1; {key: "k\(.)", value: $value})' | on m import - >/dev/null
}

# branch_by_hand NAME TEXT [REPOSITORY]: makes a commit there, with one file, and prints its id.
branch_by_hand() {
  local REPO=${3:-$REPO} tree commit
  tree=$(printf '100644 blob %s\tfile\n' "$(printf %s "$2" | in_repo hash-object -w --stdin)" | in_repo mktree)
  commit=$(in_repo commit-tree -m "$2" "$tree")
  in_repo update-ref "refs/heads/$1" "$commit"
  echo "$commit"
}

lfs_pointer() { printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%064d\nsize 9\n' 7; }

# held PATTERN ARGUMENT...: starts gitkv as an administrator on the machine r, and returns once a change that it has
# asked of GitHub matches the pattern, with the answer withheld. See gate.js. It fails if gitkv ends first.
held() {
  if [[ ! -d gate ]]; then
    mkdir gate
    background node "$BATS_TEST_DIRNAME/../move/gate.js" "$GITHUB" "$HOME/gate"
    disown
    eventually test -e gate/url
  fi
  rm -f gate/{held,changes}
  echo "$1" >gate/hold
  local named=$STORE
  [[ $STORE != "$GITHUB"/* ]] || named=gh:ann/store
  background env GITKV_GITHUB_URL="$(<gate/url)" GITKV_TOKEN=admin-token GITKV_STATE_DIR="$HOME/state-r" \
    gitkv -s "$named" "${@:2}" >held.log 2>&1
  HELD=$!
  PATIENCE=120 eventually is_held_or_ended
  [[ -e gate/held ]]
}
is_held_or_ended() { [[ -e gate/held ]] || has_ended "$HELD"; }
# hold_next PATTERN: lets it go on to there.
hold_next() {
  rm gate/held
  echo "$1" >gate/hold.new && mv gate/hold.new gate/hold
  PATIENCE=120 eventually test -e gate/held
}
# release: lets it run to its end, and fails if it does.
release() {
  rm gate/hold
  wait "$HELD" || { cat held.log >&2 && false; }
}
kill_held() {
  kill -9 "$HELD"
  wait "$HELD" || true
  rm gate/hold
}

as_admin() { GITKV_TOKEN=admin-token "$@"; }
