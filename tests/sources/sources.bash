# What the tests of reading from many sources share.

load ../support/common
load ../support/github

# stock [private|public] [COUNT]: a store on the stand-in for GitHub, with three CDNs and the records k1, k2... (3),
# which hold v1, v2... Machine w wrote them.
stock() {
  serve_github "${1:-private}"
  on w init
  on w config cdns "$(printf "$CDN/%s/{owner}/{repo}/{ref}/{path} " a b c)"
  seq "${2:-3}" | jq -c '{key: "k\(.)", value: "v\(.)"}' >records.jsonl
  on w import records.jsonl
  github_forget_requests
  STARTED=$(date +%s)
}

# fail SERVICE...
fail() { for service in "$@"; do github_fault "$service" '{down: true}'; done; }
# mend SERVICE...
mend() { for service in "$@"; do github_fault "$service"; done; }

# sources MACHINE JQ_FILTER
sources() { on "$1" status --json 2>/dev/null | jq -r ".sources | $2"; }

# still SECONDS COMMAND...: runs it with the clocks stopped, that long after the test's start. So no source is ever
# late, and no rest ends, however slow the machine is.
still() { shifted "$(date -d "@$((STARTED + $1))" '+%F %T')" "${@:2}"; }

# winner KEY: reads it on a machine that has the index but no values, and prints who gave the value.
winner() {
  on r ls >/dev/null
  rm -rf state-probe
  cp -r state-r state-probe
  still 0 on probe get "$1" >value || return
  still 0 sources probe 'to_entries[] | select(.value.values > 0) | .key | sub("[0-9]"; "")'
}

# value_requests SERVICE: how many it has had for a value.
value_requests() { github_requests "$1" '.path | endswith("/value.txt")'; }
