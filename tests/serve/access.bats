# Who gets in, and the bounds on what they may send.

load ../support/common
load serve

setup() {
  common_setup
  on m init
}

@test "every path needs the whole token" {
  start_server m
  for path in /object/k /kv/k /kv /watch /metrics /batch /elsewhere; do
    ask_bare "$path"
    answered 401 Bearer
  done
  has "$(header WWW-Authenticate)" Bearer
  for wrong in 'Bearer' "Bearer ${GITKV_SERVE_TOKEN%?}" "Bearer ${GITKV_SERVE_TOKEN}x" "Basic $GITKV_SERVE_TOKEN"; do
    ask_bare /kv/k -X PUT -d 1 -H "Authorization: $wrong"
    answered 401
  done
  ask_bare /kv/k -H "authorization: bearer $GITKV_SERVE_TOKEN"
  answered 404
  run ! grep -F "$GITKV_SERVE_TOKEN" m.out m.log
}

@test "without a token in the environment it makes a new one, and prints it" {
  GITKV_SERVE_TOKEN=''
  start_server m
  start_server n
  ask_bare /kv -H 'Authorization: Bearer '
  answered 401
  ask_bare /kv --oauth2-bearer "$(sed -n 's/^token: //p' m.out)"
  answered 401
  ask_bare /kv --oauth2-bearer "$(sed -n 's/^token: //p' n.out)"
  answered 200
}

@test "a token from a file with a BOM and CRLF is the same token" {
  GITKV_SERVE_TOKEN=$'\xef\xbb\xbfsecret\r\n'
  start_server m
  ask_bare /kv --oauth2-bearer secret
  answered 200
}

@test "--no-auth lets programs in, but no web page" {
  start_server m --no-auth
  local port=${URL##*:}
  for host in "127.0.0.1:$port" "LocalHost:$port" "[::1]:$port" localhost; do
    ask_bare /kv -H "Host: $host"
    answered 200
  done
  ask_bare /kv -H 'Sec-Fetch-Site: none'
  answered 200
  for sign in "Host: page.invalid:$port" 'Host: localhost.page.invalid' 'Host: 127.0.0.1.page.invalid' \
    "Host: 0.0.0.0:$port" 'Origin: https://page.invalid' 'Origin: null' "Origin: $URL" \
    'Referer: https://page.invalid/' 'Sec-Fetch-Site: cross-site' 'Sec-Fetch-Site: same-site'; do
    ask_bare /kv -H "$sign"
    answered 403 no-auth
    ask_bare /object -d '{"k": 1}' -H "$sign"
    answered 403
  done
  is "$(on m ls)" ''
}

@test "pages of a named origin get in with the token, and others can read nothing" {
  start_server m --allow-origin https://App.invalid:443/ --allow-origin http://localhost:5173
  local asking=(-X OPTIONS -H 'Access-Control-Request-Method: PUT')
  ask_bare /kv/k "${asking[@]}" -H 'Origin: https://app.invalid'
  is "$CODE $(header Access-Control-Allow-Origin)" '204 https://app.invalid'
  has "$(header Access-Control-Allow-Headers)" Authorization
  ask_bare /kv/k -H 'Origin: http://localhost:5173'
  is "$CODE $(header Access-Control-Allow-Origin)" '401 http://localhost:5173'
  put k 1 -H 'Origin: https://app.invalid'
  is "$CODE $(header Access-Control-Expose-Headers) $(header Vary)" '200 * Origin'
  ask /object/k -H 'Origin: https://app.invalid'
  for other in https://app.invalid.other.invalid http://app.invalid null; do
    ask_bare /kv/k "${asking[@]}" -H "Origin: $other"
    answered 403 allow-origin
    ask /object/k -H "Origin: $other"
    run ! grep -i ^Access-Control headers
  done
}

# refused WORDS OPTION...
refused() {
  run -2 timeout 30 gitkv -s "$STORE" serve --listen 127.0.0.1:0 "${@:2}"
  has "$output" "$1"
}

@test "options that would leave it open are refused before it listens" {
  refused 'loopback only' --no-auth --listen 0.0.0.0:0
  refused 'loopback only' --no-auth --listen '[::]:0'
  refused 'needs a token' --no-auth --allow-origin https://app.invalid
  for origin in '*' null 'https://*.invalid' app.invalid https://app.invalid/page; do
    refused 'not an origin' --allow-origin "$origin"
  done
  GITKV_SERVE_TOKEN=short refused '16 characters' --listen 0.0.0.0:0
  GITKV_SERVE_TOKEN=' ' refused 'printable ASCII'
  for place in :80 localhost 127.0.0.1:99999 99999; do refused 'not HOST:PORT' --listen "$place"; done
  refused 'from 2 to' --max-connections 0
}

@test "a port that is taken, or a missing store, is named" {
  start_server m
  run -3 on n serve --listen "${URL#http://}"
  has "$output" 'Address already in use'
  run -3 on n -s missing.git serve --listen 0
  has "$output" missing.git
}

@test "--read-only refuses every write" {
  on m put k 1
  start_server m --read-only
  for write in 'PUT /kv/k' 'DELETE /kv/k' 'POST /object' 'POST /batch'; do
    ask "${write#* }" -X "${write% *}" -d '{"k": 2}'
    answered 403 read-only
  done
  value_is k '"1"'
}

@test "what it would have to ignore is refused" {
  start_server m
  ask /kv/k -X PATCH
  is "$CODE $(header Allow)" '405 GET, HEAD, PUT, DELETE'
  ask /
  answered 404 'GET /object/KEY'
  put k 1 -H 'Content-Encoding: gzip'
  answered 415
  put k 1 -H 'Content-Range: bytes 0-0/2'
  answered 400
  put 'k?no-wait=perhaps' 1
  answered 400 'true or false'
  is "$(on m ls)" ''
}

@test "a body over the limit is refused, and one that breaks off is not stored" {
  start_server m
  truncate -s 96M large
  ask /kv/k -T large
  answered 413 'over the limit of 99614720 bytes'
  truncate -s 17M large
  post @large '' -H 'Transfer-Encoding: chunked'
  answered 413 'over the limit of 16777216 bytes'
  run -28 curl -sS --max-time 0.3 --oauth2-bearer "$GITKV_SERVE_TOKEN" -X PUT -d half -H 'Content-Length: 8' "$URL/kv/k"
  stop_server
  is "$(on m ls)" ''
}

@test "connections past the limit are closed, and their places come back" {
  start_server m --max-connections 2
  local first second
  exec {first}<>"/dev/tcp/127.0.0.1/${URL##*:}" {second}<>"/dev/tcp/127.0.0.1/${URL##*:}"
  run ! curl -sS --max-time 2 "$URL/kv"
  exec {first}>&- {second}>&-
  eventually metric_is gitkv_records 0
}
