# The Worker in workerd, in front of the GitHub double, with curl, the engine and the web client as its clients.

load ../support/common
load ../support/github
load ../serve/serve
load web

TIP=/ann/store/refs/heads/gitkv

via() { URL=$WORKER ask_bare "$@"; }
with() { via "$2" --oauth2-bearer "$1" "${@:3}"; }
tip() { in_repo rev-parse refs/heads/gitkv; }
value_path() { echo "/ann/store/$(in_repo rev-parse "$(branch_of "$1")")/value.txt"; }
github_is_down() { github_fault all '{down: true}'; }
serves_tip() { via $TIP "$@" && answered 200 "$(tip)"; }

@test "a branch is kept for minutes, or as the request asks, and for longer while GitHub is down" {
  github_store public
  start_gateway
  serves_tip
  old=$(tip)
  on m put k 1
  github_forget_requests
  via $TIP -H 'Cache-Control: max-age=3600'
  answered 200 "$old"
  (($(header Age) > 0))
  is "$(github_requests fetch)" 0
  serves_tip -H 'Cache-Control: no-cache'
  is "$(header Age)" 0
  on m put k 2
  eventually serves_tip -H 'Cache-Control: max-age=1'
  via "/ann/store/$(branch_of k)"
  answered 200 "$(in_repo rev-parse "$(branch_of k)")"
  via "/ann/store/$(branch_of never)"
  answered 404

  start_gateway BRANCH_MINUTES=0.01
  on m put k 3
  eventually serves_tip -H 'Cache-Control: max-age=3600'
  for fault in '{down: true}' '{status: 500}' '{status: 200, body: "<p>Log in"}' '{limit: 0}'; do
    github_fault fetch "$fault"
    serves_tip -H 'Cache-Control: no-cache'
    (($(header Age) > 0))
  done
  github_forget_requests
  via "/ann/store/$(branch_of never)" -H 'Cache-Control: no-cache'
  answered 503 pause
  is "$(github_requests fetch)" 0
}

@test "a branch's Age counts from when GitHub was asked, however slowly that answered" {
  github_store public
  start_gateway
  github_forget_requests
  github_fault fetch '{delay: 2000}'
  serves_tip
  serves_tip
  is "$(github_requests fetch)" 1
  (($(header Age) >= 2))
}

@test "a file is kept for ever, large or small, and served even where there is no Cache API" {
  github_store public
  head -c 3000000 /dev/urandom >bytes
  on m put large <bytes
  on m put small '<script>'
  start_gateway GITHUB_TOKEN=read-token
  serves_both() {
    via "$(value_path large)" && cmp body bytes
    via "$(value_path small)" && answered 200 '<script>'
  }
  serves_both
  is "$(header Content-Type); $(header Cache-Control)" 'application/octet-stream; public, max-age=31536000, immutable'
  is "$(github_requests raw '.token != "read-token"')" 0
  start_gateway BRANCH_MINUTES=0
  github_is_down
  serves_both
  via "/ann/store/$(tip)/head.json"
  answered 503
  github_fault all
  start_gateway NO_CACHE=1
  serves_both
  github_is_down
  via "$(value_path small)"
  answered 200 '<script>'
}

@test "private data goes only to a token that may read it, even once it is cached" {
  github_store private
  on m put k hush
  start_gateway GITHUB_TOKEN=admin-token
  github_token bob-token read
  for path in $TIP "$(value_path k)" "/ann/store/$(tip)/revision.json"; do
    with bob-token "$path"
    answered 200
    is "$(header Cache-Control)" no-store
    via "$path"
    answered 404
    for token in false actions-token; do with $token "$path" && answered 404; done
  done
  run ! grep -r -e bob-token -e "$(printf x-access-token:bob-token | base64)" gateway

  github_is_down
  with bob-token "$(value_path k)"
  answered 200 hush
  with read-token "$(value_path k)"
  answered 503
  github_fault all
  rm github/tokens/bob-token
  with bob-token $TIP -H 'Cache-Control: no-cache'
  answered 404
  with bob-token "$(value_path k)"
  answered 404
}

@test "when a repository becomes private, the gateway's own token opens it to nobody" {
  github_store public
  start_gateway GITHUB_TOKEN=admin-token
  serves_tip --oauth2-bearer false
  is "$(github_requests fetch '.token == "false"')" 0
  github_facts ann/store '{private: true}'
  on m put k hush
  serves_tip --oauth2-bearer read-token -H 'Cache-Control: no-cache'
  for path in $TIP "$(value_path k)"; do via "$path" && answered 404; done
}

@test "an address that keeps sending false tokens is blocked, and no other" {
  github_store private
  start_gateway
  for number in {1..10}; do with "false-$number" $TIP -H "CF-Connecting-IP: 2001:db8::$number" && answered 404; done
  github_forget_requests
  for token in false read-token; do with $token $TIP -H 'CF-Connecting-IP: 2001:db8:0:0:1::' && answered 429; done
  (($(header Retry-After) > 0 && $(header Retry-After) <= 600))
  is "$(github_requests fetch)" 0
  serves_tip --oauth2-bearer read-token -H 'CF-Connecting-IP: 2001:db8:0:1::1'
}

@test "it is no open proxy, and says what is wrong with its settings" {
  github_store public
  github_api POST /user/repos '{"name": "other"}' >/dev/null
  start_gateway
  github_forget_requests
  for path in / /ann/other/refs/heads/gitkv /ann/store/refs/heads/main /ann/store/main/value.txt \
    "/ann/store/$(in_repo rev-parse main)/README.md" "/ann/store/../other/$(tip)/head.json" "/$GITHUB$TIP"; do
    via "$path"
    answered 404
  done
  via $TIP -X POST
  answered 405
  via $TIP -u ann:secret
  answered 400 Bearer
  is "$(wc -l <github/requests)" 0
  github_fault fetch "{redirect: \"$CDN\"}"
  with read-token $TIP
  answered 503 moved
  is "$(github_requests cdn)" 0
  start_gateway REPOSITORIES=
  via $TIP
  answered 500 REPOSITORIES
}

@test "the engine reads a private store through it on a new machine, with GitHub down" {
  github_store private
  on m put k value
  start_gateway 'REPOSITORIES=bob/store, Ann/*'
  export GITKV_GATEWAY=$WORKER
  with push-token $TIP
  with push-token "$(value_path k)"
  for commit in $(in_repo rev-list gitkv); do with push-token "/ann/store/$commit/head.json"; done
  github_is_down
  is "$(fresh get k)" value
}

@test "the web client and the engine read the log's tail from it, and only a lasting value is sent on to a CDN" {
  github_store public
  on m put lasting a
  on m put brief b --ttl 2d
  grow_log 23
  start_gateway "CDN=$CDN/any/{owner}/{repo}/{ref}/{path}"
  github_fault raw '{replace: ["filler", "forged"]}'
  via "/ann/store/$(tip)/revision.json"
  answered 502
  github_fault raw
  js <<'JS'
    const asked = [];
    const plainFetch = fetch;
    globalThis.fetch = (url, init) => (asked.push(url), plainFetch(url, init));
    const byCdn = () => requests().filter(({ service }) => service === 'cdn').length;
    is([await text(open(), 'brief'), byCdn()], ['b', 0]);
    is(asked.map((url) => url.split('/').pop()).sort(), [
      'digest.tsv', 'digest.tsv', 'digest.tsv', 'gitkv', 'revision.json', 'revision.json', 'value.txt',
    ]);
    is(await sh(`github_fault all '{down: true}'; GITKV_GATEWAY=$WORKER fresh get brief; github_fault all`), 'b');
    await sh(`github_fault origin '{down: true}'; github_fault raw '{down: true}'`);
    is([await text(open(), 'lasting'), byCdn()], ['a', 1]);
    await sh('github_fault origin; github_fault raw; on m put new c');
    is(await text(open(), 'new', { maxAge: 0 }), 'c');
JS
}
