# Encrypted records and sealed stores, served with the password and without.

load ../support/common
load serve

@test "with the password a secret is served but never kept, and without it refused" {
  on m init
  GITKV_NEW_PASSWORD=sesame on m passwd
  GITKV_PASSWORD=sesame start_server m
  post '{"secret": ["marker"]}'
  answered 200
  put 'open?encrypt=off' shown
  for path in /object/secret /kv/secret; do
    ask $path
    answered 200 '["marker"]'
    is "$(header Cache-Control)" no-store
  done
  put secret '["marker"]' -H "If-Match: $(header ETag)"
  answered 200
  ask /kv/secret --head
  is "$(header Content-Length)" 10
  run -1 grep -a marker <(in_repo cat-file --batch-all-objects --batch)
  run -1 grep -ra marker state-m m.log

  start_server n
  has "$(<n.log)" "without the store's password"
  value_is open '"shown"'
  for path in /object/secret /kv/secret; do
    ask $path
    answered 403 password
  done
  for key in secret new; do
    put $key plaintext
    answered 403 password
  done
  GITKV_PASSWORD=wrong run -3 on o serve --listen 0
  has "$output" 'wrong password'
}

@test "a sealed store is read, scanned and watched by its true names" {
  GITKV_PASSWORD=sesame on m init --encrypt
  printf '{"key": %s, "value": "v"}\n' '"a/b"' '"a/bc"' '"a/d/e"' '"a//b"' '"ab"' '""' 7 '[1]' |
    GITKV_PASSWORD=sesame on m import -
  GITKV_PASSWORD=sesame start_server m
  background curl -sSN --oauth2-bearer "$GITKV_SERVE_TOKEN" "$URL/watch?prefix=z&since=1" >events
  disown
  post '{"z": 1}'
  value_is z 1
  value_is "$(header Gitkv-UUID)" 1
  eventually grep -q '"key":"z"' events
  is "$(scanned limit=2 | sort | paste -sd' ')" '"" "a//b" "a/b" "a/bc" "a/d/e" "ab" "z" 7 [1]'
  is "$(scanned 'prefix=a/b&limit=1' | sort | xargs)" 'a/b a/bc'
  is "$(scanned 'prefix=a&limit=1' | sort | xargs)" 'a//b a/b a/bc a/d/e ab'

  start_server n
  for path in /object/z /kv/absent /kv /watch; do
    ask $path
    answered 403 password
  done
}
