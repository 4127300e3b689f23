load ../support/common

setup() {
  common_setup
  on m init
}

@test "put, get, mv and rm wait for the repository" {
  on m put greeting hello
  is_packed || is "$(in_repo rev-parse "$(branch_of greeting)")" 7324fc245963282d3d7fcf2335d23fe1d1729058
  on n mv greeting salute
  is "$(on m get salute)" hello
  on m rm salute
  for missing in "get salute" "rm salute" "stat greeting" "mv greeting other"; do
    # shellcheck disable=SC2086
    run -1 on n $missing
    has "$output" "no such key"
  done
}

@test "any bytes are a value, and standard input gives them" {
  head -c 300000 /dev/urandom >value
  on m put binary <value
  on m put empty </dev/null
  fresh get binary | cmp value -
  is "$(fresh get binary --json | jq -r .value_base64 | base64 -d | sha1sum)" "$(sha1sum <value)"
  is "$(fresh get empty | wc -c)" 0
}

@test "a value may have 95 MiB, and no more" {
  head -c 95M /dev/zero | on m put large
  is "$(fresh get large | wc -c)" $((95 << 20))
  run -3 on m put large </dev/zero
  has "$output" "95 MiB"
}

@test "JSON keys are canonical, and differ from strings" {
  on m put --json-key '{"b": 1, "a": 2}' object
  on m put --json-key 1 number
  on m put 1 string
  is "$(on n get --json-key '{"a":2.0,"b":1}') $(on n get --json-key 1e0) $(on n get 1)" "object number string"
  is "$(on n ls --json | jq -c .key)" $'"1"\n1\n{"a":2,"b":1}'
  run -2 on m put --json-key '{"id": 9007199254740993}' x
  has "$output" "would become 9007199254740992"
  run -2 on m put --json-key '{"a": 1, "a": 2}' x
  has "$output" 'duplicate member "a"'
}

@test "a UUID names its record, even one that starts with a dash" {
  local uuid=-baSb5osCTk2pWu3VtJR1HcBezo
  is "$(gitkv uuid key-42)" $uuid
  on m put key-42 one
  is "$(on n get $uuid)" one
  on n put $uuid -2
  is_packed || is "$(in_repo show "refs/heads/$uuid:value.txt")" -2
  mount_on m
  holds m/$uuid -2
  on n rm $uuid
  is "$(fresh ls)" ""
}

@test "ls is sorted, takes a prefix, and shows no control characters" {
  for key in b a/2 /odd a.txt a/1 $'bell\a\033[2J'; do on m put --no-wait "$key" x; done
  on m sync
  is "$(fresh ls)" $'/odd\na.txt\na/1\na/2\nb\nbell\\x07\\x1b[2J'
  is "$(fresh ls a/)" $'a/1\na/2'
  has "$(fresh ls -l a/1)" "$(gitkv uuid a/1)  644         1 "
}

# bats test_tags=branches
@test "stat describes a record" {
  on m put greeting hello
  is "$(on n stat greeting --json | jq -c '[.key, .size, .revision, .state, .commit]')" \
    '["greeting",5,2,"published","7324fc245963282d3d7fcf2335d23fe1d1729058"]'
  has "$(on n stat greeting)" "uuid:     GR6qhh0hVQuSA8L1_CnMSHM3vQs"
}

# bats test_tags=branches
@test "records written with plain git and with gitkv are the same objects" {
  printf hello | put_by_hand '"by hand"'
  local commit
  commit=$(in_repo rev-parse "$(branch_of 'by hand')")
  on m sync
  is "$(on m get 'by hand')" hello
  on m put 'by hand' other
  on m put 'by hand' hello
  is "$(in_repo rev-parse "$(branch_of 'by hand')")" "$commit"
}

@test "--no-wait only queues, and the next command sends it" {
  on m put --no-wait k v
  run -1 fresh get k
  on m ls
  is "$(fresh get k)" v
}

@test "offline, a write is queued, a known key is read, and no key is called missing" {
  serve_http
  on m put known value
  go_offline
  run -4 on m put new value --timeout 0.3
  has "$output" "cannot reach"
  run -0 --separate-stderr on m get known
  is "$output" value
  run -3 on m get unknown
  run -3 on m status
  has "$output" "1 change"
  go_online
  on m status
  is "$(fresh get new)" value
}

@test "the store is found by -s, the environment, the mount one stands in, or by default" {
  mount_on m
  mkdir m/.keys/dir
  gitkv -s "$STORE" put k by-path
  gitkv -s m sync
  is "$(GITKV_STORE=$STORE gitkv get k) $(cd m/.keys/dir && gitkv get k) $(gitkv get k --store m/.keys)" "by-path by-path by-path"
  holds m/k by-path
  gitkv -s m put k at-once
  holds m/k at-once

  run -3 gitkv get k
  has "$output" "no store at $HOME/.local/share/gitkv/default.git"
  run -0 gitkv mount kv
  has "$output" "created a store at $HOME/.local/share/gitkv/default.git"
  echo default >kv/k
  is "$(gitkv get k)" default
  is "$(stat -c %a .local/state/gitkv .local/share/gitkv/default.git | xargs)" "700 700"
}

@test "a new machine gets one key of a large store without its index" {
  serve_http
  # Directories fill the log as records do, and are quicker to make, having no branches.
  seq 24000 | jq -c '{key: "k\(.)"} + if . == 777 then {value: "v"} else {kind: "directory"} end' | on m import -
  : >host/requests
  is "$(fresh get k777)" v
  local one_key
  one_key=$(awk '{ bytes += $3 } END { print bytes }' host/requests)
  : >host/requests
  is "$(fresh ls)" k777
  ((one_key * 3 < $(awk '{ bytes += $3 } END { print bytes }' host/requests)))
  run -1 fresh get k0
}

@test "every command has help with examples, and misuse exits with 2" {
  local command count=0
  for command in $(gitkv --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
    has "$(gitkv "$command" --help | sed -n '/^Examples:/,$p')" "$command"
    count=$((count + 1))
  done
  ((count >= 12))
  run -2 gitkv
  run -2 gitkv frobnicate
  run -2 gitkv get
  run -2 gitkv get a b
  run -2 gitkv get a --frobnicate
  run -2 gitkv get a --timeout
  run -2 gitkv get a --timeout soon
  run -2 gitkv mount m -o cache_size=lots
  run -2 gitkv mount m -o frobnicate
}
