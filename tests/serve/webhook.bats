# The path /batch: the endpoint's answers. What becomes of a batch is tested in tests/relay.

load ../support/common
load serve

batch() { printf '{"writer": "a-test-writer", "writes": [{"sequence": %s, "changes": [{"key": "k", "value": "%s"}]}]}' "$@"; }

@test "a batch is 202 until it is in the repository, and applies once" {
  serve_http
  on m init
  start_server m
  touch host/stall-push
  ask /batch -d "$(batch 1 first)"
  answered 202
  rm host/stall-push
  ask '/batch?wait=30' -d "$(batch 1 first)"
  answered 200 '"published":true'
  value_is k '"first"'
  is "$(fresh log k | wc -l)" 1
  eventually metric_is gitkv_webhook_waiting_batches 0
}

@test "a bad batch, wait or token is refused" {
  on m init
  start_server m
  ask /batch -d '{"writes": 1}'
  answered 400
  metric_is gitkv_webhook_bad_batches_total 1
  ask '/batch?wait=soon' -d "$(batch 1 v)"
  answered 400 wait
  ask_bare /batch -d "$(batch 1 v)"
  answered 401
  is "$(fresh ls)" ''
}
