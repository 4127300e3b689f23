# The rules file, and the command line.

load ../support/common
load react

# refuses COLLECTION MESSAGE: the rules for "a/".
refuses() {
  rules "{\"a/\": $1}"
  run -3 on r react rules.json --once
  has "$output" "rules.json: .collections.\"a/\"$2"
}

@test "bad rules are refused with the place and the cause" {
  refuses '{"refs": {}}' '.refs: there is no such setting; use references, generated, triggers'
  refuses '{"references": {"b": {}}}' '.references.b: "to" is missing'
  refuses '{"references": {"b": {"to": "b/", "embed": "name"}}}' '.references.b.embed: it must be an array, not a string'
  refuses '{"references": {"b": {"to": "b/", "embed": ["x[].y"]}}}' ".references.b.embed[0]: this field can't have []"
  refuses '{"references": {"b[0]": {"to": "b/"}}}' '.references."b[0]": "b[0]" is not a field'
  refuses '{"references": {"b": {"to": "b/", "on_delete": "drop"}}}' '.references.b.on_delete: it must be "null" or "cascade"'
  refuses '{"references": {"b": {"to": "a/b/"}}}' '.references.b.to: the collections "a/b/" and "a/" overlap'
  refuses '{"references": {"b": {"to": "b/"}}, "generated": {"b.c": "1"}}' '.generated."b.c": another rule writes b'
  refuses '{"references": {"b": {"to": "b/", "embed": ["as"], "reverse": {"field": "as", "embed": ["b"]}}}}' \
    '.references.b.reverse: these rules feed each other for ever'
  refuses '{"generated": {"n": ".a |"}}' ".generated.n: jq can't compile it: syntax error"
  refuses '{"generated": {"n": "nosuch(1)"}}' ".generated.n: jq can't compile it: nosuch/1 is not defined"
  refuses '{"triggers": [{"run": "./notify -q"}]}' '.triggers[0].run: it must be a program and its arguments'
  refuses '{"triggers": [{"run": ["x"], "timeout": -1}]}' '.triggers[0].timeout: it must be whole seconds'

  printf '{"collections": {\n  "a/": {},\n}}' >rules.json
  run -3 on r react rules.json
  has "$output" 'rules.json: not valid JSON: parse error at line 3'
  run -3 on r react missing.json
  has "$output" 'cannot open missing.json'
}

@test "rules may have a byte order mark and CRLF" {
  printf '\xef\xbb\xbf{"collections":\r\n{"a/": {"generated": {"n": "1"}}}}\r\n' >rules.json
  put a/1 '{}' && react
  doc_is a/1 .n 1
}

@test "a bad --instance, and a repository that is no store, are refused" {
  rules '{}'
  for instance in 5/4 1/0 one 1; do run -2 on r react rules.json --instance "$instance"; done
  git init -q --bare code.git
  STORE=$HOME/code.git run -3 on r react rules.json --once
  is "$(git -C code.git for-each-ref)" ''
}

@test "the manual's example does what it says" {
  # shellcheck disable=SC2016  # The backticks are Markdown's.
  sed -n '/^```sh/,/^```$/{/^```/!p}' "$BATS_TEST_DIRNAME/../../docs/reactive.md" >example
  GITKV_STATE_DIR=$HOME/state-m GITKV_STORE=$STORE bash -e example >output
  is "$(tail -n +2 output)" "$(sed -n 's/.*# //p' example | tr -d '\n')"
}
