# The examples in the README and the manual do what they show. What is left out installs or deploys something.

load ../support/common
load ../support/github
load ../relay/redis
load ../serve/serve
load ../web/web
load manual

# A public store on the GitHub double, which holds "greeting".
greeting_on_github() {
  github_store public
  on m put greeting hello
}

@test "README.md" {
  gitkv mount ~/kv
  run_examples README.md packaging/run
}

@test "docs/mount.md" { run_examples docs/mount.md; }

@test "docs/command.md" { run_examples docs/command.md; }

@test "docs/repositories.md" { run_examples docs/repositories.md; }

@test "docs/history.md" { run_examples docs/history.md; }

@test "docs/format.md" {
  export GITKV_STORE=$STORE
  gitkv init
  run_examples docs/format.md
}

@test "docs/security.md" {
  gitkv init
  gitkv put old.pem was-plaintext
  GITKV_PASSWORD='long password' run_examples docs/security.md
  run -3 gitkv get old.pem
}

@test "docs/reactive.md" {
  gitkv init
  run_examples docs/reactive.md
}

@test "docs/repair.md" {
  gitkv init
  run_examples docs/repair.md
}

@test "docs/http.md" {
  gitkv init
  # The server of a moment ago leaves a port that is free.
  STORE=$HOME/.local/share/gitkv/default.git start_server m
  stop_server
  local shown=127.0.0.1:7411
  STAND_INS=(["$shown"]=${URL#http://})
  run_examples docs/http.md
}

@test "docs/github.md" {
  start_github
  STAND_INS=(['gh auth token']='echo admin-token')
  export GITKV_STORE=gh:ann/config
  run_examples docs/github.md micromamba
  mountpoint config
}

@test "docs/sources.md" {
  greeting_on_github
  GITKV_STORE=$STORE run_examples docs/sources.md
}

@test "docs/publishing.md" {
  github_store private
  start_redis
  start_server s
  STAND_INS=([https://github.com]=$HOME/github/repositories [https://kv.example.org]=$URL
    [rediss://default:PASSWORD@example.upstash.io:6379]=$GITKV_REDIS_URL)
  run_examples docs/publishing.md
  is "$(fresh ls | xargs)" 'greeting motd'
  in_repo cat-file -e main:.github/workflows/gitkv-apply.yml
}

@test "docs/moving.md" {
  start_github
  export GITKV_TOKEN=admin-token
  gitkv init
  gitkv put greeting hello
  run_examples docs/moving.md
  is "$(STORE=gh:ann/store fresh get greeting)" hello
}

@test "docs/gateway.md" {
  greeting_on_github
  start_gateway
  STAND_INS=([https://kv.example.org]=$WORKER)
  run_examples docs/gateway.md wrangler
}

@test "docs/web.md" {
  greeting_on_github
  start_gateway
  start_server s
  STAND_INS=(["'gitkv'"]="'$ROOT/packaging/js/src/index.js'" [gh:ann/store]=$STORE
    [https://kv.example.org]=$WORKER [https://writes.example.org]=$URL)
  run_examples docs/web.md 'npm ci'
}

@test "every page with examples has a test above, but for those whose examples build or install something" {
  local page
  for page in $(cd "$ROOT" && grep -lE '^```(sh|console|js)$' README.md docs/*.md); do
    [[ $page == docs/@(performance|damage|install|library).md ]] || grep -F "run_examples $page" "$BATS_TEST_FILENAME"
  done
}

@test "an example fails if its output is wrong, if it fails silently, or if it names a real host" {
  ROOT=$HOME
  example() {
    printf '%b\n' '```'"$1" "$2" '```' >page.md
    bash -ec "$(declare -f && declare -p ROOT STAND_INS); run_examples page.md"
  }
  example console '$ echo "[a] *"; echo b\n[a] *\n…'
  example sh 'true\ntrue'
  run ! example console '$ echo a\nb\n$ true'
  run ! example console '$ echo a\n*'
  run ! example console '$ echo a'
  run ! example console '$ false'
  run ! example sh 'false\ntrue'
  run ! example sh ': https://example.org'
  run ! example sh ': gh:ann/store'
}
