# What others see of a rotation, and what becomes of one that is cut short.
# shellcheck disable=SC2016

load move

setup() {
  common_setup
  serve_github
  on m init >/dev/null
  on m put greeting hello
}

# The changes after which a rotation is held.
CREATED='POST /api/v3/user/repos'
COPIED='PATCH .*default_branch'
OPENED='-new-.*refs/heads/gitkv\s'
RENAMED='"name":"store-old-'
SWAPPED='-new-.*"name":"store"'
THAWED='/store.git/git-receive-pack.*refs/tags/gitkv-arriving'

# lag SERVICE: for fetch, push or git, the store's name goes on leading to the old repository.
lag() { github_fault "$1" "{reroute: [\"/store.git\", \"/$(basename "$(old_repository)")\"]}"; }

@test "killed after each step, it says how to go on, and another machine finishes it" {
  for ((step = 2; ; step++)); do
    id=$(fact store .id)
    held "^$step " rotate --delete-old || break
    cat gate/held
    kill_held
    is "$(on m get greeting)" hello
    on m put "k$step" queued --no-wait
    if [[ ! -d $REPO ]] || is_frozen; then
      run -3 fresh status
      has "$output" 'run `gitkv -s gh:ann/store rotate`'
      as_admin fresh rotate --delete-old
      is "$(repositories) $(in_repo tag)" 'store.git '
    fi
    [[ $(fact store .id) != "$id" ]]
    rm -rf "$(old_repository)"
    on m sync
  done
  wait "$HELD"
  ((step > 14))
  is "$(fresh ls | wc -l)" $((step - 1))
  repo_is_sound
}

@test "it can be called off until the swap begins, and the machine that was at it then does no harm" {
  id=$(fact store .id)
  held "$COPIED" rotate
  run -3 fresh status
  has "$output" 'add --abort'
  run -3 on m config layout packed
  run -3 on m copy copy.git
  has "$output" frozen
  run -0 as_admin fresh rotate --abort
  has "$output" 'The unfinished repository is ann/store-new-'
  on m put after thaw
  rm gate/hold
  wait "$HELD" && false
  has "$(<held.log)" 'called it off'
  is "$(fact store .id) $(fresh get after)" "$id thaw"
  run -0 as_admin fresh rotate --abort
  is "$output" 'No rotation is under way'

  held "$RENAMED" rotate
  run -3 as_admin fresh rotate --abort
  has "$output" 'too far along'
  release
}

@test "a machine that is overtaken leaves the finished store alone" {
  for pattern in "$CREATED" "$OPENED" "$RENAMED"; do
    held "$pattern" rotate
    as_admin fresh rotate --delete-old
    on m put greeting "after $pattern"
    before=$(refs_in "$REPO")
    rm gate/hold
    wait "$HELD" || true
    is "$(refs_in "$REPO") $(repositories)" "$before store.git"
  done
}

@test "a failure or an interrupt before the swap thaws the store" {
  id=$(fact store .id)
  held "$CREATED" rotate --delete-old
  REPO=$(echo github/repositories/ann/store-new-*) hook 'echo "secret found"; exit 1'
  rm gate/hold
  wait "$HELD" && false
  has "$(<held.log)" 'secret found'
  has "$(<held.log)" 'The store is thawed'
  is "$(repositories)" store.git

  held "$CREATED" rotate
  kill -TERM "$HELD"
  wait "$HELD" && false
  has "$(<held.log)" 'delete the unfinished ann/store-new-'
  on m put after thaw
  is "$(fact store .id)" "$id"
}

@test "plain git's pushes during the copy and between the renames come along" {
  branch_by_hand doomed code
  held "$COPIED" rotate --delete-old
  early=$(branch_by_hand early code)
  in_repo branch -qD doomed
  hold_next "$RENAMED"
  old=$(echo github/repositories/ann/store-old-*)
  late=$(branch_by_hand late more "$old")
  printf edited | REPO=$old put_by_hand '"greeting"'
  release
  is "$(in_repo rev-parse early late | xargs) $(repositories)" "$early $late store.git"
  run ! in_repo rev-parse --verify doomed
  on m sync
  is "$(on m get greeting)" edited
}

@test "the old repository is kept if it has a push that the new one lacks" {
  held "$SWAPPED" rotate --delete-old
  branch_by_hand both theirs github/repositories/ann/store-old-*
  ours=$(branch_by_hand both ours)
  rm gate/hold
  wait "$HELD" && false
  has "$(<held.log)" 'is not deleted: refs/heads/both differs'
  is "$(in_repo rev-parse both)" "$ours"
  has "$(repositories)" store-old-
  on m put after thaw
}

@test "while git still leads to the old repository, a resumed rotation doesn't thaw that" {
  held "$SWAPPED" rotate
  kill_held
  before=$(refs_in "$(old_repository)")
  for service in git push; do
    lag $service
    run -3 as_admin fresh rotate --delete-old --timeout 3s
    has "$output" 'stays frozen'
    is "$(refs_in "$(old_repository)")" "$before"
    is_frozen
    github_fault $service
  done
  as_admin fresh rotate --delete-old
  on m put after thaw
  is "$(repositories) $(in_repo tag)" 'store.git '
}

@test "the old repository isn't deleted while git leads to it" {
  held "$THAWED" rotate --delete-old
  lag git
  rm gate/hold
  wait "$HELD" && false
  has "$(<held.log)" "is not deleted: the store's address still leads to it"
  is "$(jq .archived "$(old_repository)/github.json")" true
}

@test "killed after the thaw, the next rotation names and archives the repository that was left" {
  held "$THAWED" rotate
  kill_held
  on m put after thaw
  old=$(basename "$(old_repository)" .git)
  run -0 as_admin fresh rotate --delete-old
  has "$output" "an earlier rotation left ann/$old"
  is "$(repositories) $(fact "$old" .archived) $(in_repo tag)" "$old.git store.git true "
}

@test "what the old repository has gained meanwhile keeps it from being deleted" {
  held "$RENAMED" rotate
  kill_held
  github_facts "ann/$(basename "$(old_repository)" .git)" '{issues: 1}'
  run -3 as_admin fresh rotate --delete-old
  has "$output" 'is not deleted: the new repository lacks issues'
  has "$(repositories)" store-old-
  on m put after thaw
}

@test "a store that is made private meanwhile goes into no public repository" {
  github_facts ann/store '{private: false}'
  held "$CREATED" rotate
  kill_held
  new=$(basename github/repositories/ann/store-new-* .git)
  is "$(fact "$new" .private)" false
  github_facts ann/store '{private: true}'
  held '-new-.*git-receive-pack' rotate
  is "$(fact "$new" .private)" true
  release

  github_facts ann/store '{private: false}'
  held "$COPIED" rotate
  github_facts ann/store '{private: true}'
  release
  is "$(fact store .private)" true
}

@test "in each gap a new machine reads, a mount starts no log, and writes wait" {
  mount_on m
  held "$CREATED" rotate
  count=0
  for pattern in '' "$OPENED" "$RENAMED" "$SWAPPED"; do
    [[ -z $pattern ]] || hold_next "$pattern"
    count=$((count + 1))
    mount_on "n$count"
    holds "n$count/greeting" hello
    echo $count >"n$count/k$count"
    echo $count >>m/journal
    run -0 as_admin fresh init
    has "$output" 'already a store'
    eventually status_is m '.last_error | contains("gitkv -s gh:ann/store rotate")' true
  done
  run -3 on x incr counter --timeout 3s
  has "$output" 'nothing was written'
  release
  for machine in m n1 n2 n3 n4; do on $machine unmount $machine; done
  is "$(fresh get journal | xargs) $(fresh ls | xargs)" '1 2 3 4 greeting journal k1 k2 k3 k4'
}

@test "a 404 between the renames is no empty store" {
  held "$RENAMED" rotate
  on m get greeting
  github_fault all '{status: 404}'
  is "$(on m get greeting)" hello
  run -3 on m get missing
  run -4 on m put later queued --timeout 1s
  for command in init ls 'get greeting' "mount $HOME/n"; do
    # shellcheck disable=SC2086
    run -3 fresh $command
  done
  github_fault all
  release
  on m sync
  is "$(fresh get later)" queued
}

@test "with the old repository deleted by hand after the swap, it still thaws" {
  held "$SWAPPED" rotate
  kill_held
  rm -r github/repositories/ann/store-old-*
  as_admin fresh rotate
  on m put after thaw
  is "$(repositories) $(in_repo tag)" 'store.git '
}

@test "writers, direct and relayed, and readers that run throughout lose nothing, and never see an empty store" {
  load ../serve/serve
  start_server p
  export GITKV_WEBHOOK_URL=$URL GITKV_WEBHOOK_TOKEN=$GITKV_SERVE_TOKEN
  mount_on m
  # repeat NAME COMMAND...: runs it with 1, 2, 3... and notes each exit status.
  repeat() {
    for ((n = 1; ; n++)); do
      [[ ! -e stop ]] || return 0
      "${@:2}" $n >/dev/null 2>>"$1.errors" && echo "$n 0" || echo "$n $?"
      sleep 0.1
    done >"$1.results"
  }
  direct() { on d put "direct$1" v --timeout 2m; }
  relayed() { GITKV_PUBLISH=webhook on h put "relayed$1" v --timeout 2m; }
  mounted() { holds m/greeting hello && echo "$1" >>m/journal; }
  newcomer() { fresh get greeting; }
  loops=()
  for name in direct relayed mounted newcomer; do
    background repeat $name $name
    loops+=($!)
  done
  for _ in 1 2; do
    for name in direct relayed; do
      PATIENCE=120 eventually grep -q "^$(($(wc -l <$name.results) + 1)) " $name.results
    done
    as_admin fresh rotate --delete-old
  done
  touch stop
  wait "${loops[@]}"
  cat ./*.errors

  # A request that a rename cuts off may fail, but as an error: never as a missing key.
  is "$(cat ./*.results | grep -cv ' [034]$')" 0
  on m unmount m
  on d sync
  GITKV_PUBLISH=webhook on h sync
  is "$(fresh get journal)" "$(cut -d ' ' -f 1 mounted.results)"
  fresh ls >keys
  for name in direct relayed; do
    is "$(awk -v name=$name '$2 != 3 { print name $1 }' $name.results | grep -vxFf keys)" ''
  done
  repo_is_sound
}

@test "the marker that a killed rotation leaves keeps nothing that is purged later" {
  on m put telling-name v
  held "$THAWED" rotate
  kill_held
  on m rm telling-name
  on m purge telling-name
  has "$(in_repo tag)" gitkv-arriving
  git clone -q --no-local --mirror "$REPO" clone.git
  run -1 grep -a telling-name <(git -C clone.git cat-file --batch-all-objects --batch)
}

@test "an answer from the old repository after the thaw is no rewound log, and no reason to repair" {
  held "$THAWED" rotate
  on m put after thaw
  before=$(refs_in "$(old_repository)")
  lag git
  run -4 on m put later x --timeout 2s
  has "$output" "that a rotation has replaced"
  run -3 on m repair
  has "$output" "that a rotation has replaced"
  is "$(refs_in "$(old_repository)")" "$before"
  github_fault git
  on m sync
  is "$(fresh get after) $(fresh get later)" "thaw x"
  release
}

@test "records that are listed by the old repository are no change by hand" {
  as_admin fresh rotate
  on m put after thaw
  on m put greeting newer
  tip=$(in_repo rev-parse gitkv)
  github_fault fetch "{reroute: [\"/store.git\", \"/$(basename "$(old_repository)")\"], only: \"ref-prefix refs/tags/\"}"
  run ! on m sync --timeout 2s
  is "$(in_repo rev-parse gitkv)" "$tip"
  github_fault fetch
  on m sync
}
