# The workload goes on after one of its requests fails, and then the power is cut under the local state.

load ../support/common
load faults
load sweep

setup() {
  common_setup
  use_disk
  REPO=$HOME/store.git
  export STORE=$REPO
  seed_store
  cp -r disk seed
  cp -r "$REPO" seed.git
  run_against nothing 0
  nothing_failed
  mapfile -t points < <(seq "$(wc -l <host/requests)")
  (stop_everything)
}

# run_against FAULT N
run_against() {
  restore seed
  rm -rf control host m "$REPO"
  cp -r seed.git "$REPO"
  mkdir control host
  echo "$2" >"host/$1"
  serve_http
  plug_disk
  workload
  unplug_disk
  rm "host/$1"
}

@test "every acknowledged write survives the failure of any one request" {
  survives_failure() {
    run_against fail-at "$1"
    survives control/cuts/last
  }
  sweep 8 survives_failure "${points[@]}"
}

@test "every acknowledged write survives, once, when the answer to any one request is cut off" {
  survives_cut() {
    run_against cut-at "$1"
    survives control/cuts/last
  }
  sweep 8 survives_cut "${points[@]}"
}
