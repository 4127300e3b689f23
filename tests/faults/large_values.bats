# Values of 4 MiB or more wait in files of their own, beside the database.

load ../support/common
load faults
load sweep

large() { yes "$1" | head -c 5M; }
value_files() { find state-m/ -path '*/values/*' -type f | wc -l; }

@test "a large write that was acknowledged survives a power cut at any point" {
  use_disk
  on m init
  large 1 >one
  touch control/record
  : >control/ledger
  plug_disk
  step large kept on m put --no-wait large <one
  unplug_disk
  holds control/ledger "kept large"
  is_whole_or_absent() {
    restore "control/cuts/$1/disk"
    on m sync
    if [[ -s control/cuts/$1/ledger || -n $(fresh ls) ]]; then fresh get large | cmp - one; fi
  }
  mapfile -t cuts < <(find control/cuts -mindepth 1 -maxdepth 1 -printf '%f\n' | sort -n)
  sweep 8 is_whole_or_absent "${cuts[@]}"
  is_whole_or_absent last
}

@test "a damaged file is fetched again, and is never taken for a new write's value" {
  serve_http
  on m init
  large 1 >one
  on m put a <one
  spoil() { echo spoilt | dd of="$(echo state-m/*/values/*)" conv=notrunc status=none; }
  spoil
  on m get a | cmp - one
  on m rm a
  on m purge a
  on m put a <one
  spoil
  go_offline
  on m put --no-wait b <one
  on m get b | cmp - one
}

@test "files go when they are evicted or erased, and so does what a crash left, but not those of queued writes" {
  on m init
  large one | on m put a
  large two | on m put a
  echo left >"$(echo state-m/*/values)/draft"
  is "$(value_files)" 3
  on m purge a
  is "$(value_files)" 1
  run -1 grep -rqx one state-m
  hook 'exit 1'
  mount_on m cache_size=1M
  large three >m/b
  has_only_queued() { is "$(cat state-m/*/values/* | uniq | head -n 1) $(value_files)" "three 1"; }
  eventually has_only_queued
  hook ''
  on m sync
  fresh get b | cmp - <(large three)
}

@test "a local store's large value isn't cached by reading it, and a change to it is still sent as a delta" {
  fresh init
  seq 1000000 | fresh put large
  on m get large >copy
  is "$(value_files)" 0
  hook "cat >/dev/null; git verify-pack -v \"\$GIT_QUARANTINE_PATH\"/pack/*.idx >'$HOME/pushed'"
  echo more >>copy
  on m put large <copy
  fresh get large | cmp - copy
  # A delta's line has a depth and a base.
  is "$(awk -v blob="$(git hash-object copy)" '$1 == blob { print NF }' pushed)" 7
}

@test "a small push never repacks a large pack" {
  on m init --layout packed
  seq 20000 | sed 's/.*/{"key": "k&", "value": "&"}/' | on m import -
  largest() { find "$REPO" -name '*.pack' -printf '%s %f\n' | sort -n | tail -n 1; }
  packs() { find "$REPO" -name '*.pack' | wc -l; }
  seq 20000 | sed 's/.*/{"key": "k&", "value": "+&"}/' | on m import -
  before=$(largest)
  for number in {1..26}; do on m put k "$number"; done
  (($(packs) < 26))
  is "$(largest)" "$before"
  is "$(find "$REPO" -name '*.keep')" ""
  is "$(fresh get k20000)" +20000
  repo_is_sound
}

@test "a queued value that is damaged here is rejected, and its key keeps the last good one" {
  on m init
  on m put large good
  large one | on m put --no-wait large
  on m put --no-wait other x
  echo spoilt | dd of="$(echo state-m/*/values/*)" conv=notrunc status=none
  run -3 on m sync
  has "$output" "its value is damaged on this machine"
  is "$(contents)" "large=good other=x "
  on m put large better
  on m sync
  is "$(contents)" "large=better other=x "
  repo_is_sound
}
