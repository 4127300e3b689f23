# What only the Redis strategy has.

load relay

setup() { relay_setup redis; }

commands() { redis info stats | sed -n 's/^total_commands_processed:\([0-9]*\).*/\1/p'; }
subscribers_are() { is "$(redis pubsub numsub "gitkv:$(store_id):$1" | tail -n 1)" "$2"; }

@test "it works over TLS, with a certificate that it can trust" {
  stop_redis
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=redis \
    -addext subjectAltName=IP:127.0.0.1 2>/dev/null
  start_redis cert.pem key.pem
  run -4 on m put a 1
  has "$output" 'cannot trust 127.0.0.1'
  export GIT_SSL_CAINFO=$HOME/cert.pem
  GITKV_REDIS_URL=${GITKV_REDIS_URL/127.0.0.1/localhost} run -4 on m sync
  has "$output" 'hostname mismatch'

  start_publisher
  head -c 1000000 /dev/urandom >large
  on m put big <large
  value_of a 1
  fresh get big | cmp - large
}

@test "a URL that is missing, malformed or wrong is named, and its password is not" {
  GITKV_REDIS_URL='' run -4 on m put a 1
  has "$output" 'GITKV_REDIS_URL is not set'
  GITKV_REDIS_URL=http://:hunter2@127.0.0.1 run -3 fresh publisher
  has "$output" 'GITKV_REDIS_URL is malformed'
  [[ $output != *hunter2* ]]
  GITKV_REDIS_URL=redis://:hunter2@127.0.0.1:$REDIS_PORT run -4 on m sync
  has "$output" 'Redis keeps us out'
  [[ $output != *hunter2* ]]
  run -2 as_owner fresh config publish "$GITKV_REDIS_URL"
  [[ $output != *word-of* ]]
}

@test "the store's setting chooses the strategy" {
  as_owner fresh config publish redis
  start_publisher
  GITKV_PUBLISH='' on m put a 1
  value_of a 1
  run ! grep -r word-of state-m publisher.log
}

@test "a Redis that goes away with all that it held loses nothing" {
  resend_soon
  send m put a 1
  stop_redis
  run -3 on n put lock 1 --if-absent --timeout 1s
  start_publisher
  eventually grep 'cannot reach Redis' publisher.log
  start_redis
  on m sync
  on n sync
  is "$(changes)" 'put a'
}

@test "many writers share one push" {
  for machine in 1 2 3 4; do send "$machine" put "key-$machine" 1; done
  redis xadd "$(stream)" '*' batch 'the last entry'
  on publisher ls
  github_fault git '{silent: true}'
  start_publisher
  eventually grep 'dropped the entry' publisher.log
  github_fault git
  eventually publisher_is_idle
  is "$(fresh ls | wc -l) $(revision)" '4 2'
}

@test "two publishers apply each write once" {
  mount_on m
  start_publisher
  as_owner background env GITKV_STATE_DIR="$HOME/state-second" gitkv -s "$STORE" publisher >second.log 2>&1
  disown
  eventually subscribers_are batches 2
  for line in 1 2 3 4; do
    echo "$line" >>m/log
    gitkv -s m sync
  done
  value_of log "$(seq 4)"
}

@test "a publisher may share its state with a writer" {
  start_publisher
  on publisher put a 1
  is "$(on publisher incr count)" 1
}

@test "a mount hears of a revision at once, whoever pushed it" {
  mount_on n max_age=1h
  eventually subscribers_are revisions 1
  as_owner on m put direct 1
  eventually holds n/direct 1
  start_publisher
  on m put relayed 2
  eventually holds n/relayed 2
}

@test "a publisher ends at its time limit, and an idle one stays inside the free quota" {
  local before
  before=$(commands)
  run -0 as_owner on publisher ls
  run -0 as_owner shifted '+0 x100' on publisher publisher --timeout 5m
  has "$output" 'Published 0 writes in 0 revisions'
  (($(commands) - before < 500000 * 5 / (31 * 24 * 60)))
}

@test "a batch with a missing part is not applied, and entries that are no batches are dropped" {
  head -c 600000 /dev/urandom >large
  resend_soon
  send m put big <large
  is "$(redis xlen "$(stream)")" 4
  redis xdel "$(stream)" "$(redis xrange "$(stream)" - + | grep -E '^[0-9]+-[0-9]+$' | sed -n 2p)"
  redis xadd "$(stream)" '*' other field
  start_publisher
  eventually grep 'dropped the entry' publisher.log
  run -1 fresh get big
  on m sync
  fresh get big | cmp - large
}

@test "a publisher with no password publishes ciphertext, and erases the plaintext past" {
  as_owner fresh put secret 'plain at first'
  GITKV_PASSWORD='correct horse battery' as_owner fresh passwd
  start_publisher
  export GITKV_PASSWORD='correct horse battery'
  on m set secret encrypt=on
  on m put other 'never plain'
  on m mv other moved
  eventually publisher_is_idle
  value_of secret 'plain at first'
  value_of moved 'never plain'
  is "$(in_repo rev-list --objects --all | cut -c -40 | in_repo cat-file --batch | grep -acE 'plain at first|never plain')" 0

  echo '{"writer": "a-script", "writes": [{"sequence": 1, "changes": [{"key": "secret", "value": "planted"}]}]}' >batch.json
  deliver batch.json
  eventually publisher_is_idle
  value_of secret 'plain at first'
}

@test "only the password erases the plaintext past" {
  for value in old new; do as_owner fresh put key "$value"; done
  GITKV_PASSWORD='correct horse battery' as_owner fresh passwd
  GITKV_PASSWORD='correct horse battery' send m set key encrypt=on
  intercept
  has_old_version() { in_repo rev-list --objects --all | grep -q "$(printf old | git hash-object --stdin)"; }

  # One write has no signature, and the other has that of another write.
  jq '{writer: "a-script", writes: [{}, (.writes[0] | {signature})]
       | to_entries | map(.value + {sequence: (.key + 1), changes: [{key: "key", encryption: {erases_plaintext: true}}]})}' \
    messages/1 >batch.json
  has "$(jq '.writes[1].signature | type' batch.json)" string
  as_owner fresh publisher batch.json
  has_old_version

  # A process with no password can't sign what it sends again.
  GITKV_PASSWORD='correct horse battery' resend_soon
  start_publisher
  run -3 on m sync
  has "$output" 'only the password can erase'
  has_old_version
  GITKV_PASSWORD='correct horse battery' on m sync
  eventually publisher_is_idle
  run ! has_old_version
}

@test "a write that is refused for its plaintext takes no other with it" {
  export GITKV_PASSWORD='correct horse battery'
  as_owner fresh passwd
  as_owner fresh put key secret
  jq -n '{writer: "a-script", writes: [{sequence: 1, time: 1, changes: [{key: "key", ttl: 172800}]},
                                       {sequence: 2, time: 2, changes: [{key: "key", value: "planted"}]}]}' >batch.json
  (unset GITKV_PASSWORD && as_owner fresh publisher batch.json)
  value_of key secret
  is "$(fresh stat key --json | jq -r .ttl)" 2d
}

@test "a writer hears of each refusal, however many are behind a checkpoint" {
  for value in old new; do as_owner fresh put other "$value"; done
  jq -nc 'range(300) | {key: "key-\(.)", value: "plain"}' >records.jsonl
  send m import records.jsonl
  GITKV_PASSWORD='correct horse battery' as_owner fresh passwd
  start_publisher
  eventually publisher_is_idle
  as_owner fresh purge other
  run -3 on m sync
  is "$(on m status --json | jq '.rejected | length')" 300
}

@test "a relayed write that was refused after a switch to direct stays refused" {
  background env GITKV_STATE_DIR="$HOME/state-m" gitkv -s "$STORE" put lock m --if-absent --timeout 2m
  local writer=$!
  eventually intercept
  kill -9 "$writer"
  as_owner fresh put lock owner
  as_owner on m sync
  as_owner fresh rm lock
  as_owner fresh publisher messages/1
  run -1 fresh get lock
}

@test "a relayed write that was rejected after a switch to direct is applied once" {
  send m put key SECRET
  intercept
  reject_secrets
  run -3 as_owner on m sync
  has "$output" 'is a credential'
  hook
  as_owner fresh publisher messages/1
  run -1 fresh get key
  as_owner on m sync
  value_of key SECRET
}

@test "a write that Redis took but would not announce is not said to be withdrawn" {
  redis acl setuser default resetchannels
  on m ls
  run -4 on m put lock 1 --if-absent --timeout 5s
  has "$output" 'the write was sent'
}

@test "a write whose versions would fill the memory is rejected" {
  jq -nc '{writer: "a-script", writes: [
    {sequence: 1, changes: [{key: "log", value: ("x" * 1000000)}, (range(600) | {key: "log", append: "y"})]},
    {sequence: 2, changes: [{key: "other", value: "1"}]}]}' >batch.json
  as_owner fresh publisher batch.json
  has "$(in_repo show gitkv:head.json | jq -r '.receipts[0].rejected[0][1]')" 'over 512 MiB'
  is "$(fresh ls)" other
}

@test "a sealed and packed store is published with no password" {
  export STORE=$HOME/sealed.git
  GITKV_PASSWORD='correct horse battery' as_owner fresh init --encrypt --layout packed
  start_publisher
  export GITKV_PASSWORD='correct horse battery'
  mount_on m
  mkdir m/.keys/folder
  echo one >m/.keys/folder/hidden
  echo two >>m/.keys/folder/hidden
  gitkv -s m sync
  value_of folder/hidden $'one\ntwo'
}

@test "a script's new record takes its directory's time to live" {
  as_owner fresh set sessions/ ttl=2d
  jq -n '{writer: "a-script", writes: [{sequence: 1, changes: [{key: "sessions/a", value: ""}, {key: "sessions/b", value: "", ttl: null}]}]}' >batch.json
  is "$(as_owner fresh publisher batch.json)" 'Published 1 write in 1 revision'
  is "$(for key in a b; do fresh stat "sessions/$key" --json; done | jq -r .ttl | xargs)" '2d null'
}

@test "a change made by hand is taken in before a relayed write to its key" {
  start_publisher
  on m put key first
  printf 'by hand' | put_by_hand '"key"'
  run -1 on m put key second --if-value first
  value_of key 'by hand'
}
