# Generated fields, and rules that never settle.
# shellcheck disable=SC2016  # $ENV is for jq.

load ../support/common
load react

@test "expressions see embedded and other generated fields, in any order" {
  rules '{"posts/": {"references": {"author": {"to": "people/", "embed": ["name"]}}, "generated": {
    "meta.url": "\"/\\(.author.name)/\" + .slug", "slug": ".title | ascii_downcase | gsub(\" \"; \"-\")",
    "draft": "select(.title | test(\"Draft\")) | true"}}}'
  put people/ann '{"name": "Ann"}' posts/1 '{"title": "A Draft", "author": {"_id": "ann"}}'
  react
  doc_is posts/1 '[.meta, .slug, .draft]' '[{"url":"/Ann/a-draft"},"a-draft",true]'
  put posts/1 "$(on m get posts/1 | jq '.title = "Done Now"')"
  react
  doc_is posts/1 '[.meta.url, has("draft")]' '["/Ann/done-now",false]'
  is "$(<warnings)" ''
}

@test "a generator that fails on one document is reported, and stops nothing else" {
  rules '{"posts/": {"generated": {"slug": ".title | ascii_downcase", "kind": ".title | type", "tag": ".tags[]?"}}}'
  put posts/1 '{"title": 7, "slug": "kept", "tags": [1, 2]}' posts/2 '{"title": "Two"}'
  react
  doc_is posts/1 '[.slug, .kind, .tag]' '["kept","number",null]'
  doc_is posts/2 '[.slug, .kind]' '["two","string"]'
  has "$(<warnings)" "posts/1: slug can't be generated: "
  has "$(<warnings)" "posts/1: tag can't be generated: it has several results"
}

@test "an expression that never ends, or eats memory, stops nothing else" {
  rules '{"a/": {"generated": {
    "spin": "if .bad then until(false; .) else 1 end",
    "eat": "if .bad then \"x\" | until(false; . + .) else 2 end",
    "always": "last(repeat(1))", "fine": "3"}}}'
  for n in $(seq 100); do echo "{\"key\": \"a/$n\", \"value\": {\"bad\": $([[ $n == 1 ]] && echo true || echo false)}}"; done |
    on m import - >/dev/null
  react
  doc_is a/1 . '{"bad":true,"fine":3}'
  doc_is a/99 . '{"bad":false,"spin":1,"eat":2,"fine":3}'
  has "$(<warnings)" "a/1: spin can't be generated: it ran out of time or memory"
  has "$(<warnings)" "a/1: eat can't be generated: it ran out of time or memory"
  has "$(<warnings)" "a/99: always can't be generated: it ran out of time or memory on too many documents"
}

@test "an expression can't read the environment, or write to the log" {
  rules '{"a/": {"generated": {"seen": "[env, $ENV]", "noise": ".text | debug | stderr | length"}}}'
  put a/1 '{"text": "private"}'
  GITKV_TOKEN=secret react
  doc_is a/1 '[.seen, .noise]' '[[{},{}],7]'
  is "$(<warnings)" ''
}

@test "rules that feed each other are named and stopped, and the rest goes on" {
  rules '{"a/": {"references": {"b": {"to": "b/", "embed": ["n"]}}, "generated": {"n": ".b.n + 1", "fine": "1"}},
    "b/": {"references": {"a": {"to": "a/", "embed": ["n"]}}, "generated": {"n": ".a.n + 1"}},
    "c/": {"generated": {"ping": ".pong + 1", "pong": ".ping + 1"}}, "d/": {"generated": {"s": "\"x\" + .s + .s"}}}'
  put a/1 '{"b": {"_id": "1"}}' b/1 '{"a": {"_id": "1"}}' a/alone '{}' c/1 '{}' d/1 '{}'
  before=$(revision)
  run -3 on r react rules.json --once
  has "$output" 'a/1: rules feed each other for ever, so this loop is stopped: b, n'
  has "$output" 'c/1: rules feed each other for ever, so this loop is stopped: ping, pong'
  has "$output" 'd/1: rules feed each other for ever, so this loop is stopped: s'
  doc_is a/1 . '{"b":{"_id":"1"},"fine":1}'
  doc_is a/alone . '{"n":1,"fine":1}'
  run -3 on r react rules.json --once
  is "$(revision)" $((before + 1))
}

@test "a long chain is no loop, but the same rules on a ring are" {
  rules '{"n/": {"references": {"up": {"to": "n/", "embed": ["depth"]}}, "generated": {"depth": ".up.depth + 1"}}}'
  jq -nc 'range(40) | {key: "n/\(.)", value: {up: (if . > 0 then {_id: (. - 1)} else null end)}}' | on m import - >/dev/null
  react
  doc_is n/39 .depth 40
  put n/0 '{"up": {"_id": 1}}'
  run -3 on r react rules.json --once
  has "$output" 'n/0: rules feed each other for ever'
}

@test "two reactors whose rules contradict each other give up" {
  put a/1 '{}'
  echo '{"collections": {"a/": {"generated": {"n": "2"}}}}' >other.json
  GITKV_STATE_DIR=$HOME/state-s GITKV_STORE=$STORE background gitkv react other.json >/dev/null 2>s.log
  rules '{"a/": {"generated": {"n": "1"}}}'
  start_reactor r
  PATIENCE=120 eventually grep -q 'a/1: rules feed each other for ever.*other rules' r.log s.log
}
