load ../support/common

setup() {
  common_setup
  on m init
}

make_tree() {
  mkdir -p tree/empty tree/private/deep
  echo text >"tree/a file"
  head -c 70000 /dev/urandom >tree/private/deep/binary
  ln -s ../nowhere tree/private/link
  setfattr -n user.note -v 0x00ff "tree/a file"
  chmod 444 "tree/a file"
  chmod 700 tree/private
  touch -h -d '2001-02-03 04:05:06.789' "tree/a file" tree/private/link tree/empty
}

@test "a tree comes back from export as it went into import" {
  make_tree
  is "$(on m import tree/)" "Imported 3 records"
  fresh export copy
  is "$(rsync -aXnic --delete tree/ copy/ | grep -v ' \./$')" ""
  run -3 fresh export copy
  has "$output" "not empty"
}

@test "export then import reproduces the store" {
  make_tree
  on m import tree
  on m put --json-key '{"id": 7}' object
  on m put '../escape' outside
  on m put private 'hidden by a directory'
  on m export first.jsonl
  STORE=$HOME/second.git
  on m init
  on m import first.jsonl
  fresh export | cmp first.jsonl -
  is "$(wc -l <first.jsonl)" 9
}

@test "a key with no path of its own stops an export to a tree before it starts" {
  on m put ../escape outside
  run -3 on m export out/tree
  has "$output" '"../escape" has no path'
  test ! -e out
}

@test "files as people save them give the same result as clean ones" {
  printf '{"key":"a","value":"1"}\n{"key":"b","value":{"n":2}}\n' >clean.jsonl
  printf '\xef\xbb\xbf\r\n{"key": "a", "value": "1"} \r\n\r\n\t\r\n{"value": {"n": 2}, "key": "b"}' >saved.txt
  on m import clean.jsonl
  STORE=$HOME/second.git on m init
  STORE=$HOME/second.git on m import - <saved.txt
  is "$(STORE=$HOME/second.git on m export | jq -c '[.key, .value]')" "$(on m export | jq -c '[.key, .value]')"
  is "$(on m get b)" '{"n":2}'
}

@test "a bad line is named by number, and nothing is imported" {
  refused() {
    printf '{"key":"good","value":"v"}\n\n%s\n' "$1" >bad.jsonl
    run -3 on m import bad.jsonl
    has "$output" "bad.jsonl, line 3: "
    has "$output" "$2"
  }
  refused '{"key":"k","value":' "not valid JSON"
  refused '{"key":"k"}' '"value" is missing'
  refused '[{"key":"k","value":"v"}]' 'one whole object'
  refused '{"key":"k","vaule":"v"}' '"vaule"'
  refused '{"key":9007199254740993,"value":"v"}' "would become"
  refused '{"key":"good","value":"again"}' "also on line 1"
  refused '{"key":"k","value_base64":"!"}' "not base64"
  refused '{"key":"k","value":"v","xattrs":{"security.capability":"x"}}' "under user."
  mkdir tree
  echo good >tree/file
  mkfifo tree/pipe
  run -3 on m import tree
  has "$output" "tree/pipe"
  on m sync
  is "$(on m ls)" ""
}

@test "a terminal gets a progress bar, and a pipe doesn't" {
  make_tree
  has "$(script -qec "gitkv -s $STORE import tree" /dev/null)" "Queueing [##"
  is "$(on m import tree 2>&1)" "Imported 3 records"
}

@test "a bad line is refused while the input is still open" {
  on m init
  mkfifo input
  exec {input}<>input
  echo '{"nokey": 1}' >&"$input"
  GITKV_STATE_DIR=$HOME/state-m run timeout 60 gitkv -s "$STORE" import - <input
  has "$output" "line 1"
}
