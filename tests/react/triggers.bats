# Triggers.
# shellcheck disable=SC2016  # The scripts expand their own variables.

load ../support/common
load react

# watching TRIGGER_MEMBERS: runs ./notify for posts, which have a generated slug.
watching() { rules '{"posts/": {"generated": {"slug": ".title"}, "triggers": [{"run": ["./notify"]'"${1:+, $1}"'}]}}'; }
titles_are() { is "$(jq -r '"\(.old.title)>\(.new.title)"' events | xargs)" "$1"; }

@test "an insertion, an edit of a watched field and another edit run it twice" {
  watching '"watch": ["title", "slug"]'
  script notify 'cat >>events'
  put posts/1 '{"title": "a"}' && react
  put posts/1 '{"title": "b"}' && react
  put posts/1 '{"title": "b", "views": 1}' && react
  is "$(jq -c 'del(.revision)' events)" '{"key":"posts/1","old":null,"new":{"title":"a","slug":"a"}}
{"key":"posts/1","old":{"title":"a","slug":"a"},"new":{"title":"b","slug":"b"}}'
}

@test "changes made while it was down run in order, deletions too, and a broken version is skipped" {
  watching '"watch": ["title"]'
  script notify 'cat >>events'
  put posts/1 '{"title": "a"}' && react
  for value in '{"title": "b"}' '{"title": "b", "n": 1}' '{"title": ' '{"title": "c"}'; do put posts/1 "$value"; done
  on m rm posts/1
  react
  react --all
  titles_are 'null>a a>b b>c c>null'
}

@test "--since skips the changes before it" {
  watching
  script notify 'cat >>events'
  put posts/1 '{"title": "a", "slug": "a"}'
  react --since now
  put posts/1 '{"title": "b"}'
  react
  titles_are 'a>b'
}

@test "a failure is retried, then holds up only its own key, until a later run" {
  watching '"watch": ["title"], "retries": 2'
  script notify 'event=$(cat)
    case $event in *posts/bad*) [ -e fixed ] || { echo try >>tries; echo "no route" >&2; exit 7; };; esac
    echo "$event" >>events'
  put posts/bad '{"title": "a"}'
  put posts/bad '{"title": "b"}' posts/good '{"title": "g"}'
  run -3 on r react rules.json --once
  has "$output" 'posts/bad: the trigger ./notify failed for revision 2, and will be tried again later: it exited with 7: no route'
  is "$(wc -l <tries)" 3
  touch fixed
  react
  titles_are 'null>g null>a a>b'
}

@test "a command that hangs is ended at its timeout, and repairs don't wait for it" {
  watching '"timeout": "1s", "retries": 0'
  script notify 'echo $$ >pid; exec sleep 600 >/dev/null'
  put posts/1 '{"title": "a"}'
  run -3 on r react rules.json --once
  has "$output" 'it timed out after 1 s'
  eventually has_ended "$(<pid)"

  rm pid
  watching '"timeout": "1h"'
  start_reactor r
  eventually test -s pid
  put posts/1 '{"title": "b"}'
  eventually doc_is posts/1 .slug '"b"'
  kill $!
  wait $!
  eventually has_ended "$(<pid)"
}

@test "a change is delivered again after a kill -9 in the middle of it" {
  watching
  script notify 'cat >event; if [ -e again ]; then cat event >>events; else touch again; kill -9 $PPID; fi'
  put posts/1 '{"title": "a"}'
  run -137 on r react rules.json --once
  react
  titles_are 'null>a'
}

@test "the command runs beside the rules, with no shell and none of the store's secrets" {
  mkdir elsewhere
  echo '{"collections": {"a/": {"triggers": [{"run": ["./notify", "$HOME; *"]}]}}}' >elsewhere/rules.json
  script elsewhere/notify 'printf %s "$1" >argument; env >environment'
  put a/1 '{}'
  GITKV_TOKEN=hush GH_TOKEN=hush GITHUB_TOKEN=hush GITKV_WEBHOOK_TOKEN=hush MINE=kept on r react elsewhere/rules.json --once
  holds elsewhere/argument '$HOME; *'
  grep -qx MINE=kept elsewhere/environment
  grep -qx "GITKV_STORE=$STORE" elsewhere/environment
  run ! grep hush elsewhere/environment
}

@test "instances share the triggers, and a second process waits for the first" {
  watching '"watch": ["title"]'
  script notify 'cat >>"events-$INSTANCE"'
  jq -nc 'range(12) | {key: "posts/\(.)", value: {title: .}}' | on m import - >/dev/null
  INSTANCE=1 react --instance 1/2
  is "$(on m export | grep -c slug)" "$(wc -l <events-1)"
  INSTANCE=2 react --instance 2/2
  is "$(jq -s 'map(.new.slug) | sort == [range(12)]' events-1 events-2)" true

  INSTANCE=first start_reactor r --instance 1/2 --json
  first=$!
  eventually has_caught_up r
  INSTANCE=second start_reactor r --instance 1/2
  eventually grep -q 'waiting to take over' r.log
  kill "$first"
  wait "$first"
  put "$(jq -rs '.[0].key' events-1)" '{"title": "new"}'
  eventually test -s events-second
  is "$(jq -r .new.title events-second)" new
}

@test "an expiry runs it once, and what is then written is new" {
  watching '"watch": ["title"]'
  script notify 'case $(tee event) in *\"new\":null*) [ -e works ] || exit 1;; esac; cat event >>events'
  on m put posts/1 '{"title": "a"}' --ttl 1d
  on m set posts/1 ttl=5d
  shifted +3d react
  titles_are 'null>a'
  run -3 shifted +7d react
  touch works
  shifted +7d react
  shifted +8d react
  titles_are 'null>a a>null'
  shifted +8d put posts/1 '{"title": "b"}'
  shifted +8d react
  titles_are 'null>a a>null null>b'
}

@test "--since now, given at every start, drops nothing" {
  watching '"watch": ["title"]'
  script notify 'cat >>events'
  put posts/1 '{"title": "a"}'
  react --since now
  put posts/1 '{"title": "b"}'
  react --since now
  titles_are 'a>b'
}

@test "a running reactor runs it for a deletion, even if the document is purged within the grace" {
  watching '"watch": ["title"]'
  script notify 'cat >>events'
  put posts/1 '{"title": "a"}' posts/2 '{"title": "b"}'
  start_reactor r --grace 1h
  has_events() { is "$(jq -r '"\(.key):\(.new.title)"' events | sort | xargs)" "$1"; }
  eventually has_events 'posts/1:a posts/2:b'
  on m rm posts/1
  on m purge posts/1
  eventually has_events 'posts/1:a posts/1:null posts/2:b'
}

@test "a command that leaves a child running is done when it exits" {
  watching '"timeout": "20s", "retries": 0'
  script notify 'cat >>events; sleep 60 3>&- & echo $! >>started'
  put posts/1 '{"title": "a"}'
  react
  titles_are 'null>a'
}
