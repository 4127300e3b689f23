# The workload goes on after one of its disk operations fails, and then the power is cut.

load ../support/common
load faults
load sweep

# A run with no failure lists the operations.
setup() {
  common_setup
  use_disk
  seed_store
  cp -r disk seed
  run_on_disk ""
  nothing_failed
}

run_on_disk() {
  restore seed
  rm -rf control m
  mkdir control
  echo "$1" >control/fail
  plug_disk
  workload
  unplug_disk
}

survives_failure() {
  local errors=(EIO ENOSPC)
  run_on_disk "$1 ${errors[(${1#*-} + ${FAULT_SEED:-0}) % 2]}"
  grep " $1 " control/operations || true
  # Later flushes could make up for one that was missed.
  if [[ -d control/cuts/next ]]; then survives control/cuts/next; fi
  survives control/cuts/last
}

@test "every acknowledged write survives the failure of any one disk operation" {
  mapfile -t points < <(cut -d ' ' -f 2 control/operations)
  sweep 14 survives_failure "${points[@]}"
}

@test "an fsync on the mount keeps its promise after an earlier one failed" {
  # The first flush of the database's log is SQLite's own; the next are the workload's first steps.
  mapfile -t points < <(awk '/ fsync-.*-wal$/ { print $2 }' control/operations | sed -n 2,4p)
  sweep 3 survives_failure "${points[@]}"
}
