# A power cut at each point of everyday work. upkeep_cuts.bats has the rest.

load ../support/common
load faults
load sweep
load cuts

@test "every acknowledged write survives a power cut at any point" {
  use_disk
  seed_store
  record workload
  nothing_failed
  sweep_cuts 40 survives_cut
}

@test "every acknowledged write survives a power cut at any point, encrypted and packed" {
  export GITKV_PASSWORD='correct horse'
  use_disk
  fresh init --layout packed
  fresh passwd
  seed_store
  record workload
  nothing_failed
  sweep_cuts 1 survives_cut
}

@test "every acknowledged write survives a power cut at any point, at a relay's writer, publisher and Redis alike" {
  load ../relay/redis
  relayed_workload() {
    background env GITKV_STATE_DIR="$HOME/disk/publisher" gitkv -s "$STORE" publisher >publisher.log 2>&1
    local publisher=$!
    GITKV_PUBLISH=redis workload
    kill "$publisher"
    wait "$publisher"
  }
  use_disk
  mkdir disk/publisher
  seed_store
  start_redis
  record relayed_workload
  nothing_failed
  sweep_cuts 3 survives_cut
}

@test "a power cut while a dead mount's journal is recovered neither loses nor repeats a write" {
  is_recovered() {
    cut_at "$1"
    on m sync
    matches "$(contents)" ' log=01 .* over=new '
    is "$(on m conflicts)" ''
  }
  use_disk
  seed_store
  mount_on m
  # Each file stays open, so only the journal has it.
  exec 5>>m/log 6>m/over
  printf 1 | cat >&5
  printf new | cat >&6
  crash m
  exec 5>&- 6>&-
  [[ -n $(find state-m/ -path '*/drafts/*' -size +0) ]]
  record on m ls
  sweep_cuts 2 is_recovered
}

@test "a power cut while a store is made leaves none, or a whole one" {
  make_store() {
    on m init
    step first sent on m put first x
  }
  can_be_made_again() {
    cut_at "$1"
    on m init
    on m put second x
    if [[ -s control/cuts/$1/ledger ]]; then is "$(fresh get first)" x; fi
    matches "$(contents)" '^(first=x )?second=x $'
    branches_match_log
    repo_is_sound
  }
  use_disk
  record make_store
  holds control/ledger "sent first"
  sweep_cuts 15 can_be_made_again
}

@test "a power cut while a store's objects are repacked, or a packed ref is deleted, loses nothing" {
  packs() { find "$REPO" -name '*.pack' | wc -l; }
  tidy_up() {
    step delete sent on m rm doomed
    step put sent on m put put new
  }
  use_disk
  seed_store
  in_repo pack-refs --all
  for ((filler = $(packs); filler < 24; filler++)); do on m put over old; done
  is "$(packs)" 24
  record tidy_up
  holds control/ledger $'sent delete\nsent put'
  restore control/cuts/last/disk
  (($(packs) < 24))
  sweep_cuts 15 survives_cut
}

@test "a power cut during a push of many records leaves all of them or none" {
  # all VALUE [DELETED]: one revision that gives twenty keys that value.
  all() { jq -n '{put: [range(20) | {key: "k\(.)", value: $ARGS.positional[0]}], delete: $ARGS.positional[1:]}' --args "$@" | on m txn; }
  change_all() {
    step new sent all new doomed
    step newer sent all newer
  }
  is_whole() {
    cut_at "$1"
    repo_is_sound
    local allowed=('doomed old' new newer) acknowledged
    acknowledged=$(wc -l <"control/cuts/$1/ledger")
    allowed=("${allowed[@]:acknowledged}")
    on n sync
    matches "$(fresh export | jq -r .value | sort -u | xargs)" "^($(IFS='|' && echo "${allowed[*]}"))$"
    rm -r state-n
    branches_match_log
    all last
    is "$(find "$REPO" -name '*.lock' -o -name '*.keep')" ""
  }
  use_disk
  on m init
  all old
  on m put doomed doomed
  on m put k3 older && on m put k3 old
  : >control/ledger
  record change_all
  holds control/ledger $'sent new\nsent newer'
  sweep_cuts 12 is_whole
}

@test "a write survives whose push outlived its writer, once sync has returned" {
  use_disk
  seed_store
  on m put --no-wait put new
  hook "cat >/dev/null; rm '$REPO/hooks/pre-receive'; kill -9 \$(cat '$HOME/writer')"
  plug_disk
  # shellcheck disable=SC2016 # The inner shell's own id, which the command takes over.
  GITKV_STATE_DIR=$HOME/state-m run -137 bash -c 'echo $$ >writer && exec gitkv -s "$0" sync' "$STORE"
  has_landed() { [[ $(in_repo show "$(branch_of put):value.txt") == new ]] && branches_match_log; }
  eventually has_landed
  on m sync
  echo "sent put" >control/ledger
  unplug_disk
  survives control/cuts/last
}

@test "the check itself notices a missing flush" {
  use_disk
  seed_store
  touch control/ignore-fsync
  plug_disk
  workload
  unplug_disk
  nothing_failed
  attempt survives_cut last
  is "$status" 1
  has "$output" "a write was lost"
}
