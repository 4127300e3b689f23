# Where values come from.

load sources

@test "each source stands in for those ranked before it" {
  stock public
  on w config gateway "$CDN/shared"
  export GITKV_GATEWAY=$GATEWAY
  is "$(winner k1)" gateway
  fail gateway
  is "$(winner k1)" shared-gateway
  on w config gateway off
  is "$(winner k1)" raw
  fail raw
  is "$(winner k1)" cdn
  fail cdn
  is "$(winner k1)" graphql
  fail graphql
  is "$(winner k1)" git
  fail git
  is "$(winner k1)" rest
  holds value v1
  github_requests_conform
}

@test "a source that is silent holds no read up, and one that is slow is still waited for" {
  stock
  fail graphql rest
  github_fault raw '{silent: true}'
  is "$(on r get k1)" v1
  # Had the read waited for it to be given up on, that would count as a failure.
  is "$(sources r '"\(.git.values) \(.raw.failures)"')" "1 0"
  github_fault raw '{delay: 600}'
  fail git
  is "$(on r get k2 2>/dev/null)" v2
}

@test "read=race asks every source, and a key always goes to the same CDN" {
  stock public 12
  mount_on m read=race,prefetch=0
  mount_on n read=race,prefetch=0
  is "$(cat m/k{1..12})" "$(printf v%s {1..12})"
  is "$(cat n/k{1..12})" "$(printf v%s {1..12})"
  has_all() { is "$(value_requests raw) $(value_requests cdn) $(github_requests rest)" "24 24 24"; }
  eventually has_all
  local paths
  paths=$(jq -r 'select(.service == "cdn") | .path' github/requests | sort -u)
  is "$(wc -l <<<"$paths")" 12
  is "$(cut -d/ -f2 <<<"$paths" | uniq | xargs)" "a b c"
  run -2 on m mount other -o read=fast
  has "$output" "hedged or race"
}

@test "wrong bytes never change a result, whoever sends them" {
  stock public
  export GITKV_GATEWAY=$GATEWAY
  on r ls
  local fault service
  for fault in '{corrupt: true}' '{replace: ["v1", "v2"]}' '{pad: 5000000}' '{status: 200}' '{status: 404}'; do
    for service in gateway raw cdn graphql rest; do github_fault $service "$fault"; done
    winner k1
    holds value v1
  done
  for service in gateway raw cdn graphql rest; do github_fault $service '{replace: ["v1", "v2"]}'; done
  fail git
  run -3 --separate-stderr on r get k1
  is "$output" ""
  has "$(sources r .raw.last_error)" "raw gave wrong bytes"
}

@test "a source that keeps failing is asked last, until its rest is over" {
  stock private 5
  fail graphql
  github_fault raw '{status: 500}'
  local key
  for key in 1 2 3; do is "$(still 0 on r get "k$key")" "v$key"; done
  has "$(still 0 sources r .raw.resting_until)" T
  mend raw
  github_forget_requests
  is "$(still 4 on r get k4) $(value_requests raw)" "v4 0"
  is "$(still 5 on r get k5)" v5
  is "$(still 5 sources r '.raw | "\(.values) \(.failures) \(.resting_until) \(.latency_ms)"')" "1 3 null 0"
}

@test "a pause that a source asks for is kept, by later processes too" {
  stock private 6
  on r ls
  local service
  for service in raw graphql rest; do github_fault $service '{limit: 0, window: 600}'; done
  fail git
  run -3 on r get k1
  mend git
  github_forget_requests
  is "$(on r get k2)" v2
  is "$(github_requests raw) $(github_requests graphql) $(github_requests rest)" "0 0 0"
  is "$(sources r '[.raw, .graphql, .rest | .last_error | test("too many requests")] | all')" true
  has "$(on r status)" "rests until"
  mend raw
  fail git
  is "$(shifted +11m on r get k3 2>/dev/null)" v3
}

@test "a push waits as long as the host asks" {
  stock
  github_fault push '{limit: 0, window: 600}'
  run -4 on w put k v --timeout 3
  has "$output" "HTTP 429"
  is "$(github_requests push '.method == "POST"')" 1
}

@test "bulk reads use git, or failing that a few queries" {
  stock public 150
  is "$(on m export | wc -l)" 150
  on n ls >/dev/null
  is "$(sources m .git.values)" 150
  fail git
  is "$(still 0 on n export | jq -r .value | sort | uniq | wc -l)" 150
  is "$(github_requests graphql '.body | contains("Blob")')" 2
  is "$(value_requests raw) $(value_requests cdn) $(github_requests rest)" "0 0 0"
}

@test "binary, empty and large values come whole from every source that can carry them" {
  stock public
  head -c 3000000 /dev/urandom >large
  printf 'caf\xe9\r\n' >latin
  : >empty
  local key
  # shellcheck disable=SC2094
  for key in large latin empty; do on w put $key <$key; done
  on r ls
  fail git
  for key in large latin empty; do
    winner $key
    cmp value $key
  done
  fail raw cdn
  for key in large latin; do
    is "$(winner $key)" rest
    cmp value $key
  done
}

@test "an old version, and a packed store's values, are read by their blobs' ids" {
  stock public
  on w put k1 newer
  is "$(on r get k1 --at r3)" v1
  export STORE=gh:ann/packed GITKV_TOKEN=admin-token
  on w init --layout packed --public
  on w put k v
  is "$(on r get k)" v
  is "$(value_requests raw) $(value_requests cdn)" "0 0"
  mount_on m
  run ! getfattr -n user.gitkv.url m/k
}

@test "user.gitkv.url is where the record's present value is" {
  stock public
  mount_on m
  local url
  url=$(getfattr --only-values -n user.gitkv.url m/k1)
  is "$(curl -sf "$url")" v1
  on w put k1 newer
  is "$(curl -sf "$url")" newer
  is "$(getfattr -d m/k1)" ""
}

@test "a store with only git has no other source and no URL" {
  stock public
  on w config host git
  on w config cdns off
  mount_on m
  holds m/k1 v1
  status_is m '.sources | keys | join(" ")' "cache git"
  run ! getfattr -n user.gitkv.url m/k1
}
