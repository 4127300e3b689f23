# What the reactor's tests share. The user is the machine m, and the reactor runs on the machine r.

setup() {
  common_setup
  on m init "$STORE" >/dev/null
}

# rules JSON: the collections.
rules() { printf '{"collections": %s}\n' "$1" >rules.json; }

# put KEY JSON [KEY JSON]...: in one revision.
put() {
  jq -nc '{put: [$ARGS.positional | _nwise(2) | {key: .[0], value: .[1]}]}' --args "$@" | on m txn --timeout 5m
}

# react [OPTION...]: catches up. Its warnings go to the file "warnings".
react() { on r react rules.json --once --grace 0 "$@" >reports 2>warnings || show_warnings $?; }
show_warnings() { cat warnings >&2 && return "$1"; }

# start_reactor MACHINE [OPTION...]: leaves its id in $!, and its output in MACHINE.out and MACHINE.log.
start_reactor() {
  GITKV_STATE_DIR=$HOME/state-$1 GITKV_STORE=$STORE background gitkv react rules.json "${@:2}" >>"$1.out" 2>>"$1.log"
}

# doc_is KEY FILTER JSON
doc_is() { is "$(on m get "$1" | jq -c "$2")" "$3"; }
is_absent() { is "$(on m get "$1" 2>&1)" "gitkv: no such key: $1"; }
revision() { on m status --json | jq .revision; }

# has_caught_up MACHINE: whether its reactor, run with --json, has reported the newest revision.
has_caught_up() { is "$(tail -n 1 "$1.out" | jq .revision)" "$(revision)"; }

# script NAME TEXT: an executable for a trigger.
script() { printf '#!/bin/sh\n%s\n' "$2" >"$1" && chmod +x "$1"; }
