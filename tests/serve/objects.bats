# The path /object: JSON values, the past, and what an answer to a write promises.

load ../support/common
load serve

setup() {
  common_setup
  on m init
}

@test "POST and GET answer with the key, the value and the time of its publication" {
  start_server m
  post '{"mykey": "value"}'
  answered 200
  local time
  time=$(date -d "$(fresh log mykey --json | jq -r .time)" +%s)
  is "$BODY" '{"key":"mykey","value":"value","timestamp":'"$time}"
  is "$(fresh get mykey)" value
  ask /object/mykey
  is "$BODY" '{"key":"mykey","value":"value","timestamp":'"$time}"
  is "$(header Content-Type)" application/json
  ask /object/other
  answered 404 'no such key: other'
}

@test "a string is stored as its text, and other JSON comes back as it was sent, on any machine" {
  local values=('"1"' 1 '"null"' null false '""' '"\"a\""' '"{}"' -0 1.10 1E2 12345678901234567890123
    '{"b": [1,  2], "a": "\u00e9}"}' '[]' '"two\nlines, é and \u0000"') at
  start_server m
  for at in "${!values[@]}"; do
    post "{\"k$at\": ${values[at]} }" '?no-wait'
    answered 202 "\"value\":${values[at]},"
  done
  stop_server
  start_server n
  for at in "${!values[@]}"; do
    ask "/object/k$at"
    answered 200 "\"value\":${values[at]},"
  done
  is "$(on n get k0) $(on n get k1) $(on n get k6)" '1 1 "a"'
}

@test "each write decides the type anew, and edits by other means keep it while it fits" {
  start_server m
  post '{"k": 1}'
  post '{"k": "1"}'
  value_is k '"1"'
  post '{"k": 1}'
  on m incr k
  value_is k 2

  mount_on m names=keys
  echo '{"on": true}' >m/k
  eventually value_is k '{"on":true}'
  echo '1,"timestamp":0' >m/k
  eventually value_is k '"1,\"timestamp\":0\n"'
  echo 7 >m/new
  eventually value_is new '"7\n"'
  setfattr -n user.mime_type -v application/json m/new
  eventually value_is new 7
  printf '\377' >m/k
  on m sync
  ask /object/k
  is "$(member '[.value, .value_base64]')" '[null,"/w=="]'
}

@test "?timestamp gives the latest value as of then" {
  start_server m
  local first second
  post '{"k": 1}'
  first=$(member .timestamp)
  # The answer about a second that is under way waits for its end.
  value_is "k?timestamp=$first" 1
  post '{"k": "two"}'
  second=$(member .timestamp)
  ((second > first))
  value_is "k?timestamp=$first" 1
  is "$(member .timestamp)" "$first"
  value_is "k?timestamp=$second" '"two"'
  value_is "k?timestamp=$(date -u -d "@$first" +%FT%TZ)" 1
  value_is 'k?timestamp=9999999999' '"two"'
  for before in $((first - 1)) 1497200200 1 0; do
    ask "/object/k?timestamp=$before"
    answered 404
  done
  ask /kv/k -X DELETE
  ask /object/k
  answered 404
  value_is "k?timestamp=$second" '"two"'
}

@test "of writes in one second the last wins, and a revision names each" {
  start_server m
  local revisions=() times=() at
  for at in 0 1 2; do
    post "{\"k\": $at}"
    revisions+=("$(header Gitkv-Revision)") times+=("$(member .timestamp)")
  done
  for at in 0 1 2; do
    value_is "k?timestamp=r${revisions[at]}" "$at"
    [[ ${times[at]} == "${times[at + 1]:-}" ]] || value_is "k?timestamp=${times[at]}" "$at"
  done
}

@test "a past that is no longer retained is 410, and a bad time 400" {
  on m put k 1
  on m put k 2
  on m config history off
  on m gc
  start_server m
  ask '/object/k?timestamp=r2'
  answered 410 'no longer retained'
  ask '/object/k?timestamp=1497200200000'
  answered 400 milliseconds
  ask '/object/k?timestamp=yesterday'
  answered 400 'is not a time'
  ask '/object/k?timestamp='
  answered 400 'is not a time'
  ask '/object/k?timestmp=1497200200'
  answered 400 'there is no parameter'
}

@test "a bad body is refused with the cause, and a BOM or CRLF makes no difference" {
  start_server m
  for bad in '' '{"a": }' 'a=1' '{"a": 1} x' '{"a": "\ud800"}' $'{"a": "\xff"}'; do
    post "$bad"
    answered 400 'not valid JSON'
  done
  for bad in '{}' '[1]' '"a"' 1 '{"a": 1, "b": 2}' '{"a": "1", "a": "2"}'; do
    post "$bad"
    answered 400 'one member'
  done
  printf '{"a": 1}\0' >nul.json
  post @nul.json
  answered 400 "isn't UTF-8"
  is "$(fresh ls)" ''
  post $'\xef\xbb\xbf{\r\n  "a\\":\\\\" :\t1\r\n}\r\n'
  answered 200 '{"key":"a\":\\","value":1,'
}

@test "a warm answer follows every change, from this machine or another" {
  start_server m
  post '{"k": 1}'
  value_is k 1
  value_is k 1
  on m put k 2 --no-wait
  value_is k 2
  on m sync
  on n put k 3
  eventually value_is k 3
  on m rm k
  ask /object/k
  answered 404
}

@test "Cache-Control on a request says how fresh the answer must be" {
  on m put k old
  start_server m --max-age 1h
  ask /object/k -H 'Cache-Control: max-age=0'
  on n put k new
  ask /object/k -H 'Cache-Control: no-cache'
  answered 200 new
  on n put made-now 1
  ask "/object/$(gitkv uuid made-now)" -H 'Cache-Control: no-cache'
  answered 200 made-now
  serve_http
  start_server o --max-age 1h
  value_is k '"new"'
  go_offline
  ask /object/k -H 'Cache-Control: max-age=3600'
  answered 200 new
  ask /object/k -H 'Cache-Control: max-age=0'
  answered 503
}

@test "while the host is down a write is 202 and outlives kill -9, and no key is called missing" {
  serve_http
  on m put known yes
  start_server m --timeout 1s --max-age 100ms
  go_offline
  post '{"k": "safe"}'
  answered 202
  is "$(header Gitkv-State)" queued
  value_is k '"safe"'
  value_is known '"yes"'
  ask /object/unknown
  answered 503
  put known no -H 'If-Match: *'
  answered 503
  stop_server KILL

  start_server m
  value_is k '"safe"'
  go_online
  eventually metric_is gitkv_queued_changes 0
  is "$(fresh get k) $(fresh get known)" 'safe yes'
}

@test "stopping answers the writes that wait, and exits with 4 if they can't be sent" {
  serve_http
  WAITED_FOR=1 start_server m --timeout 3s
  go_offline
  background curl -sS --oauth2-bearer "$GITKV_SERVE_TOKEN" -o answer -w '%{http_code}' -d '{"k": 1}' "$URL/object" >code
  eventually value_is k 1
  local exit=0
  kill "$SERVER"
  wait "$SERVER" || exit=$?
  is "$exit" 4
  eventually holds code 202
}

@test "a write that the host rejects is an error with its words" {
  hook "if grep -q $(branch_of secret); then echo 'no secrets here' >&2; exit 1; fi"
  start_server m
  post '{"secret": 1}'
  answered 502 'no secrets here'
  post '{"other": 1}'
  answered 200
}

@test "writes that come together all land, in fewer pushes" {
  start_server m
  curl -sS --fail --parallel --parallel-immediate --oauth2-bearer "$GITKV_SERVE_TOKEN" -X PUT -d v -o 'out-#1' \
    -w '%{http_code}\n' "$URL/kv/k[1-100]" >codes
  is "$(sort -u codes)" 200
  is "$(fresh ls | wc -l)" 100
  (($(fresh status --json | jq .revision) < 100))
}

@test "a DELETE removes a key that the server had not yet heard of" {
  on n put first 1
  start_server m --max-age 1h
  on n put k 1
  ask '/kv/k?no-wait' -X DELETE -H 'Cache-Control: no-cache'
  answered 202
  on m sync
  run -1 fresh get k
}

@test "a DELETE that is sent again is not answered as done while the first is queued or rejected" {
  serve_http
  on m put k 1
  on m put stays 1
  start_server m --timeout 1s --max-age 1h
  go_offline
  for query in '' '' '?no-wait'; do
    ask "/kv/k$query" -X DELETE
    answered 202
  done
  ask /kv/k
  is "$CODE $(header Gitkv-State)" '404 queued'
  stop_server KILL

  go_online
  hook "if grep -q $(branch_of stays); then echo 'it must stay' >&2; exit 1; fi"
  start_server m
  on m sync
  ask /kv/k -X DELETE
  is "$CODE $(header Gitkv-State)" '404 '
  for _ in first second; do
    ask /kv/stays -X DELETE
    answered 502 'it must stay'
  done
  ask /kv/stays
  is "$CODE $(header Gitkv-State)" '404 rejected'
  is "$(fresh ls)" stays
}
