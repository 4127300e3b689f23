# One hostile key or value harms no other, and reaches nothing outside the mount, the export or the line that it is on.

load ../support/common
load ../serve/serve
load hostile

setup_file() { make_bomb; }

setup() {
  common_setup
  cap_memory
  mkdir outside
}

ESCAPES='\u001b]0;owned\u0007\r\n'$'\u009b2J'
ODD_KEYS=('"../outside/up"' '"a/../../outside/up"' '".."' '"."' '""' '"a//b"' '"nul\u0000/x"' "\"$ESCAPES\"" '".status"')

store_with_odd_keys() {
  on m init --layout packed
  on m put good value
  for key in "${ODD_KEYS[@]}" "\"$HOME/outside/up\"" "\"$(repeated 2000 d/)f\""; do
    record "$key" file odd '{"xattrs": {"user.\u001b[2J": "G1sySg"}, "expires": 4294967295}'
  done | add_entries
  add_revision "$(next_head ".frozen = \"$ESCAPES\" | .settings[\"$ESCAPES\"] = \"$ESCAPES\" | .settings.raw = \"$ESCAPES\"")"
}

@test "the command shows odd keys without obeying them" {
  store_with_odd_keys
  lists_all() { is "$(fresh ls | wc -l) $(fresh get good)" "12 value"; }
  both_ways lists_all
  local key
  key=$(jq -r . <<<"\"$ESCAPES\"")
  for json in "" --json; do
    for command in ls "ls -l" "ls --json-key" log "watch --since 1 --timeout 100ms" status config "repair --dry-run"; do
      # shellcheck disable=SC2086
      on m $command $json >shown 2>&1 || is "$command" status
      [[ -s shown ]]
      is_printable <shown
    done
    on m stat "$key" $json | is_printable
  done
  is "$(on m stat "$key" --json | jq -r .key)" "$key"
  refuses "has no path of its own" on m export tree
  [[ ! -e tree ]]
  is "$(on m export | jq -r .value | grep -c odd) $(ls outside)" "11 "
}

@test "odd keys stay inside the mount and the server" {
  store_with_odd_keys
  serve_http
  mount_on n names=keys
  is "$(find n n/.json -type f -execdir cat {} + | grep -o odd | wc -l)" 10
  for key in "${ODD_KEYS[@]}"; do holds "n/$(uuid_of "$key")" odd; done
  [[ ! -e n/../outside/up && ! -e n/nul ]]
  status_is n .revision "$(revision)"
  holds n/good value
  has "$(findmnt -no OPTIONS n)" nosuid,nodev

  start_server s
  is "$(scanned '' | wc -l)" 12
  ask /kv/..%2Foutside%2Fup
  answered 200 odd
  is_printable < <(tr -d '\r' <headers)
  is "$(ls outside)" ""
}

@test "an export writes through no link, and plants no setuid program" {
  on m init --layout packed
  { record '"link"' symlink "$HOME/outside" && record '"program"' file x | sed 's/\t755\t/\t6755\t/'; } | add_entries
  on m export first
  is "$(readlink first/link) $(stat -c %a first/program)" "$HOME/outside 755"
  record '"link/planted"' file x | add_entries
  both_ways refuses "has no path of its own" fresh export second
  { entry '"link/planted"' deleted 0 - && entry '"nul"' symlink 3 "$(printf 'a\0b' | blob)"; } | add_entries
  refuses "holds no path" on m export third
  is "$(ls outside)" ""
}

@test "nor does the export of a sealed store, to which a directory has been added without the password" {
  export GITKV_PASSWORD=secret
  printf '{"key": "link", "kind": "symlink", "value": "%s/outside"}\n' "$HOME" >link.jsonl
  on m init --encrypt --layout packed
  on m import link.jsonl
  entry '"link/planted"/' directory 0 - | add_entries
  run -3 on m export tree
  is "$(ls outside)" ""
}

@test "a branch with a bomb, or with a key that can't be, is no record and holds up no other" {
  on m init
  add_bomb
  in_repo update-ref "$(branch_of value)" "$(commit_of "" key.json "$(printf '"value"' | blob)" value.txt "$BOMB")"
  in_repo update-ref "$(branch_of key)" "$(commit_of "" key.json "$BOMB" value.txt "$(blob <<<x)")"
  put_by_hand "$(repeated 1000 '[')$(repeated 1000 ']')" <<<deep
  takes_in() {
    put_by_hand "\"$RANDOM$RANDOM\"" <<<good
    fresh sync
    is "$(fresh export | jq -j .value | paste -sd ' ')" "${GOOD:=good}"
    GOOD+=" good"
  }
  both_ways takes_in
}

@test "a value that is missing, or not of its size, fails alone" {
  on m init --layout packed
  on m put good value
  on m put other value2
  add_bomb
  {
    entry '"bomb"' file 3 "$BOMB"
    entry '"missing"' file 3 "$(repeated 40 1)"
    entry '"short"' file 1000 "$(blob <<<short)"
    entry '"commit"' file 3 "$(in_repo rev-parse gitkv)"
  } | add_entries
  fails_alone() {
    local machine=n${#STORE}
    for key in bomb missing short commit; do refuses "" on "$machine" get "$key"; done
    mount_on "$machine"
    run -1 cat "$machine"/.keys/*
    is "$(grep -c 'Input/output error' <<<"$output")" 4
    is "$(cat "$machine"/{good,other})" valuevalue2
  }
  both_ways fails_alone
  start_server s
  ask /kv/bomb
  [[ $CODE == 50? ]]
  ask /kv/good
  answered 200 value

  has "$(on m repair)" "the value of missing in revision"
  is "$(fresh export | jq -j .value)" valuevalue2
}
