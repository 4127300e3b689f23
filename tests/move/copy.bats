# gitkv copy
# shellcheck disable=SC2016

load move

setup() {
  common_setup
  on m init >/dev/null
  on m put greeting hello
}

is_copied_to() {
  is "$(refs_in "$1")" "$(refs_in "$REPO")"
  REPO=$1 repo_is_sound
}

@test "a copy has the history, the expiries, the other refs and the default branch, and takes writes" {
  on m put greeting again --ttl 7d
  in_repo symbolic-ref HEAD refs/heads/trunk
  in_repo tag -am Release v1 "$(branch_by_hand trunk code)"
  in_repo notes add -m note trunk
  printf edited | put_by_hand '"by hand"'
  run -0 on m copy new/copy.git
  has "$output" "to $HOME/new/copy.git, and checked its 10 refs"
  is_copied_to new/copy.git
  is "$(git -C new/copy.git symbolic-ref HEAD)" refs/heads/trunk
  is "$(find state-m -name 'tmp-*')" ''

  run -0 on m copy new/copy.git --json
  is "$(jq .pushes <<<"$output")" 0
  STORE=$HOME/new/copy.git
  is "$(fresh get greeting --at r2)" hello
  on n sync
  is "$(on n get 'by hand')" edited
  on n put greeting there
  STORE=$REPO
  is "$(fresh get greeting)" again
}

@test "it sends the queue first, and leaves behind what no ref reaches" {
  serve_http
  on m put leaked hunter2
  on m rm leaked
  on m purge leaked
  in_repo cat-file -e "$(blob_of hunter2)"
  in_repo update-ref refs/pull/1/head main
  on m put late queued --no-wait
  on m copy copy.git
  run ! git -C copy.git cat-file -e "$(blob_of hunter2)"
  run ! git -C copy.git rev-parse --verify refs/pull/1/head
  is "$(STORE=$HOME/copy.git fresh get late)" queued
}

@test "a sealed, packed store goes to a new private repository on GitHub without its password" {
  STORE=$HOME/sealed.git REPO=$HOME/sealed.git
  GITKV_PASSWORD='correct horse' on m init --encrypt --layout packed
  GITKV_PASSWORD='correct horse' on m put pin 1234
  start_github
  as_admin fresh copy gh:ann/sealed
  is "$(fact sealed .private)" true
  is_copied_to "$(github_path ann/sealed)"
  in_repo rev-parse --verify gitkv-keys
  is "$(GITKV_PASSWORD='correct horse' STORE=gh:ann/sealed as_admin fresh get pin)" 1234
}

@test "a repository that holds anything is refused, and left as it is" {
  git init -q --bare code.git
  branch_by_hand main code code.git
  gitkv init other.git
  for place in code.git other.git; do
    before=$(refs_in $place)
    run -3 on m copy $place
    has "$output" 'repository'
    is "$(refs_in $place)" "$before"
  done
  run -3 on m copy "$STORE"
  has "$output" 'the store itself'
  run -2 on m copy ftp://example.org/x
}

@test "pushes shrink to a host's caps on size and refs, though one commit reaches every value" {
  import_keys 40 30000
  on m purge greeting
  import_keys 2
  on m purge k1 # A checkpoint.
  source=$REPO REPO=$HOME/capped.git
  serve_http
  in_repo config receive.maxInputSize 200000
  hook '[ $(wc -l) -le 5 ] || { echo "Pushes can not update more than 5 branches or tags"; exit 1; }'
  destination=$STORE STORE=$source REPO=$source
  run -0 on m copy "$destination" --json
  is_copied_to capped.git
  (($(jq .bytes_sent <<<"$output") < 1500000))
}

@test "what a host will never take ends the copy, with the host's words" {
  branch_by_hand forbidden code
  git init -q --bare copy.git
  REPO=$HOME/copy.git hook '! grep -q forbidden || { echo "no such names here"; exit 1; }'
  run -3 on m copy copy.git
  has "$output" 'refuses refs/heads/forbidden'
  has "$output" 'no such names here'
  in_repo branch -qD forbidden
  on m copy copy.git
  is_copied_to copy.git
}

@test "it outlasts failed pushes and lost answers" {
  import_keys 20
  source=$REPO REPO=$HOME/flaky.git
  serve_http
  echo 3 >host/fail-push
  echo 2 >host/lose-reply
  destination=$STORE STORE=$source REPO=$source
  on m copy "$destination"
  is_copied_to flaky.git
}

@test "it waits out a limit on the rate of pushes" {
  serve_github
  github_fault push '{limit: 3, window: 3}'
  destination=$STORE STORE=$HOME/store.git REPO=$HOME/store.git
  on m copy "$destination"
  is_copied_to "$(github_path ann/store)"
}

@test "one host's token isn't shown to another" {
  serve_github
  run -3 on m copy "${STORE/127.0.0.1/localhost}"
  has "$output" 'GITKV_TOKEN would go to both'
  is "$(github_requests fetch)" 0
}

@test "killed after any push, it is no store to anybody, and another machine finishes it as the store is by then" {
  start_github
  export GITKV_TOKEN=admin-token
  for ((step = 2; step <= 4; step++)); do
    on m put "gone$step" soon
    held "^$step " copy "gh:ann/copy$step"
    kill_held
    before=$(refs_in "$(github_path "ann/copy$step")")
    for command in init ls 'get greeting' 'put a b --timeout 1s' "mount $HOME/n"; do
      # shellcheck disable=SC2086
      STORE=gh:ann/copy$step run -3 fresh $command
      has "$output" 'a store is being copied to'
    done
    is "$(refs_in "$(github_path "ann/copy$step")")" "$before"
    on m rm "gone$step"
    fresh copy "gh:ann/copy$step"
    is_copied_to "$(github_path "ann/copy$step")"
  done

  held 'refs/heads/gitkv\s' copy gh:ann/last
  kill_held
  is "$(STORE=gh:ann/last fresh get greeting)" hello
  fresh copy gh:ann/last
  is_copied_to "$(github_path ann/last)"
}

@test "going on, it overwrites nothing that others have pushed to the copy" {
  start_github
  export GITKV_TOKEN=admin-token
  copy=$(github_path ann/copy)
  held '^4 ' copy gh:ann/copy
  kill_held
  on m put greeting again
  extra=$(branch_by_hand extra theirs "$copy")
  for branch in main "$(gitkv uuid greeting)" "$(gitkv uuid unknown)"; do
    sent=$(git -C "$copy" rev-parse -q --verify "refs/heads/$branch" || printf %040d 0)
    git -C "$copy" update-ref "refs/heads/$branch" "$extra"
    before=$(refs_in "$copy")
    run -3 fresh copy gh:ann/copy
    has "$output" "has refs/heads/$branch at $extra, which the store lacks"
    is "$(refs_in "$copy")" "$before"
    git -C "$copy" update-ref "refs/heads/$branch" "$sent"
  done
  git -C "$copy" rev-parse --verify "$(branch_of greeting)"
  fresh copy gh:ann/copy
  is "$(refs_in "$copy" | grep -v extra)" "$(refs_in "$REPO")"
  is "$(git -C "$copy" rev-parse extra)" "$extra"
}

@test "it says that LFS files stay behind" {
  run -0 on m copy first.git
  [[ $output != *LFS* ]]
  branch_by_hand code "$(lfs_pointer)"
  run -0 on m copy second.git
  has "$output" 'Git LFS files, which stay behind'
}

@test "values that were sent ahead aren't sent again" {
  import_keys 30 30000
  serve_github
  in_repo config receive.maxInputSize 200000
  destination=$REPO STORE=$HOME/store.git REPO=$HOME/store.git
  held '^11 ' copy gh:ann/store
  kill_held
  run -0 on r copy gh:ann/store --json
  is_copied_to "$destination"
  (($(jq .bytes_sent <<<"$output") < 700000))
}

@test "another store can't go on with a copy" {
  start_github
  held '^2 ' copy gh:ann/copy
  kill_held
  gitkv init other.git
  STORE=$HOME/other.git run -3 as_admin fresh copy gh:ann/copy
  has "$output" 'is not empty'
}

@test "a push that is half done is copied as done" {
  on m put removed soon
  refs_in "$REPO" | grep -v -E 'heads/gitkv(-keep)?$' | awk '{ print "update", $2, $1 }' >earlier
  echo '{"put": [{"key": "greeting", "value": "new"}], "delete": ["removed"]}' | on m txn
  expected=$(refs_in "$REPO")
  in_repo update-ref --stdin <earlier
  on m copy copy.git
  is "$(refs_in copy.git)" "$expected"
}

@test "a copy of a store that is being written to is one revision of it" {
  write() { for ((n = 0; ; n++)); do [[ ! -e stop ]] && on w put "k$((n % 3))" "$n" --ttl $((n % 5 + 1))d || return 0; done; }
  background write
  writer=$!
  eventually fresh get k0
  for round in 1 2 3; do on m copy "copy$round.git"; done
  touch stop
  wait $writer
  for round in 1 2 3; do
    STORE=$HOME/copy$round.git
    before=$(refs_in "$STORE")
    fresh sync # It would log, or mend, any ref that differs from the log.
    is "$(refs_in "$STORE")" "$before"
  done
}

@test "a resumed copy keeps a branch and a tag that were made there from what it had sent" {
  serve_github
  on m init
  on m put greeting hello
  export GITKV_TOKEN=admin-token
  copy=$(github_path ann/copy)
  held '^4 ' copy gh:ann/copy
  kill_held
  git -C "$copy" branch feature main
  git -C "$copy" tag v1 main
  fresh copy gh:ann/copy
  git -C "$copy" rev-parse --verify feature
  git -C "$copy" rev-parse --verify v1
}
