# `gitkv workflows`, and what only the workflow strategy has.

load relay

setup() { relay_setup workflow; }

SOURCE=$BATS_TEST_DIRNAME/../..

run_workflow() {
  yq . "clone/.github/workflows/$1" >workflow.json
  "$BATS_TEST_DIRNAME/runner" workflow.json
}

@test "with --redis it writes every workflow" {
  gitkv workflows clone --redis --source "$SOURCE"
  is "$(cd clone/.github/workflows && echo *)" 'gitkv-apply.yml gitkv-gc.yml gitkv-publisher.yml gitkv-rotate.yml'
}

@test "the copy of the source is whole, and names its build in the cache" {
  cmake -S clone/.github/gitkv/source -B configured
  is "$(find configured -name 'unity_*.cxx' -exec cat {} + | grep -c '^#include')" \
    "$(find "$SOURCE"/{engine,fs,mount-tools} -name '*.cc' | wc -l)"

  export GITHUB_ACTION_PATH=$HOME/clone/.github/gitkv GITHUB_OUTPUT=$HOME/output GITHUB_PATH=$HOME/path RUNNER_TEMP=$HOME
  for change in '' '' '# changed'; do
    printf %s "$change" >>"$GITHUB_ACTION_PATH/source/CMakeLists.txt"
    git -C clone add .github
    git -C clone commit -q --allow-empty -m "$change" --allow-empty-message
    bash -eo pipefail -c "$(yq -r '.runs.steps[0].run' "$GITHUB_ACTION_PATH/action.yml")"
  done
  is "$(uniq -c output | awk '{ print $1 }' | xargs)" '2 1'
}

@test "it keeps a workflow that is there, and wants a clone and the source" {
  echo '# mine' >>clone/.github/workflows/gitkv-gc.yml
  run -0 gitkv workflows clone --source "$SOURCE"
  has "$output" 'Kept .github/workflows/gitkv-gc.yml'
  gitkv workflows clone --source "$SOURCE" --force
  run ! grep mine clone/.github/workflows/gitkv-gc.yml
  run -2 gitkv workflows messages --source "$SOURCE"
  has "$output" 'not the top of a Git clone'
  run -2 gitkv workflows clone --source clone
  has "$output" "not gitkv's source tree"
}

@test "a token that can't push uses the workflow by itself, once there is one" {
  unset GITKV_PUBLISH
  start_publisher
  on m put a 1
  is "$(on m incr count)" 1
  is "$(changes)" 'put a put count'
  github_requests_conform

  git -C clone push -q --force origin HEAD~:main
  run -4 on m put b 2
  has "$output" 'denies access'
  GITKV_PUBLISH=workflow run -4 on m sync
  has "$output" 'has no workflow gitkv-apply.yml'
}

@test "a token that can't dispatch is told so, and its conditional write is withdrawn" {
  GITKV_TOKEN=read-token run -3 on m put lock 1 --if-absent
  has "$output" 'nothing was written'
  is "$(on m status --json | jq .queue.length)" 0
}

@test "a value past the limit is refused at once, and a large file can still grow and move" {
  head -c $((44 << 10)) /dev/urandom >largest
  cat largest largest >large
  run -3 on m put big <large
  has "$output" 'limited to about 44 KiB'
  as_owner fresh put big <large

  start_publisher
  mount_on m
  run ! cp large m/copy
  has "$output" 'File too large'
  rm m/copy
  cp largest m/largest
  echo more | tee -a large >>m/big
  mv m/big m/moved
  gitkv -s m sync
  fresh get largest | cmp - largest
  fresh get moved | cmp - large
}

@test "a transaction past the limit is rejected, and blocks nothing" {
  start_publisher
  jq -n '{put: [range(3) | {key: "key-\(.)", value: ("x" * 30000)}]}' >transaction
  run -3 on m txn <transaction
  has "$output" 'limited to about 44 KiB'
  on m put small 1
  is "$(changes)" 'put small'
}

@test "many writes go in few dispatches, each within GitHub's limit" {
  jq -nc 'range(150) | {key: "key-\(.)", value: ("\"\\" * 300)}' >records.jsonl
  start_publisher
  on m import records.jsonl --timeout 2m
  is "$(fresh ls | wc -l)" 150
  (($(github_requests rest '.method == "POST"') <= 4))
}

@test "the daily workflow collects garbage" {
  as_owner fresh config history off
  for value in old new; do as_owner fresh put key "$value"; done
  run -0 run_workflow gitkv-gc.yml
  has "$output" '1 old version'
}

@test "the periodic workflow publishes from Redis" {
  gitkv workflows clone --redis --source "$SOURCE"
  start_redis
  GITKV_PUBLISH=redis send m put a 1
  yq . clone/.github/workflows/gitkv-publisher.yml >workflow.json
  SECRET_GITKV_REDIS_URL=$GITKV_REDIS_URL background setsid "$BATS_TEST_DIRNAME/runner" workflow.json >publisher.log 2>&1
  export RUNNERS=$!
  disown
  eventually value_of a 1
}
