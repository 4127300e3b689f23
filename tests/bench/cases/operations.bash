# Every command and every operation of a mount, in four kinds of store, at 100 keys and at 100,000.

small=100 large=$(scaled 100000 200)
variants=(branches packed branches-encrypted packed-encrypted)
# Shrunk, it only shows that the case still runs.
((SHRINK == 1)) || variants=(packed)

# accounts COUNT: JSON documents of 60 to 2,000 bytes, fifty to a directory.
accounts() {
  jq -nc --argjson count "$1" 'range($count) | {key: "accounts/\(. / 50 | floor)/user \(.).json",
    value: {id: ., name: "Név \(.)", scores: [range(. * 37 % 400 + 4) as $at | $at * . % 1009]}}'
}

# try SCRIPT: times it in this store. It may use $k, a record's key, and $r, the round.
try() {
  local -i at=0
  while ((at < ${#scripts[@]})) && [[ ${scripts[at]} != "$1" ]]; do at+=1; done
  scripts[at]=$1
  timed "$at-$variant-$keys" eval "$1"
}

# shellcheck disable=SC2016 # `try` expands them.
try_commands() {
  try 'gitkv get "$k"'
  try 'gitkv stat "$k"'
  try 'gitkv uuid "$k"'
  try 'gitkv ls -l accounts/1/'
  try 'gitkv put "$k" $r'
  try 'gitkv put new$r x --if-absent'
  try 'gitkv incr count'
  try 'gitkv toggle flag'
  try 'gitkv txn <txn.json'
  try 'gitkv set "$k" ttl=1${r}d'
  try 'gitkv mv new$r old$r'
  try 'gitkv rm old$r'
  try 'gitkv import few.jsonl'
  try 'gitkv get "$k" --at -0s'
  try 'gitkv log "$k"'
  try 'gitkv status'
  try 'gitkv conflicts'
  try 'gitkv config history 9${r}d'
  try 'gitkv sync'
  try 'gitkv purge "$k"'
  try 'gitkv gc'
}

# shellcheck disable=SC2016
try_whole_store() {
  try 'gitkv ls'
  try 'gitkv export'
  try 'gitkv log'
  try 'gitkv copy copy.git'
  try 'gitkv rotate'
}

# shellcheck disable=SC2016
try_mount() {
  try 'stat "m/$k"'
  try 'cat "m/$k"'
  try 'ls -l m/.keys/accounts/1'
  try 'echo $r >"m/$k"'
  try 'echo $r >>"m/$k"'
  try 'truncate -s 1 "m/$k"'
  try 'sync "m/$k"'
  try 'chmod 60$r "m/$k"'
  try 'touch "m/$k"'
  try 'setfattr -n user.n -v $r "m/$k"'
  try 'getfattr -d "m/$k"'
  try 'flock "m/$k" true'
  try 'mkdir m/a'
  try 'echo $r >m/a/f'
  try 'ln -s f m/a/l'
  try 'mv m/a/f m/a/g'
  try 'mv m/a m/b'
  try 'rm -r m/b'
  try 'ls m/.json'
  try 'ls m/.history/count'
  try 'cat "m/.at/-0s/$k"'
  try 'cat m/.status'
  try 'df m'
}

scripts=()
echo '{"put": [{"key": "one", "value": "1"}, {"key": "two", "value": "2"}]}' >txn.json
accounts 10 | sed s/accounts/imported/ >few.jsonl
for keys in $small "$large"; do
  accounts "$keys" >accounts.jsonl
  for variant in "${variants[@]}"; do
    options=(--layout "${variant%-encrypted}")
    unset GITKV_PASSWORD
    if [[ $variant == *-encrypted ]]; then
      export GITKV_PASSWORD='a password for the benchmark'
      options+=(--encrypt)
    fi
    new_store store "${options[@]}"
    export GITKV_STORE=$STORE GITKV_STATE_DIR=$HOME/state-m
    gitkv import accounts.jsonl >/dev/null
    # shellcheck disable=SC2034
    for r in $(rounds 3); do k="accounts/1/user 5$r.json" && try_commands; done
    try_whole_store
    try 'gitkv mount m'
    # shellcheck disable=SC2034
    for r in $(rounds 3); do k="accounts/1/user 6$r.json" && try_mount; done
    try 'gitkv unmount m'
    rm -rf store.git copy.git state-m
  done
done

# Each row is of the kind of store that the larger size costs the most.
for at in "${!scripts[@]}"; do
  worst=$(for variant in "${variants[@]}"; do
    echo "$(calculate "$(median "$at-$variant-$large") - $(median "$at-$variant-$small")") $variant"
  done | sort -g | tail -n 1)
  worst=${worst#* }
  versus "\`${scripts[at]//\"/}\`, ${worst/-/, }" s "$at-$worst-$large" "at $small" "$at-$worst-$small"
done
