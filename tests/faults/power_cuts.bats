# One run on the test disk gives what a power cut after each of its operations would have left.

load ../support/common
load faults
load sweep

# record COMMAND...: runs it on the test disk, and lists the cuts in $cuts.
record() {
  touch control/record
  plug_disk
  "$@"
  unplug_disk
  mapfile -t cuts < <(find control/cuts -mindepth 1 -maxdepth 1 -printf '%f\n' | sort -n)
  echo "# $(wc -l <control/operations) disk operations" >&3
}

name_operation() { grep "^${1%-*} " control/operations || true; }

survives_cut() {
  name_operation "$1"
  survives "control/cuts/$1"
}

@test "every acknowledged write survives a power cut at any point" {
  use_disk
  seed_store
  record workload
  nothing_failed
  sweep 40 survives_cut "${cuts[@]}"
}

@test "a power cut while a store is made leaves none, or a whole one" {
  make_store() {
    on m init
    step first sent on m put first x
  }
  can_be_made_again() {
    name_operation "$1"
    restore "control/cuts/$1/disk"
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
  sweep 15 can_be_made_again "${cuts[@]}"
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
  sweep 15 survives_cut "${cuts[@]}"
}

@test "a power cut during a push of many records leaves all of them or none" {
  # all VALUE [DELETED]: one revision that gives twenty keys that value.
  all() { jq -n '{put: [range(20) | {key: "k\(.)", value: $ARGS.positional[0]}], delete: $ARGS.positional[1:]}' --args "$@" | on m txn; }
  change_all() {
    step new sent all new doomed
    step newer sent all newer
  }
  is_whole() {
    name_operation "$1"
    restore "control/cuts/$1/disk"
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
  sweep 12 is_whole "${cuts[@]}"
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
