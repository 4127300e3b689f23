# Many writers through Redis, into a packed store on a host that allows six pushes a minute. The publisher is killed twice.

# shellcheck source=tests/support/github.bash
source "$(dirname "$0")/../support/github.bash"
# shellcheck source=tests/relay/redis.bash
source "$(dirname "$0")/../relay/redis.bash"

writers=$(scaled 16 2)
each=$(scaled 1250 5)
window=$(calculate "60 / $SHRINK")
interval=$(calculate "$window / 6")

serve_github private
fresh init --layout packed >/dev/null
fresh config publish redis
start_redis ''
for writer in $(seq "$writers"); do
  jq -nc --arg writer "$writer" "range($each)"' | {key: "writer-\($writer)/key-\(.)", value: "value \(.) of \($writer)"}' >"$writer.jsonl"
done
github_fault push "{limit: 6, window: $window}"
github_forget_requests

start_publisher() {
  background env GITKV_STATE_DIR="$HOME/state-publisher" gitkv -s "$STORE" publisher --interval "$interval" >>publisher.log 2>&1
  publisher=$!
  disown
}
pushes() { github_requests push '.method == "POST"'; }
has_pushed() { grep -q 'POST.*git-receive-pack' github/requests; }

write_all() {
  local writer importers=()
  start_publisher
  for writer in $(seq "$writers"); do
    background env GITKV_TOKEN=read-token GITKV_STATE_DIR="$HOME/state-$writer" gitkv -s "$STORE" import "$writer.jsonl" --timeout 5m
    importers+=($!)
  done
  # Once as its first push reaches the host, and once more while it holds the batches for the next.
  PATIENCE=300 eventually has_pushed
  kill -9 "$publisher"
  start_publisher
  sleep "$(calculate "$interval / 2")"
  kill -9 "$publisher"
  start_publisher
  for writer in "${importers[@]}"; do wait "$writer"; done
}

timed seconds write_all
sample pushes "$(pushes)"

# Each key is there, and the log has one change for it.
cmp <(jq -c '[.key, .value]' ./*.jsonl | sort) <(fresh export | jq -c '[.key, .value]' | sort)
is "$(fresh watch --since 0 --timeout 1ms | wc -l)" $((writers * each))

figure "$writers writers put $(grouped $((writers * each))) keys through Redis, at 6 pushes a minute, with the publisher killed twice" s seconds 60
figure "Pushes that this took" pushes pushes
