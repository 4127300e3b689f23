# What the tests of the web client and the gateway share. Load it after common.bash and github.bash.

WEB_TESTS=$(dirname "${BASH_SOURCE[0]}")
# Debian 12's Node, 18, has the global `crypto` only on request.
export NODE_OPTIONS=--experimental-global-webcrypto

# github_store private|public [INIT_OPTION...]: on the GitHub double.
github_store() {
  serve_github "$1"
  on m init "${@:2}" >/dev/null
}

# start_gateway [VARIABLE=VALUE...]: runs the Worker in workerd, and sets $WORKER to its URL; see gateway.js. Started
# again, it has the same URL and cache, and an empty memory.
start_gateway() {
  if [[ -n ${WORKER:-} ]]; then stop_gateway; fi
  rm -f "$HOME/gateway/url"
  background setsid node "$WEB_TESTS/gateway.js" "$HOME/gateway" "${WORKER:-http://127.0.0.1:0}" \
    REPOSITORIES=ann/store "GITHUB_URL=$GITHUB" "$@"
  WORKER_GROUP=$!
  disown
  PATIENCE=90 eventually test -s "$HOME/gateway/url"
  WORKER=$(<"$HOME/gateway/url")
}

stop_gateway() {
  kill -9 -- "-$WORKER_GROUP"
  eventually gateway_has_ended
}
gateway_has_ended() { [[ -z $(pgrep -g "$WORKER_GROUP" -r D,R,S) ]]; }

teardown() {
  [[ -z ${WORKER_GROUP:-} ]] || stop_gateway
  common_teardown
}

# grow_log COUNT: so many revisions, which set the keys filler-1, filler-2...
grow_log() { for ((at = 1; at <= $1; at++)); do on m put "filler-$at" "$at"; done; }

# js <SCRIPT: runs it as a module, with the globals of prelude.js. Its `sh` has this test's functions and variables.
js() {
  { declare -f && declare -p STORE REPO; } >"$HOME/functions"
  STORE=$STORE WORKER=${WORKER:-} URL=${URL:-} CDN=${CDN:-} node --import "$WEB_TESTS/prelude.js" --input-type=module 3>&-
}
