# How the reactor's writes get on with everyone else's.

load ../support/common
load react

authors() { rules '{"posts/": {"references": {"author": {"to": "people/", "embed": ["name"], "on_delete": "cascade"}}}}'; }

# while_sending COMMAND...: runs it while the reactor's push waits in a hook of the host.
while_sending() {
  hook "cat >/dev/null; if mkdir '$HOME/held' 2>/dev/null; then until [ -e '$HOME/go' ]; do sleep 0.05; done; fi"
  start_reactor r --once --grace 0
  local reactor=$!
  eventually test -e held
  "$@"
  touch go
  wait "$reactor"
}

@test "a document keeps its bytes, expiry and attributes, but for what is repaired" {
  authors
  put people/ann '{"name": "Ann"}'
  template='\xef\xbb\xbf{\r\n\t"z": 1.10, "big": 12345678901234567890123,\r\n\t"author": {\r\n\t\t"_id": "ann"NAME\r\n\t},\r\n\t"a": "\\u00e9"\r\n}\r\n'
  mount_on m
  mkdir m/.keys/posts
  printf %b "${template/NAME/}" >m/.keys/posts/1
  chmod 600 m/.keys/posts/1
  setfattr -n user.note -v mine m/.keys/posts/1
  on m set posts/1 ttl=7d
  attributes() { on m stat posts/1 --json | jq -c '[.mode, .ttl, .expires, .xattrs]'; }
  before=$(attributes)
  shifted +2d react
  on m sync
  cmp m/.keys/posts/1 <(printf %b "${template/NAME/,\\r\\n\\t\\t\"name\": \"Ann\"}")
  is "$(attributes)" "$before"
}

@test "it writes only what differs, and leaves alone what isn't a JSON object" {
  authors
  put people/ann '{"name": "Ann"}' posts/right '{"author": {"name": "Ann", "_id": "ann"}}' posts/text 'hello' \
    posts/list '[1]' posts/1~ '{"author": {"_id": "ann"}}' elsewhere '{"author": {"_id": "ann"}}'
  before=$(revision)
  react --all
  is "$(revision)" "$before"
  has "$(<warnings)" 'posts/text: left alone: not valid JSON'
  has "$(<warnings)" 'posts/list: left alone: it is an array, not a JSON object'
  react
  is "$(<warnings)" ''
}

@test "a change of rules recomputes everything, as --all does" {
  rules '{"a/": {"generated": {"n": "1"}}}'
  put a/1 '{}' && react
  rules '{"a/": {"generated": {"n": "2", "fails": "error(\"always\")"}}}'
  react
  doc_is a/1 .n 2
  react
  is "$(<warnings)" ''
  react --all
  has "$(<warnings)" always
}

@test "a repair that comes too late neither overwrites nor undeletes, and holds up no other" {
  serve_http
  authors
  put people/ann '{"name": "Ann"}' posts/0 '{"author": {"_id": "ann"}}' && react
  put posts/1 '{"author": {"_id": "ann"}}' posts/2 '{"author": {"_id": "ann"}}' posts/3 '{"author": {"_id": "ann"}}'
  race() { echo '{"put": [{"key": "posts/1", "value": {"author": {"_id": "ann"}, "new": 1}}], "delete": ["posts/2"]}' | on m txn; }
  while_sending race
  doc_is posts/1 . '{"author":{"_id":"ann","name":"Ann"},"new":1}'
  is_absent posts/2
  is "$(on m stat posts/3 --json | jq .revision)" $(($(revision) - 1))
  is "$(on m conflicts)" ''
}

@test "a cascade doesn't happen if the target is back by then" {
  serve_http
  authors
  put people/ann '{"name": "Ann"}' posts/1 '{"author": {"_id": "ann"}}' && react
  on m rm people/ann
  while_sending put people/ann '{"name": "Back"}'
  doc_is posts/1 .author.name '"Back"'
}

@test "a user who hasn't seen a repair can still write and delete, with no conflict" {
  authors
  put people/ann '{"name": "Ann"}' people/bob '{}' posts/1 '{"author": {"_id": "ann"}}' posts/2 '{"author": {"_id": "ann"}}' \
    posts/3 '{"author": {"_id": "bob"}}'
  on m put posts/1 '{"mine": 1}' --no-wait
  on m rm posts/2 --no-wait
  on m put posts/3 '{"mine": 3}' --no-wait
  react
  on n put people/ann '{"name": "Anne"}'
  on n rm people/bob
  react
  on m sync
  is "$(on m get posts/1) $(on m get posts/3)" '{"mine": 1} {"mine": 3}'
  is_absent posts/2
  is "$(on m conflicts)" ''
}

@test "a repair doesn't hide a conflict between two users" {
  authors
  put people/ann '{"name": "Ann"}' posts/1 '{}'
  on m put posts/1 '{"from": "m"}' --no-wait
  on n put posts/1 '{"author": {"_id": "ann"}}'
  react
  on m sync
  has "$(on m conflicts)" posts/1
}

# bats test_tags=branches
@test "a change made with plain git is repaired" {
  authors
  put people/ann '{"name": "Ann"}' posts/1 '{"author": {"_id": "ann"}}'
  start_reactor r
  eventually doc_is posts/1 .author.name '"Ann"'
  echo '{"name": "Git"}' | put_by_hand '"people/ann"'
  eventually doc_is posts/1 .author.name '"Git"'
}

@test "it waits out an outage" {
  authors
  serve_http
  put people/ann '{"name": "Ann"}' posts/1 '{"author": {"_id": "ann"}}'
  start_reactor r
  eventually doc_is posts/1 .author.name '"Ann"'
  go_offline
  STORE=$REPO put people/ann '{"name": "Anne"}'
  eventually test -s r.log
  run -3 on s react rules.json --once --timeout 1s
  go_online
  eventually doc_is posts/1 .author.name '"Anne"'
}

# bats test_tags=branches
@test "a repair that the host rejects is reported, and blocks no other" {
  authors
  put people/ann '{"name": "Ann"}' posts/1 '{"author": {"_id": "ann"}}' posts/2 '{"author": {"_id": "ann"}}'
  hook "! grep -q -- ' $(branch_of posts/1)' || { echo 'not that one'; exit 1; }"
  run -3 on r react rules.json --once
  has "$output" "posts/1: it can't be repaired: "
  has "$output" 'not that one'
  doc_is posts/2 .author.name '"Ann"'
  hook ''
  react
  doc_is posts/1 .author.name '"Ann"'
}

@test "--advise weighs each embedded field, and writes nothing" {
  rules '{"posts/": {"references": {"author":
    {"to": "people/", "embed": ["name", "seen", "photo"], "reverse": {"field": "posts", "embed": ["title"]}}}}}'
  jq -nc 'range(4) | {key: "posts/\(.)", value: {title: "T", author: {_id: "ann"}}}' | on m import - >/dev/null
  for seen in 0 1 2 3; do put people/ann "$(jq -nc --argjson seen "$seen" '{name: "Ann", $seen, photo: ("x" * 5000)}')"; done
  before=$(revision)
  is "$(on r react rules.json --advise --json | jq -c '[.collection, .field, .embed, .lookups_saved, .changes, .rewrites]')" \
    '["posts/","author.name",true,1,0,0]
["posts/","author.seen",false,1,3,12]
["posts/","author.photo",false,1,0,0]
["people/","posts[].title",true,4,0,0]'
  has "$(on r react rules.json --advise --reads 30)" 'posts/ author.seen: embed; it pays from 30.0 reads a write'
  is "$(revision)" "$before"
}

@test "a store that is made anew at the same path is followed from its start" {
  rules '{"a/": {"generated": {"n": "1"}}}'
  put a/1 '{}' && react
  rm -rf "$REPO"
  on r init "$STORE"
  for n in 2 3 4 5; do on r put "a/$n" '{}'; done
  react
  is "$(on r get a/2)" '{"n":1}'
}
