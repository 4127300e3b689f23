# Starts real Redis servers. Load it after common.bash.

REDIS_PASSWORD='pass/word-of-redis'

# start_redis [CERTIFICATE KEY]: sets $GITKV_REDIS_URL. Started again, it has the same port, and nothing in it.
start_redis() {
  local listening
  for _ in {1..20}; do
    # Redis can't choose a free port. These are below those that the kernel hands out.
    REDIS_PORT=${REDIS_PORT:-$((10000 + SRANDOM % 20000))}
    listening=(--port "$REDIS_PORT")
    [[ -z ${1:-} ]] || listening=(--port 0 --tls-port "$REDIS_PORT" --tls-cert-file "$1" --tls-key-file "$2" --tls-auth-clients no)
    background redis-server "${listening[@]}" --bind 127.0.0.1 --unixsocket "$HOME/redis.socket" --save '' \
      --requirepass "$REDIS_PASSWORD" >"$HOME/redis.log"
    REDIS=$!
    disown
    eventually grep -qiE 'ready to accept|failed listening' "$HOME/redis.log"
    grep -qi 'ready to accept' "$HOME/redis.log" && break
    REDIS_PORT=
  done
  export GITKV_REDIS_URL=redis${1:+s}://default:${REDIS_PASSWORD/\//%2F}@127.0.0.1:$REDIS_PORT
}

stop_redis() {
  kill -9 "$REDIS"
  eventually has_ended "$REDIS"
}

redis() { REDISCLI_AUTH=$REDIS_PASSWORD redis-cli -s "$HOME/redis.socket" "$@"; }

store_id() { in_repo show gitkv:head.json | jq -r .store; }
stream() { echo "gitkv:$(store_id):batches"; }
