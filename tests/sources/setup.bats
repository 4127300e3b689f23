# Making a store on GitHub, and its settings.

load sources

@test "init creates a missing repository, private unless --public, for a user or an organisation" {
  start_github
  export GITKV_TOKEN=admin-token
  run -0 on m init gh:ann/mine
  has "$output" "private repository"
  on m init gh:acme/theirs --public
  is "$(github_api GET /repos/ann/mine | jq -r '"\(.private) \(.default_branch)"')" "true main"
  is "$(github_api GET /repos/acme/theirs | jq .private)" false
  export STORE=gh:ann/mine
  on m put k v
  is "$(fresh get k)" v
  has "$(on m init gh:ann/mine)" "already"
  github_requests_conform
}

@test "only init creates one, and it says what it lacks" {
  start_github
  export STORE=gh:ann/mine
  GITKV_TOKEN=admin-token run -3 on m mount m
  GITKV_TOKEN=admin-token run -3 on m put k v
  run -3 on m init
  has "$output" "set GITKV_TOKEN"
  GITKV_TOKEN=push-token run -3 on m init
  has "$output" "Resource not accessible"
  test ! -e "$(github_path ann/mine)"
}

@test "--public changes no repository that exists, and needs GitHub" {
  serve_github private
  GITKV_TOKEN=admin-token run -3 on m init --public
  has "$output" "is private"
  is "$(github_api GET /repos/ann/store | jq .private)" true
  run -3 on m init local.git --public
  has "$output" "not on GitHub"
  test ! -e local.git
}

@test "an Enterprise Server can be named by a setting instead" {
  stock private
  unset GITKV_GITHUB_URL
  is "$(sources m 'keys | join(" ")')" "cache cdn1 cdn2 cdn3 git"
  on w config host GitHub
  on r ls
  fail git graphql rest
  is "$(winner k1)" raw
}

@test "a bad address, setting or variable is refused by name" {
  serve_github
  on m init
  local address
  for address in gh:ann gh:ann/ gh:ann/a/b gh:../b 'gh:ann/a b' 'gh:ann/a?b'; do
    STORE=$address run ! on m ls
    has "$output" "needs an owner and a repository"
  done
  run -2 on m config host gitlab
  run -2 on m config raw 'https://127.0.0.1/no/blanks'
  has "$output" "{ref} and {path}"
  run -2 on m config gateway "${CDN/\/\////ann:secret@}"
  [[ $output != *secret* ]]
  run -2 on m config cdns 'file:///{ref}/{path}'
  GITKV_GATEWAY=gateway run -3 on m ls
  has "$output" "GITKV_GATEWAY must be a URL"
}

@test "status suggests the packed layout once a hosted store has 4,000 branches" {
  # advises COUNT: that many times, and it succeeds either way.
  advises() {
    run -0 on m status
    is "$(grep -c "gitkv config layout packed" <<<"$output")" "$1"
  }
  seq 3999 | jq -c '{key: "k\(.)", value: ""}' >records.jsonl
  serve_github
  STORE=$REPO on m init --layout branches
  STORE=$REPO on m import records.jsonl
  advises 0
  on m put one more
  advises 1
  STORE=$REPO advises 0

  export STORE=gh:ann/packed GITKV_TOKEN=admin-token
  on m init --layout packed
  on m import records.jsonl
  on m put one more
  advises 0
}
