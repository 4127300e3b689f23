# `gitkv serve` under wrk, against its HTTP library with an empty handler.

# shellcheck source=tests/serve/serve.bash
source "$(dirname "${BASH_SOURCE[0]}")/../../serve/serve.bash"

count=$(scaled 10000 10) seconds=$(scaled 2)

# Each request is for the next key. Every server gets the same requests.
cat >walk.lua <<'LUA'
local requests, at = {}, 0
function init(arguments)
  for number = 1, tonumber(arguments[3]) do
    requests[number] = wrk.format(arguments[1], arguments[2] .. number, nil, arguments[4])
  end
end
function request()
  at = at % #requests + 1
  return requests[at]
end
LUA

# rate SERIES URL METHOD PATH [BODY]
rate() {
  wrk -t 1 -c 16 -d "$seconds" --timeout 30 -H "Authorization: Bearer $GITKV_SERVE_TOKEN" -s walk.lua "$2" \
    -- "$3" "$4" "$count" "${@:5}" >report
  if grep -E 'Non-2xx|Socket errors' report >&2; then return 1; fi
  sample "$1" "$(awk '$1 == "Requests/sec:" { print $2 }' report)"
}

declare -A empty
for mode in threads epoll; do
  background empty-server $mode >$mode.out
  disown
  eventually grep -q ^listening $mode.out
  empty[$mode]=$(sed 's/^listening on //' $mode.out)
done
new_store served --layout packed
seq "$count" | awk '{ printf "{\"key\": \"key-%d\", \"value\": \"%0100d\"}\n", $1, $1 }' | on m import - --timeout 10m >/dev/null
start_server m

curl -sS --fail --oauth2-bearer "$GITKV_SERVE_TOKEN" "$URL/object/key-[1-$count]" >warmed
for _ in $(rounds 3); do
  rate threads "${empty[threads]}" GET /object/key-
  rate epoll "${empty[epoll]}" GET /object/key-
  rate object "$URL" GET /object/key-
  rate raw "$URL" GET /kv/key-
done
for _ in $(rounds 3); do rate put "$URL" PUT /kv/new- value; done
sample memory "$(peak_memory "$SERVER")"
stop_server TERM

what="Warm \`GET /object\` among $(grouped "$count") keys, 16 connections"
versus "$what" requests/s object "empty handler, threads" threads 0.5
versus "$what" requests/s object "empty handler, epoll" epoll 0.5
figure "The same with \`GET /kv\`" requests/s raw
figure "\`PUT /kv\`, each answered once it is in a local repository" requests/s put
figure "The server's peak memory" B memory
