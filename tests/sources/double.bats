# The stand-in for GitHub behaves as the tests that rely on it assume.

load ../support/common
load ../support/github

# code URL [TOKEN]
code() { curl -s -o /dev/null -w '%{http_code}' ${2:+-H "Authorization: Bearer $2"} "$1"; }

@test "a private repository hides from strangers, and each token has only its rights" {
  serve_github
  on m init
  on m put k v
  is "$(code "$GITHUB_API/repos/ann/store")" 404
  is "$(code "$GITHUB/raw/ann/store/gitkv/head.json")" 404
  is "$(code "$CDN/any/ann/store/gitkv/head.json" read-token)" 404
  is "$(code "$GITHUB/raw/ann/store/gitkv/head.json" read-token)" 200
  is "$(GITKV_TOKEN=read-token fresh get k)" v
  GITKV_TOKEN=read-token run -4 on n put k w
  has "$output" "HTTP 403"
  GITKV_TOKEN=actions-token run -3 fresh get k
  TOKEN=push-token run -22 github_api DELETE /repos/ann/store
}

@test "a former name leads to the renamed repository until it is used again" {
  serve_github
  on m init
  github_api PATCH /repos/ann/store '{"name": "old"}'
  is "$(github_api GET /repos/ann/store | jq -r '.name + " " + .default_branch')" "old main"
  on m put k v
  is "$(STORE=$GITHUB/ann/old.git fresh get k)" v
  github_api POST /user/repos '{"name": "store"}'
  github_api DELETE /repos/ann/store
  is "$(code "$GITHUB_API/repos/ann/store" admin-token)" 404
  github_requests_conform
}

@test "a dispatch is recorded if its workflow exists and it is within the limit" {
  serve_github
  local path=/repos/ann/store/actions/workflows/w.yml/dispatches
  run -22 github_api POST $path '{"ref": "main"}'
  git init -q -b main work
  mkdir -p work/.github/workflows
  echo "on: workflow_dispatch" >work/.github/workflows/w.yml
  git -C work add .
  git -C work commit -qm workflow
  git -C work push -q "${STORE/\/\////x:push-token@}" main
  TOKEN=actions-token github_api POST $path '{"ref": "main", "inputs": {"a": "b"}}'
  TOKEN=push-token run -22 github_api POST $path '{"ref": "main"}'
  run -22 github_api POST $path "{\"ref\": \"main\", \"inputs\": {\"a\": \"$(printf %65536s '')\"}}"
  is "$(jq -c .inputs github/dispatches/*)" '{"a":"b"}'
}

@test "requests that GitHub doesn't describe are caught" {
  serve_github
  github_api POST /user/repos '{"name": "other", "privat": true}'
  curl -s -H "Authorization: Bearer read-token" -d '{"query": "{ viewer { logn } }"}' "$GITHUB/api/graphql"
  run -1 github_requests_conform
  has "$output" privat
  has "$output" logn
}
