# One run on the test disk gives what a power cut after each of its operations would have left.

# record COMMAND...: runs it on the test disk, and lists the cuts for `sweep_cuts`.
record() {
  touch control/record
  plug_disk
  "$@"
  unplug_disk
  mapfile -t cuts < <(find control/cuts -mindepth 1 -maxdepth 1 -printf '%f\n' | sort -n)
  echo "# $(wc -l <control/operations) disk operations" >&3
}

# sweep_cuts SAMPLE_SIZE FUNCTION: a small sample starts half a stride in, since the first cut finds nothing done.
sweep_cuts() { FAULT_SEED=${FAULT_SEED:-$(($1 < 10 ? ${#cuts[@]} / $1 / 2 : 0))} sweep "$@" "${cuts[@]}"; }

name_operation() { grep "^${1%-*} " control/operations || true; }

# cut_at CUT: makes disk/ what that cut left, and has `was_done STEP` go by its ledger.
cut_at() {
  name_operation "$1"
  restore "control/cuts/$1/disk"
  LEDGER=control/cuts/$1/ledger
}
was_done() { grep -qx "sent $1" "$LEDGER"; }

survives_cut() {
  name_operation "$1"
  survives "control/cuts/$1"
}
