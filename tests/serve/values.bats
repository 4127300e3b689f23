# The path /kv: bytes, conditions, expiry and the scan.

load ../support/common
load serve

setup() {
  common_setup
  on m init
  start_server m
}

@test "PUT, GET, HEAD and DELETE carry any bytes" {
  head -c 3000000 /dev/urandom >value
  put a/b @value
  answered 200 '"state":"published"'
  fresh get a/b | cmp - value
  ask /kv/a/b
  cmp body value
  ask /kv/a/b --head
  is "$CODE $(header Content-Length)" '200 3000000'
  put chunked @value -H 'Transfer-Encoding: chunked'
  fresh get chunked | cmp - value
  put empty ''
  ask /kv/empty
  is "$CODE $(wc -c <body)" '200 0'

  ask /kv/a/b -X DELETE
  answered 200
  run -1 fresh get a/b
  for method in --get --head -XDELETE; do
    ask /kv/a/b "$method"
    answered 404
  done
}

@test "a key is percent-encoded text, a known UUID, or JSON" {
  put 'a+b%20c%2F%C3%A9%3F%25' 1
  put 'nul%00ended' 2
  put '../up//' 3
  put '%7B%22b%22:1,%22a%22:2%7D?json-key' 4
  put '%22%22?json-key' 5
  is "$(fresh ls --json | jq -sc 'map(.key)')" '["","../up//","a+b c/é?%","nul\u0000ended",{"a":2,"b":1}]'
  ask "/object/$(gitkv uuid --json-key '{"a":2,"b":1}')"
  answered 200 '{"key":{"a":2,"b":1},"value":"4"'
  ask /kv/nul
  answered 404

  put "$(printf '%%C3%%A9%.0s' {1..2048})" longest
  answered 200
  put "$(printf 'k%.0s' {1..4097})" 1
  answered 400 4096
  put %FF 1
  answered 400 UTF-8
  put '%7B?json-key' 1
  answered 400 'not valid JSON'
  put '' 1
  answered 404 'no such path'
}

@test "the ETag revalidates a read and guards a write" {
  put k one -H 'If-None-Match: *'
  answered 200
  local first
  first=$(header ETag)
  put k again -H 'If-None-Match: *'
  answered 412 'the key exists'
  ask /kv/k
  is "$(header ETag) $(header Cache-Control)" "$first private, no-cache"
  ask /kv/k -H "If-None-Match: \"other\", W/$first"
  is "$CODE $BODY" '304 '

  put k two -H "If-Match: W/$first"
  answered 412
  put k two -H "If-Match: $first"
  answered 200
  ask /kv/k -H "If-None-Match: $first"
  answered 200 two
  ask /kv/k -H "If-Match: $first"
  answered 412
  ask /kv/k -X DELETE -H "If-Match: $first"
  answered 412 'another value'
  put 'k?no-wait' three -H 'If-Match: *'
  answered 400 no-wait
  ask /kv/k -X DELETE -H 'If-Match: *'
  answered 200
  put k four -H 'If-Match: *'
  answered 412 'does not exist'
}

@test "of racing conditional writes through two servers, one wins" {
  local urls=("$URL") tag
  put k start
  tag=$(header ETag)
  start_server n
  curl -sS --parallel --parallel-immediate --oauth2-bearer "$GITKV_SERVE_TOKEN" -X PUT -d won -H "If-Match: $tag" \
    -o 'out-#2' -w '%{http_code}\n' "{${urls[0]},$URL}/kv/{k,k,k,k}" >codes
  is "$(sort codes | xargs)" '200 412 412 412 412 412 412 412'
}

@test "a write just after another machine's is no conflict" {
  start_server o --max-age 1h
  put k 1
  on n put k 2
  put k 3
  on n put k 4
  ask /kv/k -X DELETE
  run -1 fresh get k
  is "$(fresh status --json | jq -c .conflicts)" '[]'
}

@test "?ttl and ?expires set the expiry, which an overwrite keeps" {
  put 'k?ttl=7d' 1
  put k 2
  ask /kv/k
  is "$(header Gitkv-TTL) $(header Gitkv-Expires)" "7d $(fresh stat k --json | jq -r .expires)"
  post '{"day": 1}' '?expires=2199-01-01'
  is "$(header Gitkv-Expires)" 2199-01-01
  put 'kept?ttl=2d' 1
  put 'kept?ttl=never' 1
  put 'k?ttl=1h' 3
  answered 400 'under a day'
  put 'k?ttl=2d&expires=2199-01-01' 3
  answered 400 'not both'

  stop_server
  shifted +9d start_server m
  ask /kv/k
  answered 404
  ask /kv
  is "$(member '[.records[].key]')" '["day","kept"]'
}

@test "a stored page is never served as one" {
  put page.html '<script>alert(1)</script>' -H 'Content-Type: text/html'
  ask /kv/page.html -H 'Accept: text/html'
  is "$(header Content-Type)" application/octet-stream
  is "$(header X-Content-Type-Options) $(header Content-Security-Policy)" 'nosniff sandbox'
  is "$(header Cross-Origin-Resource-Policy)" same-origin
  put doc '[1]' -H 'Content-Type: application/json; charset=utf-8'
  ask /kv/doc
  is "$(header Content-Type)" application/json
  value_is doc '[1]'
}

@test "a scan gives each key once, in the order of ls, at any page size" {
  printf '{"key": %s, "value": "v"}\n' '"a"' '"a/b"' '"a//c"' '"a/d"' '"a b"' '""' '"b"' '"b/"' 7 '[1]' '{"id":1}' | on m import -
  printf '{"key": "a/%s", "kind": "directory"}\n' c1 c2 c3 | on m import -
  for limit in 1 3 11 1000; do is "$(scanned limit=$limit)" "$(on m ls --json | jq -c .key)"; done
  is "$(scanned 'prefix=a/&limit=2' | xargs)" 'a//c a/b a/d'
  is "$(scanned 'prefix=a+')" '"a b"'
  ask '/kv?prefix=none'
  is "$BODY" '{"records":[],"next":null}'

  ask '/kv?prefix=a/&limit=2'
  local next
  next=$(jq -r .next body)
  on m rm a/b
  ask "/kv?prefix=a/&cursor=$next"
  is "$(member '[.records[].key]')" '["a/d"]'
  is "$(scanned 'prefix=a/&limit=2&timestamp=r2' | xargs)" 'a//c a/b a/d'
  for bad in limit=0 limit=1001 limit=x cursor=x 'limit=1&limit=2'; do
    ask "/kv?$bad"
    answered 400
  done
}

@test "/metrics counts requests by route, and shows the store" {
  put some-key 1
  ask /kv/some-key
  ask /kv/missing
  ask_bare /some-path
  metric_is 'gitkv_http_requests_total{route="GET /kv/KEY",code="404"}' 1
  metric_is 'gitkv_http_requests_total{route="other",code="401"}' 1
  metric_is 'gitkv_http_request_seconds_bucket{route="GET /kv/KEY",le="+Inf"}' 2
  metric_is gitkv_records 1
  metric_is gitkv_revision 2
  metric_is gitkv_healthy 1
  has "$(header Content-Type)" 'text/plain; version=0.0.4'
  run ! grep some- body
  run ! grep -vE '^(# (HELP|TYPE) gitkv_[a-z_]+ .+|gitkv_[a-z_]+(\{[^}]+\})? [0-9.e-]+)$' body
}
