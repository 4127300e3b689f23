# Random edits, while reactors run and are killed, must end in what a recomputation from scratch gives.
# SEED and EDITS choose others.

load ../support/common
load react

is_as_expected() { on m export | jq -sS 'map(.value |= fromjson) | from_entries' | diff expected -; }

# random_edits INSTANCES DEFAULT_SEED
random_edits() {
  local count=$1 files=$BATS_TEST_DIRNAME/random reactors=() edit instance numbers transaction
  RANDOM=${SEED:-$2}
  cp "$files/rules.json" .
  for ((edit = 0; edit < ${EDITS:-150}; edit++)); do
    numbers=()
    while ((${#numbers[@]} < 13)); do numbers+=("$RANDOM"); done
    (IFS=, && echo "[${numbers[*]}]")
  done >numbers
  jq -nf "$files/edits.jq" numbers >plan
  jq .documents plan | jq -Sf "$files/recompute.jq" >expected

  start() { start_reactor "r$1" --instance "$1/$count" --grace 0.1s && reactors[$1]=$!; }
  for instance in $(seq "$count"); do start "$instance"; done
  while read -r transaction; do
    on m txn --timeout 2m <<<"$transaction"
    ((RANDOM % 12 == 0)) || continue
    instance=$((RANDOM % count + 1))
    kill -9 "${reactors[instance]}"
    wait "${reactors[instance]}" 2>/dev/null || true
    start "$instance"
  done < <(jq -c '.transactions[]' plan)

  PATIENCE=120 eventually is_as_expected
  kill "${reactors[@]}"
  wait "${reactors[@]}"
  react --all
  has "$(<reports)" '0 documents repaired, 0 deleted'
  is_as_expected
  is "$(on m conflicts)" ''
  is "$(cat r?.log | grep '^gitkv' | grep -v 'there is no document')" ''
}

@test "one instance" { random_edits 1 1; }

@test "four instances, on the packed layout" {
  on m config layout packed
  random_edits 4 2
}
