# What the tests of `gitkv serve` share.

# start_server MACHINE [OPTION...]: serves $STORE on a free port, and sets $URL and $SERVER, its process id. With
# WAITED_FOR set, `wait` can give its exit code.
start_server() {
  GITKV_SERVE_TOKEN=${GITKV_SERVE_TOKEN-a-token-for-the-tests}
  export GITKV_SERVE_TOKEN
  rm -f "$HOME/$1.out"
  background env GITKV_STATE_DIR="$HOME/state-$1" GITKV_STORE="$STORE" \
    gitkv serve --listen 127.0.0.1:0 "${@:2}" >"$HOME/$1.out" 2>>"$HOME/$1.log"
  SERVER=$!
  [[ -n ${WAITED_FOR:-} ]] || disown
  eventually grep -q '^listening on ' "$HOME/$1.out" || { cat "$HOME/$1.log" >&2 && return 1; }
  URL=$(sed -n 's/^listening on //p' "$HOME/$1.out")
}

# stop_server [SIGNAL]
stop_server() {
  kill "-${1:-TERM}" "$SERVER"
  eventually has_ended "$SERVER"
}

# ask_bare PATH [CURL_OPTION...]: sets $CODE and $BODY, and leaves the files `body` and `headers`.
ask_bare() {
  : >body
  CODE=$(curl -sS --globoff --path-as-is -o body -D headers -w '%{http_code}' "${@:2}" "$URL$1")
  BODY=$(head -c 100000 body | tr -d '\0')
}
# ask PATH [CURL_OPTION...]: the same, with the token.
ask() { ask_bare "$@" --oauth2-bearer "$GITKV_SERVE_TOKEN"; }

post() { ask "/object${2:-}" --data-binary "$1" "${@:3}"; }
put() { ask "/kv/$1" -X PUT --data-binary "$2" "${@:3}"; }

# answered CODE [PART]: of the last answer.
answered() { is "$CODE${BODY:+ ${BODY:0:300}}" "$1${BODY:+ ${BODY:0:300}}" && has "$BODY" "${2:-}"; }
header() { tr -d '\r' <headers | sed -n "s/^$1: //Ip"; }
member() { jq -c "$1" body; }

# value_is KEY JSON: by GET /object.
value_is() { ask "/object/$1" && answered 200 && is "$(member .value)" "$2"; }
# metric_is NAME VALUE
metric_is() { ask /metrics && is "$(awk -v name="$1" 'index($0, name " ") == 1 { print $NF }' body)" "$2"; }

# scanned QUERY: the keys of all its pages.
scanned() {
  local cursor=''
  while
    ask "/kv?$1&cursor=$cursor"
    member '.records[].key'
    cursor=$(jq -r '.next // ""' body)
    [[ -n $cursor ]]
  do :; done
}
