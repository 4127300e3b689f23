load ../support/common

setup() {
  common_setup
  on m init
}

@test "conditions are decided against the repository, not against what this machine saw" {
  on m put lock m --if-absent
  run -1 on n put lock n --if-absent
  has "$output" "lock exists"
  run -1 on n put other n --if-present
  on n put lock n --if-value m
  run -1 on m put lock again --if-value m
  run -1 on m rm lock --if-revision 2
  has "$output" "is at revision 3"
  on m put lock m --if-revision 3 --if-present
  on n rm lock --if-value m
  run -1 on m rm lock --if-present
  is "$(fresh ls)" ""
  run -2 on m put lock m --if-absent --no-wait
}

@test "a condition sees this machine's earlier writes" {
  mount_on m
  echo queued >m/k
  run -1 gitkv -s m put k new --if-value queued
  has "$output" "followed by a newline"
  gitkv -s m put k new --if-value $'queued\n'
  holds m/k new
}

@test "of machines that race for a lock, one gets it" {
  serve_http
  local racers=()
  for machine in {1..6}; do
    (on "$machine" put lock "$machine" --if-absent 2>/dev/null && echo "$machine" >>winners || (($? == 1))) &
    racers+=($!)
  done
  for racer in "${racers[@]}"; do wait "$racer"; done
  holds winners "$(fresh get lock)"
}

@test "incr counts from 0, keeps white space, and refuses what isn't a number" {
  is "$(on m incr n) $(on n incr n 10) $(on m incr n -12)" "1 11 -1"
  printf '\xef\xbb\xbf 41\r\n' | on m put saved
  is "$(on n incr saved)" 42
  is "$(fresh get saved)" $'\xef\xbb\xbf 42\r'
  on m put n 9223372036854775807
  run -3 on m incr n
  on m put n 1.5
  run -3 on m incr n
  has "$output" "not a whole number"
  run -2 on m incr n many
  is "$(fresh get n)" 1.5
}

@test "toggle flips a flag in its own words" {
  is "$(on m toggle flag) $(on n toggle flag)" "true false"
  echo ON | on m put flag
  is "$(on m toggle flag)" OFF
  on m put flag maybe
  run -3 on m toggle flag
}

@test "a txn lands whole in one revision, or not at all" {
  on m put a 1
  on m put gone x
  local txn='{"if": [{"key": "a", "value": "1"}, {"key": "b", "absent": true}, {"key": "gone", "revision": 3}],
    "put": [{"key": "b", "value": {"n": 1.10, "big": 12345678901234567890123}}, {"key": [1], "value_base64": "AP8="}],
    "delete": ["gone"]}'
  is "$(on n txn --json <<<"$txn")" '{"revision":4}'
  is "$(fresh get b)" '{"n":1.10,"big":12345678901234567890123}'
  is "$(fresh get --json-key '[1]' | od -An -tx1)" " 00 ff"
  on m put gone back
  run -1 on n txn <<<"$txn"
  has "$output" "b exists"
  is "$(fresh get gone)" back
}

@test "a txn that is mistyped is refused, with the place" {
  refused() { run -3 on m txn <<<"$1" && has "$output" "$2"; }
  refused '{"when": [], "put": [{"key": "k", "value": "v"}]}' '"when"'
  refused '{"if": [{"key": "a", "absnet": true}], "put": [{"key": "k", "value": "v"}]}' 'if[0]: the member "absnet"'
  refused '{"if": [{"key": "a"}]}' 'if[0]: a condition needs'
  refused '{"put": [{"key": "k", "value": "v"}, {"key": "j"}]}' 'put[1]: "value" is missing'
  refused '{"put": [{"key": "k", "value": "v"}], "delete": ["k"]}' 'changed twice'
  refused '{"put": [' 'not valid JSON'
  is "$(fresh ls)" ""
}

@test "watch prints every change in order, and resumes where it stopped" {
  serve_http
  on m put flags/a 1
  on m put other 1
  GITKV_STATE_DIR=$HOME/state-n background gitkv -s "$STORE" watch flags/ --since 0 >seen 2>warnings
  eventually holds seen "2 put flags/a"
  go_offline
  eventually test -s warnings
  STORE=$REPO on o mv flags/a flags/b
  STORE=$REPO on o rm flags/b
  go_online
  eventually holds seen $'2 put flags/a\n4 put flags/b\n4 delete flags/a\n5 delete flags/b'
  is "$(fresh watch --since 4 --timeout 0.1 --json | jq -c '[.revision, .action, .key]')" '[5,"delete","flags/b"]'
  run -3 fresh watch --since 6
}

# bats test_tags=branches
@test "a write that moves no branch still meets an earlier change by hand" {
  on m put k right
  printf wrong | put_by_hand '"k"'
  run -1 on m txn <<<'{"if": [{"key": "k", "value": "right"}], "put": [{"key": "other", "value": "x"}]}'
  on m put k right
  printf wrong | put_by_hand '"k"'
  on m put k right
  on m sync
  is "$(fresh get k)" right
}
