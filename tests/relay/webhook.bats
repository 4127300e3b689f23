# What only the webhook strategy has.

load relay

setup() {
  relay_setup webhook
  start_publisher
}

@test "a wrong token, a missing URL and another store's server are each named" {
  GITKV_WEBHOOK_TOKEN=hunter2 run -4 on m put a 1
  has "$output" 'check GITKV_WEBHOOK_TOKEN'
  [[ $output != *hunter2* ]]
  GITKV_WEBHOOK_URL='' run -4 on m sync
  has "$output" GITKV_WEBHOOK_URL

  gitkv init other.git
  STORE=$HOME/other.git run -4 on m put stray 1
  has "$output" 'meant for another store'
  on m sync
  is "$(changes)" 'put a'
}

@test "a conditional write is withdrawn while the server is down" {
  stop_publisher KILL
  run -3 on m put lock 1 --if-absent --timeout 1s
  is "$(on m status --json | jq .queue.length)" 0
}

@test "a script that waits hears the outcome, as often as it asks" {
  jq -n '{writer: "a-script", writes: [range(1; 3) | {sequence: ., changes: [{key: "lock", value: tostring, "if": "absent"}]}]}' >batch.json
  for _ in 1 2; do
    ask '/batch?wait=30' --data-binary @batch.json
    answered 200 '{"published":true,"refused":[2],"rejected":[]}'
  done
  value_of lock 1
}
