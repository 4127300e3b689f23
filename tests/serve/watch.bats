# The path /watch: server-sent events.

load ../support/common
load serve

setup() {
  common_setup
  on m init
}

# listen FILE QUERY [CURL_OPTION...]: returns once the stream has begun, with curl's id in $LISTENER.
listen() {
  background curl -sSN --oauth2-bearer "$GITKV_SERVE_TOKEN" -D "$1.headers" "${@:3}" "$URL/watch?$2" >"$1"
  LISTENER=$!
  [[ -n ${WAITED_FOR:-} ]] || disown
  eventually grep -q '^id: ' "$1"
}
changes_are() { is "$(sed -n 's/^data: //p' "$1" | jq -r '"\(.revision) \(.action) \(.key)"' | paste -sd,)" "$2"; }

@test "watchers hear of later changes from every writer, in order, under their prefix" {
  on m put flags/old 1
  start_server m
  listen all ''
  listen flags prefix=flags/
  has "$(<all.headers)" 'Content-Type: text/event-stream'
  put flags/a 1
  on n put other 1
  put 'flags/%0Adata:' 1
  on n rm flags/a
  eventually changes_are all '3 put flags/a,4 put other,5 put flags/,data:,6 delete flags/a'
  eventually changes_are flags '3 put flags/a,5 put flags/,data:,6 delete flags/a'
}

@test "a watcher resumes from any event's id and misses nothing" {
  on m put a 1
  printf '{"key": "%s", "value": "v"}\n' b c | on m import -
  start_server m
  listen whole since=1
  eventually changes_are whole '2 put a,3 put b,3 put c'
  # One that broke off after b has yet to hear of c.
  is "$(sed -n 's/^id: //p' whole | head -3 | xargs)" '2 2 3'
  listen resumed since=1 -H 'Last-Event-ID: 2'
  put d 1
  eventually changes_are resumed '3 put b,3 put c,4 put d'
}

@test "a large revision arrives whole" {
  start_server m
  listen all ''
  printf '{"key": "k%s", "value": "v"}\n' {1..300} | on n import -
  put last 1
  eventually grep -q '"last"' all
  is "$(sed -n 's/^data: //p' all | jq -r .key | sort -u | wc -l)" 301
}

@test "a stream outlasts an outage, and ends with the server" {
  serve_http
  start_server m --max-age 100ms
  WAITED_FOR=1 listen all ''
  go_offline
  on n -s "$REPO" put k 1
  eventually metric_is gitkv_healthy 0
  go_online
  eventually changes_are all '2 put k'
  stop_server
  wait "$LISTENER"
}

@test "a start in the future or in erased history is refused" {
  on m put k 1
  on m put k 2
  on m config history off
  on m gc
  start_server m
  ask '/watch?since=1'
  answered 410 gap
  ask '/watch?since=99'
  answered 400 'only at revision'
  ask '/watch?since=x'
  answered 400 since
}

@test "watchers leave room for other requests, and one that leaves frees its place" {
  start_server m --max-connections 8
  for file in 1 2 3 4; do listen "$file" ''; done
  ask /watch
  answered 503 'too many watchers'
  metric_is gitkv_http_watchers 4
  kill "$LISTENER"
  eventually metric_is gitkv_http_watchers 3
}
