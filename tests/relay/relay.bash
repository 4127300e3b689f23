# Gives the three relays one interface. The store is on the GitHub double, and the writers' token can't push.

load ../support/common
load ../support/github
load ../serve/serve
load redis

# relay_setup STRATEGY
relay_setup() {
  common_setup
  STRATEGY=$1
  serve_github
  fresh init >/dev/null
  [[ $STRATEGY != workflow ]] || add_workflows
  [[ $STRATEGY != redis ]] || start_redis
  [[ $STRATEGY != webhook ]] || open_mailbox
  github_token writer-token read actions
  export GITKV_TOKEN=writer-token GITKV_PUBLISH=$STRATEGY
  mkdir messages
}

teardown() {
  [[ -z ${RUNNERS:-} ]] || kill -9 -- "-$RUNNERS" 2>/dev/null || true
  cat "$HOME"/publisher.log >&2 2>/dev/null || true
  common_teardown
}

as_owner() { GITKV_TOKEN=push-token GITKV_PUBLISH=direct "$@"; }
# Only a test of sending again should wait for it.
resend_soon() { as_owner fresh config resend_after 1s; }
revision() { in_repo show gitkv:head.json | jq .revision; }
# changes: what the log says has happened, as "put a delete b".
changes() { as_owner fresh watch --since 0 --timeout 1ms | cut -d ' ' -f 2- | xargs; }
value_of() { is "$(fresh get "$1")" "$2"; }

reject_secrets() {
  # shellcheck disable=SC2016 # The hook expands it.
  hook 'while read -r _ new _; do git grep -h -e SECRET "$new" 2>/dev/null && echo "is a credential" && exit 1; done; true'
}

# send MACHINE ARGUMENT...: queues a write, and hands it to the relay without waiting for more.
send() { on "$@" --no-wait && on "$1" ls >/dev/null; }

add_workflows() {
  git clone -q --single-branch "$REPO" clone
  gitkv workflows clone --source "$BATS_TEST_DIRNAME/../.." >/dev/null
  git -C clone add .github/workflows
  git -C clone commit -qm 'Add the workflows'
  git -C clone push -q
  yq . clone/.github/workflows/gitkv-apply.yml >apply.json
}

open_mailbox() {
  mkdir mailbox
  background node "$BATS_TEST_DIRNAME/mailbox.js" mailbox
  disown
  eventually test -e mailbox/url
  GITKV_WEBHOOK_URL=$(<mailbox/url)
  export GITKV_WEBHOOK_URL GITKV_WEBHOOK_TOKEN=a-token-for-the-tests
}

# intercept: takes the batches that are on their way, while no publisher runs, as messages/1, messages/2...
intercept() {
  local file count
  count=$(find messages -type f | wc -l)
  case $STRATEGY in
    workflow) for file in github/dispatches/*.json; do jq -r .inputs.batch "$file" && rm "$file"; done ;;
    webhook) for file in mailbox/*.json; do cat "$file" && echo && rm "$file"; done ;;
    redis) redis xrange "$(stream)" - + | grep '^{' && redis del "$(stream)" >/dev/null ;;
  esac | awk -v count="$count" '{ print > "messages/" ++count }'
  [[ -e messages/$((count + 1)) ]]
}

# deliver FILE: sends a batch as a script would. A webhook's publisher must be running.
deliver() {
  case $STRATEGY in
    workflow)
      jq -Rs '{ref: "main", inputs: {batch: .}}' "$1" >dispatch
      TOKEN=writer-token github_api POST /repos/ann/store/actions/workflows/gitkv-apply.yml/dispatches @dispatch
      ;;
    webhook) ask /batch --data-binary "@$1" ;;
    redis) redis -x xadd "$(stream)" '*' batch <"$1" >/dev/null && redis publish "$(stream)" '' >/dev/null ;;
  esac
}

# start_publisher: from now on batches are applied. Its output goes to publisher.log.
start_publisher() {
  case $STRATEGY in
    workflow)
      export -f run_dispatches
      background setsid bash -c 'run_dispatches "$@"' - "$BATS_TEST_DIRNAME/runner" >>publisher.log 2>&1
      RUNNERS=$!
      disown
      ;;
    webhook)
      export GITKV_SERVE_TOKEN=$GITKV_WEBHOOK_TOKEN
      GITKV_TOKEN=push-token start_server publisher ${URL:+--listen "${URL#http://}"}
      export GITKV_WEBHOOK_URL=$URL
      PUBLISHER=$SERVER
      ;;
    redis)
      background env GITKV_TOKEN=push-token GITKV_STATE_DIR="$HOME/state-publisher" \
        gitkv -s "$STORE" publisher "$@" >>publisher.log 2>&1
      PUBLISHER=$!
      disown
      ;;
  esac
}

# run_dispatches RUNNER: starts a run for each dispatch, for ever.
run_dispatches() {
  local event
  mkdir -p runs
  while sleep 0.05; do
    for event in github/dispatches/*.json; do
      [[ -e $event ]] || continue
      mv "$event" runs/
      { "$1" apply.json "runs/${event##*/}"; mv "runs/${event##*/}"{,.done}; } &
    done
  done
}

# stop_publisher SIGNAL
stop_publisher() {
  if [[ $STRATEGY == workflow ]]; then
    kill "-$1" -- "-$RUNNERS"
    eventually runners_have_ended
    rm -f runs/*
  else
    kill "-$1" "$PUBLISHER"
    eventually has_ended "$PUBLISHER"
  fi
}
runners_have_ended() { [[ -z $(pgrep -g "$RUNNERS" -r D,R,S) ]]; }

# publisher_is_idle: it is done with every batch that it was given.
publisher_is_idle() {
  case $STRATEGY in
    workflow) [[ -z $(find github/dispatches runs -name '*.json') ]] ;;
    webhook) metric_is gitkv_webhook_waiting_batches 0 ;;
    redis) is "$(redis xlen "$(stream)")" 0 ;;
  esac
}
