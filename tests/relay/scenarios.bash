# What must hold under every strategy. Each strategy's file runs them all.
# shellcheck disable=SC2016,SC2154 # Some text is meant to stay unexpanded, and bats sets $output.

a_mount_publishes_everything() {
  start_publisher
  GITKV_PUBLISH='' mount_on m "publish=$STRATEGY,names=keys"
  mkdir -p tree/deep/empty
  head -c 30000 /dev/urandom >tree/deep/binary
  echo 'é "quoted" $(date)' >tree/text
  : >tree/nothing
  ln -s text tree/link
  chmod 750 tree/text
  setfattr -n user.colour -v 0x00ff tree/text
  cp -a tree m/tree
  echo gone >m/gone
  gitkv -s m sync

  for place in tree m/tree; do
    for line in 1 2 3; do echo "$line" >>"$place/deep/binary"; done
    mv "$place/deep/binary" "$place/moved"
    sed -i s/quoted/edited/ "$place/text"
  done
  echo soon >m/expiring
  setfattr -n user.gitkv.ttl -v 7d m/expiring
  rm m/gone
  gitkv -s m sync

  status_is m '[.queue.length, .conflicts, .rejected] | tojson' '[0,[],[]]'
  mount_on n ro,names=keys
  is "$(rsync -nrlpcXi --delete tree/ n/tree/)" ''
  is "$(echo n/*)" 'n/expiring n/tree'
  is "$(getfattr --only-values -n user.gitkv.ttl n/expiring)" 7d
  is "$(github_requests push '.token == "writer-token" and .method == "POST"')" 0
  repo_is_sound
}

a_dropped_batch_is_sent_again() {
  resend_soon
  send m put a 1
  send m put b 2
  intercept
  start_publisher
  deliver messages/2
  on m sync
  is "$(changes)" 'put a put b'
}

a_duplicate_is_applied_once() {
  mount_on m
  echo one >>m/log
  eventually intercept
  start_publisher
  deliver messages/1
  deliver messages/1
  eventually status_is m .queue.length 0
  eventually publisher_is_idle

  # Nor does a new publisher apply it, with the receipt behind a checkpoint and an erasure.
  stop_publisher KILL
  as_owner fresh put other 1
  as_owner fresh put other 2
  as_owner fresh purge other
  local before
  before=$(revision)
  start_publisher
  deliver messages/1
  eventually publisher_is_idle
  value_of log one
  is "$(revision)" "$before"
}

batches_out_of_order_keep_their_order() {
  for key in a b c; do send m put "$key" 1; done
  intercept
  start_publisher
  for number in 3 2 1; do deliver "messages/$number"; done
  on m sync
  is "$(changes)" 'put a put b put c'
}

# a_stopped_publisher_loses_nothing SIGNAL
a_stopped_publisher_loses_nothing() {
  resend_soon
  start_publisher
  mount_on m
  hook 'cat >/dev/null; touch "'"$HOME"'/pushing"; while [ -e "'"$HOME"'/stall" ]; do sleep 0.05; done; [ ! -e "'"$HOME"'/refuse" ]'
  # The push that it was making fails the first time, and lands behind its back the second.
  for fate in refuse land; do
    rm -f pushing
    touch stall "$fate"
    echo "$fate" >>m/log
    eventually test -e pushing
    stop_publisher "$1"
    rm stall
    start_publisher
    rm "$fate"
    gitkv -s m sync
  done
  value_of log $'refuse\nland'
}

a_host_that_is_down_loses_nothing() {
  resend_soon
  start_publisher
  on m put first 1
  github_fault git '{status: 503}'
  on m put --no-wait a 1
  on m put --no-wait b 2
  run -4 on m sync --timeout 1.5s
  github_fault git
  on m sync
  is "$(changes)" 'put first put a put b'
}

conditions_reach_the_writer() {
  start_publisher
  on m put lock m --if-absent
  run -1 on n put lock n --if-absent
  local racers=()
  for machine in m n o; do
    on "$machine" incr count >"$machine.count" --timeout 2m &
    racers+=($!)
  done
  for racer in "${racers[@]}"; do wait "$racer"; done
  is "$(sort ./*.count | xargs)" '1 2 3'

  on m txn <<<'{"if": [{"key": "lock", "value": "m"}], "put": [{"key": "x", "value": "1"}], "delete": ["lock"]}'
  is "$(fresh ls | xargs)" 'count x'
}

a_condition_is_decided_when_it_is_applied() {
  background on m put lock m --if-absent --timeout 2m 2>errors
  local writer=$! status=0
  eventually intercept
  as_owner fresh put lock owner
  start_publisher
  deliver messages/1
  wait "$writer" || status=$?
  is "$status" 1
  value_of lock owner
  is "$(in_repo show gitkv:head.json | jq -c '.receipts[].refused')" '[1]'
}

a_rejection_reaches_the_writer_and_blocks_no_other() {
  reject_secrets
  on m ls
  on m put --no-wait before 1
  on m put --no-wait token 'SECRET123'
  on m set --no-wait token ttl=7d
  on m put --no-wait after 2
  start_publisher
  run -3 on m sync --timeout 2m
  has "$output" 'is a credential'
  is "$(fresh ls | xargs)" 'after before'
  is "$(on m get token)" SECRET123
  run ! grep SECRET publisher.log

  on m put token harmless
  value_of token harmless
  is "$(fresh stat token --json | jq -r .ttl)" 7d
}

a_script_can_write_and_can_do_no_more() {
  start_publisher
  local attack='$(touch pwned) ${{ github.token }} ::error::MARKER'
  jq -n --arg attack "$attack" '{writer: "a-script", writes: [{sequence: 1, changes: [{key: $attack, value: $attack, ($attack): 1}]}]}' >bad
  deliver bad
  [[ $STRATEGY != webhook ]] || cat body >>publisher.log
  eventually grep 'write 1, change 1: member 3 is none of' publisher.log

  jq -n --arg attack "$attack" --arg blob "$(in_repo rev-parse main:README.md)" --argjson size "$(in_repo cat-file -s main:README.md)" '
    {writer: "a-script", writes: [
      {sequence: 1, changes: [{key: $attack, value: $attack}, {key: {b: 1, a: 2}, value_base64: "AP8="}]},
      {sequence: 2, changes: [{key: "stolen", blob: $blob, size: $size}]},
      {sequence: 3, changes: [{key: "refs/heads/main", value: "only a key"}]}]}' >good
  local main
  main=$(in_repo rev-parse main)
  deliver good
  eventually value_of refs/heads/main 'only a key'
  value_of "$attack" "$attack"
  is "$(fresh get --json-key '{"a":2,"b":1}' | base64)" AP8=
  run -1 fresh get stolen
  is "$(in_repo rev-parse main)" "$main"
  run ! grep MARKER publisher.log
  [[ ! -e pwned ]]
}

a_large_value_goes_whole() {
  start_publisher
  head -c 3000000 /dev/urandom >large
  on m put big <large
  fresh get big | cmp - large
  eventually publisher_is_idle
}
