# Who gets the token, and who hears of what.

load sources

# Makes every read try the CDNs, if it may.
only_cdns_and_git() { fail raw graphql rest; }

@test "nothing about a private store goes to a CDN or a shared gateway" {
  stock private
  on w config gateway "$CDN/shared"
  only_cdns_and_git
  mount_on m read=race,prefetch=0
  is "$(cat m/k{1..3})" v1v2v3
  is "$(on n get k1)" v1
  gitkv unmount m
  is "$(github_requests cdn)" 0
}

@test "what is written after a store turns private is never asked of a CDN, and within ten minutes nothing is" {
  stock public
  only_cdns_and_git
  is "$(still 0 on m get k1) $(still 0 on n get k1) $(github_requests cdn)" "v1 v1 2"
  github_facts ann/store '{private: true}'
  github_forget_requests
  on w put secret hush
  is "$(still 1 on m get secret) $(still 1 on m get k2)" "hush v2"
  is "$(still 601 on n get k2)" v2
  is "$(github_requests cdn)" 0
}

@test "an expiring or encrypted record is never asked of a CDN" {
  stock public
  export GITKV_PASSWORD=correct-horse
  on w passwd
  on w put brief gone --ttl 3d --plain
  on w put hidden hush
  only_cdns_and_git
  mount_on m read=race,prefetch=0
  setfattr -n user.gitkv.ttl -v 3d m/k2
  is "$(cat m/{brief,hidden,k2})" gonehushv2
  holds m/k1 v1
  asked_once() { is "$(github_requests cdn)" 1; }
  eventually asked_once
  has "$(jq 'select(.service == "cdn").path' github/requests)" "$(in_repo rev-parse "refs/heads/$(on w uuid k1)")"
  gitkv unmount m
  asked_once
}

@test "cdns off, or a history that is erased, keeps a public store from the CDNs" {
  stock public
  only_cdns_and_git
  on w config history 30d
  is "$(on m get k1)" v1
  on w config history forever
  on w config cdns off
  is "$(on m get k2)" v2
  is "$(github_requests cdn)" 0
}

@test "no setting and no redirect takes the token anywhere but to the host and the own gateway" {
  stock public
  on w config gateway "$CDN/shared"
  on w config raw "$CDN/raw/{owner}/{repo}/{ref}/{path}"
  local service
  for service in gateway graphql rest; do github_fault $service "{redirect: \"$CDN/redirected\"}"; done
  GITKV_GATEWAY=$GATEWAY mount_on m read=race,prefetch=0
  holds m/k1 v1
  went_everywhere() { is "$(jq -r 'select(.service == "cdn") | .path | split("/")[1]' github/requests | sort -u | grep -c ...)" 3; }
  eventually went_everywhere
  is "$(github_requests cdn .token)" 0
  (($(github_requests gateway '.token == "push-token"') > 0))
}

@test "a raw URL on the store's own host gets the login" {
  stock private
  unset GITKV_GITHUB_URL
  on w config raw '/raw/{owner}/{repo}/{ref}/{path}'
  on r ls
  fail git
  is "$(winner k1)" raw
  is "$(github_requests graphql) $(github_requests rest)" "0 0"
}

@test "a credential helper's login serves the other sources, with the origin down too" {
  stock private
  unset GITKV_TOKEN
  git config --global credential.helper '!f() { echo username=ann; echo password=read-token; }; f'
  fail origin
  is "$(fresh get k1 2>/dev/null)" v1
}

@test "a public store is read with no token" {
  stock public
  unset GITKV_TOKEN
  export STORE=gh:ann/store
  mount_on m ro
  holds m/k1 v1
  is "$(fresh get k2)" v2
  is "$(github_requests graphql)" 0
}
